"""A list of checks with their options and examples, and how it grades."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, MISSING, InitVar, dataclass, fields, replace
from typing import Any, Self, TypeVar, cast

from critlab.core.answer import Answer
from critlab.core.grading import grade
from critlab.core.submission import Submission
from critlab.core.verdict import NO_ASSERTION, CheckResult, Verdict
from critlab.errors import InputError
from critlab.judges.patterns.compiling import RunawayError, compile_pattern
from critlab.judges.patterns.syntax import Dialect
from critlab.judges.rubrics.attempts import Aim, AttemptReading, Lacking, Unknown
from critlab.judges.rubrics.checks import Check, RubricError, stored_setting, unmet_expectation
from critlab.judges.rubrics.evidence import Rule, advised
from critlab.judges.rubrics.examples import Example, ExampleReading
from critlab.judges.rubrics.rules import rule_for
from critlab.judges.rubrics.selftest import SelfTest, selftest
from critlab.judges.text.fences import require_text
from critlab.judges.text.languages import language_of
from critlab.judges.text.reading import CHANGE_SCOPES, RECORD_SCOPES, Lens, Reading, Scope, View

Item = TypeVar("Item")

_OPTIONS = ("scope", "language", "ignore_case", "ignore_markup", "ignore_comments", "field", "pick", "files")
_EMPTY = Verdict("n/a", "empty")
DOES_NOT_APPLY = Verdict("n/a", "grader_error", detail="The rubric's `when` does not match.", flags=(NO_ASSERTION,))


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
    """What the checks read: `answer` leaves the reasoning out, `code` reads the fenced blocks, `tools` the calls."""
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
    waive: Mapping[str, str] = dataclasses.field(default_factory=dict[str, str], hash=False)
    """Audit findings that are intended, as `kind` or `kind:check`, each with the reason."""
    field: str | None = None
    """Read only this part of the structured output, or of a reply that is JSON."""
    pick: str | None = None
    """Read only the last match of this pattern, or its first group."""
    files: str | Sequence[str] | None = None
    """In the scopes `added`, `removed` and `paths`, only these files."""
    when: str | None = None
    """A pattern, read like a check's. Where it doesn't match, the rubric is n/a, and leaves other graders to decide."""
    warnings: Sequence[str] = dataclasses.field(default=(), compare=False)
    """Where its file may not say what was meant."""
    _rules: tuple[tuple[Check, Aim, Rule], ...] = dataclasses.field(init=False, compare=False)
    _condition: Checklist | None = dataclasses.field(init=False, compare=False)
    _is_plain: bool = dataclasses.field(init=False, compare=False)
    _reads_reasoning: bool = dataclasses.field(init=False, compare=False)

    def __post_init__(self, must: str | Sequence[str], must_not: str | Sequence[str]) -> None:
        for key in ("name", "version", "description", "dialect", "when", *_OPTIONS):
            value = getattr(self, key)
            optional = value is None and getattr(Checklist, key) is None
            if not optional and (expected := unmet_expectation(key, value)):
                raise RubricError(f"a rubric's `{key}` should be {expected}, and is {value!r}.", (key,))
        if self.field and self.scope in RECORD_SCOPES:
            raise RubricError(f"`field` reads the output, and `scope: {self.scope}` doesn't. Keep one.", ("field",))
        shorthand = [*(Check(must=p) for p in _several(must)), *(Check(must_not=p) for p in _several(must_not))]
        settled = {
            "checks": tuple(_numbered([*shorthand, *_several(self.checks)])),
            "language": self.language if isinstance(self.language, str | None) else tuple(self.language),
            "files": self.files if isinstance(self.files, str | None) else tuple(self.files),
            "blind_spots": _several(self.blind_spots),
            "good": _several(self.good),
            "bad": _several(self.bad),
            "waive": dict(self.waive),
        }
        for key, value in settled.items():
            object.__setattr__(self, key, value)
        object.__setattr__(self, "_rules", tuple(self._prepared()))
        object.__setattr__(self, "_condition", self._prepared_condition())
        object.__setattr__(self, "_is_plain", self.when is None and all(aim.is_plain for _, aim, _ in self._rules))
        object.__setattr__(self, "_reads_reasoning", any(aim.lens.scope == "full" for _, aim, _ in self._rules))
        self._validate_files()
        self._validate_examples()

    def grade(self, text: str) -> Verdict:
        """Apply every check. An empty answer is n/a, and so is one on which a check breaks or runs away."""
        if not self._is_plain:
            return self.grade_submission(Submission(answer=Answer(require_text(text))))
        reading = Reading(require_text(text))
        return _EMPTY if reading.is_empty() else self._flagged(reading, lambda aim: reading.view(aim.lens))

    def grade_submission(self, submission: Submission) -> Verdict:
        """Apply every check to a whole attempt. It is n/a if one of them reads what was not recorded."""
        if self._is_plain and submission.answer.output is None:
            return self.grade(submission.answer.text)
        attempt = AttemptReading(submission)
        try:
            if self._condition and not self._condition._holds(attempt):
                return DOES_NOT_APPLY
        except RunawayError as error:
            return Verdict("n/a", "grader_error", detail=f"The rubric's `when`: {error}")
        return self._flagged(attempt.reply, attempt.view)

    def applies_to(self, example: Example) -> bool:
        """Whether `when` lets it grade such an answer. The self-test grades every example regardless."""
        return self._condition is None or self._condition._holds(ExampleReading(example))

    def _holds(self, attempt: AttemptReading) -> bool:
        """Whether its one check passes. An answer that lacks what that reads is beside the point."""
        ((_, aim, rule),) = self._rules
        try:
            return bool((view := attempt.view(aim)) and rule(view).passed)
        except (Lacking, Unknown):
            return False

    def _flagged(self, reply: Reading, view_for: Callable[[Aim], View | None]) -> Verdict:
        """The verdict, flagged if the answer without its reasoning would get the other one."""
        verdict = self._verdict(view_for)
        if self._reads_reasoning and verdict.outcome != "n/a" and reply.has_reasoning():
            bare = self._verdict(lambda aim: view_for(aim.without_reasoning()))
            if bare.outcome != verdict.outcome:
                return replace(verdict, flags=(*verdict.flags, "reasoning_only"))
        return verdict

    def _verdict(self, view_for: Callable[[Aim], View | None]) -> Verdict:
        results: list[CheckResult] = []
        passed, reason, flags = 0, "unmet", ()
        views: dict[int, View | None] = {}
        seen = view = None
        for check, aim, rule in self._rules:
            try:
                if aim is not seen:
                    view, seen = views.get(id(aim)) or views.setdefault(id(aim), view_for(aim)), aim
                result = rule(view) if view else _no_code(check, aim.lens)
            except Lacking as lack:
                seen, view, result = None, None, CheckResult(check.id, False, message=advised(check, str(lack)))
            except Unknown as unknown:
                return Verdict("n/a", unknown.reason, detail=f"Check {check.id}: {unknown}")
            except Exception as error:  # A grader that broke has said nothing about the answer.
                cause = error if isinstance(error, RunawayError) else f"{type(error).__name__}: {error}"
                return Verdict("n/a", "grader_error", detail=f"Check {check.id}: {cause}")
            results.append(result)
            passed += 1 if result.passed else 0
            if check.no_abstention and view:
                reason = reason if result.passed else "abstained"
                flags = flags or view.flags
        if passed == len(results):
            return Verdict("pass", None, 1.0, tuple(results), None, flags)
        return Verdict("fail", reason, passed / len(results), tuple(results), None, flags)

    async def assess(self, submission: Submission) -> Verdict:
        """The rubric as a `Grader`: it sees the output's fields and the tool calls as well as the text."""
        return grade(self, submission)

    def selftest(self) -> SelfTest:
        """Grade the examples. It takes at least a good one and a bad one to pass."""
        return selftest(self.grade_example, self.examples("good"), self.examples("bad"))

    def grade_example(self, example: Example) -> Verdict:
        """The verdict that the self-test holds against an example's label."""
        if self._is_plain and example.output is None:
            return self.grade(example.text)
        attempt = ExampleReading(example)
        verdict = self._flagged(attempt.reply, attempt.view)
        named = [check for check in self.checks if check.id in example.fails]
        if named and verdict.outcome == "n/a":  # A bad example needs to hold only what the checks that it names read.
            return self.only(*named).grade_example(replace(example, fails=()))
        return verdict

    def only(self, *checks: Check) -> Self:
        """A copy with these checks in place of its own, and no examples."""
        files = self.files if any(self.aim(check).files for check in checks) else None
        return replace(self, checks=checks, good=(), bad=(), files=files)

    def with_checks(self, *checks: Check) -> Self:
        """A copy with these checks added. `dataclasses.replace` changes anything else."""
        return replace(self, checks=(*self.checks, *checks))

    @property
    def storable(self) -> bool:
        """Whether `to_dict` holds all of it, which it can't for a Python function or model."""
        return all(check.storable for check in self.checks)

    def to_dict(self) -> dict[str, Any]:
        """The rubric as JSON data, in the form of a rubric file."""
        data = {"name": self.name} | {key: stored_setting(value) for key, value in self._settings().items()}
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

    def aim(self, check: Check) -> Aim:
        """What a check reads, by its own options and the rubric's."""
        scope, language, ignore_case, ignore_markup, ignore_comments, path, pick, files = (
            self.option(check, name) for name in _OPTIONS
        )
        if scope in RECORD_SCOPES:
            scope, path = ("full", path) if check.field else (scope, None)
        lens = Lens(scope, tuple(map(language_of, _several(language or ()))), ignore_markup, ignore_comments)
        if check.no_abstention and check.scope is None:
            # An answer declines in its prose, whatever the other checks read.
            lens, pick = Lens("full", (), False, False), check.pick
        picker = None if pick is None else compile_pattern(pick, self.dialect, ignore_case)
        return Aim(
            lens, path, picker, _several(files or ()) if lens.scope in CHANGE_SCOPES else (), check.matches_expected
        )

    def __repr__(self) -> str:
        return f"Rubric(name={self.name!r}, checks=[{', '.join(check.id for check in self.checks)}])"

    def __getstate__(self) -> dict[str, Any]:
        return self._settings()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__init__(**state)

    def _settings(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        defaults: dict[str, Any] = {
            f.name: {} if f.default is MISSING else f.default for f in fields(self) if f.compare
        }
        return {key: getattr(self, key) for key, default in defaults.items() if getattr(self, key) != default}

    def _prepared(self) -> Iterator[tuple[Check, Aim, Rule]]:
        """Checks that see the same share one `Aim`, so that a view is made once and found by its identity."""
        aims: dict[Aim, Aim] = {}
        for index, check in enumerate(self.checks):
            key = "pick"
            try:
                aim = self.aim(check)
                key = check.kind
                rule = rule_for(check, aim.lens.scope, self.dialect, self.option(check, "ignore_case"))
            except InputError as error:
                place = (key,) if key == "pick" and check.pick is None else ("checks", index, key)
                raise RubricError(str(error), place, f"Check {check.id!r}") from None
            yield check, aims.setdefault(aim, aim), rule

    def _prepared_condition(self) -> Checklist | None:
        if self.when is None:
            return None
        options: dict[str, Any] = {name: getattr(self, name) for name in ("dialect", *_OPTIONS)}
        if self.scope not in CHANGE_SCOPES:
            del options["files"]
        try:
            return Checklist(must=self.when, **options)
        except RubricError as error:
            raise RubricError(error.problem, ("when",), "The rubric's `when`") from None

    def _validate_files(self) -> None:
        problem = f"`files` narrows the scopes {', '.join(CHANGE_SCOPES)}. Give one of those as `scope`, or remove it."
        for index, (check, aim, _) in enumerate(self._rules):
            if check.files and not aim.files:
                raise RubricError(problem, ("checks", index, "files"), f"Check {check.id!r}")
        if self.files and not any(aim.files for _, aim, _ in self._rules):
            raise RubricError(problem, ("files",))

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
