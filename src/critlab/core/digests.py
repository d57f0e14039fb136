"""Short hashes that tell whether data or code has changed."""

from __future__ import annotations

import hashlib
import inspect
import json
from collections.abc import Callable
from types import CodeType
from typing import Any


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:16]


def source_digest(code: Callable[..., Any] | CodeType) -> str | None:
    """A short hash of a function's or a class's source; None where Python has not kept it."""
    try:
        source = inspect.getsource(code)
    except (OSError, TypeError):
        return None
    return hashlib.sha256(source.encode()).hexdigest()[:12]
