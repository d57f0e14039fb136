"""Spans and events in the forms that Logfire reads, through whichever OpenTelemetry provider the application set up.

Nothing here configures a provider, and until there is one, nothing imports OpenTelemetry.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from critlab.pydantic_ai_internals import agents_trace_content

EVALS_SCOPE = "pydantic-evals"
"""The scope of the spans and events that are meant for Logfire's Evals views, which were built to read that library."""

_EVENT = "gen_ai.evaluation.result"
_LONGEST_TEXT = 100_000
_JSON_TYPES: dict[type, str] = {dict: "object", list: "array", type(None): "null"}

content_allowed = True
"""Whether prompts, answers and quotes from them may be recorded. `integrations.logfire.instrument` sets it."""


def is_on() -> bool:
    api = sys.modules.get("opentelemetry.trace")
    return api is not None and not isinstance(
        api.get_tracer_provider(), api.ProxyTracerProvider | api.NoOpTracerProvider
    )


def is_within_span() -> bool:
    api = sys.modules.get("opentelemetry.trace")
    return api is not None and api.get_current_span().is_recording()


def captures_content() -> bool:
    """Whoever keeps content out of their agents' spans wants it out of ours too."""
    return content_allowed and agents_trace_content()


class Span:
    """A span whose name is a template of its attributes, and whose attributes may be any JSON."""

    def __init__(
        self,
        template: str,
        attributes: Mapping[str, Any],
        *,
        scope: str = "critlab",
        parent: Span | None = None,
        started: int | None = None,
        redact: Callable[[str], str] = str,
    ) -> None:
        from opentelemetry import trace

        self._redact = redact
        self._schema: dict[str, dict[str, str]] = {}
        self._span = trace.get_tracer(scope).start_span(
            template,
            context=trace.set_span_in_context(parent._span) if parent else None,
            attributes={
                "logfire.msg_template": template,
                "logfire.msg": _sendable(redact(template.format_map(attributes))),
                **self._encoded(attributes),
            },
            start_time=started,
        )

    def set(self, attributes: Mapping[str, Any]) -> None:
        self._span.set_attributes(self._encoded(attributes))

    def fail(self, kind: str, message: str | None) -> None:
        from opentelemetry.trace import StatusCode

        said = _sendable(self._redact(message)) if message and captures_content() else kind
        self._span.set_attribute("error.type", kind)
        self._span.add_event("exception", {"exception.type": kind, "exception.message": said})
        self._span.set_status(StatusCode.ERROR, said)

    def end(self) -> None:
        self._span.end()

    @contextmanager
    def entered(self, *, end: bool = True) -> Generator[Span]:
        """Make it the current span, and end it afterwards. With `end=False`, only an error ends it."""
        from opentelemetry.trace import use_span

        with use_span(self._span, end_on_exit=end, record_exception=False, set_status_on_exception=False):
            try:
                yield self
            except BaseException as error:
                self.fail(type(error).__name__, str(error))
                if not end:
                    self.end()
                raise

    def _encoded(self, attributes: Mapping[str, Any]) -> dict[str, Any]:
        encoded: dict[str, Any] = {}
        for name, value in attributes.items():
            kind = _JSON_TYPES.get(value.__class__)
            self._schema[name] = {"type": kind} if kind else {}
            if kind:
                encoded[name] = self._redact(json.dumps(value, default=str))
            else:
                encoded[name] = _sendable(self._redact(value)) if isinstance(value, str) else value
        return encoded | {"logfire.json_schema": json.dumps({"type": "object", "properties": self._schema})}


@dataclass(frozen=True)
class Grade:
    """One verdict, as a trace shows it."""

    judge: object
    verdict: Mapping[str, Any]
    """As `Verdict.to_dict` gives it."""
    content: bool
    """Whether to tell why a check failed, which may quote the answer."""

    @property
    def name(self) -> str:
        return str(getattr(self.judge, "name", type(self.judge).__name__))

    def attributes(self) -> dict[str, Any]:
        checks = self.verdict["checks"]
        known = {
            "critlab.judge": self.name,
            **{f"critlab.{key}": self.verdict[key] for key in ("outcome", "reason", "score")},
            **{f"critlab.grading_{key}": self.verdict.get(key) for key in ("model", "cost")},
            "critlab.checks": {check["id"]: check["passed"] for check in checks},
            "critlab.failed_checks": [check["id"] for check in checks if not check["passed"]],
        }
        return {name: value for name, value in known.items() if value is not None}

    def result(self, name: str, value: object, reason: str | None = None) -> dict[str, Any]:
        """In the form of pydantic-evals' `EvaluationResult`."""
        version = getattr(self.judge, "version", None)
        return {
            "name": name,
            "value": value,
            "reason": reason if self.content else None,
            "source": {"name": "Meets", "arguments": {"rubric": {"name": self.name}}},
            "evaluator_version": None if version is None else str(version),
        }

    def assertions(self) -> Iterator[dict[str, Any]]:
        for check in self.verdict["checks"]:
            quote = None if check["evidence"] is None else repr(check["evidence"])
            yield self.result(check["id"], check["passed"], " ".join(filter(None, (check["message"], quote))) or None)

    def record(
        self,
        started: int,
        target: str | None = None,
        attributes: Mapping[str, Any] | None = None,
        redact: Callable[[str], str] = str,
        begun: Span | None = None,
    ) -> None:
        """A `grade` span under the current one, with an evaluation event for each check and one for the whole.

        The target is what was graded: by default the running agent. `begun` is the span, if it is open already.
        """
        import uuid

        from opentelemetry import baggage

        known, outcome = {**(attributes or {}), **self.attributes()}, self.verdict["outcome"]
        grounds = ", ".join(known["critlab.failed_checks"]) or self.verdict["reason"]
        known["logfire.msg"] = f"grade: {outcome}" + (f" ({grounds})" if grounds else "")
        shared = {
            **(attributes or {}),
            "gen_ai.evaluation.target": target or str(baggage.get_baggage("gen_ai.agent.name") or "agent"),
            "logfire.scorer.run_id": str(uuid.uuid4()),
            # The span's own line says it all.
            "logfire.disable_console_log": True,
        }
        whole = self.result(self.name, None if outcome == "n/a" else outcome == "pass", self.verdict["detail"])
        if begun:
            begun.set(known)
        with nullcontext() if begun else Span("grade", known, started=started, redact=redact).entered():
            for result in (*self.assertions(), whole):
                _emit(result, shared, self.verdict["reason"], redact)


def _emit(result: Mapping[str, Any], shared: Mapping[str, Any], why: str | None, redact: Callable[[str], str]) -> None:
    """An n/a is an evaluation that failed, and has no score."""
    from opentelemetry._logs import LogRecord, SeverityNumber, get_logger

    name, passed = result["name"], result["value"]
    score = {
        "gen_ai.evaluation.score.value": 1.0 if passed else 0.0,
        "gen_ai.evaluation.score.label": "pass" if passed else "fail",
        "logfire.scorer.score_type": "pass_fail",
    }
    attributes: dict[str, Any] = {
        **shared,
        **({"error.type": why} if passed is None else score),
        "gen_ai.evaluation.name": name,
        "gen_ai.evaluation.explanation": result["reason"],
        "gen_ai.evaluation.evaluator.source": json.dumps(result["source"]),
        "gen_ai.evaluation.evaluator.version": result["evaluator_version"],
    }
    record = LogRecord(
        event_name=_EVENT,
        body=_sendable(f"evaluation: {name} failed" if passed is None else f"evaluation: {name}={passed}"),
        attributes={
            key: _sendable(redact(value)) if isinstance(value, str) else value
            for key, value in attributes.items()
            if value is not None
        },
        severity_number=SeverityNumber.WARN if passed is None else None,
    )
    get_logger(EVALS_SCOPE).emit(record)


def _sendable(text: str) -> str:
    """OTLP can't carry a lone surrogate, and a receiver drops a whole batch that is too large."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[:_LONGEST_TEXT]}… ({len(text):,} characters)"
    return text.encode(errors="backslashreplace").decode()
