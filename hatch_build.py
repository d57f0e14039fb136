"""Put `rubrics/` and `examples/` in the wheel; an editable install reads them from the checkout instead."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShipFolders(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root)
        for path in [*root.glob("rubrics/**/*"), *root.glob("examples/**/*")]:
            if path.is_file() and "__pycache__" not in path.parts:
                build_data["force_include"][str(path)] = f"critlab/_shipped/{path.relative_to(root).as_posix()}"
