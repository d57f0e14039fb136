"""Why a reply ended. Providers have many words for it, and a reply that was cut off must never be graded."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic_ai import ModelResponse

_WORDS = {
    "length": "max_tokens max_output_tokens model_length model_context_window_exceeded incomplete",
    "content_filter": "refusal safety recitation blocklist prohibited_content spii guardrail_intervened sensitive",
    "error": "abort aborted cancelled failed insufficient_system_resource network_error other malformed_function_call",
}
_USUAL = {word: usual for usual, words in _WORDS.items() for word in (usual, *words.split())}


def usual_finish_reason(word: str | None) -> str | None:
    """`length`, `content_filter` or `error` for any provider's word that means so; any other word as it is."""
    return word and _USUAL.get(word.lower(), word)


def finish_reason_of(response: ModelResponse | None) -> str | None:
    """pydantic-ai's finish reason, or where it has none, what the provider said."""
    if response is None or response.finish_reason:
        return response and response.finish_reason
    if said := (response.provider_details or {}).get("finish_reason"):
        return _USUAL.get(str(said).lower())
    # Anthropic ends every whole reply with a stop reason, so with none the stream broke off.
    return "error" if response.provider_name == "anthropic" else None
