"""The rules of the checks that have patterns. A pattern may match a view as it reads, or as it was written.

Over tool calls, each step of `in_order` takes a later call.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from critlab.core.verdict import CheckResult
from critlab.judges.patterns.compiling import Pattern
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.evidence import Rule, advised, located
from critlab.judges.text.reading import View
from critlab.judges.text.structured import with_strings

_ESCAPE = re.compile(r"\\.")


def search(check: Check, pattern: Pattern) -> Rule:
    find, source = pattern.search, pattern.source
    if check.must is not None:
        if_found, if_absent = None, CheckResult(check.id, False, message=check.feedback or f"Must match `{source}`.")
    else:
        if_found, if_absent = check.feedback or f"Must not match `{source}`.", CheckResult(check.id, True)

    def rule(view: View) -> CheckResult:
        if match := find(view.text):
            return located(check, view, *match.span(), if_found)
        if view.written and (spans := _spans_in_json(pattern, view.written)):
            return located(check, view.written, *spans[0], if_found)
        return if_absent

    return rule


def counted(check: Check, pattern: Pattern) -> Rule:
    most = check.max_count
    least = check.min_count if check.min_count is not None else int(most != 0)

    def rule(view: View) -> CheckResult:
        spans = [match.span() for match in pattern.find_all(view.text)]
        if view.written and len(more := _spans_in_json(pattern, view.written)) > len(spans):
            view, spans = view.written, more
        has = f"`{pattern.source}` matches {len(spans):,} time{'s' * (len(spans) != 1)}"
        if len(spans) < least:
            return CheckResult(check.id, False, message=advised(check, f"{has}, and has to match at least {least:,}."))
        if most is not None and len(spans) > most:
            return located(check, view, *spans[most], advised(check, f"{has}, and the limit is {most:,}."))
        return located(check, view, *spans[0], None) if spans else CheckResult(check.id, True)

    return rule


def edge_line(check: Check, pattern: Pattern) -> Rule:
    first = check.first_line is not None
    problem = check.feedback or f"The {'first' if first else 'last'} line must match `{pattern.source}`."

    def span(text: str) -> tuple[int, int]:
        text = text.rstrip()
        start = len(text) - len(text.lstrip() if first else text.rpartition("\n")[2].lstrip())
        return start, start + len(text[start:].partition("\n")[0].rstrip())

    def line(text: str) -> str:
        return text[slice(*span(text))]

    def rule(view: View) -> CheckResult:
        # JSON is all one line, so only the first or last line of each of its strings may count.
        holds = pattern.search(line(view.text)) or (
            view.written and pattern.search(line(with_strings(view.written.text, line)))
        )
        return located(check, view, *span(view.text), None if holds else problem)

    return rule


def in_order(check: Check, steps: Sequence[Pattern], *, line_each: bool) -> Rule:
    """With `line_each`, no two steps share a line: one tool call is never before itself."""

    def follow(view: View) -> tuple[int, CheckResult]:
        """How many steps match, and the result."""
        position, last = 0, (0, 0)
        for done, step in enumerate(steps):
            if position > len(view.text) or not (match := step.search(view.text, start=position)):
                if not done:
                    return 0, CheckResult(check.id, False, message=advised(check, f"Must match `{step.source}`."))
                problem = f"`{step.source}` must match after `{steps[done - 1].source}`."
                return done, located(check, view, *last, advised(check, problem))
            last, position = match.span(), match.end()
            if line_each:
                position = view.text.find("\n", max(match.start(), position - 1)) + 1 or len(view.text) + 1
        return len(steps), located(check, view, *last, None)

    return lambda view: max(map(follow, view.spellings()), key=lambda followed: followed[0])[1]


def _spans_in_json(pattern: Pattern, json: View) -> list[tuple[int, int]]:
    """The matches, less those that start inside an escape: a line break before `ice` doesn't spell `nice`."""
    matches = pattern.find_all(json.text)
    inside = {escape.start() + 1 for escape in _ESCAPE.finditer(json.text)} if matches else ()
    return [match.span() for match in matches if match.start() not in inside]
