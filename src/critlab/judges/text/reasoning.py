"""The marks by which models set their reasoning apart from their answer. `layout_of` keeps them out of code.

Tags match in any letter case. A `<reason>` that is indented in, or follows, another element is only text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_THINK = r"(?:seed:|mm:)?think(?:ing)?"
# These are also plain words, which an answer in XML may use for its own elements.
_WORDS = r"reason(?:ing)?(?:_scratchpad)?|thoughts?|(?:thought|thinking)_process|chain_of_thought|scratch_?pad"
_NAMES = rf"{_THINK}|{_WORDS}|(?:inner|internal)_(?:monologue|thoughts?|reasoning)"
_PAIRS = {
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThoughts
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|channel>thought": "<channel|>",  # Gemma
}
_OPENER = re.compile(rf"""(?<![`'"])(?:<(?i:({_NAMES}))(?: \w+="[^"<>\n]*")*>|{"|".join(map(re.escape, _PAIRS))})""")
_CLOSER = re.compile(rf"</(?i:{_NAMES})>|{'|'.join(map(re.escape, _PAIRS.values()))}")
_STRAYS = re.compile(rf"(?:\s*+(?:{_CLOSER.pattern}))*+")
_ANY_TAG = re.compile(rf"</?+(?=[tTrRsSiIcCm|])(?:(?i:{_NAMES})[ >]|\||channel\|)")

# gpt-oss writes channels. A server that drops their tokens leaves the bare words: analysis…assistantfinal…
_FINAL = r"<\|channel\|>\s*final\b(?:[^<]|<\|constrain\|>){0,40}<\|message\|>|assistantfinal"
_FINAL_CHANNEL = re.compile(_FINAL)
_FIRST_CHANNEL = re.compile(
    r"\s*+(?:(?:<\|start\|>)?assistant)?(?:<\|channel\|>|analysis<\|message\|>|(?<=assistant)(?:analysis|final)"
    r"|analysis(?=(?:We|The|User|I|Need|Let|This|They|First|So|Okay|No|Must)\b[ ,:']))"
)
_LAST_TOKEN = re.compile(r"(?:<\|(?:return|end|endoftext)\|>\s*){1,3}\Z")
_NEARBY = 400


def has_think_tag(text: str) -> bool:
    """A quick test, which never misses a text that has reasoning."""
    # One character is found many times faster than a word.
    return (
        ("<" in text and _ANY_TAG.search(text) is not None)
        or ("K" in text and "THINK]" in text)
        or "▷" in text
        or "assistantfinal" in text
        or "analysis" in text[:40]
    )


def channels(text: str) -> list[tuple[int, int]] | None:
    """All but the final channel of a reply that starts in one of gpt-oss's channels; None for any other reply."""
    opened = _FIRST_CHANNEL.match(text)
    if not opened and not text.lstrip().startswith(("analysis", "commentary")):
        return None
    if final := _FINAL_CHANNEL.search(text):
        return [(0, final.end()), *last_tokens(text, final.end())]
    return [(0, len(text))] if opened else None


def last_tokens(text: str, position: int) -> list[tuple[int, int]]:
    """The tokens that end a channel, if the text ends with them."""
    found = _LAST_TOKEN.search(text, max(position, len(text) - 60))
    return [found.span()] if found else []


def template_ends(text: str) -> Iterator[re.Match[str]]:
    """Where reasoning may end that a chat template opened, so that the reply only closes it."""
    opener = _OPENER.search(text)
    until = opener.start() if opener else len(text)
    ends = [*_CLOSER.finditer(text, 0, until), *_FINAL_CHANNEL.finditer(text, 0, until)]
    return (end for end in sorted(ends, key=lambda end: end.start()) if not _is_mentioned(text, *end.span()))


def _is_mentioned(text: str, start: int, end: int) -> bool:
    """Whether a closing mark is only spoken of: in quotes, or as a word in a sentence."""
    before = text[max(0, start - _NEARBY) : start].rpartition("\n")[2]
    after = text[end : end + _NEARBY].partition("\n")[0]
    if not before.strip() or not after.strip():
        return False
    if any(before.count(quote) % 2 and quote in after for quote in '`"') or "'" in (before[-1], after[0]):
        return True
    return before[-1] == " " and before.rstrip()[-1] not in ".!?。>" and not after[0].isalnum()


class Thoughts:
    """Finds the sections of reasoning as a reader moves through a text, searching no stretch twice."""

    def __init__(self, text: str, position: int) -> None:
        self.spans: list[tuple[int, int]] = []
        self._text = text
        self._opener = _OPENER.search(text, position)
        self._closers: dict[str, re.Match[str] | None] = {}
        """The closer that was last found for each opener; None if none is left."""

    def skip(self, position: int, until: int) -> int:
        """Take in the sections that start from `position` to `until`. Gives the position after the last one."""
        while (opener := self._opener) and opener.start() < until:
            if opener.start() >= position and (end := self._end(opener, position)):
                position = after_strays(self._text, end)
                self.spans.append((opener.start(), position))
            self._opener = _OPENER.search(self._text, max(opener.end(), position))
        return position

    def _end(self, opener: re.Match[str], position: int) -> int | None:
        """Where the reasoning ends, or None if the tag is only mentioned, or is an element of the answer."""
        text, start = self._text, opener.start()
        before = text[max(position, start - 12) : start]
        leads = start - position <= 12 and not before.strip()
        if opener[1] and "think" not in opener[1].lower() and not leads and before.endswith((">", "  ", "\t")):
            return None
        starts_line = leads or before.rstrip(" \t")[-1:] in "\n>"
        own = re.compile(re.escape(f"</{opener[1].lower()}>" if opener[1] else _PAIRS[opener[0]]), re.IGNORECASE)
        closer = self._next(own, start) or (self._next(_CLOSER, start) if starts_line else None)
        if not closer:
            return len(text) if starts_line else None
        on_edge = text[closer.start() - 1] == "\n" or text[closer.end() : closer.end() + 1] in "\n"
        return closer.end() if starts_line or on_edge else None

    def _next(self, closer: re.Pattern[str], start: int) -> re.Match[str] | None:
        known = self._closers.get(closer.pattern)
        if closer.pattern not in self._closers or (known and known.start() < start):
            known = self._closers[closer.pattern] = closer.search(self._text, start)
        return known


def after_strays(text: str, position: int) -> int:
    """The position past any closing tags that only repeat the one before."""
    strays = _STRAYS.match(text, position)
    return strays.end() if strays else position


def closer_in(line: str) -> int:
    """The offset of the last mark in a line that ends reasoning, or -1."""
    ends = (*_CLOSER.finditer(line), *_FINAL_CHANNEL.finditer(line))
    return max((end.start() for end in ends), default=-1)
