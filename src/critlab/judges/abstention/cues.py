"""Finds the phrases in an answer that decline, before asking whether the answer comes to that."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from critlab.judges.abstention.english import ENGLISH
from critlab.judges.abstention.grammar import AbstentionKind, Force, Language, Phrases, Signs
from critlab.judges.abstention.portuguese import PORTUGUESE
from critlab.judges.abstention.spanish import SPANISH
from critlab.judges.abstention.voice import Sentence, Voice

LANGUAGES = (ENGLISH, SPANISH, PORTUGUESE)

# In characters: how much of any answer is read whole, which answers are read whole,
# how far a negation looks for a recorder, and how long a bare decline is.
_EARLY = 150
_SHORT = 400
_NEARBY = 80
_TERSE = 60
_NEGATIONS = frozenset(word.encode() for language in LANGUAGES for word in language.negations)
_WITNESSES = frozenset(word.encode() for language in LANGUAGES for word in language.witnesses.split())
_LETTERS = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_LATE_NEGATIONS = Signs(
    rb"n(?:o(?:t?|ne|thing)\b|'t\b|a(?:o\b|ble\b|vailab)|e(?:ver|ither)\b|clear\b|suff?ic|answerab|g from\b"
    rb"|g\.(?<=missing\.))",
    rb"mpos",
)
_ANSWER_LABEL = re.compile(rb"(?:answer|respuesta|resposta)(?: is| *[:>])")
_TERSE_END = re.compile(r"</|(?<=\w)(?: [-(]|,)")


class Cue(NamedTuple):
    """A declining phrase, and the rest of its sentence on either side."""

    number: int
    """Which sentence it is in."""
    language: Language
    force: Force
    kind: AbstentionKind
    before: str
    phrase: str
    after: str

    @property
    def sentence(self) -> str:
        return self.before + self.phrase + self.after


def bare_decline(voice: Voice) -> tuple[Sentence, AbstentionKind] | None:
    """A first sentence, or a labelled last one, that is only a word or two such as "Not mentioned"."""
    labelled = _ANSWER_LABEL.search(voice.folded[-_TERSE:])
    for sentence in [voice.sentence(0), *(voice.sentences()[-1:] if labelled else ())]:
        if sentence and len(sentence.folded) <= _TERSE:
            words = _TERSE_END.split(sentence.words.removeprefix("the answer is "))[0].strip(" .!])}")
            for language in LANGUAGES:
                for kind, phrases in language.terse.items():
                    if phrases.fill(words):
                        return sentence, kind
    return None


def cues_in(voice: Voice) -> Iterator[list[Cue]]:
    """Every declining phrase, in order, each followed by the others that are left in its sentence."""
    for number in _worth_reading(voice):
        cues = cues_of(voice, number)
        while cues:
            yield cues
            cues = cues[1:]


def _worth_reading(voice: Voice) -> Iterator[int]:
    number, early = 0, _EARLY if len(voice.text) > _SHORT else _SHORT
    while sentence := voice.sentence(number):
        yield number
        number += 1
        if sentence.end >= early:
            yield from voice.numbers_at(_late_negations(voice.folded, sentence.end), number)
            return


def _late_negations(folded: bytes, start: int) -> Iterator[int]:
    """Past the opening, a negation needs a word for the speaker, the source or the task in its sentence."""
    for offset in _LATE_NEGATIONS.offsets(folded, start):
        before = folded[max(0, offset - _NEARBY) : offset].rpartition(b"\n")[2].rpartition(b". ")[2]
        after = folded[offset : offset + _NEARBY].partition(b"\n")[0].partition(b". ")[0]
        if not _WITNESSES.isdisjoint((before + after).translate(_LETTERS).split()):
            yield offset


def cues_of(voice: Voice, number: int) -> list[Cue]:
    """The declining phrases of one sentence, in order."""
    cues: list[Cue] = []
    sentence = voice.sentence(number)
    if sentence and (found := _NEGATIONS.intersection(sentence.folded.translate(_LETTERS).split())):
        words = {word.decode() for word in found}
        for language in LANGUAGES:
            if negations := words & language.negations:
                cues += _cues_by(language, language.spell_out(sentence.words), negations, voice, number)
    return sorted(cues, key=lambda cue: len(cue.before)) if len(cues) > 1 else cues


def _cues_by(language: Language, text: str, negations: set[str], voice: Voice, number: int) -> Iterator[Cue]:
    for candidates in language.candidates(text, negations):
        for start, end, rule in candidates:
            if rule.near and not _is_near(rule.near, voice, number):
                continue
            before = text[:start]
            if rule.force != "idiom" and not (before and language.unasserted.within(before[-60:])):
                yield Cue(number, language, rule.force, rule.kind, before, text[start:end], text[end:])
            break


def _is_near(phrases: Phrases, voice: Voice, number: int) -> bool:
    """In this sentence, one beside it, or the first."""
    nearby = map(voice.sentence, dict.fromkeys((number, max(0, number - 1), 0, number + 1)))
    return any(sentence and phrases.within(sentence.words) for sentence in nearby)
