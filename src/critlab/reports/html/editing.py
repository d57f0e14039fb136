"""An attempt's diff and its commands, as stretches of text, with the lines that decided a check marked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from critlab.core.answer import Answer, Change
from critlab.core.snapshot import File, Snapshot
from critlab.core.verdict import CheckResult
from critlab.judges.rubrics.changes import edits_of
from critlab.judges.text.diffs import Edit
from critlab.reports.document import printable
from critlab.reports.html.marking import Stretch, as_evidence

_CONTEXT = 2
_MOST_LINES = 400
_LONGEST_LINE = 500
_OUTPUT_LINES = 8
_SIGNS: dict[str, Literal["added", "removed"]] = {"+": "added", "-": "removed"}


def diff_of(answer: Answer, checks: Sequence[CheckResult]) -> list[Stretch]:
    if not answer.changes:
        return [] if answer.changes is None else [Stretch("No file was changed.")]
    start = Snapshot.of(answer.starting_files if answer.starting_files is not None else {})
    lines: list[Stretch] = []
    for number, edit in enumerate(edits_of(answer.changes, start), 1):
        path = edit.path or ""
        note = _what_happened(edit, start.entries.get(path), answer.changes[path])
        lines += [_line(f"{path}{note}", "heading", checks, path, number), *_hunks(edit, checks)]
    return _shortened(lines)


def commands_of(answer: Answer, checks: Sequence[CheckResult]) -> list[Stretch]:
    lines: list[Stretch] = []
    for number, event in enumerate((event for event in answer.tool_events or () if event.action == "shell"), 1):
        lines.append(_line(f"$ {event.target}", "heading", checks, event.target.replace("\n", "; "), number))
        match event.result:
            case {"exit_code": int() | None as code, "output": str(output)}:
                ending = [
                    *output.strip().splitlines()[-_OUTPUT_LINES:],
                    f"[exit code {'unknown' if code is None else code}]",
                ]
                lines += [Stretch(f"  {printable(line[:_LONGEST_LINE])}\n") for line in ending]
            case _:
                pass
    if not lines and answer.changes is not None and answer.tool_events is not None:
        return [Stretch("No command was run.")]
    return _shortened(lines)


def _what_happened(edit: Edit, before: File | None, after: Change | None) -> str:
    if after is None:
        return " (deleted)"
    mode_changed = after.executable != bool(before and before.executable)
    notes = {
        "new": before is None,
        "executable" if after.executable else "no longer executable": mode_changed,
        f"{len(after.content):,} bytes": not edit.lines and not (before and before.content == after.content),
    }
    return f" ({', '.join(note for note, holds in notes.items() if holds)})" if any(notes.values()) else ""


def _hunks(edit: Edit, checks: Sequence[CheckResult]) -> Iterator[Stretch]:
    after = edit.sides[1].removesuffix("\n").split("\n") if edit.sides and edit.sides[1] else []
    shown = shift = 0

    def context(upto: int, *, leading: bool) -> Iterator[Stretch]:
        for index in range(shown, min(upto, len(after))):
            if (shown and index < shown + _CONTEXT) or (leading and index >= upto - _CONTEXT):
                yield Stretch(f"{index + 1:>4}   {printable(after[index][:_LONGEST_LINE])}\n")

    for line in edit.lines:
        # How many lines of the new file stand above this one.
        above = line.number - 1 + (shift if line.sign == "-" else 0)
        yield from context(above, leading=True)
        shown, shift = max(shown, above + (line.sign == "+")), shift + (1 if line.sign == "+" else -1)
        text = f"{line.number:>4} {line.sign} {line.text}"
        yield _line(text, _SIGNS[line.sign], checks, line.text, line.number, f"{edit.path}: ")
    yield from context(shown + _CONTEXT, leading=False)


def _line(
    shown: str,
    mark: Literal["added", "removed", "heading"],
    checks: Sequence[CheckResult],
    read: str,
    number: int,
    prefix: str = "",
) -> Stretch:
    """A check's evidence gives a line's number and what it found there."""
    deciding = tuple(
        index
        for index, check in enumerate(checks)
        if check.line == number and check.evidence and check.evidence.startswith(prefix)
        if check.evidence.removeprefix(prefix).partition("\n")[0].rstrip("…") in read
    )
    text = f"{printable(shown[:_LONGEST_LINE])}\n"
    return as_evidence(text, checks, deciding) if deciding else Stretch(text, mark)


def _shortened(lines: list[Stretch]) -> list[Stretch]:
    kept = [line for index, line in enumerate(lines) if index < _MOST_LINES or line.checks]
    rest = len(lines) - len(kept)
    return [*kept, Stretch(f"[… and {rest:,} more lines, which `critlab export` writes]")] if rest else kept
