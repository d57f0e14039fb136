"""A path that released labs import. `Run.open` reads an export, and `safe_name` is in `critlab.lab`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from critlab.results.export import safe_name as safe_name
from critlab.results.run import Run


def opened(path: Path) -> AbstractContextManager[Run]:
    return nullcontext(Run.open(path))
