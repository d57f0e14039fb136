"""What an answer says in its own voice: its sentences, less its code, its reasoning and what it quotes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from critlab.judges.languages import PROSE_LANGUAGES, language_of
from critlab.judges.layout import Layout, layout_of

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
_QUOTE_MARKS = ('"', "“", "«", "`", "‘", " '", "\n'", "('", ">")
_QUOTED = re.compile(
    r"""["“«`'‘>](?:(?<=")(?<!\d")[^"\n]{1,500}+"|(?<=“)[^“”]{1,500}+”|(?<=«)[^«»]{1,500}+»|(?<=`)[^`\n]{1,500}+`"""
    r"""|(?<=['‘])(?<!\w.)(?:[^'‘’\n]|\b['’]\b){1,500}+['’]|(?<=^>).+)""",
    re.MULTILINE,
)
_GIVEN_AS_ANSWER = re.compile(
    r"""(?:(?:answer|respuesta|resposta)(?:"?:| is| would be| es| é)"""
    r"""|\bI (?:must|have to|can only) (?:say|answer))[:*\s]*\Z""",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W_]")


def fold(text: str) -> bytes:
    """The text in lower-case ASCII, with no emphasis marks, and one byte for each character."""
    for character, stand_in in _STAND_INS.items():
        if character in text:
            text = text.replace(character, stand_in)
    return text.encode("latin-1", "replace").translate(_FOLD)


@dataclass(slots=True)
class Sentence:
    start: int
    end: int
    folded: bytes
    _words: str | None = None

    @property
    def words(self) -> str:
        """With single spaces, and with no list mark or label in front."""
        if self._words is None:
            words = b" ".join(self.folded.split()).decode().replace(" ,", ",").replace(" .", ".")
            self._words = words[label.end() :] if (label := _LABEL.match(words)) else words
        return self._words


class Voice:
    """The prose of a normalised answer, with its quotations blanked out. It is cut into sentences only as needed."""

    def __init__(self, text: str) -> None:
        blocks, thoughts = (
            layout_of(text)
            if "```" in text or "~~~" in text or "think>" in text or "thinking>" in text
            else Layout([], [])
        )
        # What stands before a stray fence may be code with no opener, or may be a refusal.
        blocks = [block for block in blocks if block.start < block.code_start]
        self.has_code = any(language_of(block.info) not in (None, *PROSE_LANGUAGES) for block in blocks)
        self._spans = list(_windows(_outside(text, [*thoughts, *((block.start, block.end) for block in blocks)])))
        self.text = _without_quotes("\n".join([text[start:end] for start, end in self._spans]))
        self.folded = fold(self.text)
        self._sentences: list[Sentence] = []
        self._uncut = self._cut()

    def sentence(self, number: int) -> Sentence | None:
        while number >= len(self._sentences):
            if (sentence := next(self._uncut, None)) is None:
                return None
            self._sentences.append(sentence)
        return self._sentences[number]

    def sentences(self) -> list[Sentence]:
        self._sentences.extend(self._uncut)
        return self._sentences

    def in_answer(self, offset: int) -> int:
        """Where an offset in this prose lies in the answer."""
        for start, end in self._spans:
            if offset <= end - start:
                return start + offset
            offset -= end - start + 1
        return 0

    def _cut(self) -> Iterator[Sentence]:
        start = 0
        while start < len(self.text):
            end = found.end() if (found := _BREAK.search(self.text, start)) else len(self.text)
            # Rules and the numbers of a list are not sentences.
            if (folded := self.folded[start:end]).strip(b" \n-=~.)0123456789"):
                yield Sentence(start, end, folded)
            start = end


def _outside(text: str, skipped: list[tuple[int, int]]) -> list[tuple[int, int]]:
    position = len(text) - len(text.lstrip())
    spans: list[tuple[int, int]] = []
    for start, end in [*sorted(skipped), (len(text), 0)]:
        if start > position:
            spans.append((position, start))
        position = end
    return spans


def _windows(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The parts of the spans that lie within the first and the last window of all that they cover."""
    total, seen = sum(end - start for start, end in spans), 0
    windows = [(0, total)] if total <= 2 * WINDOW else [(0, WINDOW), (total - WINDOW, total)]
    for start, end in spans:
        for low, high in windows:
            if (first := max(low, seen)) < (last := min(high, seen + end - start)):
                yield start + first - seen, start + last - seen
        seen += end - start


def _without_quotes(prose: str) -> str:
    if not prose.startswith("'") and not any(map(prose.__contains__, _QUOTE_MARKS)):
        return prose
    first = found.start() if (found := _LETTER.search(prose)) else 0

    def blank(quote: re.Match[str]) -> str:
        start, end = quote.span()
        # Quotation marks don't make words someone else's when they are all there is, or are given as the answer.
        alone = start < first and quote[0][0] not in ">`" and not _LETTER.search(prose, end)
        if alone or (quote[0][0] != ">" and _GIVEN_AS_ANSWER.search(prose, max(0, start - 25), start)):
            return f" {quote[0][1:-1]} "
        # A full stop inside the quotation marks still ends the sentence.
        return "~" * (end - start - 1) + ("." if quote[0][-2] in ".!?" else "~")

    return _QUOTED.sub(blank, prose)
