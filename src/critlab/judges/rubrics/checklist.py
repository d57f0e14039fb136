"""A list of checks with their options and examples, and how it grades."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, MISSING, InitVar, dataclass, field, fields, replace
from typing import Any, Self, TypeVar, cast

from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import CheckResult, Verdict
from critlab.errors import InputError
from critlab.judges.patterns.compiling import RunawayError
from critlab.judges.patterns.syntax import Dialect
from critlab.judges.rubrics.checks import Check, RubricError, as_json, unmet_expectation
from critlab.judges.rubrics.rules import Rule, rule_for
from critlab.judges.rubrics.selftest import Example, SelfTest, selftest
from critlab.judges.text.fences import require_text
from critlab.judges.text.languages import language_of
from critlab.judges.text.reading import Lens, Reading, Scope, View

Item = TypeVar("Item")

_OPTIONS = ("scope", "language", "ignore_case", "ignore_markup", "ignore_comments")
_EMPTY = Verdict("n/a", "empty")


@dataclass(frozen=True, repr=False)
class Checklist:
    """All of a `Rubric` but its file and its audit, which are built on this."""

    checks: Sequence[Check] = ()
    _: KW_ONLY
    must: InitVar[str | Sequence[str]] = ()
    """Shorthand for checks with these patterns, which come first and are named `must-1`, `must-2`..."""
    must_not: InitVar[str | Sequence[str]] = ()
    name: str = "rubric"
    version: str | None = None
    """Yours to set. A run knows a rubric that is not `storable` by its name and this."""
    description: str | None = None
    blind_spots: Sequence[str] = ()
    """What the checks can't see."""
    scope: Scope = "full"
    """`code`: the fenced blocks if there are any, else all. `code_only`: no block fails. `prose`: the rest."""
    language: str | Sequence[str] | None = None
    """In the code scopes, blocks that are labelled with another language are left out."""
    ignore_case: bool = False
    ignore_markup: bool = False
    """Overlook emphasis, heading marks and LaTeX wrappers outside code blocks."""
    ignore_comments: bool = False
    """Overlook the comments in code."""
    dialect: Dialect = "python"
    """With `javascript`, patterns keep the meaning that they have there."""
    good: Sequence[str | Example] = ()
    """Answers that have to pass."""
    bad: Sequence[str | Example] = ()
    """Answers that have to fail."""
    waive: Mapping[str, str] = field(default_factory=dict[str, str], hash=False)
    """Audit findings that are intended, as `kind` or `kind:check`, each with the reason."""
    _rules: tuple[tuple[Check, Lens, Rule], ...] = field(init=False, compare=False)

    def __post_init__(self, must: str | Sequence[str], must_not: str | Sequence[str]) -> None:
        for key in ("name", "version", "description", "dialect", *_OPTIONS):
            value = getattr(self, key)
            optional = value is None and getattr(Checklist, key) is None
            if not optional and (expected := unmet_expectation(key, value)):
                raise RubricError(f"a rubric's `{key}` should be {expected}, and is {value!r}.", (key,))
        shorthand = [*(Check(must=p) for p in _several(must)), *(Check(must_not=p) for p in _several(must_not))]
        settled = {
            "checks": tuple(_numbered([*shorthand, *_several(self.checks)])),
            "language": self.language if isinstance(self.language, str | None) else tuple(self.language),
            "blind_spots": _several(self.blind_spots),
            "good": _several(self.good),
            "bad": _several(self.bad),
            "waive": dict(self.waive),
        }
        for key, value in settled.items():
            object.__setattr__(self, key, value)
        object.__setattr__(self, "_rules", tuple(self._prepare(index) for index in range(len(self.checks))))
        self._validate_examples()

    def grade(self, text: str) -> Verdict:
        """Apply every check. An empty answer is n/a, and so is one on which a check breaks or runs away."""
        reading = Reading(require_text(text))
        if reading.is_empty():
            return _EMPTY
        views: dict[Lens, View | None] = {}
        results: list[CheckResult] = []
        passed, reason = 0, "unmet"
        for check, lens, rule in self._rules:
            view = views.get(lens) or views.setdefault(lens, reading.view(lens))
            try:
                result = rule(view) if view else _no_code(check, lens)
            except Exception as error:  # A grader that broke has said nothing about the answer.
                cause = error if isinstance(error, RunawayError) else f"{type(error).__name__}: {error}"
                return Verdict("n/a", "grader_error", detail=f"Check {check.id}: {cause}")
            results.append(result)
            if result.passed:
                passed += 1
            elif check.no_abstention and view:
                reason = "abstained"
        if passed == len(results):
            return Verdict("pass", None, 1.0, tuple(results))
        return Verdict("fail", reason, passed / len(results), tuple(results))

    def grade_submission(self, submission: Submission) -> Verdict:
        """Apply every check to a whole attempt."""
        return self.grade(submission.answer.text)

    async def assess(self, submission: Submission) -> Verdict:
        """The rubric as a `Grader`: it sees the output's fields and the tool calls as well as the text."""
        return grade(self, submission)

    def selftest(self) -> SelfTest:
        """Grade the examples. It takes at least a good one and a bad one to pass."""
        return selftest(self, self.examples("good"), self.examples("bad"))

    def with_checks(self, *checks: Check) -> Self:
        """A copy with these checks added. `dataclasses.replace` changes anything else."""
        return replace(self, checks=(*self.checks, *checks))

    @property
    def storable(self) -> bool:
        """Whether `to_dict` holds all of it, which it can't for a Python function or model."""
        return all(check.storable for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        """The rubric as JSON data, in the form of a rubric file."""
        data = {"name": self.name} | {key: as_json(value) for key, value in self._settings().items()}
        data["checks"] = [check.to_dict() for check in self.checks]
        examples = {
            label: [e.to_json() for e in self.examples(label)] for label in ("good", "bad") if data.pop(label, 0)
        }
        return data | ({"examples": examples} if examples else {})

    def examples(self, label: str) -> list[Example]:
        """The `good` or the `bad` examples, with plain strings made into `Example`s."""
        return [given if isinstance(given, Example) else Example(given) for given in getattr(self, label)]

    def option(self, check: Check, name: str) -> Any:
        """The value that an option has for a check: its own, or else the rubric's."""
        return getattr(self, name) if getattr(check, name) is None else getattr(check, name)

    def __repr__(self) -> str:
        return f"Rubric(name={self.name!r}, checks=[{', '.join(check.id for check in self.checks)}])"

    def __getstate__(self) -> dict[str, Any]:
        return self._settings()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__init__(**state)

    def _settings(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        defaults: dict[str, Any] = {f.name: {} if f.default is MISSING else f.default for f in fields(self) if f.init}
        return {key: getattr(self, key) for key, default in defaults.items() if getattr(self, key) != default}

    def _prepare(self, index: int) -> tuple[Check, Lens, Rule]:
        check = self.checks[index]
        scope, language, ignore_case, ignore_markup, ignore_comments = (self.option(check, name) for name in _OPTIONS)
        lens = Lens(scope, tuple(map(language_of, _several(language or ()))), ignore_markup, ignore_comments)
        if check.no_abstention and check.scope is None:
            lens = Lens("full", (), False, False)  # An answer declines in its prose, whatever the other checks read.
        try:
            return check, lens, rule_for(check, self.dialect, ignore_case)
        except InputError as error:
            raise RubricError(str(error), ("checks", index, check.kind), f"Check {check.id!r}") from None

    def _validate_examples(self) -> None:
        ids = [check.id for check in self.checks]
        for label in ("good", "bad"):
            for index, example in enumerate(self.examples(label)):
                place = ("examples", label, index, "fails")
                if label == "good" and example.fails:
                    raise RubricError("a good example fails nothing. Move it to the bad ones.", place)
                if unknown := [name for name in example.fails if name not in ids]:
                    raise RubricError(f"no check is called `{unknown[0]}`. The checks are {', '.join(ids)}.", place)


def _several(given: Item | Sequence[Item]) -> tuple[Item, ...]:
    """A lone string is one item, and never its letters."""
    lone = isinstance(given, str | bytes) or not hasattr(given, "__iter__")
    return (cast(Item, given),) if lone else tuple(cast("Sequence[Item]", given))


def _numbered(checks: Sequence[object]) -> Iterator[Check]:
    if not checks:
        raise RubricError("a rubric with no checks would pass everything. Give it `checks`, `must` or `must_not`.")
    seen: set[str] = set()
    counts: Counter[str] = Counter()
    for index, check in enumerate(checks):
        if not isinstance(check, Check):
            raise RubricError(f"`checks` takes Check objects, and got {check!r}. Give patterns as must=[...].")
        counts[check.kind] += 1
        named = check if check.id else replace(check, id=f"{check.kind.replace('_', '-')}-{counts[check.kind]}")
        if named.id in seen:
            raise RubricError(f"two checks are called `{named.id}`. Give one another id.", ("checks", index, "id"))
        seen.add(named.id)
        yield named


def _no_code(check: Check, lens: Lens) -> CheckResult:
    languages = f" of {' or '.join(map(str, lens.languages))}" if lens.languages else ""
    return CheckResult(check.id, False, message=f"There is no fenced code block{languages}.")
