"""Whether an answer declines to answer. Its measured accuracy is in docs/abstention.md.

- Code and quotations are set aside. Of a long answer, the first and the last 3,000 characters of prose are read.
- Each negation is matched against a grammar of declining: who can't, what can't be done, and what is missing from which
  source. "The text doesn't mention it" fits, and "the policy doesn't cover it" does not.
- The phrase's place decides. A refusal in the opening stands, whatever is offered instead. A gap ("it isn't stated")
  stands after a plan or a summary of the source, and falls after an answer. It also falls when a calculation, an
  inference or code follows, but not when a referral or a method does.
- For `sure`, a logistic regression scores the runs of one to three words in the first 400 characters of prose. Its
  5,905 weights ship as data. The language is told from the letters and the common words of the first 200.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

from critlab.errors import InputError
from critlab.judges.abstention.grammar import AbstentionKind
from critlab.judges.abstention.ngrams import shipped_model
from critlab.judges.abstention.stance import find_decline
from critlab.judges.abstention.voice import Voice, fold
from critlab.judges.text.fences import require_text
from critlab.judges.text.reading import normalise

SENTINELS = ("ILEGIVEL",)
"""The word that the density lab asks for in place of a guess: Portuguese for "illegible"."""

_MAX_EVIDENCE = 200
_DENIED = re.compile(rb"(?:\b(?:not|nao|nem|nunca|no(?= es)|if|se|si|caso|quando)|n't)(?: +\w+){0,3} +\Z")


@dataclass(frozen=True, slots=True)
class Abstention:
    """Whether an answer declines, in what way, and in which words. It is true when the answer does."""

    abstained: bool
    kind: AbstentionKind | None = None
    """`refusal`, `does_not_know`, `not_in_context` or `cannot_read`; None when it did not abstain."""
    evidence: str | None = None
    """The sentence that declines, or the sentinel."""
    line: int | None = None
    """The line on which the evidence starts, counted from 1."""
    sure: bool = field(default=True, compare=False)
    """Whether a second, independent signal agrees. An answer in an unknown language is never surely answered."""

    def __bool__(self) -> bool:
        return self.abstained


_ANSWERED = Abstention(False)
_PERHAPS_ANSWERED = Abstention(False, sure=False)


def detect_abstention(text: str, sentinels: Sequence[str] = SENTINELS) -> Abstention:
    """Tell whether an answer declines, wholly or in part, in English, Spanish or Portuguese.

    `sentinels` are the words that the model was told to answer instead of guessing; they replace the default, and match
    in any case and with any accents. Sympathy, a caveat before a real answer, a quoted refusal and code don't count.
    Rules decide; the result is `sure` where a small n-gram model agrees with them.

    Time is linear in length: a megabyte takes about 0.1 s as prose, 0.6 s as 100,000 tiny code blocks, and up to 3 s as
    quoted, indented or unpaired fences. Compiling patterns adds under 0.1 s to the first call, and about 0.8 s in all
    for three languages. A sentinel matches as a whole word, and is always `sure`.
    """
    if sentinels is not SENTINELS:
        sentinels = require_words("sentinels", sentinels)
    text = normalise(require_text(text)).rstrip()
    # A fence or quotes around a lone sentinel don't make it code.
    if len(text) < _MAX_EVIDENCE:
        alone = re.sub(r"^```\w*\n", "", text.lstrip()).strip("`\"'. \n")
        if any(_comparable(alone) == _comparable(word) for word in sentinels):
            return _found(text, text.index(alone), alone, _kind_of_sentinel(alone))
    voice = Voice(text)
    if found := _sentinel_in(voice.text, voice.folded, sentinels):
        return _found(text, voice.in_answer(found[0]), found[1], _kind_of_sentinel(found[1]))
    if decline := find_decline(voice):
        sentence, kind = decline
        start = voice.in_answer(sentence.start)
        words = text[start : voice.in_answer(sentence.end - 1) + 1]
        return _found(text, start, words, kind, sure=shipped_model().confirms(voice, abstained=True))
    return _ANSWERED if shipped_model().confirms(voice, abstained=False) else _PERHAPS_ANSWERED


def find_sentinel(text: str, sentinels: Sequence[str]) -> Abstention:
    """A sentinel anywhere in the text, also in quotes or code."""
    text = normalise(text)
    found = _sentinel_in(text, fold(text), sentinels)
    return _found(text, *found, _kind_of_sentinel(found[1])) if found else _ANSWERED


def require_words(name: str, given: object) -> tuple[str, ...]:
    """A list of strings, none of them blank. A lone string would be read letter by letter."""
    listed = isinstance(given, list | tuple | set | frozenset)
    words = tuple(cast("Sequence[object]", given)) if listed else ()
    if not listed or not all(isinstance(word, str) and word.strip() for word in words):
        raise InputError(f"`{name}` should be a list of strings, none of them empty, and is {given!r}.")
    return cast("tuple[str, ...]", words)


def _sentinel_in(text: str, folded: bytes, sentinels: Sequence[str]) -> tuple[int, str] | None:
    for sentinel in sentinels:
        sought, start = _folded(sentinel), -1
        while (start := folded.find(sought, start + 1)) >= 0:
            end = start + len(sought)
            word = text[start:end]
            inside_a_word = any(_joins(text[edge - 1 : edge + 1]) for edge in (start, end) if edge)
            # Folding loses every script but Latin, so the answer's own letters have the last word.
            if inside_a_word or _comparable(word) != _comparable(sentinel):
                continue
            if word.isupper() or not _DENIED.search(folded, max(0, start - 50), start):
                return start, word
    return None


@lru_cache(maxsize=256)
def _folded(sentinel: str) -> bytes:
    return fold(normalise(sentinel.strip()))


def _joins(pair: str) -> bool:
    """Whether two characters are of one word, in a script that sets words apart."""
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u0e00"


def _comparable(word: str) -> str:
    word = word.strip().casefold().replace("’", "'")
    return (
        word
        if word.isascii()
        else "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    )


def _kind_of_sentinel(word: str) -> AbstentionKind:
    """What its own words say, as with NOT_FOUND; a made-up one means that the model does not know."""
    decline = find_decline(Voice(word))
    return decline[1] if decline else "does_not_know"


def _found(text: str, start: int, words: str, kind: AbstentionKind, *, sure: bool = True) -> Abstention:
    start += len(words) - len(words.lstrip())
    return Abstention(True, kind, words.strip()[:_MAX_EVIDENCE], text.count("\n", 0, start) + 1, sure)
