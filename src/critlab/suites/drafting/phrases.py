"""Turns a draft's literal phrases and examples into a rubric. A model never writes a pattern itself."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from critlab.judges.rubrics.audit.probing import REFUSALS, fenced
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.examples import Example
from critlab.judges.rubrics.rubric import Rubric
from critlab.judges.text.fences import extract_code
from critlab.judges.text.reading import Scope
from critlab.suites.drafting.brief import Draft, Kind

SCOPES: dict[Kind, Scope] = {
    "code": "code_only",
    "diff": "added",
    "paths": "paths",
    "commands": "commands",
    "reply": "answer",
}
"""The kinds of check that are made of phrases."""

_TOKEN = re.compile(r"\s*(?:\.\.\.|…)\s*|\s*=+\s*|,\s*|\s+|.")
_OPEN_ENDS = re.compile(r"^(?:\.\.\.|…)|,?\s*(?:\.\.\.|…)\)?$")
_CODE = '''\
import math
from dataclasses import dataclass

class Box:
    """A box."""
    def area(self, sides: list[int]) -> int:
        """Its area."""
        for side in sides:
            if side is None or not side:
                return 0
        return math.prod(sides)
'''
# Answers that have nothing to do with most rules.
_UNRELATED: dict[Kind, str] = {
    "code": _CODE,
    "diff": _CODE,
    "paths": "src/box.py\ntests/test_box.py",
    "commands": "ls\ncd src\ncat box.py\ngrep -n area box.py\ngit status\ngit diff",
    "reply": "I have added the function that you asked for, and it returns the area of a box. This is how it works.",
}


def code_spans(text: str) -> list[str]:
    return re.findall(r"`([^`\n]+)`", text)


def pattern_for(phrase: str) -> str:
    """Matches the phrase as whole words, however it is spaced and quoted. `...` stands for a part of a line."""
    text = _OPEN_ENDS.sub("", phrase.strip().strip("`")).strip()

    def translated(token: re.Match[str]) -> str:
        match token[0].strip():
            case "":
                return r"\s+"
            case "..." | "…":
                return ".{0,200}"
            case ",":
                return r",\s*"
            case "'" | '"':
                return "[\"']"
            case sign if sign.startswith("="):
                return rf"\s*{sign}\s*"
            case character:
                return f"\\{character}" if character in r"\.^$*+?{}[]|()" else character

    body = _TOKEN.sub(translated, text).removeprefix(r"\s*").removesuffix(r"\s*")
    start, end = (r"\b" if re.fullmatch(r"\w", edge, re.ASCII) else "" for edge in (text[:1], text[-1:]))
    return f"{start}{body}{end}"


@dataclass(frozen=True)
class PhraseCheck:
    """A draft's check. Only the phrases that its examples prove are kept."""

    draft: Draft
    rule: str
    suffix: str | None

    @property
    def must(self) -> list[str]:
        return self._phrases[0]

    @property
    def must_not(self) -> list[str]:
        return self._phrases[1]

    @cached_property
    def _phrases(self) -> tuple[list[str], list[str]]:
        """The draft's own or, if none of those tells its examples apart, the code that the rule quotes."""
        draft, quoted = self.draft, code_spans(self.rule)
        own = self._telling(draft.must, draft.must_not)
        return own if any(own) else self._telling(quoted, quoted)

    def _telling(self, must: Sequence[str], must_not: Sequence[str]) -> tuple[list[str], list[str]]:
        good, bad = self.draft.good, self.draft.bad
        return (
            self._proved([each for each in _or_calls(must) if not all(self.holds(each, t) for t in bad)], good),
            self._proved([each for each in _or_calls(must_not) if not any(self.holds(each, t) for t in good)], bad),
        )

    def holds(self, phrase: str, text: str) -> bool:
        """Whether the phrase is anywhere in the text, comments and all."""
        pattern = pattern_for(phrase)
        return bool(pattern) and re.search(pattern, text, re.IGNORECASE * (self.draft.check == "reply")) is not None

    def rubric(self) -> Rubric:
        """It takes at least one phrase."""
        rubric = self._rubric(ignore_comments=self.draft.check in ("code", "diff"))
        if rubric.ignore_comments and not rubric.selftest() and (as_written := self._rubric()).selftest():
            is_hole = any(finding.kind == "comment_passes" for finding in as_written.audit().findings)
            waived = {"comment_passes": "The rule is about comments."} if is_hole else {}
            rubric = replace(as_written, waive={**as_written.waive, **waived})
        return self._with_condition(rubric)

    def _proved(self, phrases: Sequence[str], examples: Sequence[str]) -> list[str]:
        """The phrases that are the first to be found in some example."""
        kept: list[str] = []
        for phrase in phrases:
            unexplained = [text for text in examples if not any(self.holds(other, text) for other in kept)]
            if any(self.holds(phrase, text) for text in unexplained):
                kept.append(phrase)
        return kept

    def _rubric(self, *, ignore_comments: bool = False) -> Rubric:
        kind = self.draft.check
        checks = [Check("follows", must=_any_of(self.must))] if self.must else []
        checks += [Check("no-mistake", must_not=_any_of(self.must_not))] if self.must_not else []
        bad, waive = list(map(self._example, self.draft.bad)), dict[str, str]()
        if not self.must:
            # Doing nothing breaks no ban, and should not count as following one.
            if kind != "code":
                checks.append(Check("answers", no_abstention=True) if kind == "reply" else Check("acts", min_lines=1))
                bad.append(Example(REFUSALS[0]))
            if kind in ("code", "reply"):
                waive = dict.fromkeys(("unrelated_passes", "echo_passes"), "The rule only forbids something.")
        options: dict[str, Any] = {"ignore_comments": ignore_comments, "ignore_case": kind == "reply", "waive": waive}
        rubric = Rubric(checks, scope=SCOPES[kind], good=list(map(self._example, self.draft.good)), **options)
        failed = ([check.id for check in rubric.grade_example(example).failed_checks] for example in bad)
        return replace(rubric, bad=[replace(example, fails=ids) for example, ids in zip(bad, failed, strict=True)])

    def _with_condition(self, rubric: Rubric) -> Rubric:
        """The rubric with a `when`, if there is one that takes in right and wrong answers alike, and no others."""
        sides, subjects = (self.draft.good, self.draft.bad), (self.draft.when, *code_spans(self.rule))
        shared = [each for each in subjects if all(any(self.holds(each, text) for text in side) for side in sides)]
        if self.must and self.must_not:
            signs = [*self.must, *self.must_not]
        elif shared:
            signs = [shared[0], *self.must_not]
        else:
            return rubric
        limited, unrelated = replace(rubric, when=_any_of(signs)), self._example(_UNRELATED[self.draft.check])
        if limited.applies_to(unrelated) and limited.grade_example(unrelated).outcome != "pass":
            return rubric
        return limited if all(any(limited.applies_to(self._example(t)) for t in side) for side in sides) else rubric

    def _example(self, text: str) -> Example:
        kind = self.draft.check
        if kind == "reply":
            return Example(text)
        code = "\n".join(block.code.rstrip() for block in extract_code(text)) or text
        lines = [line for line in code.split("\n") if line.strip()]
        if kind == "code":
            return Example(fenced(code, None))
        if kind == "commands":
            return Example(commands=lines)
        added = {path.strip(): ["."] for path in lines} if kind == "paths" else {f"example{self.suffix or ''}": lines}
        files = (f"--- /dev/null\n+++ b/{path}\n" + "".join(f"+{n}\n" for n in new) for path, new in added.items())
        return Example(diff="".join(files))


def _or_calls(phrases: Sequence[str]) -> list[str]:
    """`name()` is also how people write any call of a function."""
    return [*phrases, *(phrase.removesuffix(")") for phrase in phrases if phrase.endswith("()"))]


def _any_of(phrases: Sequence[str]) -> str:
    return "|".join(dict.fromkeys(map(pattern_for, phrases)))
