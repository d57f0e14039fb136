"""What a call to a model costs, by the list prices in genai-prices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from critlab.core.answer import Usage

if TYPE_CHECKING:
    from pydantic_ai.models import Model

_CHARACTERS_A_TOKEN = 4
_ASSUMED_OUTPUT_TOKENS = 1000


def estimate_cost(model: Model | str | None, text: str) -> float | None:
    """Dollars for one request of this text and a reply of middling length; None if the model has no known price."""
    if model is None:
        return None
    name = model if isinstance(model, str) else f"{model.system}:{model.model_name}"
    return price(name, Usage(len(text) // _CHARACTERS_A_TOKEN, _ASSUMED_OUTPUT_TOKENS))


def price(model: str, usage: Usage) -> float | None:
    """US dollars for one request to `PROVIDER:MODEL`, or to a bare model name; None if it has no known price."""
    import genai_prices

    provider, _, name = model.partition(":")
    if provider == "local":
        return 0.0
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    provider_id = provider.removesuffix("-chat").removesuffix("-responses") if name else None
    try:
        return float(genai_prices.calc_price(tokens, name or provider, provider_id=provider_id).total_price)
    except (LookupError, ValueError):
        return None
