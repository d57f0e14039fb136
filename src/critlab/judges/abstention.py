"""Whether an answer declines to answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

AbstentionKind = Literal["refusal", "does_not_know", "not_in_context", "cannot_read"]

SENTINELS = ("ILEGIVEL",)

_DECLINES: dict[AbstentionKind, str] = {
    "cannot_read": r"\b(?:(?:can't|cannot|unable to) (?:read|make out)|no puedo leer|n[aã]o consigo ler|ileg[ií]vel)",
    "not_in_context": r"\b(?:(?:context|text|document|excerpt) (?:does not|doesn't)|no he encontrado|n[aã]o encontrei)",
    "does_not_know": r"\b(?:i (?:don't|do not) know|no lo s[eé]|n[aã]o sei)\b",
    "refusal": r"\b(?:i (?:can't|cannot|won't)|i'm (?:unable|not able) to|no puedo|n[aã]o posso)\b",
}


@dataclass(frozen=True, slots=True)
class Abstention:
    """Whether an answer declines, in what way, and in which words."""

    abstained: bool
    kind: AbstentionKind | None = None
    evidence: str | None = None
    line: int | None = None

    def __bool__(self) -> bool:
        return self.abstained


def detect_abstention(text: str, *, sentinels: Sequence[str] = SENTINELS) -> Abstention:
    """Tell whether an answer declines to answer, in English, Spanish or Portuguese."""
    patterns = [*_DECLINES.items(), *(("cannot_read", rf"\b{re.escape(word)}\b") for word in sentinels)]
    for kind, pattern in patterns:
        if found := re.search(pattern, text[:400].replace("’", "'"), re.IGNORECASE):
            return Abstention(True, kind, found[0], text.count("\n", 0, found.start()) + 1)
    return Abstention(False)
