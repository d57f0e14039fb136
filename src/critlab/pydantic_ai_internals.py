"""Every read of pydantic-ai's private attributes. tests/test_pydantic_ai_internals.py fails if one of them moves."""

from __future__ import annotations

import copy
import dataclasses
import importlib
import sys
from collections.abc import Mapping
from typing import Any

SAVED_RESULT_STATE = "_state"
"""The key that holds the messages in an `AgentRunResult` that was saved as JSON."""


def thinking_as_sent(model: Any, settings: Any, parameters: Any) -> dict[str, object] | None:
    """What a provider is sent about thinking, once the effort is put in its terms; None where that can't be read."""
    try:
        thinking: object = model._translate_thinking(settings, parameters)
        output = model._build_output_config(parameters, settings) if hasattr(model, "_build_output_config") else None
    except (AttributeError, TypeError):
        return None
    effort = thinking if isinstance(thinking, str) else output and output.get("effort")
    return {name: value for name, value in (("effort", effort), ("thinking", thinking)) if value}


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


def with_instruction_texts(agent: Any, texts: Mapping[str, str]) -> Any:
    """A copy of an agent, in which each instruction or system prompt that is one of these keys has that value."""
    changed = copy.copy(agent)
    if hasattr(agent, "wrapped"):
        changed.wrapped = with_instruction_texts(agent.wrapped, texts)
        return changed
    changed._system_prompts = tuple(filter(None, (texts.get(text, text) for text in agent._system_prompts)))
    changed._instructions = [
        dataclasses.replace(each, instruction=texts.get(text, text))
        if isinstance(text := each.instruction, str)
        else each
        for each in agent._instructions
    ]
    return changed


def unlisted_settings_of(agent: Any) -> dict[str, object]:
    """An agent's retries and output validators, which no request shows."""
    agent = _unwrapped(agent)
    return {
        "tool_retries": agent._max_tool_retries,
        "output_retries": agent._max_output_retries,
        "output_validators": [validator.function for validator in agent._output_validators],
    }


def toolset_instructions_of(toolset: Any) -> list[object]:
    """A `FunctionToolset`'s instructions, as texts and functions."""
    return [getattr(each, "instruction", each) for each in toolset._instructions]


def default_judge_model() -> Any:
    """The model of a pydantic-evals judge that names none."""
    judges: Any = importlib.import_module("pydantic_evals.evaluators.llm_as_a_judge")
    return judges._default_model


def _unwrapped(agent: Any) -> Any:
    return _unwrapped(agent.wrapped) if hasattr(agent, "wrapped") else agent
