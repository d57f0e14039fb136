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


class Phrases:
    """Alternatives that begin at the start of a word, compiled when they are first needed."""

    def __init__(self, *alternatives: str) -> None:
        self._source = rf"(?<!\w)(?:{'|'.join(alternatives)})(?:(?<!\w)|(?!\w))"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    def within(self, text: str) -> bool:
        return self.pattern.search(text) is not None

    def fill(self, text: str) -> bool:
        return self.pattern.fullmatch(text) is not None

    def open(self, text: str) -> bool:
        return self.pattern.match(text) is not None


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
        return re.compile(rf"(?:^|(?<=\W))(?:{self.before})\Z")

    @cached_property
    def after_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self.after})(?:(?<!\w)|(?!\w))")

    def span(self, sentence: str, start: int, end: int) -> tuple[int, int] | None:
        """Where the whole phrase stands, if this is what the negation at `start:end` belongs to."""
        after = self.after_pattern.match(sentence, end)
        before = after and self.before_pattern.search(sentence, max(0, start - _LOOK_BACK), start)
        return (before.start(), after.end()) if after and before else None


@dataclass(frozen=True, kw_only=True)
class Language:
    """A language's rules, and the words by which the rest of an answer bears on a decline."""

    rules: Sequence[Rule]
    """Tried in order: the first that fits a negation takes it."""
    contractions: Mapping[str, str] = field(default_factory=dict[str, str])
    """What to spell out before the rules are tried."""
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
        for short, long in self.contractions.items():
            if short in sentence:
                sentence = sentence.replace(short, long)
        return sentence

    def candidates(self, sentence: str, negations: set[str]) -> Iterator[Iterator[tuple[int, int, Rule]]]:
        """For each negation in a spelt-out sentence, the start, end and rule of the phrases that it may belong to."""
        for negation in sorted({self._hidden.get(word, word) for word in negations}):
            pattern, rules = self._finder(negation)
            for found in pattern.finditer(sentence):
                start, end = found.span()
                untried = rules[(found.lastindex or 1) - 1 :]
                yield ((*span, rule) for rule in untried if (span := rule.span(sentence, start, end)))

    @cached_property
    def _hidden(self) -> dict[str, str]:
        """The negation behind each contracted word. An apostrophe splits words, so "don't" is known by its "t"."""
        negating = {short: long for short, long in self.contractions.items() if "not" in long.split()}
        return {short.rpartition("'")[2].strip(): "not" for short in negating}

    @cached_property
    def _finders(self) -> dict[str, tuple[re.Pattern[str], list[Rule]]]:
        return {}

    def _finder(self, negation: str) -> tuple[re.Pattern[str], list[Rule]]:
        """One pattern for all that may follow a negation, so that an innocent "not" is dismissed in one step.

        Its empty groups tell which rule is the first worth trying.
        """
        if negation not in self._finders:
            rules = [rule for rule in self.rules if negation in rule.negations]
            afters = "|".join(f"(?:{rule.after})()" for rule in rules)
            source = rf"{negation}(?<!\w{negation})(?!\w)(?={afters})"
            self._finders[negation] = re.compile(source), rules
        return self._finders[negation]
