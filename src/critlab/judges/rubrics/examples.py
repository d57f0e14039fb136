"""An attempt whose grade is known."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, cast

from critlab.core.answer import Answer, ToolEvent
from critlab.core.submission import Submission
from critlab.judges.rubrics.attempts import tool_line
from critlab.judges.rubrics.checks import RubricError, as_json, unmet_expectation
from critlab.judges.text.fences import with_line_feeds
from critlab.judges.text.structured import ABSENT, as_data, compact, parsed


@dataclass(frozen=True)
class Example:
    """An answer whose grade is known. A plain string will do where there is no more to say.

    ```python
    Example(output={"intent": "track"}, expected_output={"intent": "refund"}, tools=["find_order"], fails="intent")
    ```
    """

    text: str = ""
    _: KW_ONLY
    fails: Sequence[str] = ()
    """In a bad example, the ids of checks that it has to fail. It may fail others too."""
    note: str | None = None
    """What it shows, or where it came from."""
    output: Any = field(default=None, hash=False)
    """A structured output."""
    expected_output: Any = field(default=None, hash=False)
    tools: Sequence[str | Mapping[str, Any]] = ()
    """The calls that it made, in order: each a tool's name, or `{name: arguments}`."""

    def __post_init__(self) -> None:
        if unmet_expectation("text", self.text):
            raise RubricError(f"an example should be text or an Example, and is {self.text!r}.")
        settled = {
            "fails": _several(self.fails),
            "output": as_data(self.output),
            "expected_output": as_data(self.expected_output),
            "tools": tuple(tool_line(_call(given)) for given in _several(self.tools)),
        }
        for key, value in settled.items():
            object.__setattr__(self, key, value)

    @classmethod
    def of(cls, submission: Submission) -> Example:
        """All that a rubric could read of an attempt."""
        answer = submission.answer
        is_data = not isinstance(answer.output, str | None)
        return cls(
            "" if is_data and parsed(answer.text) == answer.output else with_line_feeds(answer.text),
            output=answer.output if is_data else None,
            expected_output=submission.expected_output,
            tools=[tool_line(event) for event in answer.tool_events or ()],
        )

    def submission(self) -> Submission:
        """The attempt that it stands for. What it doesn't list didn't happen."""
        answer = Answer(self.text, output=self.output, tool_events=tuple(map(_call, self.tools)))
        return Submission(answer=answer, expected_output=self.expected_output)

    def to_json(self) -> str | dict[str, Any]:
        """The example as a rubric file has it."""
        given = {f.name: as_json(value) for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        return self.text if given.keys() <= {"text"} else given

    def __str__(self) -> str:
        written = self.to_json()
        return written if isinstance(written, str) else compact(written)


def _several(given: Any) -> tuple[Any, ...]:
    return (cast(Any, given),) if isinstance(given, str | Mapping) else tuple(given)


def _call(given: object) -> ToolEvent:
    if isinstance(given, str):
        name, rest = [*re.split(r"\s+", given.strip(), maxsplit=1), ""][:2]
        arguments = parsed(rest)
        return ToolEvent(name, "other", rest, arguments=None if arguments is ABSENT else arguments)
    if isinstance(given, Mapping) and len(call := cast("Mapping[str, Any]", given)) == 1:
        [(name, arguments)] = call.items()
        return ToolEvent(name, "other", "", arguments=as_data(arguments))
    raise RubricError(f"a tool call is a name, or {{name: arguments}}, and this is {given!r}.", ("tools",))
