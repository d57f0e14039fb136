"""The effort that is recorded, against the one that the real SDKs send."""

import asyncio
import json
import re

import pytest
from pydantic_ai import Agent
from pydantic_ai.models.wrapper import WrapperModel

from critlab.subjects.agent import ask
from support.gemini import serving_gemini
from support.providers import serving


async def recorded(model, effort):
    async with Agent(WrapperModel(model), model_settings={"thinking": effort}) as agent:
        return (await ask(agent, "Hi.")).effort


@pytest.mark.parametrize(
    ("model", "asked", "sent"),
    [
        ("anthropic:claude-sonnet-4-6", "xhigh", "max"),
        ("anthropic:claude-sonnet-5", "minimal", "low"),
        ("openai-chat:gpt-5", "xhigh", "high"),
        ("openai-responses:gpt-5", "xhigh", "high"),
        ("openai-responses:gpt-5.5", "xhigh", "xhigh"),
        ("google:gemini-3-flash-preview", "xhigh", "high"),
    ],
)
def test_the_recorded_effort_is_the_one_that_was_sent(model, asked, sent, monkeypatch):
    with serving(lambda _: "yes", monkeypatch) as mock, serving_gemini(lambda _: "yes", monkeypatch) as gemini:
        effort = asyncio.run(recorded(model, asked))
    (request,) = mock.received + gemini
    assert re.findall(r'(?:effort|level)": "(\w+)"', json.dumps(request.body).lower()) == [effort] == [sent]


def test_a_budget_that_two_efforts_share_goes_by_the_lower(monkeypatch):
    with serving_gemini(lambda _: "yes", monkeypatch):
        assert asyncio.run(recorded("google:gemini-2.5-pro", "xhigh")) == "high"
