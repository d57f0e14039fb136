"""An attempt whose grade is known."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, cast

from critlab.core.answer import Answer, ToolEvent
from critlab.core.outputs import as_json
from critlab.core.submission import Submission
from critlab.judges.rubrics.attempts import Aim, AttemptReading, Lacking, tool_line
from critlab.judges.rubrics.checks import RubricError, stored_setting, unmet_expectation
from critlab.judges.text.diffs import Edit, read_diff, write_diff
from critlab.judges.text.fences import with_line_feeds
from critlab.judges.text.reading import CHANGE_SCOPES, normalise
from critlab.judges.text.structured import ABSENT, compact, parsed


@dataclass(frozen=True)
class Example:
    """An answer whose grade is known. A plain string will do where there is no more to say.

    ```python
    Example(output={"intent": "track"}, expected_output={"intent": "refund"}, tools=["find_order"], fails="intent")
    ```

    With `fails`, it needs only the data that those checks read. In a suite, `expected_output` defaults to the task's.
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
    commands: Sequence[str] = ()
    """The shell commands that it ran, in order."""
    diff: str | None = None
    """Its changes, as a unified diff. Hunk headers can be left out."""

    def __post_init__(self) -> None:
        if unmet_expectation("text", self.text):
            raise RubricError(f"an example should be text or an Example, and is {self.text!r}.")
        if any(unmet_expectation("text", text) for text in (self.diff or "", *_several(self.commands))):
            raise RubricError("an example's `diff` should be text, and its `commands` a list of texts.")
        settled = {
            "fails": _several(self.fails),
            "commands": _several(self.commands),
            "output": as_json(self.output),
            "expected_output": as_json(self.expected_output),
            "tools": tuple(tool_line(_call(given)) for given in _several(self.tools)),
        }
        for key, value in settled.items():
            object.__setattr__(self, key, value)

    @classmethod
    def of(cls, submission: Submission, aims: Sequence[Aim]) -> Example:
        """An attempt's reply or output, and whatever else of it these checks read. Raises `Unknown` if that is lost."""
        answer, attempt = submission.answer, AttemptReading(submission)
        scopes = {aim.lens.scope for aim in aims}
        for aim in aims:
            with suppress(Lacking):
                attempt.view(aim)
        is_data = not isinstance(answer.output, str | None)
        return cls(
            "" if is_data and parsed(answer.text) == answer.output else with_line_feeds(answer.text),
            output=answer.output if is_data else None,
            expected_output=submission.expected_output if any(aim.compares for aim in aims) else None,
            tools=[tool_line(event) for event in answer.tool_events or ()] if "tools" in scopes else (),
            commands=attempt.commands() if "commands" in scopes else (),
            diff=write_diff(attempt.edits() or ())
            if answer.changes is not None and scopes & {*CHANGE_SCOPES}
            else None,
        )

    def submission(self) -> Submission:
        """Its reply, its output and its tool calls as an attempt."""
        answer = Answer(self.text, output=self.output, tool_events=tuple(map(_call, self.tools)))
        return Submission(answer=answer, expected_output=self.expected_output)

    def to_json(self) -> str | dict[str, Any]:
        """The example as a rubric file has it."""
        given = {f.name: stored_setting(value) for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        if given.keys() <= {"text"}:
            return self.text
        return {"text": "", **given} if given.keys() <= {"fails", "note", "expected_output"} else given

    def __str__(self) -> str:
        written = self.to_json()
        return written if isinstance(written, str) else compact(written)


class ExampleReading(AttemptReading):
    """An example as the checks see it. What it doesn't list didn't happen."""

    def __init__(self, example: Example) -> None:
        super().__init__(example.submission())
        self._example = example

    def commands(self) -> Sequence[str]:
        return self._example.commands

    def edits(self) -> list[Edit]:
        diff = self._example.diff
        return super().edits() or [] if diff is None else read_diff(normalise(diff))


def _several(given: Any) -> tuple[Any, ...]:
    return (cast(Any, given),) if isinstance(given, str | Mapping) else tuple(given)


def _call(given: object) -> ToolEvent:
    if isinstance(given, str):
        name, rest = [*re.split(r"\s+", given.strip(), maxsplit=1), ""][:2]
        arguments = parsed(rest)
        return ToolEvent(name, "other", rest, arguments=None if arguments is ABSENT else arguments)
    if isinstance(given, Mapping) and len(call := cast("Mapping[str, Any]", given)) == 1:
        [(name, arguments)] = call.items()
        return ToolEvent(name, "other", "", arguments=as_json(arguments))
    raise RubricError(f"a tool call is a name, or {{name: arguments}}, and this is {given!r}.", ("tools",))
