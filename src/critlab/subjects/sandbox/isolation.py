"""How commands are kept from the rest of the machine."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

from critlab.errors import InputError

if TYPE_CHECKING:
    from pydantic_ai.workspaces import WorkspaceBackend

Sandbox: TypeAlias = "bool | Callable[[], WorkspaceBackend | AbstractAsyncContextManager[WorkspaceBackend]]"
"""True for bubblewrap, False for none, or a function that opens a new, empty pydantic-ai workspace."""


@dataclass(frozen=True)
class Isolation:
    sandbox: Sandbox = True
    setup: str | None = None
    """A shell command that makes the starting files ready for work."""
    setup_network: bool = False
    private: tuple[Path, ...] = ()
    """What no command may see, even where it lies among the tools: the suite, hidden tests, the user's checkout."""

    def __post_init__(self) -> None:
        if not isinstance(sandbox := cast(object, self.sandbox), bool) and not callable(sandbox):
            raise InputError(
                f"`sandbox` is True, False, or a function that opens a new pydantic-ai workspace; got {sandbox!r:.60}."
            )

    @property
    def kind(self) -> Literal["bubblewrap", "none", "custom"]:
        return "bubblewrap" if self.sandbox is True else "none" if self.sandbox is False else "custom"

    def describe(self) -> dict[str, str]:
        return {"sandbox": self.kind, **({"setup": self.setup} if self.setup else {})}
