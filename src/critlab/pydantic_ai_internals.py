"""Every read of pydantic-ai's private attributes. tests/test_pydantic_ai_internals.py fails if one of them moves."""

from __future__ import annotations

import sys
from typing import Any

SAVED_RESULT_STATE = "_state"
"""The key that holds the messages in an `AgentRunResult` that was saved as JSON."""


def agents_trace_content() -> bool:
    """Whether `Agent.instrument_all` lets prompts and answers into spans. If that can't be read, it is taken as no."""
    agent = getattr(sys.modules.get("pydantic_ai"), "Agent", None)
    if agent is None:
        return True
    settings = getattr(agent, "_instrument_default", None)
    return isinstance(settings, bool) or bool(getattr(settings, "include_content", False))


def instructions_of(agent: Any) -> list[object]:
    """An agent's system prompts and instructions, as texts and functions. Only a run shows them publicly."""
    agent = _unwrapped(agent)
    return [
        *agent._system_prompts,
        *(runner.function for runner in agent._system_prompt_functions),
        *(sourced.instruction for sourced in agent._instructions),
    ]


def _unwrapped(agent: Any) -> Any:
    return _unwrapped(agent.wrapped) if hasattr(agent, "wrapped") else agent
