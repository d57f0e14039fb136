"""What earlier drafting has paid for, and what is still to be asked. A larger number of tasks only adds tasks."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from critlab.core.answer import Answer
from critlab.core.digests import digest
from critlab.design.guidance import Section
from critlab.design.task import Task
from critlab.results.run import Run
from critlab.results.summary import Measure
from critlab.store.database import holds_run
from critlab.store.store import Store
from critlab.suites.drafting.brief import MOST_TASKS, Draft
from critlab.suites.drafting.drafter import DraftedRule, Drafter, words_of
from critlab.suites.drafting.review import Review, with_more_tasks

_LONGEST_RULE = 4000
_ADDS_TO = "adds to"


class _SoFar(NamedTuple):
    draft: Draft
    """With every task that was added to it."""
    asked: int
    """The most tasks that it was to have."""
    key: str
    """What the requests for more tasks call it."""


@dataclass(frozen=True)
class StoredDrafts:
    drafter: Drafter
    cost: Measure = field(default_factory=Measure)
    _answers: defaultdict[str, dict[int, Answer]] = field(default_factory=lambda: defaultdict(dict))
    """By what was asked for, and then by the number of tasks that a rule was to have."""

    @classmethod
    def read(cls, folder: Path, drafter: Drafter) -> StoredDrafts:
        stored = cls(drafter)
        if not holds_run(folder):
            return stored
        run, counts = Run.open(folder), {drafter.arm_name(count): count for count in range(1, MOST_TASKS + 1)}
        asked_for = {task.id: task.tags.get(_ADDS_TO, task.id) for task in run.tasks}
        for attempt in run.attempts(superseded=True):
            if attempt.arm in counts:
                stored.cost.add(attempt.answer.cost)
                stored._answers[asked_for[attempt.task]][counts[attempt.arm]] = attempt.answer
        with Store.reading(folder) as store:
            for charge in (charge for charge in store.charges() if charge.payer in counts):
                stored.cost.add(charge.cost)
        return stored

    def drafted(self, rule: Section) -> DraftedRule:
        found = self._draft(rule)
        last = self._answers[found.key if found else _id(rule)].get(self.drafter.brief.tasks)
        error = (last.error or last.na_reason) if last and last.na_reason else None
        return DraftedRule(rule, self._review(rule).of_draft(found.draft) if found else None, error)

    def due(self, rule: Section) -> Task | None:
        """A draft, or more tasks for one whose check is sound; None if neither is wanted."""
        review, brief = self._review(rule), self.drafter.brief
        if (found := self._draft(rule)) is None:
            return Task(_id(rule), _prompt(rule), review, data=review.rule)
        draft, asked, key = found
        if asked >= brief.tasks:
            return None
        so_far = review.of_draft(draft)
        if draft.check == "none" or so_far.check_problem or len(so_far.tasks) == brief.tasks:
            return None
        earlier = draft.model_copy(update={"tasks": so_far.tasks})
        prompt, judge = brief.for_more_tasks(_prompt(rule), earlier), Review(review.rule, brief, earlier)
        data = {"rule": review.rule, "draft": earlier.model_dump()}
        return Task(f"more-{digest([prompt, data, key])[:12]}", prompt, judge, data=data, tags={_ADDS_TO: key})

    def _draft(self, rule: Section) -> _SoFar | None:
        if not (drafts := self._given(_id(rule))):
            return None
        asked = self.drafter.brief.tasks if self.drafter.brief.tasks in drafts else max(drafts)
        draft, key = Draft.model_validate_json(drafts[asked]), f"{_id(rule)}-{asked}"
        added = self._given(key)
        for count in sorted(added):
            draft = with_more_tasks(draft, added[count])
        return _SoFar(draft, max([asked, *added]), key)

    def _given(self, key: str) -> dict[int, str]:
        return {count: answer.text for count, answer in self._answers[key].items() if not answer.na_reason}

    def _review(self, rule: Section) -> Review:
        return Review(_text(rule), self.drafter.brief)


def _text(rule: Section) -> str:
    return words_of(rule)[:_LONGEST_RULE]


def _prompt(rule: Section) -> str:
    return f"Under the heading: {rule.title}\n" * (rule.title != rule.file) + f"Rule: {_text(rule)}"


def _id(rule: Section) -> str:
    """A rule is known by what it says, so that after an edit of the guidance only what is new is paid for."""
    return f"rule-{digest(_prompt(rule))[:12]}"
