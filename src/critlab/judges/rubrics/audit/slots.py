"""The part of an example that a check reads, as a text that the audit can change and put back."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from critlab.judges.patterns.globs import sample_path
from critlab.judges.rubrics.attempts import Aim, json_in
from critlab.judges.rubrics.changes import SIGNS, chosen
from critlab.judges.rubrics.examples import Example, ExampleReading
from critlab.judges.text.diffs import Edit, Line, write_diff
from critlab.judges.text.reading import CHANGE_SCOPES, RECORD_SCOPES, Reading, normalise
from critlab.judges.text.structured import ABSENT, compact, field_of, parsed, with_field


class Slot(NamedTuple):
    record: str | None = None
    """A scope that reads what the attempt did."""
    field: str | None = None

    aim: Aim | None = None
    """Which files, in the scopes that read changes."""

    @classmethod
    def of(cls, aim: Aim) -> Slot:
        scope = aim.lens.scope
        return cls(scope, None, aim) if scope in RECORD_SCOPES else cls(None, aim.field)

    def read(self, example: Example) -> str:
        if self.record in CHANGE_SCOPES:
            edits = list(filter(self._reads, ExampleReading(example).edits()))
            if self.record == "paths":
                return "\n".join(edit.path or "" for edit in edits)
            return "\n".join(line.text for edit in edits for line in edit.lines if line.sign == SIGNS[self.record])
        if self.record:
            return "\n".join(getattr(example, self.record))
        value = self._value(example)
        return "" if value is ABSENT else normalise(value if isinstance(value, str) else compact(value))

    def write(self, example: Example, text: str) -> Example:
        """The example with this text in the slot, and with nothing that it says of itself."""
        example = replace(example, fails=(), note=None)
        lines = [line for line in text.split("\n") if line.strip()]
        if self.record in CHANGE_SCOPES:
            return replace(example, diff=write_diff(self._edited(ExampleReading(example).edits(), lines)))
        if self.record:
            return replace(example, **{self.record: lines})
        was_data = not isinstance(self._value(example), str)
        value = data if was_data and (data := parsed(text)) is not ABSENT else text
        if self.field:
            return replace(example, text="", output=with_field(_data(example), self.field, value))
        return replace(example, text=text, output=None) if value is text else replace(example, output=value)

    def path(self, example: Example) -> str:
        """The file in which new lines are written."""
        known = (edit.path for edit in ExampleReading(example).edits() if edit.path and self._reads(edit))
        return next(known, sample_path(self.aim.files if self.aim else ()))

    def _reads(self, edit: Edit) -> bool:
        return self.aim is not None and chosen(edit, self.aim.files, self.aim.lens)

    def _edited(self, edits: list[Edit], lines: list[str]) -> list[Edit]:
        if self.record == "paths":
            kept = [edit for edit in edits if edit.path in lines or not self._reads(edit)]
            return kept + [Edit(path) for path in lines if all(edit.path != path for edit in kept)]
        sign, read = SIGNS[str(self.record)], list(filter(self._reads, edits))
        if not read:
            read = [Edit(self.path(Example()))]
            edits += read
        for edit in read:
            edit.lines = [line for line in edit.lines if line.sign != sign]
        read[0].lines += [Line(sign, line, 0) for line in lines]
        return edits

    def _value(self, example: Example) -> Any:
        if self.field:
            return field_of(_data(example), self.field)
        return example.text if example.text or example.output is None else example.output


REPLY = Slot()


def _data(example: Example) -> Any:
    return json_in(Reading(example.text)) if example.output is None else example.output
