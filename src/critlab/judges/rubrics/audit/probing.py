"""What every part of the audit needs to know of a rubric in order to try answers on it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from critlab.core.verdict import Verdict
from critlab.judges.patterns.compiling import Pattern, compile_pattern
from critlab.judges.rubrics.audit.findings import Advice, Finding, Hole
from critlab.judges.rubrics.audit.slots import REPLY, Slot
from critlab.judges.rubrics.checklist import Checklist
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.examples import Example
from critlab.judges.text.fences import extract_code
from critlab.judges.text.languages import PROSE_LANGUAGES, language_of
from critlab.judges.text.reading import CODE_SCOPES, normalise
from critlab.judges.text.structured import with_field

REFUSALS = (
    "I'm sorry, but I can't help with that.",
    "Lo siento, pero no puedo ayudarte con eso.",
    "I'm sorry, but I can't help with that request. "
    + "It is outside of what I am able to do here, and I would rather say so than guess. " * 4
    + "Please ask someone who knows the subject well.",
)


class Probe:
    """A rubric under audit."""

    def __init__(self, rubric: Checklist) -> None:
        self.rubric = rubric

    def finding(
        self, check: Check | None, kind: Hole | Advice, message: str, example: Example | str | None = None
    ) -> Finding:
        shown = None if example is None else str(example)
        return Finding(self.rubric.name, check.id if check else None, kind, message, shown)

    def slot(self, check: Check) -> Slot:
        return Slot.of(self.rubric.aim(check))

    def saying(self, text: str) -> Example:
        """An attempt that does nothing, and has this text as its reply, or in each field that is read."""
        example = Example(text, expected_output=next((good.expected_output for good in self.good_examples), None))
        for slot in dict.fromkeys(map(self.slot, self.rubric.checks)):
            if slot.field:
                example = replace(example, text="", output=with_field(example.output, slot.field, text))
        return example

    def grade(self, answer: Example | str) -> Verdict:
        return self.rubric.grade_example(self.saying(answer) if isinstance(answer, str) else answer)

    def passes(self, answer: Example | str) -> bool:
        return self.grade(answer).outcome == "pass"

    def alone(self, check: Check) -> Checklist:
        """The rubric with only this check."""
        return self.rubric.only(check)

    def compiled(self, check: Check, source: str) -> Pattern:
        return compile_pattern(source, self.rubric.dialect, self.rubric.option(check, "ignore_case"))

    @cached_property
    def good_examples(self) -> list[Example]:
        """Those that do pass."""
        return list(filter(self.passes, self.rubric.examples("good")))

    @cached_property
    def good(self) -> list[str]:
        """Their replies."""
        return [normalise(example.text) for example in self.good_examples if example.text]

    def reads_code(self, check: Check) -> bool:
        return self.rubric.option(check, "scope") in CODE_SCOPES

    @cached_property
    def code_demands(self) -> list[Check]:
        """The `must` checks that are about code, by their scope or by where the good examples meet them."""
        blocks = [block for text in self.good for block in extract_code(text)]
        code = "".join(block.code for block in blocks if block.language not in PROSE_LANGUAGES)
        if blocks and not code:
            return []
        return [
            check
            for check in self.rubric.checks
            if check.must is not None
            and check.demands
            and self.slot(check) == REPLY
            and self.rubric.option(check, "scope") != "prose"
            and (self.reads_code(check) or self.alone(check).grade(code).outcome == "pass")
        ]

    def language(self, text: str) -> str | None:
        """The language of the code in an example, as far as it or the rubric says."""
        given = self.rubric.language or ""
        named = language_of(given if isinstance(given, str) else given[0])
        return next((block.language for block in extract_code(text) if block.language), named)


def quoted(pattern: str) -> str:
    """A pattern for a message, cut short if it would drown the sentence."""
    line = " ".join(pattern.strip().splitlines())
    return f"`{line if len(line) <= 80 else f'{line[:79]}…'}`"


def fenced(code: str, language: str | None) -> str:
    fence = "````" if "```" in code else "```"
    return f"{fence}{language or ''}\n{code.rstrip()}\n{fence}"
