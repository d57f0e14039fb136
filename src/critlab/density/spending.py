"""What an arm's requests cost: as predicted, as billed, and against the same text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from critlab.core.answer import Answer

# A bill also covers the question, whose tokens are only estimated, and the provider's own framing.
_FRAMING_TOKENS = 16


@dataclass(frozen=True)
class Spending:
    """Input for one request, as a mean over the seeds, without the question."""

    tokens: float
    basis: str
    """`measured` or `documented` (a billing rule), `estimate`, `recorded` (by an import's source), or `billed`."""
    text_tokens: float
    text_measured: bool
    """Whether a hosted text control was billed `text_tokens`; if not, they are an estimate."""
    characters: float
    pages: float
    scale: float | None
    """The provider's resize; None where it is not known."""
    dollars_per_million: float | None
    predicted_tokens: float | None = None
    billed_tokens: float | None = None
    gaps: int = 0
    """The requests that were billed more or less than was predicted."""

    @classmethod
    def quoted(cls, quotes: Sequence[Mapping[str, Any]]) -> Spending:
        """From the quotes alone."""

        def mean(name: str) -> float:
            return fmean(quote[name] for quote in quotes)

        predicted = None if quotes[0]["image_tokens"] is None else mean("image_tokens")
        return cls(
            tokens=mean("text_tokens") if predicted is None else predicted,
            basis="estimate" if any(quote["basis"] == "estimate" for quote in quotes) else quotes[0]["basis"],
            text_tokens=mean("text_tokens"),
            text_measured=False,
            characters=mean("characters"),
            pages=mean("pages"),
            scale=min((quote["scale"] for quote in quotes if "scale" in quote), default=None),
            dollars_per_million=quotes[-1]["dollars_per_million"],
            predicted_tokens=predicted,
        )

    @classmethod
    def of(cls, answers: Sequence[Answer], control: Spending | None) -> Spending | None:
        """From stored answers. Where the bill departs from the prediction, the bill is what counts."""
        quotes = [answer.details["sent"] for answer in answers if "sent" in answer.details]
        if not quotes:
            return None
        # A run that was resumed after a rule was corrected holds quotes by both, and their mean is by neither.
        newest = max(quote.get("rules_dated", "") for quote in quotes)
        spending = cls.quoted([quote for quote in quotes if quote.get("rules_dated", "") == newest])
        bills = [
            (answer.usage.input_tokens - sent["prompt_tokens"], sent)
            for answer in answers
            if answer.usage
            and answer.usage.input_tokens
            and "prompt_tokens" in (sent := answer.details.get("sent", {}))
        ]
        if bills:
            billed = max(1.0, fmean(tokens for tokens, _ in bills))
            gaps = sum(_is_gap(tokens, sent) for tokens, sent in bills)
            spending = replace(spending, billed_tokens=billed, gaps=gaps)
            if gaps or spending.predicted_tokens is None:
                spending = replace(spending, tokens=billed, basis="billed")
        if control and control.basis == "billed":
            spending = replace(spending, text_tokens=control.tokens, text_measured=True)
        return spending

    @property
    def saving(self) -> float:
        """As a share of the text's tokens; below 0 when the pages cost more."""
        return 1 - self.tokens / self.text_tokens

    @property
    def characters_a_token(self) -> float:
        return self.characters / self.tokens

    @property
    def dollars(self) -> float | None:
        return self._priced(self.tokens)

    @property
    def dollars_saved(self) -> float | None:
        return self._priced(self.text_tokens - self.tokens)

    def to_dict(self) -> dict[str, Any]:
        derived = ("saving", "characters_a_token", "dollars", "dollars_saved")
        return vars(self) | {name: getattr(self, name) for name in derived}

    def _priced(self, tokens: float) -> float | None:
        return None if self.dollars_per_million is None else tokens * self.dollars_per_million / 1e6


def _is_gap(billed: int, sent: Mapping[str, Any]) -> bool:
    predicted = sent["image_tokens"]
    return predicted is not None and abs(billed - predicted) > sent["prompt_tokens"] / 2 + _FRAMING_TOKENS
