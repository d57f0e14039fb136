"""critlab's judges inside other tools, and other tools' results inside critlab. Each part is loaded on first use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critlab.integrations import evals as evals, inspect as inspect, logfire as logfire, pytest as pytest
    from critlab.integrations.importing.pairing import import_run as import_run
else:

    def __getattr__(name: str) -> object:
        if name == "import_run":
            return importlib.import_module(f"{__name__}.importing.pairing").import_run
        if name in ("evals", "inspect", "logfire", "pytest"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
