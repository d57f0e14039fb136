"""Reads an Inspect log. A sample that crashed, met a limit or never ran is n/a, whatever it was scored.

Samples become tasks, and epochs trials. The answer is the final completion with its tool calls. Tokens and cost exclude
the scorers' calls, but time includes them.

- `C`, true or 1 is a pass, and `I`, `N`, false or 0 a fail. `pass_at` decides `P` (0.5) or another number.
- A time or working limit is a `timeout`. Any other limit, or a cut-off reply, is `truncated`.
- An error, an operator's stop, or an invalidated or missing sample is an `error`.
- An unscored sample is a `grader_error`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel, Field

from critlab.core.answer import Answer, ToolEvent, Usage
from critlab.core.verdict import Verdict
from critlab.errors import InputError, missing_extra
from critlab.files.documents import Document
from critlab.integrations.importing.replies import ending, tool_call
from critlab.integrations.importing.source import Choices, Source
from critlab.store.records import Attempt

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog

VERDICT_KEY = "critlab_verdict"
"""Where our scorer leaves its whole verdict, in a score's metadata."""

_FINISH_BY_LIMIT = {"time": "timeout", "working": "timeout", "operator": "error", "custom": "error"}
_UNREAD = ("events", "events_data", "store", "timelines")
_EVENT_PARTS: dict[str, Any] = {
    **dict.fromkeys(("event", "id", "type", "action", "span_id", "parent_id", "model", "role", "cache"), True),
    "output": {"usage"},
}
_MOST_EPOCHS = 10_000


class _Part(BaseModel):
    text: str = ""


class _Error(BaseModel):
    message: str


class _Call(BaseModel):
    id: str = ""
    function: str
    arguments: Any = None


class _Message(BaseModel):
    role: str
    content: str | list[_Part]
    source: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | list[str] | None = None
    error: _Error | None = None


class _Choice(BaseModel):
    message: _Message
    stop_reason: str | None = None


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    total_cost: float | None = None


class _Output(BaseModel):
    model: str = ""
    choices: list[_Choice] = []
    completion: str = ""
    usage: _Usage | None = None
    error: str | None = None


class _Score(BaseModel):
    value: Any
    explanation: str | None = None
    metadata: dict[str, Any] | None = None


class _Spent(BaseModel):
    usage: _Usage | None = None


class _Event(BaseModel):
    event: str
    id: Any = None
    type: Any = None
    action: Any = None
    span_id: str | None = None
    parent_id: str | None = None
    model: str | None = None
    role: str | None = None
    cache: str | None = None
    output: _Spent | Any = Field(default=None, union_mode="left_to_right")


class _Limit(BaseModel):
    type: str


class _Sample(BaseModel):
    id: int | str
    epoch: int = Field(ge=1)
    input: str | list[_Message]
    output: _Output = _Output()
    scores: dict[str, _Score] | None = None
    messages: list[_Message] = []
    events: list[_Event] = []
    model_usage: dict[str, _Usage] = {}
    role_usage: dict[str, _Usage] = {}
    total_time: float | None = None
    error: _Error | None = None
    limit: _Limit | None = None
    invalidation: Any = None
    attachments: dict[str, str] = {}


class _Dataset(BaseModel):
    sample_ids: list[int | str] | None = None


class _Config(BaseModel):
    epochs: int | None = Field(default=None, le=_MOST_EPOCHS)


class _Spec(BaseModel):
    task: str
    model: str
    dataset: _Dataset = _Dataset()
    config: _Config = _Config()


class _Log(BaseModel):
    status: str = "started"
    eval: _Spec
    samples: list[_Sample] | None = None


def finish_reason(stop_reason: str | None) -> str | None:
    return None if stop_reason == "unknown" else ending(stop_reason) or stop_reason


def stopped_by_limit(answer: Answer, kind: str) -> Answer:
    error = f"Inspect's {kind} limit ended the sample."
    return replace(answer, error=error, finish_reason=_FINISH_BY_LIMIT.get(kind, "length"))


def read_archive(path: Path, choices: Choices) -> Source:
    """A `.eval` file, whose compression only Inspect reads."""
    try:
        from inspect_ai.log import read_eval_log
    except ModuleNotFoundError:
        raise missing_extra("inspect", f"{path}: reading a .eval log") from None
    try:
        log = read_eval_log(path.resolve(), format="eval")
    except Exception as error:  # A damaged archive fails in the zip, the decompressor, the JSON or the schema.
        raise InputError(f"{path} is not a whole Inspect log ({type(error).__name__}: {error}).") from None
    return read_log_object(log, choices, path)


def read_log_object(log: EvalLog, choices: Choices, path: Path | None = None) -> Source:
    if log.samples is None and path is None and Path(log.location).suffix == ".eval":
        return read_archive(Path(log.location), choices)
    data = {
        "status": log.status,
        "eval": log.eval.model_dump(include=set(_Spec.model_fields)),
        "samples": [
            sample.model_dump(exclude=set(_UNREAD))
            | {"events": [event.model_dump(include=_EVENT_PARTS) for event in sample.events]}
            for sample in log.samples or ()
        ],
    }
    return read_log(Document(path or Path(log.location or log.eval.task), data), choices)


def read_log(document: Document, choices: Choices) -> Source:
    log = document.parse(_Log)
    spec = log.eval
    names = (spec.model, spec.task, f"{spec.task} on {spec.model}")
    source = Source(str(document.path), "Inspect", names, facets={"model": spec.model}, title=spec.task)
    if not log.samples:
        raise InputError(f"{source.label} holds no samples. Run the eval again, without --no-log-samples.")
    scorers = list(dict.fromkeys(name for sample in log.samples for name, _ in _scores(sample)))
    if choices.score is not None and choices.score not in scorers:
        raise InputError(f"{source.label} has no score {choices.score!r}. It has: {', '.join(scorers) or 'none'}.")
    chosen = choices.score or next(iter(scorers), "")
    if len(scorers) > 1:
        source.notes.append(f"Of the scores {', '.join(scorers)}, {chosen} was read; --score picks another.")

    for sample in log.samples:
        try:
            verdict = _verdict(dict(_scores(sample)).get(chosen), choices)
        except InputError as error:
            raise InputError(f"{source.label}, sample {sample.id}, score {chosen}: {error}") from None
        source.add_prompt(str(sample.id), _prompt(sample))
        source.attempts.append(Attempt(str(sample.id), "", sample.epoch, _answer(sample, spec.model), verdict))

    logged = {(attempt.task, attempt.trial) for attempt in source.attempts}
    absent = Answer(error=f"The log lacks this sample; its status is {log.status!r}.")
    for task in dict.fromkeys(map(str, spec.dataset.sample_ids or ())):
        source.add_prompt(task, "")
        epochs = range(1, (spec.config.epochs or 1) + 1)
        source.attempts.extend(Attempt(task, "", epoch, absent) for epoch in epochs if (task, epoch) not in logged)
    if missing := len(source.attempts) - len(log.samples):
        source.warnings.append(f"{document.path.name} lacks {missing:,} of its planned samples, which count as n/a.")
    return source


def _scores(sample: _Sample) -> Iterator[tuple[str, _Score]]:
    """A scorer that gives several values counts as several, named `scorer/key`."""
    for name, score in (sample.scores or {}).items():
        if isinstance(score.value, dict):
            values = cast("dict[str, Any]", score.value)  # pyright: ignore[reportUnknownMemberType]
            yield from ((f"{name}/{key}", _Score(value=value)) for key, value in values.items())
        else:
            yield name, score


def _verdict(score: _Score | None, choices: Choices) -> Verdict | None:
    if score is None:
        return None
    passed = choices.passes(score.value)
    outcome = "n/a" if passed is None else "pass" if passed else "fail"
    try:
        ours = Verdict.from_dict((score.metadata or {})[VERDICT_KEY])
    except (KeyError, TypeError, AttributeError):
        ours = None
    # A score can be edited afterwards, and then its value has the last word.
    if ours is not None and ours.outcome == outcome:
        return ours
    return Verdict(outcome, "grader_error" if passed is None else None, detail=None if passed else score.explanation)


def _answer(sample: _Sample, model: str) -> Answer:
    output = sample.output
    first = output.choices[0] if output.choices else None
    answer = Answer(
        _text(output.completion or (first.message.content if first else ""), sample),
        sample.error.message if sample.error else output.error,
        finish_reason(first.stop_reason if first else None),
        model=output.model if first and output.model else None,
        seconds=sample.total_time,
        tool_events=_tool_events(sample),
    )
    if used := _own_usage(sample, model):
        read, written = used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0
        usage = Usage(used.input_tokens + read + written, used.output_tokens, read, written)
        answer = replace(answer, usage=usage, cost=used.total_cost)
    if sample.invalidation is not None:
        return replace(answer, error="The sample was marked invalid in Inspect.")
    return stopped_by_limit(answer, sample.limit.type) if sample.limit else answer


def _tool_events(sample: _Sample) -> tuple[ToolEvent, ...] | None:
    """The calls that the model made, without those that came with the input."""
    last = [choice.message for choice in sample.output.choices[:1]]
    calls = [call for message in sample.messages if message.source != "input" for call in message.tool_calls or ()]
    calls += [call for message in last for call in message.tool_calls or () if call.id not in {c.id for c in calls}]
    results = {str(message.tool_call_id): message for message in sample.messages if message.role == "tool"}

    def event(call: _Call) -> ToolEvent:
        if (result := results.get(call.id)) is None:
            return tool_call(call.function, call.arguments)
        if result.error:
            return tool_call(call.function, call.arguments, "failed", result.error.message)
        return tool_call(call.function, call.arguments, "ok", _text(result.content, sample))

    return tuple(map(event, calls)) if calls or sample.messages else None


def _own_usage(sample: _Sample, model: str) -> _Usage | None:
    """What the subject used. Inspect sums by model, and by default a model grades its own answers."""
    total = sample.model_usage.get(model)
    if calls := [call for call in _model_calls(sample.events) if call[0].model == model]:
        if not any(grading for _, grading in calls):
            return total
        own = (call.output.usage for call, grading in calls if not grading and isinstance(call.output, _Spent))
        return _sum([usage for usage in own if usage])
    graded = "grader" in sample.role_usage or any("grading" in (score.metadata or {}) for _, score in _scores(sample))
    if not graded or len(sample.model_usage) > 1:
        return total
    # With no events to go by, only the last reply's share is known.
    return sample.output.usage if sum(message.role == "assistant" for message in sample.messages) <= 1 else None


def _model_calls(events: Sequence[_Event]) -> Iterator[tuple[_Event, bool]]:
    """Each call that was paid for, and whether a scorer made it."""
    scoring_spans, scoring = set[str](), False
    for event in events:
        if event.event == "span_begin" and (event.type == "scorer" or event.parent_id in scoring_spans):
            scoring_spans.add(event.id)
        elif event.event == "step" and event.type == "scorer":  # Older logs have steps, and no spans.
            scoring = event.action == "begin"
        elif event.event == "model" and event.cache != "read":
            yield event, scoring or event.span_id in scoring_spans or event.role == "grader"


def _sum(usages: Sequence[_Usage]) -> _Usage | None:
    tokens = {name: sum(getattr(u, name) or 0 for u in usages) for name in _Usage.model_fields if "tokens" in name}
    costs = [usage.total_cost for usage in usages if usage.total_cost is not None]
    return _Usage(**tokens, total_cost=sum(costs) if len(costs) == len(usages) else None) if usages else None


def _prompt(sample: _Sample) -> str:
    """What the user said. A system message belongs to the arm, and may differ between two that are paired."""
    if isinstance(sample.input, str):
        return _text(sample.input, sample)
    return "\n\n".join(_text(message.content, sample) for message in sample.input if message.role == "user")


def _text(content: str | list[_Part], sample: _Sample) -> str:
    parts = [content] if isinstance(content, str) else [part.text for part in content if part.text]
    attached = (sample.attachments.get(part[13:], part) if part.startswith("attachment://") else part for part in parts)
    return "\n".join(attached)
