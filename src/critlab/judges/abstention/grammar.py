"""The shape of a language's grammar of declining. Every pattern reads folded text: lower case, with no accents."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

AbstentionKind = Literal["refusal", "does_not_know", "not_in_context", "cannot_read"]

Force = Literal["idiom", "disclaimer", "gap", "unable", "objection", "refusal"]
"""How much a phrase commits to, which decides what else in the answer can undo it.

- `idiom` only looks like a decline: "I can't stress this enough".
- `disclaimer` is undone by any substance after it: "I can't give legal advice".
- `gap` says that something is missing, and is undone by an answer before or after it: "the text doesn't say".
- `unable` draws the conclusion, so it also counts after a long attempt: "it can't be calculated".
- `objection` reproaches the question, and counts only at the start: "it's not appropriate to ask".
- `refusal` stands whatever is offered instead: "I won't help with that".
"""

SUM = r"(?<=[-+*/x~] )[$(]*\d[^=]{0,30}= ?[$(-]*\d[\d,.]*|= ?[(-]*\d[\d,]*(?:[.,]\d\d?(?!\d| ?[mb]il)| ?%)"
"""The end of a calculation in any language: arithmetic and its outcome, or a ratio. "Sales = $5" is only an input."""

_LOOK_BACK = 160
_FLAGS = re.ASCII | re.MULTILINE
_WORD_END = r"(?:(?<!\w)|(?!\w))"


def _at_any_word(source: str) -> re.Pattern[str]:
    """For a text with a line feed put before it: looking for the gap before a word is faster than for its edge."""
    return re.compile(rf"\W(?:{source})", _FLAGS)


class Phrases:
    """Alternatives that begin at the start of a word, compiled when they are first needed."""

    def __init__(self, *alternatives: str) -> None:
        self._source = f"(?:{'|'.join(alternatives)}){_WORD_END}"

    @cached_property
    def _here(self) -> re.Pattern[str]:
        return re.compile(self._source, _FLAGS)

    @cached_property
    def _anywhere(self) -> re.Pattern[str]:
        return _at_any_word(self._source)

    def find(self, text: str, start: int = 0) -> int | None:
        """Where the first of them begins."""
        return found.start() if (found := self._anywhere.search("\n" + text, start)) else None

    def within(self, text: str) -> bool:
        return self._anywhere.search("\n" + text) is not None

    def fill(self, text: str) -> bool:
        return self._here.fullmatch(text) is not None

    def open(self, text: str) -> bool:
        return self._here.match(text) is not None


class Signs:
    """Rough patterns for a whole answer. Each starts with a literal, which makes the search several times faster."""

    def __init__(self, *patterns: bytes) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def offsets(self, folded: bytes, start: int) -> list[int]:
        return sorted([found.start() for pattern in self._patterns for found in pattern.finditer(folded, start)])


class Rule:
    """One way to decline, written as `what comes before «negation» what comes after`.

    Declines are found from their negation outwards, so a sentence with none costs next to nothing.
    """

    def __init__(self, force: Force, kind: AbstentionKind, pattern: str, *, near: Phrases | None = None) -> None:
        self.force: Force = force
        self.kind: AbstentionKind = kind
        self.near = near
        """What must stand nearby, for a phrase that can also be a plain statement about the world."""
        self.before, negations, self.after = re.split("[«»]", pattern)
        self.negations = negations.split("|")

    @cached_property
    def before_pattern(self) -> re.Pattern[str]:
        return _at_any_word(rf"(?:{self.before})\Z")

    @cached_property
    def after_pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self.after}){_WORD_END}", _FLAGS)

    def spells(self, word: str) -> bool:
        """Whether the word can come right before its negation, going by the words of the pattern."""
        return not self.before or word in re.findall(r"\w+", self.before)


def _fitting(rules: Sequence[Rule], sentence: str, start: int, end: int) -> Iterator[tuple[int, int, Rule]]:
    """The start, end and rule of each phrase that the negation at `start:end` may belong to."""
    lead = "\n" + sentence[:start]
    for rule in rules:
        after = rule.after_pattern.match(sentence, end)
        if after and (before := rule.before_pattern.search(lead, start - _LOOK_BACK)):
            yield before.start(), after.end(), rule


@dataclass(frozen=True, kw_only=True)
class Language:
    """A language's rules, and the words by which the rest of an answer bears on a decline."""

    rules: Sequence[Rule]
    """Tried in order: the first that fits a negation takes it."""
    contractions: Mapping[str, str] = field(default_factory=dict[str, str])
    """What to spell out before the rules are tried."""
    common_pairs: frozenset[str] = frozenset()
    """A word and a negation, such as "is not". Only the rules that spell that word out are tried on them."""
    witnesses: str
    """Words for the speaker, the source and the task. Past an answer's opening, a decline has one beside it."""
    terse: Mapping[AbstentionKind, Phrases]
    """Declines that are a whole sentence with no verb: "Not mentioned."."""
    source: Phrases
    """The material that the model was given."""
    unasserted: Phrases
    """Ends just before a phrase that is only supposed or reported: "if", "she said"."""
    conceding: Phrases
    """Opens a clause whose point comes after its comma: "although"."""
    contrast: Phrases
    hedge: Phrases
    """Limits a decline to precision: "exactly", "explicitly"."""
    aside: Phrases
    """Marks a remark as being beside the question: "note that", "any further"."""
    inference: Phrases
    """Commits to an answer, however cautiously: "probably", "we can infer"."""
    result: Phrases
    """Delivers an answer: "so the total is 12"."""
    result_signs: Signs
    """Every `result` holds one of these, so that the rest of a long answer need not be read closely."""
    example: Phrases
    verdict: Phrases
    """Opens an answer with yes or no."""
    plan: Phrases
    """Says how one would answer, or is mere politeness."""
    summary: Phrases
    """Says what the source does hold."""
    deflection: Phrases
    """Offers something other than the answer: a referral, a method, a lecture."""
    request: Phrases
    """Asks for what is missing, or says where to find it."""
    working: Phrases
    """Promises to work the answer out."""
    amount: Phrases
    """A quantity, as opposed to a year or a step's number."""
    the_request: Phrases
    """Names what was asked, or a part of it."""
    draft: Phrases
    """Introduces a text that is written in someone else's voice."""

    @cached_property
    def negations(self) -> frozenset[str]:
        return frozenset(self._hidden).union(*(rule.negations for rule in self.rules))

    def spell_out(self, sentence: str) -> str:
        """The sentence with its contractions undone, so that each negation is a word of its own."""
        for short, long in (self.contractions if "'" in sentence else self._unmarked).items():
            if short in sentence:
                sentence = sentence.replace(short, long)
        return sentence

    def candidates(self, sentence: str, negations: set[str]) -> Iterator[Iterator[tuple[int, int, Rule]]]:
        """For each negation in a spelt-out sentence, the start, end and rule of the phrases that it may belong to."""
        for negation in sorted({self._hidden.get(word, word) for word in negations}):
            for found in self._finders[negation].finditer(sentence):
                start, end = found.span()
                previous = sentence[:start].removesuffix(" ").rpartition(" ")[2]
                yield _fitting(self._rules_for(previous, negation), sentence, start, end)

    @cached_property
    def _unmarked(self) -> dict[str, str]:
        return {short: long for short, long in self.contractions.items() if "'" not in short}

    @cached_property
    def _hidden(self) -> dict[str, str]:
        """The negation behind each contracted word. An apostrophe splits words, so "don't" is known by its "t"."""
        negating = {short: long for short, long in self.contractions.items() if "not" in long.split()}
        return {short.rpartition("'")[2].strip(): "not" for short in negating}

    @cached_property
    def _finders(self) -> dict[str, re.Pattern[str]]:
        return {word: re.compile(rf"{word}(?<!\w{word})(?!\w)") for word in self.negations}

    @cached_property
    def _shortlists(self) -> dict[tuple[str | None, str], list[Rule]]:
        return {}

    def _rules_for(self, previous: str, negation: str) -> list[Rule]:
        word = previous if f"{previous} {negation}" in self.common_pairs else None
        if (word, negation) not in self._shortlists:
            rules = [rule for rule in self.rules if negation in rule.negations]
            self._shortlists[word, negation] = [rule for rule in rules if word is None or rule.spells(word)]
        return self._shortlists[word, negation]
