"""The lines of a text that hold a fence, each sorted by its shape."""

import re
from typing import Literal, NamedTuple

from critlab.judges.text.reasoning import closer_in


class Fence(NamedTuple):
    """A line with a fence in it."""

    shape: Literal["bare", "labelled", "loose", "mid_line", "one_line"]
    """`loose` shares its line with other text and has no label, so it may open a block, close one, or do neither."""
    mark: str
    before: str
    after: str
    line_start: int
    start: int
    line_end: int


_TICKS = re.compile("```+")
_TICKS_OR_TILDES = re.compile("```+|~~~+")
CONTAINER = re.compile(r"(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+")
"""What may stand before a fence in a list or a quotation."""
_TAGS = re.compile(r"(?:[ \t]*</?[A-Za-z][^<>]*>)++[ \t]*")
_LABEL = re.compile(r"[A-Za-z][\w+#-]*+(?:[ \t]+\w+=\S+)*+[ \t]*")
_SENTENCE = re.compile(r"[.,;!] \w|[ \t]+[A-Z][a-z']*[ ,]")


def fence_lines(text: str, position: int) -> list[Fence]:
    finder = _TICKS_OR_TILDES if "~~~" in text else _TICKS
    fences: list[Fence] = []
    first = position
    while run := finder.search(text, position):
        mark, (start, end) = run[0], run.span()
        line_start = max(text.rfind("\n", 0, start) + 1, first)
        position = line_end if (line_end := text.find("\n", end)) >= 0 else len(text)
        before, rest = text[line_start:start], text[end:position]
        if not before and (not rest or rest.isalnum()):
            fences.append(Fence("labelled" if rest else "bare", mark, "", rest, start, start, position))
            continue
        if mark in rest and (thought_end := closer_in(rest)) >= 0 and mark in rest[thought_end:]:
            position = end + thought_end  # The answer's first fence shares a line with the reasoning's last.
            continue
        after = "" if _TAGS.fullmatch(rest) else rest.strip()
        starts_line = CONTAINER.fullmatch(before)
        if mark[0] == "~":
            shape = ("labelled" if after else "bare") if starts_line else None
        elif "`" in after:
            # Of an odd number of fences in a line, the last one is left over.
            last = rest.rstrip()
            if last.endswith(mark) and rest.count(mark) % 2 == 0:
                start, after, shape = end + len(last) - len(mark), "", "loose"
                before = text[line_start:start]
            else:
                shape = "one_line"
        elif starts_line:
            shape = "bare" if not after else "loose" if _SENTENCE.match(rest) else "labelled"
        elif _TAGS.fullmatch(before) and "</" not in before:
            shape = "labelled" if after else "mid_line"
        else:
            shape = "loose" if not after else "mid_line" if _LABEL.fullmatch(rest) else None
        if shape:
            fences.append(Fence(shape, mark, before, after, line_start, start, position))
    return fences
