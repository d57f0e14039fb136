"""Reads OmniRoute's `X-OmniRoute-Compression` header: `MODE; source=SOURCE; tokens=BEFORE->AFTER; rules: ...`."""

from __future__ import annotations

import re
from dataclasses import dataclass

_MODE = re.compile(r"\s*(?:engine:)?([\w-]+)\s*(?:;|$)")
_TOKENS = re.compile(r"\btokens=(\d{1,12}) *-> *(\d{1,12})")


@dataclass(frozen=True)
class CompressionHeader:
    mode: str | None
    """The gateway's plan, which is not its outcome; None where the header is absent or names none."""
    tokens: tuple[int, int] | None
    """The gateway's own estimate, before and after. Its absence means unknown, not uncompressed."""
    by_omniglyph: bool
    """False when the plan was another engine's, which rewrites text and renders nothing."""

    @classmethod
    def parse(cls, header: str | None) -> CompressionHeader:
        header = (header or "").lower()
        mode = match[1] if (match := _MODE.match(header)) else None
        passes = _TOKENS.findall(header)
        as_asked = mode in (None, "omniglyph") or (mode == "stacked" and "source=request-header" in header)
        return cls(mode, (int(passes[0][0]), int(passes[-1][1])) if passes else None, as_asked)
