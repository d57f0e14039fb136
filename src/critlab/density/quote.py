"""What a configuration sends for a text and what that costs, known before anything is drawn or asked."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from critlab.core.answer import Usage
from critlab.core.pricing import price
from critlab.density.billing import Basis
from critlab.density.configurations import Configuration
from critlab.density.cost import bare_name
from critlab.density.drawing.layout import lay_out

# Splits as byte-pair tokenizers tend to: a short word with the mark before it, three digits, a few marks, a space.
_TOKEN = re.compile(r"[^\w\n]?(?:[A-Z]?[a-z]{1,10}|[A-Z]{1,5})|\d{1,3}| ?[!-/:-@\[-`{-~]{1,3}\n*|\s+|.")
_PRICED_TOKENS = 1000


@dataclass(frozen=True)
class Quote:
    characters: int
    text_tokens: int
    """An estimate of what the text itself would cost."""
    pages: int
    image_tokens: int | None
    """The pages as billed; None for a text control."""
    basis: Basis
    """How well the billing rule is known, for pages of these sizes."""
    scale: float
    """The smallest of the pages' widths after the provider's resize, over their widths as sent."""
    dollars_per_million: float | None
    warning: str | None = None
    rules_dated: str = ""
    """The date of the cost table, by which a resumed run tells its newest quotes."""

    @property
    def tokens(self) -> int:
        return self.text_tokens if self.image_tokens is None else self.image_tokens

    @property
    def dollars(self) -> float | None:
        return None if self.dollars_per_million is None else self.tokens * self.dollars_per_million / 1e6


@lru_cache(maxsize=64)
def quote(text: str, configuration: Configuration) -> Quote:
    style, rule = configuration.style, configuration.rule
    price = input_price(configuration.model) if rule.dollars_per_million is None else rule.dollars_per_million
    if style is None:
        return Quote(len(text), estimate_tokens(text), 0, None, "estimate", 1.0, price)
    layout = lay_out(text, style)
    bills = [rule.bill(*style.size(len(rows))) for rows in layout.pages]
    return Quote(
        characters=len(text),
        text_tokens=estimate_tokens(text),
        pages=len(bills),
        image_tokens=sum(bill.tokens for bill in bills),
        basis="estimate" if any(bill.basis == "estimate" for bill in bills) else rule.basis,
        scale=min(bill.seen[0] for bill in bills) / style.width,
        dollars_per_million=price,
        warning=layout.warning,
        rules_dated=max(configuration.costs.dates).isoformat(),
    )


@lru_cache(maxsize=8)
def estimate_tokens(text: str) -> int:
    """About how many tokens a text takes, with no tokenizer to download."""
    return sum(1 for _ in _TOKEN.finditer(text))


def input_price(model: str) -> float | None:
    """Dollars for a million input tokens, in requests of ordinary length."""
    dollars = price(bare_name(model), Usage(input_tokens=_PRICED_TOKENS))
    return None if dollars is None else round(dollars * 1_000_000 / _PRICED_TOKENS, 9)
