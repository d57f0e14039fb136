"""An attempt's changes in an export: each changed file before and after, and no other file of the repository."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import Base64Bytes, BaseModel

from critlab.core.answer import Answer, Change
from critlab.core.snapshot import File, Snapshot
from critlab.core.verdict import Verdict
from critlab.grading.command import is_output


class _Content(BaseModel):
    text: str = ""
    base64: Base64Bytes | None = None
    executable: bool = False

    @property
    def content(self) -> bytes:
        return self.text.encode(errors="replace") if self.base64 is None else self.base64


class ExportedChange(BaseModel):
    before: _Content | None
    after: _Content | None


def exported(answer: Answer) -> dict[str, Any]:
    """The keys to add to an attempt's record."""
    if answer.changes is None:
        return {}
    start = Snapshot.of(answer.starting_files if answer.starting_files is not None else {}).entries
    sides = {path: {"before": _json(start.get(path)), "after": _json(new)} for path, new in answer.changes.items()}
    return {"changes": sides}


def with_changes(answer: Answer, changes: Mapping[str, ExportedChange] | None) -> Answer:
    if changes is None:
        return answer
    before = {path: File(old.content, old.executable) for path, each in changes.items() if (old := each.before)}
    after = {path: each.after and Change(each.after.content, each.after.executable) for path, each in changes.items()}
    return replace(answer, changes=after, starting_files=Snapshot(before, whole=False))


def without_test_output(verdict: Verdict) -> Verdict:
    """A test runner's output quotes the hidden tests."""
    checks = tuple(replace(check, evidence=None) if is_output(check) else check for check in verdict.checks)
    return verdict if checks == verdict.checks else replace(verdict, checks=checks)


def _json(file: File | Change | None) -> dict[str, Any] | None:
    if file is None:
        return None
    try:
        content = {"text": file.content.decode()}
    except UnicodeDecodeError:
        content = {"base64": base64.b64encode(file.content).decode()}
    return {**content, **({"executable": True} if file.executable else {})}
