"""The subject of a drafting run, which is a model under `Reflect`, and what it makes of a rule."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic_ai import Agent, ModelSettings

from critlab.agents.reflect import Reflect
from critlab.core.answer import Answer
from critlab.core.calls import prepare_model
from critlab.core.digests import digest
from critlab.core.pricing import estimate_cost
from critlab.core.subject import Request
from critlab.design.guidance import Section
from critlab.local.model import choose_model
from critlab.subjects.agent import ask
from critlab.subjects.choose import checked_model
from critlab.suites.drafting.brief import Brief, Draft
from critlab.suites.drafting.review import Review, Reviewed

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

    def arm_name(self, tasks: int) -> str:
        """That of this model's arm when it drafts so many tasks a rule. Any change of the brief makes a new one."""
        return f"drafter-{digest(self._settings(replace(self.brief, tasks=tasks)))[:8]}"

    async def prepare(self) -> None:
        await prepare_model(self._agent.model)

    async def answer(self, request: Request) -> Answer:
        review = self._review(request)
        return await ask(
            self._agent,
            request.prompt,
            instructions=None if review.earlier else self.brief.instructions,
            output_type=self.brief.schema(review.earlier),
            capabilities=[Reflect(review, max_drafts=self.brief.max_drafts)],
        )

    def describe(self) -> dict[str, Any]:
        return self._settings(self.brief)

    def estimate(self, request: Request) -> float | None:
        """As if every rule took all of its drafts."""
        once = estimate_cost(self.full_name, self.brief.instructions + request.prompt)
        return once and self.brief.max_drafts * once

    def _settings(self, brief: Brief) -> dict[str, Any]:
        return {"model": self.full_name, "instructions": brief.instructions}

    def _review(self, request: Request) -> Review:
        if isinstance(request.data, str):
            return Review(request.data, self.brief)
        return Review(request.data["rule"], self.brief, Draft(**request.data["draft"]))

    @cached_property
    def _agent(self) -> Agent[Any, Any]:
        settings = ModelSettings(temperature=0.5) if self.brief.terse else None
        return Agent(choose_model(self.model), name="drafter", model_settings=settings)


@dataclass(frozen=True)
class DraftedRule:
    """What became of one rule."""

    rule: Section
    found: Reviewed | None
    """None if the model gave no draft."""
    error: str | None = None
    """Why the last request for a draft, or for more tasks, got no reply."""

    @property
    def usable(self) -> Reviewed | None:
        return self.found if self.found and self.found.is_usable else None

    @property
    def why_untested(self) -> str | None:
        if self.found is None:
            return f"The model gave no draft: {self.error}"
        if self.found.draft.check == "none" and not self.found.check_problem:
            return f"Nothing can check it, by the model's word: {self.found.draft.note.strip() or 'it gave no reason.'}"
        return None if self.usable else f"No draft survived: {self.found.check_problem or self.found.task_problems[0]}"


def words_of(rule: Section) -> str:
    """With the words that open its list, which may be a "Never:" that turns it round."""
    return f"{rule.lead_in.strip()} {_BULLET.sub('', rule.text)}".strip()


def opening(rule: Section, characters: int) -> str:
    """The start of the rule, on one line."""
    text = " ".join(words_of(rule).split())
    return text if len(text) <= characters else f"{text[: characters - 1]}…"
