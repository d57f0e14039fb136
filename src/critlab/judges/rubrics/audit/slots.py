"""The part of an example that a check reads, as a text that the audit can change and put back."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from critlab.judges.rubrics.attempts import json_in
from critlab.judges.rubrics.examples import Example
from critlab.judges.text.reading import RECORD_SCOPES, Reading, normalise
from critlab.judges.text.structured import ABSENT, compact, field_of, parsed, with_field


class Slot(NamedTuple):
    record: str | None = None
    """A scope that reads what the attempt did."""
    field: str | None = None

    @classmethod
    def of(cls, scope: str, field: str | None) -> Slot:
        return cls(scope) if scope in RECORD_SCOPES else cls(None, field)

    def read(self, example: Example) -> str:
        if self.record:
            return "\n".join(getattr(example, self.record))
        value = self._value(example)
        return "" if value is ABSENT else normalise(value if isinstance(value, str) else compact(value))

    def write(self, example: Example, text: str) -> Example:
        """The example with this text in the slot, and with nothing that it says of itself."""
        example = replace(example, fails=(), note=None)
        if self.record:
            return replace(example, **{self.record: [line for line in text.split("\n") if line.strip()]})
        was_data = not isinstance(self._value(example), str)
        value = data if was_data and (data := parsed(text)) is not ABSENT else text
        if self.field:
            return replace(example, text="", output=with_field(_data(example), self.field, value))
        return replace(example, text=text, output=None) if value is text else replace(example, output=value)

    def _value(self, example: Example) -> Any:
        if self.field:
            return field_of(_data(example), self.field)
        return example.text if example.text or example.output is None else example.output


REPLY = Slot()


def _data(example: Example) -> Any:
    return json_in(Reading(example.text)) if example.output is None else example.output
