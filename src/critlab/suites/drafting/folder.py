"""The folder of a drafted suite. It keeps the model's drafts, and knows the files that it wrote from a person's."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from critlab.core.snapshot import File
from critlab.errors import InputError
from critlab.files.text import replace_file
from critlab.suites.scaffold import require_new, write_files

_WRITTEN = ("suite.yaml", "workspaces", "hidden", "solutions")


@dataclass(frozen=True)
class DraftFolder:
    path: Path

    @property
    def store(self) -> Path:
        """The drafting run."""
        return self.path / ".drafts"

    def require_unedited(self) -> None:
        if not self.store.is_dir():
            require_new(self.path)
        ours = self._stamps()
        if edited := next((path for path in self._files() if self._stamp(path, path.read_bytes()) not in ours), None):
            raise InputError(
                f"{edited} has been edited, and is never overwritten. Choose another folder with --out, and copy "
                f"{self.store} into it first so as not to pay for the same drafts again."
            )

    def write(self, files: Mapping[str, File]) -> None:
        """Replace what an earlier invocation wrote. Wherever this is killed, the next can do the same."""
        self.require_unedited()
        stamps = self._stamps() | {self._stamp(self.path / name, file.content) for name, file in files.items()}
        replace_file(self.store / "written", "\n".join(sorted(stamps)).encode())
        replace_file(self.store / ".gitignore", b"*\n")
        for path in self._files():
            path.unlink()
        with tempfile.TemporaryDirectory(dir=self.store) as staging:
            write_files(Path(staging), files)
            for name in sorted(files, key=lambda name: name == "suite.yaml"):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, name).replace(self.path / name)

    def _files(self) -> list[Path]:
        tops = [self.path / name for name in _WRITTEN]
        return [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]

    def _stamps(self) -> set[str]:
        record = self.store / "written"
        return set(record.read_text("ascii", "replace").split()) if record.is_file() else set()

    def _stamp(self, path: Path, content: bytes) -> str:
        return hashlib.sha256(f"{path.relative_to(self.path).as_posix()!a}\0".encode() + content).hexdigest()
