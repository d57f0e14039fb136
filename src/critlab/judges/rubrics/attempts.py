"""A whole attempt as the checks see it: its reply, the fields of its output, and the record of what it did."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from critlab.core.answer import ToolEvent
from critlab.core.outputs import as_json
from critlab.core.submission import Submission
from critlab.core.verdict import NaReason
from critlab.judges.patterns.compiling import Pattern
from critlab.judges.rubrics.changes import changed_lines, chosen, edits_in, edits_of
from critlab.judges.text.diffs import Edit
from critlab.judges.text.reading import CHANGE_SCOPES, RECORD_SCOPES, Lens, Reading, View, normalise
from critlab.judges.text.structured import ABSENT, compact, field_of, parsed, spelt, strings_in, with_strings

_WHOLE = Lens("full", (), False, False)


class Aim(NamedTuple):
    """All that decides what a check sees."""

    lens: Lens
    field: str | None = None
    pick: Pattern | None = None
    files: tuple[str, ...] = ()
    compares: bool = False
    """Whether it needs the expected output too."""

    @property
    def is_plain(self) -> bool:
        """Whether a reply's text and a lens are all that it takes."""
        return self.lens.scope not in RECORD_SCOPES and not any(self[1:])

    def without_reasoning(self) -> Aim:
        return self._replace(lens=self.lens._replace(scope="answer")) if self.lens.scope == "full" else self


class Lacking(Exception):
    """The answer lacks what a check reads, and so fails it."""


class Unknown(Exception):
    """What a check reads was not recorded, so nobody can say whether it holds."""

    def __init__(self, detail: str, reason: NaReason = "grader_error") -> None:
        super().__init__(detail)
        self.reason: NaReason = reason


class Part(View):
    """A view with what only a whole attempt can give."""

    value: Any = ABSENT
    """The data that the text shows, if it is more than text."""
    expected: Any = ABSENT

    @classmethod
    def of(cls, text: str) -> Part:
        return cls(text, [(text, 0)])


class Listing(Part):
    """Lines from files. Evidence starts with its file's path, and has its line in that file."""

    def __init__(self, lines: list[tuple[str, str | None, int]]) -> None:
        text = "\n".join(line for line, _, _ in lines)
        super().__init__(text, [(text, 0)])
        self._places = [(path, number) for _, path, number in lines] or [(None, 1)]

    def cite(self, offset: int, evidence: str) -> tuple[str, int]:
        path, number = self._places[self.text.count("\n", 0, offset)]
        return f"{path}: {evidence}" if path else evidence, number


class AttemptReading:
    """One attempt, of which each part is worked out only if a check reads it."""

    def __init__(self, submission: Submission) -> None:
        self._submission = submission
        self._answer = submission.answer
        self.reply = Reading(self._answer.text)

    def view(self, aim: Aim) -> View | None:
        """What a check sees; None if it needs a code block and there is none. Raises `Lacking` or `Unknown`."""
        expected = self._expected(aim.field) if aim.compares else ABSENT
        part = self._part(aim)
        if part and aim.pick:
            part = _picked(part, aim.pick)
        if part:
            part.expected = expected
        return part

    def _part(self, aim: Aim) -> Part | None:
        if aim.lens.scope == "tools":
            return self._tools()
        if aim.lens.scope == "commands":
            return Part.of("\n".join(map(_one_line, self.commands())))
        if aim.lens.scope in CHANGE_SCOPES:
            return self._changes(aim)
        output = self._answer.output
        if isinstance(output, str | None) and self.reply.is_empty():
            raise Unknown("the answer has no text.", "empty")
        if aim.field:
            return _of_value(self._field(aim.field), aim.lens)
        if isinstance(output, dict | list) and self.reply.text.startswith(("{", "[")):
            return _of_value(self._answer.output, aim.lens, self.reply.text)
        return _of_text(self.reply, aim.lens)

    def _tools(self) -> Part:
        if self._answer.tool_events is None:
            raise Unknown("this answer has no record of its tool calls.")
        lines = normalise("\n".join(map(tool_line, self._answer.tool_events)))
        part = Part.of(with_strings(lines, lambda string: normalise(string).replace("\n", " "), escaped=False))
        part.written = Part.of(lines)
        return part

    def commands(self) -> Sequence[str]:
        if self._answer.tool_events is None:
            raise Unknown("this answer has no record of its commands.")
        return [event.target for event in self._answer.tool_events if event.action == "shell"]

    def edits(self) -> list[Edit] | None:
        """Its changes, or else the diffs in its reply; None if it has neither."""
        changes = self._answer.changes
        return edits_in(self.reply) if changes is None else edits_of(changes, self._submission.starting_files)

    @cached_property
    def _edits(self) -> list[Edit] | None:
        return self.edits()

    def _changes(self, aim: Aim) -> Part:
        lens, changes, start = aim.lens, self._answer.changes, self._submission.starting_files
        if self._edits is None:
            raise Unknown("this answer has no record of changes to files, and no diff in its text.")
        edits = [edit for edit in self._edits if chosen(edit, aim.files, lens)]
        if (aim.files or lens.scope == "paths") and any(edit.path is None for edit in edits):
            raise Unknown("its diff doesn't say which file it changes.")
        if lens.scope == "paths":
            return Part.of(normalise("\n".join(dict.fromkeys(str(edit.path) for edit in edits))))
        if changes and any(change is None and path not in start for path, change in changes.items()):
            raise Unknown("the files that this answer started from are not at hand.")
        return Listing([(text, edit.path, number) for edit in edits for text, number in changed_lines(edit, lens)])

    @cached_property
    def _data(self) -> Any:
        output = self._answer.output
        return json_in(self.reply) if isinstance(output, str | None) else output

    def _field(self, path: str) -> Any:
        if self._data is ABSENT:
            raise Lacking(f"It is not JSON, so it has no field `{path}`.")
        if (value := field_of(self._data, path)) is ABSENT:
            raise Lacking(f"It has no field `{path}`.")
        return value

    def _expected(self, path: str | None) -> Any:
        if self._submission.expected_output is None:
            raise Unknown("there is no `expected_output` to compare with.")
        expected = as_json(self._submission.expected_output)
        if not path:
            return expected
        whole = spelt(expected) if isinstance(expected, str) else expected
        if (value := field_of(whole, path)) is not ABSENT:
            return value
        if isinstance(whole, dict):
            raise Unknown(f"`expected_output` has no field `{path}`.")
        return expected  # A lone value, such as a table's cell, is that of the field.


def tool_line(event: ToolEvent) -> str:
    arguments = " ".join(event.target.split()) if event.arguments is None else compact(event.arguments)
    return f"{event.tool} {arguments}".rstrip()


def _one_line(command: str) -> str:
    lines = normalise(command).replace("\\\n", " ").split("\n")
    return "; ".join(filter(None, map(str.strip, lines)))


def json_in(reply: Reading) -> Any:
    """The value of a reply that is JSON, or of its last fenced block that is; else `ABSENT`."""
    texts = [reply.answer(), *(block.code for block in reversed(reply.layout.blocks))]
    return next((value for value in map(parsed, texts) if value is not ABSENT), ABSENT)


def _of_text(reading: Reading, lens: Lens) -> Part | None:
    view = reading.view(lens)
    if view is None:
        return None
    part = Part(view.source, view.pieces)
    part.written = view.written
    return part


def _of_value(value: Any, lens: Lens, written: str | None = None) -> Part | None:
    """Data is read as its strings, each starting a line, with its JSON beside them."""
    written = written or normalise(compact(value))
    strings = list(strings_in(value))
    part = _of_text(Reading("\n".join(strings) if strings else written), lens)
    if part is None:
        return None
    if not isinstance(value, str):
        part.value = value
        if strings:
            part.written = Part.of(written if lens == _WHOLE else with_strings(written, lambda s: _seen(s, lens)))
    elif lens == _WHOLE:
        part.value = value
    return part


def _seen(string: str, lens: Lens) -> str:
    view = Reading(string).view(lens)
    return view.text if view else ""


def _picked(part: Part, pick: Pattern) -> Part:
    for view in part.spellings():
        if matches := pick.find_all(view.text):
            last = matches[-1]
            group = next((number for number, text in enumerate(last.groups(), 1) if text is not None), 0)
            lines_above = "\n" * (view.cite(last.start(group), "")[1] - 1)
            return Part(lines_above, [(last[group], len(lines_above))])
    raise Lacking(f"Nothing in it matches `{pick.source}`.")
