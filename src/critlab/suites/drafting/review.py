"""Judges a draft with no model: its check by the self-test and the audit, and its tasks by what they give away."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import ClassVar

from critlab.core.verdict import CheckResult, Verdict
from critlab.errors import InputError
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.rubric import Rubric
from critlab.judges.rubrics.selftest import excerpt
from critlab.suites.drafting.brief import EXAMPLES, Brief, Draft, MoreTasks
from critlab.suites.drafting.phrases import SCOPES, PhraseCheck, code_spans, pattern_for

_ALIKE = 0.9
_FEWEST_WORDS = 3
_WORD = re.compile(r"[^\W\d]\w{2,}")
# Words of code that a request can hardly do without.
_EVERYDAY = frozenset({"and", "the", "for", "from", "with", "not", "run", "new", "add", "get", "use", "true", "false"})
# "Use `this`, never `that` or `the other`", with no negation before it that could turn it round.
_CONTRAST = re.compile(
    r"(?:(?!\b(?:never|not|no|avoid)\b|n['’]t\b).)*?`(?P<wanted>[^`]+)`[^`.]{0,30}?"
    r"(?:, never|, not| instead of| rather than) (?P<banned>`[^`]+`(?:(?:,| or|, or) `[^`]+`)*)",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Reviewed:
    """What survives of a draft."""

    draft: Draft
    rubric: Rubric | None = None
    tasks: list[str] = field(default_factory=list[str])
    check_problem: str | None = None
    task_problems: list[str] = field(default_factory=list[str])

    @property
    def is_usable(self) -> bool:
        return self.check_problem is None and bool(self.tasks)


@dataclass(frozen=True)
class Review:
    """The judge of one rule's drafts. `Reflect` gives the model its messages."""

    rule: str
    brief: Brief
    earlier: Draft | None = None
    """The draft that a reply adds tasks to, where it is not a draft itself."""

    name: ClassVar = "review"
    version: ClassVar = "1"

    def grade(self, text: str) -> Verdict:
        found = self.of(text)
        problems = {"check": found.check_problem, "tasks": " ".join(found.task_problems)}
        checks = tuple(CheckResult(name, not problem, message=problem or "") for name, problem in problems.items())
        if all(check.passed for check in checks):
            return Verdict("pass", checks=checks)
        # A draft with a sound check and one task is of some use, and any number of tasks without a check is of none.
        share = len(found.tasks) / self.brief.tasks
        score = (2 * found.is_usable + (found.check_problem is None) + share) / 4
        return Verdict("fail", score=score, checks=checks)

    def of(self, text: str) -> Reviewed:
        return self.of_draft(with_more_tasks(self.earlier, text) if self.earlier else Draft.model_validate_json(text))

    def of_draft(self, draft: Draft) -> Reviewed:
        written = (draft.note, draft.when, *draft.must, *draft.must_not, *draft.good, *draft.bad, *draft.tasks)
        if any(map(_CONTROL.search, written)):
            return Reviewed(draft, check_problem="It holds a control character. Write a backslash as two.")
        if draft.check == "none":
            copied = "It is copied from an example. Write a test of this rule."
            return Reviewed(draft, check_problem=copied if any(map(_is_an_example, draft.tasks)) else None)
        if draft.check in SCOPES:
            phrases = PhraseCheck(draft, self.rule, self.brief.suffix)
            rubric, problem = self._proved(phrases)
        else:
            phrases, rubric = None, None
            problem = None if draft.note.strip() else f"With the check `{draft.check}`, `note` can't be empty."
        kept, faults = list[str](), list[str]()
        for task in map(str.strip, draft.tasks):
            if fault := next(self._faults(task, kept, draft, phrases, None if problem else rubric), None):
                faults.append(f"The task {excerpt(task)} {fault}")
            else:
                kept.append(task)
        if len(kept) >= self.brief.tasks:
            return Reviewed(draft, rubric, kept[: self.brief.tasks], problem)
        too_few = f"It has {len(draft.tasks)} tasks, and needs at least {self.brief.tasks}."
        return Reviewed(draft, rubric, kept, problem, faults or [too_few])

    def _proved(self, phrases: PhraseCheck) -> tuple[Rubric | None, str | None]:
        """The rubric, and what is wrong with it."""
        draft, kept = phrases.draft, (*phrases.must, *phrases.must_not)
        if not all(texts and all(map(str.strip, texts)) for texts in (draft.good, draft.bad)):
            return None, "It needs a good example and a bad one, and none may be empty."
        wanted, banned = _sides(self.rule)
        for given, others in (((*draft.must_not, *phrases.must_not), wanted), ((*draft.must, *phrases.must), banned)):
            if set(map(pattern_for, given)) & set(map(pattern_for, others)):
                return None, f"It is the wrong way round: the rule asks for `{wanted[0]}`, and forbids `{banned[0]}`."
        if not kept:
            fixes = [f"Put `{phrase}` in the good example, and not in the bad one." for phrase in draft.must[:1]]
            fixes += [f"Put `{phrase}` in the bad example, and not in the good one." for phrase in draft.must_not[:1]]
            return None, f"No phrase tells the examples apart. {' '.join(fixes) or 'Give one in must or must_not.'}"
        if code_spans(self.rule) and _words(*kept) and _words(*kept).isdisjoint(_words(self.rule)):
            return None, "Its phrases have nothing to do with the rule. Take them from the rule's own code."
        try:
            rubric = phrases.rubric()
        except InputError as error:
            return None, str(error)
        holes = (finding.message for finding in rubric.audit().findings if finding.severity == "hole")
        return rubric, next(holes, None)

    def _faults(
        self, task: str, kept: Sequence[str], draft: Draft, phrases: PhraseCheck | None, rubric: Rubric | None
    ) -> Iterator[str]:
        if len(task.split()) < _FEWEST_WORDS and task.isascii():
            yield "is too short to work from."
        if _is_an_example(task):
            yield "is copied from an example. Write one for this rule."
        if any(_alike(task, other) for other in kept):
            yield "repeats another. Ask for something else."
        if named := next(self._named(task, draft, phrases), None):
            yield f"gives the rule away, with `{named}`. Ask only for the result, without that."
        if rubric and any(each.kind == "echo_passes" for each in rubric.audit(task).findings):
            yield "would pass the check if it were pasted back. Leave the answer out of it."

    def _named(self, task: str, draft: Draft, phrases: PhraseCheck | None) -> Iterator[str]:
        """What the task says of the fix or of the mistake. Naming the one hands over a pass, and the other a fail."""
        spans = code_spans(self.rule)
        if phrases:
            telling = (*phrases.must, *phrases.must_not, *_sides(self.rule)[1])
            yield from (phrase for phrase in telling if phrases.holds(phrase, task))
            of_the_fix = (_words(*phrases.must, *spans) & _words(*draft.good)) - _words(*draft.bad) - _EVERYDAY
            yield from sorted(of_the_fix & _words(task))
        else:
            yield from (span for span in spans if re.search(rf"(?<!\w){re.escape(span)}(?!\w)", task))
        yield from re.findall(r"\b(?:the|this) rule\b", task, re.IGNORECASE)
        if _WORD.search(self.rule):
            copied = Rubric([Check(not_copied_from=self.rule, max_copied=0)]).grade(task)
            yield from (check.evidence for check in copied.failed_checks if check.evidence)


def with_more_tasks(draft: Draft, reply: str) -> Draft:
    """A task with a control character is left out, since it would void the draft that it is added to."""
    added = (task for task in MoreTasks.model_validate_json(reply).tasks if not _CONTROL.search(task))
    return draft.model_copy(update={"tasks": [*draft.tasks, *added]})


def _sides(rule: str) -> tuple[list[str], list[str]]:
    """The code that a rule asks for and the code that it forbids, where its English leaves no doubt."""
    found = _CONTRAST.match(" ".join(rule.split()))
    return ([found["wanted"]], code_spans(found["banned"])) if found else ([], [])


def _words(*texts: str) -> set[str]:
    return {word.casefold() for text in texts for word in _WORD.findall(text)}


def _is_an_example(task: str) -> bool:
    return any(_alike(task, shown) for example in EXAMPLES.values() for shown in example.tasks)


def _alike(first: str, second: str) -> bool:
    return SequenceMatcher(None, first.casefold().split(), second.casefold().split()).ratio() >= _ALIKE
