"""Tells apart things that were given the same name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence


def numbered(names: Sequence[str]) -> list[str]:
    """Each repeat gets the next number that makes a name no other has: `a`, `a (2)`, `a (3)`."""
    given, seen, distinct = set(names), Counter[str](), list[str]()
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in given:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
