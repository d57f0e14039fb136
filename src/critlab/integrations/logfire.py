"""What an application adds to its own `logfire.configure()` to get the trace that `--trace` gives."""

from __future__ import annotations

from logfire import ScrubbingOptions
from pydantic_ai import Agent, InstrumentationSettings

from critlab import tracing
from critlab.core.secrets import Redactor

__all__ = ["instrument", "scrubbing"]


def instrument(*, include_content: bool = True) -> None:
    """Trace every agent's runs and rounds, and keep images out of the spans.

    With `include_content=False`, no span holds a prompt, an answer or a quote from one.
    """
    tracing.content_allowed = include_content
    Agent.instrument_all(InstrumentationSettings(include_binary_content=False, include_content=include_content))


def scrubbing() -> ScrubbingOptions:
    """Erase API keys by their values, in every span, also where a provider echoes one in an error.

    It replaces Logfire's scrubbing by keyword, which erases any task, check or answer that mentions a "session".
    """
    redact = Redactor()
    return ScrubbingOptions(callback=lambda match: match.value, transform_string=lambda string: redact(string.value))
