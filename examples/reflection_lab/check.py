"""What `critlab lab reflection --check DIR` asks of each step. Scripted replies stand in for a model."""

from types import ModuleType
from typing import Any

from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models.function import AgentInfo, FunctionModel

import critlab

RUBRIC = critlab.Rubric(must=["McCulloch", "Killgrave"])
PASSING = "McCulloch is with Killgrave."
YES, NO = '{"good": true, "fix": ""}', '{"good": false, "fix": "Say where he is."}'


def _model(*replies: str, heard: list[str] | None = None) -> FunctionModel:
    """Gives the replies in turn, and then the last again."""
    heard = [] if heard is None else heard

    def reply(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
        heard.append(" ".join(str(getattr(part, "content", "")) for message in messages for part in message.parts))
        return ModelResponse([TextPart(replies[min(len(heard), len(replies)) - 1])])

    return FunctionModel(reply)


def _requests(capability: AbstractCapability[Any] | None, *drafts: str) -> list[str]:
    """What the writer is sent, request by request, when it answers with these drafts."""
    assert isinstance(capability, AbstractCapability), f"It should return a capability, and returns {capability!r}."
    heard: list[str] = []
    Agent(_model(*drafts, heard=heard), capabilities=[capability]).run_sync("Brief the team.")
    return heard


def step_1(lab: ModuleType) -> None:
    """A rubric has `with_checks(...)`, and a `Check` has an id and can take `not_copied_from=` a text."""
    for lang, risk in (("en", "RISK: high."), ("es", "RIESGO: alto.")):
        script = lab.read_script(lang)
        rubric, shipped = lab.build_rubric(script), critlab.Rubric.load(script["rubric"])
        assert isinstance(rubric, critlab.Rubric), f"It should return a Rubric, and returns {rubric!r}."
        assert rubric.grade(script["dossier"] + risk).outcome == "fail", f"The pasted dossier and {risk!r} still pass."
        assert set(shipped.checks) <= set(rubric.checks), "One of the seven shipped checks is gone."
        assert rubric.selftest().passed, "The rubric now fails a good briefing, or passes a bad one."


def step_2(lab: ModuleType) -> None:
    """`Reflect` works with no rubric: give it only `critic=` and `max_drafts=`."""
    approved = _requests(lab.self_review(critlab.Critic(_model(YES)), 4), "Nonsense.")
    assert len(approved) == 1, "The model said that its draft was good, and B still revised it."
    rejected = _requests(lab.self_review(critlab.Critic(_model(NO)), 4), PASSING)
    assert len(rejected) == 4, f"With a limit of 4 and a model that always says no, B wrote {len(rejected)} drafts."


def step_3(lab: ModuleType) -> None:
    """It is `Reflect` again, this time with the rubric, the critic and the limit."""
    approved = _requests(lab.rubric_and_critic(RUBRIC, critlab.Critic(_model(YES)), 4), "McCulloch.")
    assert len(approved) > 1, "The critic approved a draft that fails the rubric, and C stopped there."
    assert "Killgrave" in approved[1], "The writer was not told which check it failed."
    assert len(approved) == 4, f"With a limit of 4 and no passing draft, C wrote {len(approved)} drafts."
    rejected = _requests(lab.rubric_and_critic(RUBRIC, critlab.Critic(_model(NO, YES)), 4), PASSING)
    assert "Say where he is." in rejected[-1], "The critic's objection never reached the writer."


def step_4(lab: ModuleType) -> None:
    """`BestOf` takes a rubric and a limit as `Reflect` does, and gives no feedback."""
    failing = _requests(lab.control(RUBRIC, 4), "McCulloch.")
    assert len(set(failing)) == 1, "D's later requests differ from its first, so it is getting feedback."
    assert len(failing) == 4, f"With C's limit of 4 and no passing draft, D wrote {len(failing)} drafts."
    assert len(_requests(lab.control(RUBRIC, 4), "No.", PASSING)) == 2, "D should stop at its first passing draft."


def step_5(lab: ModuleType) -> None:
    """Deal with None first: an arm with no graded answer has no score, which is not a score of 0."""
    cases = {(1, 0.5): "ahead", (0.5, 0.5): "level", (0, 0.5): "behind", (0.5, None): "unknown", (None, 0): "unknown"}
    for (c, d), expected in cases.items():
        assert (said := lab.standing(c, d)) == expected, f"standing({c}, {d}) should be {expected!r}, not {said!r}."
