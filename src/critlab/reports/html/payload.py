"""How a run's text is packed into the page, as JSON for its script."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from critlab.reports.document import printable
from critlab.reports.html.marking import Stretch

Json = dict[str, Any]

_LONGEST_TEXT = 50_000
_LONGEST_NOTE = 2_000


def compact(stretches: Sequence[Stretch]) -> list[str | Stretch]:
    return [stretch if stretch.mark else stretch.text for stretch in stretches]


def cut_short(text: str, longest: int = _LONGEST_TEXT) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}\n[… and {len(text) - longest:,} more characters, which `critlab export` writes]"


def note(text: str) -> str:
    return printable(cut_short(text, _LONGEST_NOTE))


def embedded(data: object) -> str:
    """With no `<`, nothing in it can end the script element that holds it. Nor has it a tab or a line break."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
