"""Turns a judge, a grader, a pydantic-evals evaluator or a list of them into what runs and capabilities grade with.

In a run, a user's synchronous judge is called in a thread, so that it holds up no attempt.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from critlab.core.calls import current_call
from critlab.core.fingerprints import Fingerprint, fingerprint
from critlab.core.grading import as_verdict, grade, ungradable
from critlab.core.names import numbered
from critlab.core.submission import Grader, Submission
from critlab.core.threads import in_thread
from critlab.core.verdict import NO_ASSERTION, CheckResult, Judge, Verdict
from critlab.errors import InputError
from critlab.judges.exact_read import ExactRead
from critlab.judges.rubrics.checklist import DOES_NOT_APPLY, Checklist

if TYPE_CHECKING:
    from typing import Protocol

    from pydantic_evals.evaluators import Evaluator

    class AsyncJudge(Protocol):
        async def grade(self, text: str) -> Verdict: ...


OneGrader: TypeAlias = "Judge | AsyncJudge | Grader | Evaluator[Any, Any, Any]"
AnyGrader: TypeAlias = "OneGrader | Sequence[OneGrader]"
"""What a user may grade with. All of a list must pass."""


@dataclass(frozen=True, eq=False)
class Adapted:
    """One grader, of whichever kind, behind one interface."""

    source: Any
    identity: int = 0
    """The `id` of the object that the user gave."""

    @cached_property
    def name(self) -> str:
        return str(getattr(self.source, "name", None) or type(self.source).__name__)

    @cached_property
    def is_judge(self) -> bool:
        """Whether it is synchronous, and so taken to be free."""
        if isinstance(self.source, Checklist):
            return True
        return _has(self.source, "grade") and not _is_async(self.source, "grade", "assess")

    @cached_property
    def is_instant(self) -> bool:
        """Whether it runs none of the user's code, so that it is quick and can be stored whole."""
        is_ours = self.source.__class__.__module__.startswith("critlab.judges.")
        return is_ours and self.is_judge and getattr(self.source, "storable", True)

    @cached_property
    def spec(self) -> dict[str, Any]:
        """What identifies it, as JSON: ours whole, and any other by its description or a hash of its code."""
        source, code = self.source, {"code": self.fingerprint.digest} if self.watched else {}
        if isinstance(source, Checklist):
            return {"kind": "rubric" if source.storable else "python_rubric", "judge": source.to_dict(), **code}
        if isinstance(source, ExactRead):
            return {"kind": "exact_read", "judge": source.to_dict(), **code}
        name = getattr(source, "kind_name", None) or type(source).__qualname__
        known = {"name": name, "version": getattr(source, "version", None), **code}
        if self.is_judge:
            return {"kind": "custom", **known}
        settings = source.describe() if _has(source, "describe") else None
        return {"kind": "grader", **known, "label": self.name, "settings": settings}

    @cached_property
    def watched(self) -> list[object]:
        """The user's objects and functions that decide its verdicts. A grader that describes itself has none."""
        source = self.source
        if hasattr(source, "watched"):
            return source.watched
        if self.is_instant or (_has(source, "describe") and not self.is_judge):
            return []
        if not isinstance(source, Checklist):
            return [source]
        functions: list[object] = [check.function for check in source.checks if check.function]
        models = [check.valid_json for check in source.checks if not isinstance(check.valid_json, bool)]
        subclass = [] if type(source).__module__.startswith("critlab.") else [type(source)]
        return [*functions, *models, *(model.model_json_schema() for model in models), *subclass]

    @cached_property
    def fingerprint(self) -> Fingerprint:
        each = [fingerprint(value) for value in self.watched]
        return Fingerprint("-".join(one.digest for one in each), tuple(name for one in each for name in one.unseen))

    @cached_property
    def model(self) -> str | None:
        """The model that it says it asks."""
        settings: Any = self.spec.get("settings")
        return settings.get("model") if hasattr(settings, "get") else None

    @property
    def is_priced(self) -> bool:
        return not self.is_judge and _has(self.source, "estimate")

    def estimate(self, submission: Submission) -> float | None:
        """Dollars for one grade; None if it can't tell."""
        return 0.0 if self.is_judge else self.source.estimate(submission) if self.is_priced else None

    async def prepare(self) -> None:
        if _is_async(self.source, "prepare"):
            await self.source.prepare()

    async def assess(self, submission: Submission) -> Verdict:
        """A judge's crash is n/a. A grader's is raised, for the caller to wait, stop or call it n/a."""
        source = self.source
        if self.is_judge:
            # In a run, the user's code must not hold up the attempts that share this event loop.
            if self.is_instant or current_call() is None:
                return grade(source, submission)
            return await in_thread(lambda: grade(source, submission))
        if (verdict := ungradable(submission.answer)) is not None:
            return verdict
        if _is_async(source, "assess"):
            return as_verdict(await source.assess(submission))
        if _has(source, "assess"):
            found = await in_thread(lambda: source.assess(submission))
            return as_verdict(await found if inspect.isawaitable(found) else found)
        text = submission.answer.text
        return as_verdict(await source.grade(text)) if text.strip() else Verdict("n/a", "empty")


def adapt(given: object, owner: str) -> tuple[Adapted, ...]:
    """The graders in what a user gave. An error names `owner`."""
    if isinstance(given, list | tuple):
        if not (items := cast("Sequence[object]", given)):
            raise InputError(f"{owner} has an empty list of graders, which would pass everything: give it one.")
        return tuple(each for item in items for each in adapt(item, owner))
    if not isinstance(given, type) and (_has(given, "grade") or _has(given, "assess")):
        return (Adapted(given, id(given)),)
    # Whoever holds an evaluator has imported pydantic-evals.
    if (module := sys.modules.get("pydantic_evals.evaluators")) and isinstance(given, module.Evaluator):
        from critlab.judges.evaluators import EvaluatorGrader

        return (Adapted(EvaluatorGrader(given), id(given)),)
    fix = f"Rubric.load({str(given)!r})" if isinstance(given, str | Path) else "a Rubric, a Critic or an evaluator"
    raise InputError(
        f"{owner} needs a judge with a grade(text) method, or a grader with assess(submission), "
        f"not {type(given).__name__}: pass {fix}."
    )


def combined(verdicts: Sequence[tuple[str, Verdict]]) -> Verdict:
    """One verdict from those of several named graders, all of which must pass.

    One n/a makes the whole n/a, even beside a fail. Otherwise a broken grader would drop only the passes from a rate.
    """
    if len(verdicts) > 1:
        verdicts = [each for each in verdicts if each[1] != DOES_NOT_APPLY] or verdicts[:1]
    if len(verdicts) == 1:
        return verdicts[0][1]
    paid = [verdict for _, verdict in verdicts if verdict.cost is not None or verdict.model]
    costs = [verdict.cost for verdict in paid if verdict.cost is not None]
    deciding = [(name, verdict) for name, verdict in verdicts if NO_ASSERTION not in verdict.flags] or verdicts
    shared: dict[str, Any] = {
        "detail": "\n".join(f"{name}: {verdict.detail}" for name, verdict in verdicts if verdict.detail) or None,
        "flags": tuple(dict.fromkeys(flag for _, verdict in deciding for flag in verdict.flags)),
        "cost": sum(costs) if paid and len(costs) == len(paid) else None,
        "model": ", ".join(dict.fromkeys(verdict.model for verdict in paid if verdict.model)) or None,
    }
    if ungraded := [verdict for _, verdict in deciding if verdict.outcome == "n/a"]:
        return Verdict("n/a", ungraded[0].reason, **shared)
    failed = [verdict for _, verdict in deciding if verdict.outcome == "fail"]
    score = fmean(verdict.score or 0.0 for _, verdict in deciding)
    checks = _with_distinct_ids([check for name, verdict in deciding for check in _checks_of(name, verdict)])
    return Verdict("fail" if failed else "pass", failed[0].reason if failed else None, score, checks, **shared)


def _checks_of(name: str, verdict: Verdict) -> Sequence[CheckResult]:
    passed = verdict.outcome == "pass"
    if verdict.checks and (passed or verdict.failed_checks):
        return verdict.checks
    return [*verdict.checks, CheckResult(name, passed, message=verdict.feedback())]


def _with_distinct_ids(checks: Sequence[CheckResult]) -> tuple[CheckResult, ...]:
    ids = numbered([check.id for check in checks])
    return tuple(check if check.id == id else replace(check, id=id) for check, id in zip(checks, ids, strict=True))


def _has(source: object, method: str) -> bool:
    return callable(getattr(source, method, None))


def _is_async(source: object, *methods: str) -> bool:
    return any(inspect.iscoroutinefunction(getattr(source, method, None)) for method in methods)
