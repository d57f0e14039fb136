"""An answer as the checks see it: normalised, cut to a scope, and still able to name its original lines.

Answers and patterns are both brought to line feeds, NFC and plain spaces, with invisible characters removed. In the
code scopes a diff loses its removed lines and headers, and may match with or without its `+` signs.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, cast

import regex

from critlab.judges.text.comments import without_comments
from critlab.judges.text.diffs import Line, is_diff, read_diff
from critlab.judges.text.fences import with_line_feeds
from critlab.judges.text.languages import PROSE_LANGUAGES, language_of, language_of_path
from critlab.judges.text.layout import Block, Layout, has_think_tag, layout_of
from critlab.judges.text.markup import without_markup

Scope = Literal[
    "full", "code", "code_only", "prose", "answer", "last_code", "tools", "commands", "added", "removed", "paths"
]
CODE_SCOPES = ("code", "code_only", "last_code")
CHANGE_SCOPES = ("added", "removed", "paths")
RECORD_SCOPES = ("tools", "commands", *CHANGE_SCOPES)
"""The scopes that read what an attempt did, and not what it said."""

Piece = tuple[str, int]

# Unicode's default-ignorable characters: soft hyphen, joiners, direction marks, variation selectors, tags.
_INVISIBLE = re.compile(
    r"[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    r"\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]"
)
_ODD_SPACE = re.compile(r"[\xa0\u2000-\u200a\u202f\u205f]")
# Latin letters, punctuation, arrows and box drawing, which normalising never changes.
_SETTLED = re.compile(r"[\xa1-\xac\xae-\u02ff\u2010-\u2027\u2190-\u21ff\u2500-\u27bf]*")
# No script piles up this many, and putting them in order takes quadratic time.
_PILED_ACCENTS = cast(Any, regex.compile(r"(\p{M}{30})\p{M}+"))
_ASCII = bytes(range(128))


def normalise(text: str) -> str:
    """The text with line feeds, plain spaces, no invisible characters, and its accents composed (NFC)."""
    text = with_line_feeds(text)
    if text.isascii():
        return text
    # Of Latin-1, only the no-break space and the soft hyphen are changed.
    if len(text.encode("latin-1", "ignore")) == len(text) and "\xa0" not in text and "\xad" not in text:
        return text
    # Searching only the few characters beyond ASCII is several times faster than searching them all.
    if _SETTLED.fullmatch(text.encode("utf-8", "ignore").translate(None, _ASCII).decode()):
        return text
    visible = _INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))
    return unicodedata.normalize("NFC", _PILED_ACCENTS.sub(r"\1", visible))


class Lens(NamedTuple):
    """Which part of an answer a check looks at, and what it overlooks there."""

    scope: Scope
    languages: tuple[str | None, ...]
    ignore_markup: bool
    ignore_comments: bool


class View:
    """Pieces of an answer, joined. Each piece comes with the offset in the answer at which it starts."""

    written: View | None = None
    """The same as it was written, where that differs from how it reads: data as JSON, or a diff with its signs."""
    flags: tuple[str, ...] = ()
    """What the rules that read it have noted for the verdict."""

    def __init__(self, source: str, pieces: list[Piece]) -> None:
        self.source = source
        self.pieces = pieces
        self.text = pieces[0][0] if len(pieces) == 1 else "\n".join([piece for piece, _ in pieces])

    def spellings(self) -> tuple[View, ...]:
        """The views in which a pattern may match."""
        return (self, self.written) if self.written else (self,)

    def cite(self, offset: int, evidence: str) -> tuple[str, int]:
        """The evidence that starts at an offset as a result gives it, and its line."""
        return evidence, self.line_at(offset)

    def line_at(self, offset: int) -> int:
        """The answer's line for an offset in this view."""
        for piece, start in self.pieces:
            if offset <= len(piece):
                return 1 + self.source.count("\n", 0, start) + piece.count("\n", 0, offset)
            offset -= len(piece) + 1
        return 1


class Reading:
    """One answer, laid out at most once however many checks look at it."""

    __slots__ = ("_layout", "text")

    def __init__(self, text: str) -> None:
        self.text = normalise(text)
        self._layout: Layout | None = None

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            self._layout = layout_of(self.text)
        return self._layout

    def is_empty(self) -> bool:
        """Whether there is nothing but white space and reasoning."""
        text = self.text
        if not text or text.isspace():
            return True
        may_be_thought = text.lstrip()[0] in "<[◁a" or text.rstrip()[-1] in ">]▷l"
        return may_be_thought and self.has_reasoning() and not self.answer().strip()

    def has_reasoning(self) -> bool:
        return (self._layout is not None or has_think_tag(self.text)) and bool(self.layout.thoughts)

    def answer(self) -> str:
        """The text less its reasoning."""
        return "".join(piece for piece, _ in self._outside(self.layout.thoughts))

    def view(self, lens: Lens) -> View | None:
        """What a check sees; None if it needs a code block and there is none."""
        if lens.scope == "full" or (lens.scope == "answer" and not self.has_reasoning()):
            filtered = lens.ignore_markup or lens.ignore_comments
            return View(self.text, [("".join(self._filtered(lens)) if filtered else self.text, 0)])
        blocks, thoughts = self.layout
        if lens.scope == "answer":
            return View(self.text, list(self._answer_pieces(lens)))
        if lens.scope == "prose":
            prose = self._outside(sorted([*thoughts, *((block.start, block.end) for block in blocks)]))
            return View(self.text, [(_prose(piece, lens), start) for piece, start in prose])
        return self._code_view(lens, blocks, thoughts)

    def _code_view(self, lens: Lens, blocks: list[Block], thoughts: list[tuple[int, int]]) -> View | None:
        pieces: list[Piece] = []
        signed: dict[int, str] = {}
        languages = lens.languages
        for info, code, _, _, start, _, _ in reversed(blocks) if lens.scope == "last_code" else blocks:
            if is_diff(info, code) and "diff" not in languages:
                self._add_diff(code, start, lens, pieces, signed)
            elif code and not code.isspace() and (not languages or language_of(info) in (None, *languages)):
                pieces.append((_code(code, info, lens) if lens.ignore_comments else code, start))
            if pieces and lens.scope == "last_code":
                break
        if not pieces:
            if lens.scope != "code":
                return None
            # A diff of files in other languages has still removed its lines.
            diffs = [(block.start, block.end) for block in blocks if is_diff(block.info, block.code)]
            for text, start in self._outside(sorted([*thoughts, *diffs])):
                if is_diff("", text) and "diff" not in languages:
                    self._add_diff(text, start, lens, pieces, signed)
                else:
                    pieces.append((_prose(_code(text, "", lens), lens), start))
        view = View(self.text, pieces)
        if signed:
            view.written = View(
                self.text, [(signed.get(n, "") + text, start) for n, (text, start) in enumerate(pieces)]
            )
        return view

    def _add_diff(self, diff: str, start: int, lens: Lens, pieces: list[Piece], signed: dict[int, str]) -> None:
        """Add a piece for each line that a diff keeps or adds, and its sign under that piece's index."""
        starts = [start]
        for _ in range(diff.count("\n")):
            starts.append(self.text.find("\n", starts[-1]) + 1 or len(self.text))
        for edit in read_diff(diff):
            language = language_of_path(edit.path)
            if not lens.languages or language in (None, *lens.languages):
                lines = [line for line in edit.lines if line.sign != "-"] or [Line(" ", "", 1)]
                texts = _code("\n".join(line.text for line in lines), language or "", lens).split("\n")
                for line, text in zip(lines, texts, strict=True):
                    signed[len(pieces)] = line.sign
                    pieces.append((text, starts[line.row]))

    def _answer_pieces(self, lens: Lens) -> Iterator[Piece]:
        """What stands between the sections of reasoning, each from its first word, so that `\\A` finds that."""
        for piece, start in self._outside(self.layout.thoughts):
            if text := piece.lstrip():
                filtered = lens.ignore_markup or lens.ignore_comments
                yield "".join(Reading(text)._filtered(lens)) if filtered else text, start + len(piece) - len(text)

    def _outside(self, spans: Iterable[tuple[int, int]]) -> Iterator[Piece]:
        position = 0
        for start, end in spans:
            if start > position:
                yield self.text[position:start], position
            position = end
        yield self.text[position:], position

    def _filtered(self, lens: Lens) -> Iterator[str]:
        text, position = self.text, 0
        for block in self.layout.blocks:
            if lens.ignore_markup and self._is_wrapping(block):
                yield "\n" * text.count("\n", 0, block.code_start) + without_markup(block.code)
                return
            yield _prose(text[position : block.start], lens)
            yield text[block.start : block.code_start]
            yield _code(text[block.code_start : block.code_end], block.info, lens)
            yield text[block.code_end : block.end]
            position = block.end
        yield _prose(text[position:], lens)

    def _is_wrapping(self, block: Block) -> bool:
        """Whether the fences are only markup, around the whole of an answer in prose."""
        alone = len(self.layout.blocks) == 1 and not (self.text[: block.start] + self.text[block.end :]).strip()
        return alone and language_of(block.info) in (None, *PROSE_LANGUAGES)


def _prose(text: str, lens: Lens) -> str:
    return without_markup(text) if lens.ignore_markup else text


def _code(code: str, info: str, lens: Lens) -> str:
    if not lens.ignore_comments:
        return code
    return without_comments(code, language_of(info) or next(iter(lens.languages), None))
