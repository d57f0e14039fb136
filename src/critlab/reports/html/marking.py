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
    mark: Literal["", "pass", "fail", "added", "removed", "heading"] = ""
    checks: tuple[int, ...] = ()
    """The positions of the checks whose evidence it is."""


def with_evidence(text: str, checks: Sequence[CheckResult]) -> list[Stretch]:
    """Where the evidence of a passed and a failed check overlap, the failure is what shows."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    spans = {index: span for index, check in enumerate(checks) if (span := _locate(text, starts, check))}
    stretches: list[Stretch] = []
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans.values() for edge in span)})):
        within = tuple(index for index, span in spans.items() if span[0] <= start < span[1])
        mark = "" if not within else "pass" if all(checks[index].passed for index in within) else "fail"
        stretches.append(Stretch(printable(text[start:end]), mark, within))
    return stretches


def _locate(text: str, starts: Sequence[int], check: CheckResult) -> tuple[int, int] | None:
    evidence = (check.evidence or "").removesuffix("…")
    if not evidence:
        return None
    if check.line is None:
        return (at, at + len(evidence)) if (at := text.find(evidence)) >= 0 else None
    if not 0 < check.line < len(starts):
        return None
    start, end = starts[check.line - 1], starts[check.line] - 1
    if (at := text.find(evidence, start, end + len(evidence))) >= 0:
        return at, at + len(evidence)
    # The judge read the text without its markup or its indentation, so only the line is sure.
    return start, end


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
