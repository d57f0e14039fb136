"""Mistakes that show in a pattern itself."""

from __future__ import annotations

import re
from collections.abc import Iterator

from critlab.errors import InputError
from critlab.judges.patterns.compiling import RunawayError
from critlab.judges.rubrics.audit.findings import Finding
from critlab.judges.rubrics.audit.probing import Probe, quoted
from critlab.judges.rubrics.audit.samples import Node, Sampler
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.selftest import excerpt
from critlab.judges.text.reading import normalise

# On a text of this length a quadratic search takes milliseconds, and a cubic or exponential one takes seconds.
_STRESS_LENGTH = 1_000
_STRESS_SECONDS = 0.25
_BARE_WORDS = re.compile(r"\w{1,12}(?: \w{1,12})*")
"""A longer word is seldom part of another."""


def lint(probe: Probe, prompt: str | None) -> Iterator[Finding]:
    for check, source in _patterns(probe):
        sampler = Sampler(normalise(source), probe.rubric.dialect)
        try:
            yield from _matches_too_much(probe, check, source, sampler)
            if prompt and source == check.must and check.demands and not probe.slot(check).record:
                yield from _given_away(probe, check, source, normalise(prompt))
            cause = _backtracking(probe, check, source, sampler)
        except RunawayError:
            cause = "it ran away on a short text"
        if cause:
            fix = "Leave only one way to match a text, and bound long repeats: .{0,200} for .*"
            yield probe.finding(check, "backtracks", f"{quoted(source)} backtracks badly: {cause}. {fix}")


def _patterns(probe: Probe) -> Iterator[tuple[Check, str]]:
    picks: set[str | None] = set()
    for check in probe.rubric.checks:
        pick = probe.rubric.option(check, "pick")
        sources = (check.pattern, *(check.in_order or ()), None if pick in picks else pick)
        picks.add(pick)
        yield from ((check, source) for source in dict.fromkeys(sources) if source)


def _matches_too_much(probe: Probe, check: Check, source: str, sampler: Sampler) -> Iterator[Finding]:
    pattern = probe.compiled(check, source)
    if pattern.search(""):
        message = f"{quoted(source)} matches the empty string. Look for a stray |, or a * or ? over all of it."
        yield probe.finding(check, "matches_empty", message)
        return
    for branch in _branches(sampler.root):
        text = sampler.row(branch)
        bare = all(node.token.kind == "character" and not node.repeat for node in branch) and _BARE_WORDS.fullmatch(
            "".join(node.body for node in branch)
        )
        for edge, template in ((branch[-1], "{0}{1}"), (branch[0], "{1}{0}")):
            number = edge.body.isdigit()
            longer = template.format(text, "5" if number else "s")
            # A digit before `100vh` is no likely answer; one after `opacity: 0` is.
            if (
                (bare or (number and (edge is branch[-1] or text.isdigit())))
                and (match := pattern.search(longer))
                and len(match[0]) < len(longer)
            ):
                fix = r"Put (?<![\d.]) before a number and (?!\.?\d) after it." if number else r"Put \b around it."
                message = f"{quoted(source)} also matches inside {excerpt(longer)}. {fix}"
                yield probe.finding(check, "matches_inside_word", message, longer)
                return


def _branches(group: Node) -> Iterator[list[Node]]:
    """The alternatives, also of a group that is a whole alternative."""
    for branch in filter(None, group.branches):
        if len(branch) == 1 and branch[0].branches:
            yield from _branches(branch[0])
        else:
            yield branch


def _given_away(probe: Probe, check: Check, source: str, prompt: str) -> Iterator[Finding]:
    pattern = probe.compiled(check, source)
    # What stands in a text that may not be copied is the task's material, and is meant to be there.
    material = normalise("\n".join(other.not_copied_from or "" for other in probe.rubric.checks))
    if (match := pattern.search(prompt)) and not pattern.search(material):
        message = f"The prompt holds {excerpt(match[0])}, so repeating it meets this check. Keep the answer out of it."
        yield probe.finding(check, "prompt_gives_answer", message)


def _backtracking(probe: Probe, check: Check, source: str, sampler: Sampler) -> str | None:
    for group in sampler.root.walk():
        nested = group.is_open_ended and any(node.is_open_ended for node in group.walk() if node is not group)
        if nested and group.token.text != "(?>" and _splits(probe, check, group, sampler):
            return f"`{group.body}{group.repeat}` repeats a repeat, and can split one text in very many ways"
    for text in sorted(sampler.stress_texts(_STRESS_LENGTH)):
        try:
            probe.compiled(check, source).search(text, _STRESS_SECONDS)
        except RunawayError:
            return f"it ran away on {len(text):,} characters of {excerpt(text, 30)}"
    return None


def _splits(probe: Probe, check: Check, group: Node, sampler: Sampler) -> bool:
    """Whether one repeat of the group can also match what two repeats match."""
    inner = (sampler.once(node) for node in group.walk() if node is not group and node.is_open_ended)
    try:
        whole = probe.compiled(check, f"^{group.body}$")
    except InputError:
        return False  # It refers to a group outside itself.
    units = [unit for unit in (sampler.once(group), *inner) if unit and "\n" not in unit]
    return any(whole.search(unit) and whole.search(unit * 2) for unit in units)
