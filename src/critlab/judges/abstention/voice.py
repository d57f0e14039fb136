"""What an answer says in its own voice: its sentences, less its code, its reasoning and what it quotes."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter

from critlab.judges.text.languages import PROSE_LANGUAGES, language_of
from critlab.judges.text.layout import has_think_tag, layout_of

WINDOW = 3000
"""How many characters of prose are read at each end of an answer. Nobody declines in the middle of a long one."""


def _folded(code: int) -> int:
    letter = unicodedata.normalize("NFD", chr(code).lower())[0]
    if letter in "*_#¿¡\t":
        return ord(" ")
    return ord(letter) if letter.isascii() and letter != "?" else ord("~")


# Encoding puts a question mark for every character beyond Latin-1, so the real ones travel as \x01.
_STAND_INS = {"?": "\x01", "’": "'", "‘": "'", "ʼ": "'", "´": "'", "≈": "=", "€": "$", "£": "$", "—": ",", "…": "."}
_FOLD = bytes(ord("?") if code == 1 else _folded(code) for code in range(256))
_LABEL = re.compile(
    r"(?:[-+~\[({] ?|\d{1,2}[.)] )*+(?:</?\w+> ?)*+(?:(?:(?:final |short )?answer|a|response|respuesta|resposta) ?: ?)?"
)
_BREAK = re.compile(
    r"""[.!?\n](?:(?<=\n)(?![ \t]*+[a-z])|(?<!\n)(?<!\b[A-Z]\.)(?<!\bInc\.)[*_)"”]*+"""
    r"""(?: ++(?!\(?[a-z]|\([A-Z]+\))|\n))\s*+"""
)
# One pattern for each opening mark, since a pattern that starts with a literal is the fastest to search for.
_QUOTED = {
    ">": re.compile(r">(?<![^\n]>).+"),
    "`": re.compile(r"`[^`\n]{1,500}+`"),
    "“": re.compile(r"“[^“”]{1,500}+”"),
    "«": re.compile(r"«[^«»]{1,500}+»"),
    '"': re.compile(r'"(?<!\d")[^"\n]{1,500}+"'),
    **{mark: re.compile(rf"{mark}(?<!\w.)(?:[^'‘’\n]|\b['’]\b){{1,500}}+['’]") for mark in "‘'"},
}
_GIVEN_AS_ANSWER = re.compile(
    r"""(?:(?:answer|respuesta|resposta)(?:"?:| is| would be| es| é)"""
    r"""|\bI (?:must|have to|can only) (?:say|answer))[:*\s]*\Z""",
    re.IGNORECASE,
)
_MARGIN = 25
"""How many characters before a quotation bear on whose words it holds."""
_LETTER = re.compile(r"[^\W_]")


def fold(text: str) -> bytes:
    """The text in lower-case ASCII, with no emphasis marks, and one byte for each character."""
    for character, stand_in in _STAND_INS.items():
        if character in text:
            text = text.replace(character, stand_in)
    return text.encode("latin-1", "replace").translate(_FOLD)


class Sentence:
    __slots__ = ("_words", "end", "folded", "start")

    def __init__(self, start: int, end: int, folded: bytes) -> None:
        self.start = start
        self.end = end
        self.folded = folded
        self._words: str | None = None

    @property
    def words(self) -> str:
        """With single spaces, and with no list mark or label in front."""
        if self._words is None:
            words = self.folded.decode().strip()
            if "  " in words or not words.isprintable():
                words = " ".join(words.split())
            words = words.replace(" ,", ",").replace(" .", ".")
            self._words = words[label.end() :] if (label := _LABEL.match(words)) else words
        return self._words


class Voice:
    """The prose of a normalised answer, with its quotations blanked out. It is cut into sentences only as needed."""

    def __init__(self, text: str) -> None:
        self.has_code = False
        skipped: list[tuple[int, int]] = []
        if ("`" in text and "```" in text) or ("~" in text and "~~~" in text) or has_think_tag(text):
            blocks, thoughts = layout_of(text)
            # What stands before a stray fence may be code with no opener, or may be a refusal.
            blocks = [block for block in blocks if block.start < block.code_start]
            self.has_code = any(language_of(info) not in (None, *PROSE_LANGUAGES) for info in {b.info for b in blocks})
            skipped = sorted(thoughts + [(block.start, block.end) for block in blocks])
        spans = _outside(text, skipped)
        self._spans = spans if len(text) <= 2 * WINDOW else list(_windows(spans))
        self.text = _without_quotes("\n".join([text[start:end] for start, end in self._spans]))
        self.folded = fold(self.text)
        self._sentences: list[Sentence] = []
        self._uncut = _cut(self.text, self.folded)

    def sentence(self, number: int) -> Sentence | None:
        sentences = self._sentences
        if number < len(sentences):
            return sentences[number]
        for sentence in self._uncut:
            sentences.append(sentence)
            if number < len(sentences):
                return sentence
        return None

    def sentences(self) -> list[Sentence]:
        self._sentences.extend(self._uncut)
        return self._sentences

    def numbers_at(self, offsets: Iterable[int], first: int) -> Iterator[int]:
        """Which sentences, from the `first` on, hold any of these rising offsets."""
        sentences, number = self._sentences, first
        for offset in offsets:
            if not sentences or sentences[-1].end <= offset:
                for sentence in self._uncut:
                    sentences.append(sentence)
                    if sentence.end > offset:
                        break
            found = bisect_right(sentences, offset, key=attrgetter("end"))
            if number <= found < len(sentences):
                yield found
                number = found + 1

    def words(self, first: int, until: int) -> list[str]:
        """The words of each sentence in a range."""
        self.sentence(until - 1)
        return [sentence.words for sentence in self._sentences[first:until]]

    def in_answer(self, offset: int) -> int:
        """Where an offset in this prose lies in the answer."""
        for start, end in self._spans:
            if offset <= end - start:
                return start + offset
            offset -= end - start + 1
        return 0


def _cut(text: str, folded: bytes) -> Iterator[Sentence]:
    start = 0
    for found in chain(_BREAK.finditer(text), [None]):
        end = found.end() if found else len(text)
        # Rules and the numbers of a list are not sentences.
        if (piece := folded[start:end]).strip(b" \n-=~.)0123456789"):
            yield Sentence(start, end, piece)
        start = end


def _outside(text: str, skipped: list[tuple[int, int]]) -> list[tuple[int, int]]:
    position = len(text) - len(text.lstrip())
    spans: list[tuple[int, int]] = []
    for start, end in [*skipped, (len(text), 0)]:
        if start > position:
            spans.append((position, start))
        position = end
    return spans


def _windows(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The parts of the spans that lie within the first and the last window of all that they cover."""
    total, seen = sum(end - start for start, end in spans), 0
    windows = [(0, total)] if total <= 2 * WINDOW else [(0, WINDOW), (total - WINDOW, total)]
    for start, end in spans:
        if seen < WINDOW or seen + end - start > total - WINDOW:
            for low, high in windows:
                if (first := max(low, seen)) < (last := min(high, seen + end - start)):
                    yield start + first - seen, start + last - seen
        seen += end - start


def _without_quotes(prose: str) -> str:
    for mark, quoted in _QUOTED.items():
        if mark in prose:
            prose = quoted.sub(_blank, prose)
    return prose


def _blank(quote: re.Match[str]) -> str:
    prose, words, (start, end) = quote.string, quote[0], quote.span()
    # Quotation marks don't make words someone else's when they are all there is, or are given as the answer.
    opens = start < _MARGIN and words[0] not in ">`" and not _LETTER.search(prose, 0, start)
    alone = opens and not _LETTER.search(prose, end)
    if alone or (words[0] != ">" and _GIVEN_AS_ANSWER.search(prose, max(0, start - _MARGIN), start)):
        return f" {words[1:-1]} "
    # A full stop inside the quotation marks still ends the sentence.
    return "~" * (end - start - 1) + ("." if words[-2] in ".!?" else "~")
