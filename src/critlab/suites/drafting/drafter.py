"""Drafting as an experiment: each rule is a task, and the one arm is a model under `Reflect`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic_ai import Agent, ModelSettings

from critlab.agents.reflect import Reflect
from critlab.core.answer import Answer
from critlab.core.calls import prepare_model
from critlab.core.digests import digest
from critlab.core.pricing import estimate_cost
from critlab.core.subject import Request
from critlab.design.arm import Arm
from critlab.design.guidance import Section
from critlab.design.task import Task
from critlab.experiments.experiment import Experiment
from critlab.local.model import choose_model
from critlab.results.run import Run
from critlab.subjects.agent import ask
from critlab.subjects.choose import checked_model
from critlab.suites.drafting.brief import Brief, Draft
from critlab.suites.drafting.review import Review, Reviewed

_LONGEST_RULE = 4000
_BULLET = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s+")


@dataclass(frozen=True)
class Drafter:
    """The subject. It needs no key and no download until it is prepared."""

    model: str
    brief: Brief

    @cached_property
    def full_name(self) -> str:
        """Asking for it refuses a name that is no model's."""
        model = checked_model(self.model)
        return model if isinstance(model, str) else f"local:{model.model_name}"

    async def prepare(self) -> None:
        await prepare_model(self._agent.model)

    async def answer(self, request: Request) -> Answer:
        reflect = Reflect(Review(request.data, self.brief), max_drafts=self.brief.max_drafts)
        return await ask(self._agent, request.prompt, capabilities=[reflect])

    def describe(self) -> dict[str, Any]:
        return {"model": self.full_name, "instructions": self.brief.instructions}

    def estimate(self, request: Request) -> float | None:
        """As if every rule took all of its drafts."""
        once = estimate_cost(self.full_name, self.brief.instructions + request.prompt)
        return once and self.brief.max_drafts * once

    @cached_property
    def _agent(self) -> Agent[Any, Draft]:
        return Agent(
            choose_model(self.model),
            name="drafter",
            instructions=self.brief.instructions,
            output_type=self.brief.schema(),
            model_settings=ModelSettings(temperature=0.5) if self.brief.terse else None,
        )


@dataclass(frozen=True)
class DraftedRule:
    """What became of one rule."""

    rule: Section
    found: Reviewed | None
    """None if the model gave no draft."""
    error: str | None = None

    @property
    def usable(self) -> Reviewed | None:
        return self.found if self.found and self.found.is_usable else None

    @property
    def why_untested(self) -> str | None:
        if self.found is None:
            return f"The model gave no draft: {self.error}"
        if self.found.draft.check == "none":
            return f"Nothing can check it, by the model's word: {self.found.draft.note.strip() or 'it gave no reason.'}"
        return None if self.usable else f"No draft survived: {self.found.check_problem or self.found.task_problems[0]}"


def words_of(rule: Section) -> str:
    """With the words that open its list, which may be a "Never:" that turns it round."""
    return f"{rule.lead_in.strip()} {_BULLET.sub('', rule.text)}".strip()


def opening(rule: Section, characters: int) -> str:
    """The start of the rule, on one line."""
    text = " ".join(words_of(rule).split())
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def experiment_for(rules: Sequence[Section], drafter: Drafter) -> Experiment:
    """Arms and tasks are named by what they hold, so that after any edit only what is new is paid for."""
    tasks = {task.id: task for task in (_task(rule, drafter.brief) for rule in rules)}
    return Experiment([*tasks.values()], [Arm(_arm(drafter), drafter)], trials=1, name="drafts")


def drafts_in(run: Run, rules: Sequence[Section], drafter: Drafter) -> list[DraftedRule]:
    answers = {attempt.task: attempt.answer for attempt in run.attempts() if attempt.arm == _arm(drafter)}

    def drafted(rule: Section) -> DraftedRule:
        task = _task(rule, drafter.brief)
        if (answer := answers[task.id]).na_reason:
            return DraftedRule(rule, None, answer.error or answer.na_reason)
        return DraftedRule(rule, Review(task.data, drafter.brief).of(answer.text))

    return list(map(drafted, rules))


def _arm(drafter: Drafter) -> str:
    return f"drafter-{digest(drafter.describe())[:8]}"


def _task(rule: Section, brief: Brief) -> Task:
    text = words_of(rule)[:_LONGEST_RULE]
    prompt = f"Rule: {text}" if rule.title == rule.file else f"Under the heading: {rule.title}\nRule: {text}"
    return Task(f"rule-{digest(prompt)[:12]}", prompt, Review(text, brief), data=text)
