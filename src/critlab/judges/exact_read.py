"""A judge of verbatim reading, which tells a wrong answer from an honest "I can't read it"."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from critlab.core.verdict import CheckResult, NaReason, Verdict
from critlab.errors import InputError
from critlab.judges.abstention.detector import SENTINELS, detect_abstention, find_sentinel, require_words
from critlab.judges.text.fences import require_text

CONFUSABLE_GLYPHS = {pair[0]: pair[1] for pair in "08 80 35 53 68 74 49 94 1d d1 e8 f5 b8 ce a4 24".split()}  # noqa: SIM905
"""What each glyph of a small font tends to be misread as, as OmniGlyph's harness recorded it."""

# How recorded reads spell a call that brought no answer.
_NO_ANSWER: dict[str, NaReason] = {"[API_ERROR]": "error", "[EMPTY:": "empty"}
_WRAPPING = " \t\r\n\f\v\xa0\u200b\ufeff\"'`“”‘’«»"
_SHOWN = 200


@dataclass(frozen=True)
class ExactRead:
    """Passes the expected string and nothing else, but for white space, wrapping quotes and trailing dots.

    A decline fails as `abstained`. Any other answer fails as `silent_wrong`, flagged `distractor` when it is a planted
    near miss and `predicted` when it differs only by confusable glyphs. An empty reply or a recorded error is n/a.
    """

    expected: str
    distractors: Sequence[str] = ()
    """The near misses that were planted beside the expected string."""
    _: KW_ONLY
    sentinels: Sequence[str] = SENTINELS
    """The words that the reader was told to answer when it can't read."""

    def __post_init__(self) -> None:
        if not _bare(require_text(self.expected)):
            raise InputError(f"ExactRead needs the text that is to be read, and got {self.expected!r}.")
        object.__setattr__(self, "distractors", require_words("distractors", self.distractors))
        object.__setattr__(self, "sentinels", require_words("sentinels", self.sentinels))
        if _bare(self.expected) in map(_bare, self.distractors):
            raise InputError(f"{self.expected!r} is both the expected text and a distractor: drop the distractor.")

    def grade(self, text: str) -> Verdict:
        read, expected = _bare(require_text(text)), _bare(self.expected)
        if read == expected:
            return Verdict("pass", checks=(CheckResult("exact", True, read[:_SHOWN], _line_of_read(text)),))
        if not read:
            return Verdict("n/a", "empty")
        for mark, reason in _NO_ANSWER.items():
            if read.startswith(mark):
                return Verdict("n/a", reason, detail=text.strip()[:_SHOWN])
        if decline := find_sentinel(text, self.sentinels) or detect_abstention(text, ()):
            check = CheckResult("exact", False, decline.evidence, decline.line, "The reader declined.")
            return Verdict("fail", "abstained", checks=(check,))
        flags = {"distractor": read in map(_bare, self.distractors), "predicted": _confusable(read, expected)}
        # The message goes to a model as feedback, so it must not give the expected text away.
        check = CheckResult("exact", False, read[:_SHOWN], _line_of_read(text), "This is not the exact text.")
        return Verdict("fail", "silent_wrong", checks=(check,), flags=tuple(flag for flag in flags if flags[flag]))

    def to_dict(self) -> dict[str, Any]:
        """The judge as JSON data."""
        return {"expected": self.expected, "distractors": list(self.distractors), "sentinels": list(self.sentinels)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> ExactRead:
        return cls(data.get("expected", ""), data.get("distractors", ()), sentinels=data.get("sentinels", SENTINELS))


def _bare(text: str) -> str:
    text = text.strip()
    if text.endswith("\n```") and (opener := re.match(r"```\w+\r?\n(?!```$)", text)):
        text = text[opener.end() :]
    return unicodedata.normalize("NFC", text.lstrip(_WRAPPING).rstrip(_WRAPPING + "."))


def _line_of_read(text: str) -> int:
    return text.count("\n", 0, len(text) - len(text.lstrip(_WRAPPING))) + 1


def _confusable(read: str, expected: str) -> bool:
    return len(read) == len(expected) and all(
        a == b or CONFUSABLE_GLYPHS.get(a) == b or CONFUSABLE_GLYPHS.get(b) == a
        for a, b in zip(read, expected, strict=True)
    )
