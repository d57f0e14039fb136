"""Where an answer's code and its reasoning are, read as models write them and not as CommonMark has it.

Only the lines that hold a fence are looked at, and each a bounded number of times, so the time is linear.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from critlab.judges.text import reasoning
from critlab.judges.text.fence_lines import CONTAINER, Fence, fence_lines
from critlab.judges.text.languages import KNOWN_LANGUAGES, PROSE_LANGUAGES, language_of
from critlab.judges.text.reasoning import has_think_tag as has_think_tag


class Block(NamedTuple):
    info: str
    code: str
    closed: bool
    start: int
    code_start: int
    code_end: int
    end: int


class Layout(NamedTuple):
    blocks: list[Block]
    thoughts: list[tuple[int, int]]
    """The start and end of each section of reasoning."""


_BACKTICKS = re.compile("```")  # It splits a text faster than `str.split` does.
_UNQUOTED_LINE = re.compile(r"\n(?![ \t]*+>)")
_CODE_LINE = re.compile(r"^\s|[;{}()\[\]]$|=|^(?:def|class|import|from|return|SELECT) ")
# Looking for the end of nested fences may read to the end of the text in vain, but only this many times.
_LOOKAHEADS = 8


def layout_of(text: str) -> Layout:
    """The layout of a text whose lines end in line feeds."""
    blocks = _tidy_blocks(text)
    return scan(text) if blocks is None else Layout(blocks, [])


def _tidy_blocks(text: str) -> list[Block] | None:
    """What `scan` would find in the usual answer, with no reasoning and its fences in tidy pairs; else None."""
    parts = _BACKTICKS.split(text)
    if not len(parts) % 2 or ("~" in text and "~~~" in text) or has_think_tag("```".join(parts[::2])):
        return None
    blocks: list[Block] = []
    start = len(parts[0])
    for index in range(1, len(parts), 2):
        inside = parts[index]
        info, _, code = inside.partition("\n")
        code_end = start + 3 + len(inside)
        on_own_lines = (not start or text[start - 1] == "\n") and text[code_end + 3 : code_end + 4] in "\n"
        if not on_own_lines or inside[-1:] != "\n" or (info and not info.isalnum()):
            return None
        if info[:1] in "pP" and code.count('"""') % 2:
            return None
        blocks.append(Block(info, code, True, start, code_end - len(code), code_end, code_end + 3))
        start = code_end + 3 + len(parts[index + 1])
    return blocks


def scan(text: str) -> Layout:
    if not has_think_tag(text):
        return Layout(_Scanner(text, 0).blocks_around(None), [])
    if outside := reasoning.channels(text):
        return _after(text, outside[0][1], outside[1:])
    layout = _after(text, 0, [])
    starts = [block.code_start for block in layout.blocks]
    for end in reasoning.template_ends(text):
        block = layout.blocks[index - 1] if (index := bisect_right(starts, end.start())) else None
        if not (block and block.closed and end.start() < block.code_end):
            position = reasoning.after_strays(text, end.end())
            return _after(text, position, reasoning.last_tokens(text, position))
    return layout


def _after(text: str, position: int, tail: list[tuple[int, int]]) -> Layout:
    """The layout of a text whose answer starts at `position`, and ends where `tail` starts."""
    text = text[: tail[0][0]] if tail else text
    thoughts = reasoning.Thoughts(text, position)
    blocks = _Scanner(text, position).blocks_around(thoughts)
    return Layout(blocks, [*([(0, position)] if position else []), *thoughts.spans, *tail])


class _Scanner:
    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position
        """Everything before this is accounted for."""
        self.fences = fence_lines(text, position)
        self.lookaheads = _LOOKAHEADS
        self.blocks: list[Block] = []

    def blocks_around(self, thoughts: reasoning.Thoughts | None) -> list[Block]:
        for index, fence in enumerate(self.fences):
            if thoughts:
                self.position = thoughts.skip(self.position, fence.start)
            if fence.start >= self.position and (block := self._block_at(index)):
                self.blocks.append(block)
                self.position = block.end
        if thoughts:
            thoughts.skip(self.position, len(self.text))
        return self.blocks

    def _block_at(self, index: int) -> Block | None:
        fence = self.fences[index]
        following = self.fences[index + 1].shape if index + 1 < len(self.fences) else None
        if fence.shape == "one_line":
            return self._one_line_block(fence)
        unpaired = following not in ("bare", "loose")
        if unpaired and not self.blocks and (block := self._bare_code_before(index)):
            return block
        if fence.shape == "loose" and not (fence.after == "" and (following == "loose" or self.closer_follows[index])):
            return None
        if fence.shape == "mid_line" and unpaired and (following or language_of(fence.after) not in KNOWN_LANGUAGES):
            return None
        if fence.shape != "mid_line" and ">" in fence.before and CONTAINER.fullmatch(fence.before):
            return self._quoted_block(index)
        return self._block(fence, self._closer_of_any_length(index))

    def _closer_of_any_length(self, index: int) -> Fence | None:
        """Models open code with four backticks and close it with three. In Markdown, three start an inner block."""
        opener = self.fences[index]
        if len(opener.mark) == 3 or language_of(opener.after) in (None, *PROSE_LANGUAGES):
            return self._closer(index, opener.mark)
        if self.lookaheads and (closer := self._closer(index, opener.mark)):
            return closer
        return self._closer(index, opener.mark[:3])

    def _block(self, opener: Fence, closer: Fence | None, end: int | None = None) -> Block:
        code_start = min(opener.line_end + 1, len(self.text))
        if closer:
            own_line = not closer.before.strip(" \t>")
            code_end, end = closer.line_start if own_line else closer.start, closer.start + len(closer.mark)
        else:
            code_end = end = len(self.text) if end is None else end
            # An answer that forgets its closing fence seldom forgets the tag around it.
            if self.text[max(0, opener.start - 20) : opener.start].rstrip().endswith("<answer>"):
                tag = self.text.rfind("</answer>", code_start, end)
                code_end = end = end if tag < 0 else tag
        code = self.text[code_start:code_end]
        if opener.before and CONTAINER.fullmatch(opener.before):
            quotes, indent = opener.before.count(">"), len(opener.before.rpartition(">")[2])
            code = re.sub(rf"(?m)^(?:[ \t]*+>){{{quotes}}}[ \t]{{0,{max(indent, bool(quotes))}}}", "", code)
        return Block(opener.after, _ended(code), closer is not None, opener.start, code_start, code_end, end)

    def _closer(self, index: int, mark: str) -> Fence | None:
        """The fence that ends the block opened at `index`, past any pairs of fences nested in it."""
        opener = self.fences[index]
        contained = not opener.before or CONTAINER.fullmatch(opener.before)
        margin = len(opener.before.expandtabs(4)) if contained else len(opener.before) - len(opener.before.lstrip())
        # Up to three spaces before an opener are slack, and deeper ones are a list's.
        margin = 0 if margin < 2 else margin
        python = language_of(opener.after) == "python"
        first = indented = None
        depth = quotes = 0
        counted = opener.line_end
        for later in range(index + 1, len(self.fences)):
            fence = self.fences[later]
            if not fence.mark.startswith(mark) or fence.shape in ("mid_line", "one_line"):
                continue
            if fence.shape != "loose" and fence.before.strip():
                continue
            if python:
                quotes += self.text.count('"""', counted, fence.start)
                counted = fence.start
            if fence.shape != "loose" and len(fence.before.expandtabs(4)) >= margin + 4:
                if fence.shape == "bare" and opener.after and self.lookaheads:
                    indented = indented or fence
            elif fence.shape == "labelled":
                depth += not quotes % 2
            elif fence.shape == "bare" or not self.closer_follows[later]:
                if not (depth or quotes % 2) or not self.lookaheads:
                    return fence
                first = first or fence
                depth -= not quotes % 2
        self.lookaheads = max(0, self.lookaheads - 1)
        return first or indented

    @cached_property
    def closer_follows(self) -> list[bool]:
        """For each fence, whether the bare fences up to the next opener leave one over, which must be a closer."""
        answers: list[bool] = []
        odd = last_is_loose = started = False
        for fence in reversed(self.fences):
            answers.append(odd and not last_is_loose)
            if fence.shape in ("labelled", "mid_line"):
                odd = last_is_loose = started = False
            elif fence.shape != "one_line":
                odd ^= fence.shape == "bare"
                last_is_loose, started = last_is_loose if started else fence.shape == "loose", True
        return answers[::-1]

    def _quoted_block(self, index: int) -> Block:
        """A block inside a quotation, which ends it if no fence does."""
        opener = self.fences[index]
        searched = opener.line_end
        for later in range(index + 1, len(self.fences) + 1):
            fence = self.fences[later] if later < len(self.fences) else None
            if unquoted := _UNQUOTED_LINE.search(self.text, searched, fence.line_end if fence else len(self.text)):
                return self._block(opener, None, unquoted.end())
            if fence:
                if fence.shape == "bare" and fence.mark.startswith(opener.mark):
                    return self._block(opener, fence)
                searched = fence.line_end
        return self._block(opener, None)

    def _one_line_block(self, fence: Fence) -> Block | None:
        info, _, rest = fence.after.partition(" ")
        code, closer, _ = rest.partition(fence.mark)
        if not (closer and code.strip() and info.lower() in KNOWN_LANGUAGES):
            return None
        start = self.text.index(code, self.text.index(info, fence.start) + len(info))
        end = start + len(code)
        return Block(info, _ended(code.strip()), True, fence.start, start, end, end + len(closer))

    def _bare_code_before(self, index: int) -> Block | None:
        """The code before a lone closer, as when the prompt itself ended with the opener."""
        fence = self.fences[index]
        attached = fence.shape == "loose" and not fence.after and not fence.before[-1:].isspace()
        first = not index or self.fences[index - 1].start < self.position
        if not first or fence.mark[0] != "`" or not (attached or (fence.shape == "bare" and not fence.before)):
            return None
        before = self.text[self.position : fence.start]
        until = self.fences[index + 1].line_start if index + 1 < len(self.fences) else len(self.text)
        after = self.text[fence.line_end : until]
        if before.rstrip()[-1:] in ":" or (after.strip() and _share_of_code(before) <= max(0.5, _share_of_code(after))):
            return None
        code = before.lstrip("\n")
        start = fence.start - len(code)
        return Block("", _ended(code), True, start, start, fence.start, fence.start + len(fence.mark))


def _ended(code: str) -> str:
    return code if code[-1:] in "\n" else f"{code}\n"


def _share_of_code(text: str) -> float:
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    return sum(bool(_CODE_LINE.search(line)) for line in lines) / max(1, len(lines))
