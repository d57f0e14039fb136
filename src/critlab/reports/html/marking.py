"""A text cut into stretches, so that a page can mark some of them without ever reading the text as markup."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from critlab.core.verdict import CheckResult
from critlab.reports.document import printable

# The comparison takes quadratic time at worst.
_MOST_COMPARED = 1500
# Below this, two drafts share little but small words, and a diff of them is confetti.
_LEAST_LIKENESS = 0.4


class Stretch(NamedTuple):
    text: str
    mark: Literal["", "pass", "fail", "both", "added", "removed", "heading"] = ""
    checks: tuple[int, ...] = ()
    """The positions of the checks whose evidence it is."""


def with_evidence(text: str, checks: Sequence[CheckResult]) -> list[Stretch]:
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    spans = {index: span for index, check in enumerate(checks) if (span := _locate(text, starts, check))}
    stretches: list[Stretch] = []
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans.values() for edge in span)})):
        within = tuple(index for index, span in spans.items() if span[0] <= start < span[1])
        stretch = as_evidence(printable(text[start:end]), checks, within)
        lengths = {index: spans[index][1] - spans[index][0] for index in within}
        # A failure that spans more still shows on either side, so what passed inside it keeps its own look.
        if within and checks[min(within, key=lambda index: (lengths[index], checks[index].passed))].passed:
            stretch = stretch._replace(mark="pass")
        stretches.append(stretch)
    return stretches


def as_evidence(text: str, checks: Sequence[CheckResult], deciding: tuple[int, ...]) -> Stretch:
    """Text that passed one check and failed another is marked as both, and so never as a plain failure."""
    passed = {checks[index].passed for index in deciding}
    return Stretch(
        text, "" if not passed else "both" if len(passed) > 1 else "pass" if True in passed else "fail", deciding
    )


def _locate(text: str, starts: Sequence[int], check: CheckResult) -> tuple[int, int] | None:
    """Nothing is marked on the strength of a line's number alone, since it may count the lines of a field or a file."""
    evidence = (check.evidence or "").removesuffix("…")
    if not evidence:
        return None
    if check.line is not None and 0 < check.line < len(starts):
        start, end = starts[check.line - 1], starts[check.line] - 1
        if (at := text.find(evidence, start, end + len(evidence))) >= 0:
            return at, at + len(evidence)
        last = min(check.line + evidence.count("\n"), len(starts) - 1)
        if span := _words_in_order(text, re.findall(r"[^\W_]+", evidence), start, starts[last]):
            return span
    at = text.find(evidence)
    return (at, at + len(evidence)) if at >= 0 and (check.line is None or text.count(evidence) == 1) else None


def _words_in_order(text: str, words: Sequence[str], start: int, end: int) -> tuple[int, int] | None:
    """The shortest stretch that first holds them all: a judge may have read the text without its markup."""
    stop = start
    for word in words:
        if (at := text.find(word, stop, end)) < 0:
            return None
        stop = at + len(word)
    begin = stop
    for word in reversed(words):
        begin = text.rfind(word, start, begin)
    return (begin, stop) if words else None


def changes(before: str, after: str) -> list[Stretch]:
    """By word, or by line in a long text."""
    for unit in (r"\s+|\S+\s*", r".*\n|.+"):
        old, new = re.findall(unit, before), re.findall(unit, after)
        if max(len(old), len(new)) <= _MOST_COMPARED:
            matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
            if matcher.ratio() >= _LEAST_LIKENESS:
                return [stretch for stretch in _edits(matcher, old, new) if stretch.text]
            break
    return [Stretch(printable(f"{before}\n\n"), "removed"), Stretch(printable(after), "added")]


def _edits(matcher: SequenceMatcher[str], old: Sequence[str], new: Sequence[str]) -> Iterator[Stretch]:
    for tag, a, b, c, d in matcher.get_opcodes():
        if tag != "equal":
            yield Stretch(printable("".join(old[a:b])), "removed")
        yield Stretch(printable("".join(new[c:d])), "" if tag == "equal" else "added")
