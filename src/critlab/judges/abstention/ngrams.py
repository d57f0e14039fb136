"""A second opinion on the rules: logistic regression on the word n-grams with which an answer opens.

`benchmarks/abstention_training.py` makes its weights, `ngrams.json`.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from critlab.judges.abstention.known_language import is_known_language
from critlab.judges.abstention.voice import Voice

WEIGHTS = Path(__file__).with_name("ngrams.json")

_OPENING = 400
_TOKEN = re.compile(r"[a-z]+|0|[.?]")
_NUMBER = re.compile(r"\d(?:[\d,.]*\d)?")
_SPELT_OUT = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "i'm": "i am"}


def ngrams_of(voice: Voice) -> set[str]:
    """The runs of one to three words in the opening. `^` is its start, and `0` any number."""
    opening = _NUMBER.sub("0", voice.folded[:_OPENING].decode())
    for short, long in _SPELT_OUT.items():
        opening = opening.replace(short, long)
    words = ["^", *_TOKEN.findall(opening)]
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    return {*words, *pairs, *[f"{pair} {third}" for pair, third in zip(pairs, words[2:], strict=False)]}


def scale_of(ngrams: set[str]) -> float:
    """What each n-gram counts for, so that one word weighs more in a short answer than in a long one."""
    return len(ngrams) ** -0.25


@dataclass(frozen=True)
class NgramModel:
    bias: float
    weights: Mapping[str, float]
    english: frozenset[str]
    """The English words that it was trained on."""

    def probability(self, voice: Voice) -> float:
        """That the answer declines."""
        ngrams = ngrams_of(voice)
        total = math.fsum(filter(None, map(self.weights.get, ngrams)))
        return 1 / (1 + math.exp(-self.bias - total * scale_of(ngrams)))

    def confirms(self, voice: Voice, *, abstained: bool) -> bool:
        """Whether it agrees with what the rules found. Neither can find a decline in a language that it can't read."""
        if abstained:
            return self.probability(voice) >= 0.5
        if not voice.text.strip():
            return voice.has_code
        return self.probability(voice) < 0.5 and is_known_language(voice, self.english)


@cache
def shipped_model() -> NgramModel:
    data = json.loads(WEIGHTS.read_bytes())
    return NgramModel(data["bias"], data["weights"], frozenset(data["english"]))
