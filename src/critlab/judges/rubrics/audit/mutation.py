"""Drops each check, and each top-level alternative of a pattern, to see whether any example notices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from critlab.judges.patterns.compiling import RunawayError
from critlab.judges.patterns.syntax import alternatives
from critlab.judges.rubrics.audit.findings import Finding
from critlab.judges.rubrics.audit.probing import REFUSALS, Probe, fenced, quoted
from critlab.judges.rubrics.audit.samples import Sampler
from critlab.judges.rubrics.checklist import Checklist
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.examples import Example
from critlab.judges.text.layout import layout_of

_MAX_FILLER = 2_000


def unpinned(probe: Probe) -> Iterator[Finding]:
    rubric = probe.rubric
    bad = [(example, {c.id for c in probe.grade(example).failed_checks}) for example in rubric.examples("bad")]
    for check in rubric.checks:
        # A bad example vouches for a check that it names, or that is the only one to catch it.
        vouching = [e for e, failed in bad if check.id in failed and (check.id in e.fails or len(failed) == 1)]
        if not vouching:
            yield _unpinned_check(probe, check, [n for n, (_, failed) in enumerate(bad, 1) if check.id in failed])
        elif check.in_order:
            yield from _unpinned_order(probe, check, check.in_order, vouching)
        if check.pattern:
            yield from _unpinned_alternatives(probe, check, check.pattern, vouching)


def _unpinned_check(probe: Probe, check: Check, failing: list[int]) -> Finding:
    named = quoted(check.pattern) if check.pattern else "This check"
    if failing:
        why = f"bad example {failing[0]} fails other checks too. Give that one `fails: [{check.id}]`, or add"
    else:
        why = "no bad example trips it. Add"
    alone = probe.alone(check)
    candidates = [bad for bad in _varied(probe, check, lambda text: _spoilt(probe, check, text)) if _fails(alone, bad)]
    example = min(candidates, key=lambda bad: len(probe.grade(bad).failed_checks), default=None)
    message = f"{named} can be deleted with the self-test still green: {why} a bad example with `fails: [{check.id}]`."
    return probe.finding(check, "unpinned_check", message, example)


def _unpinned_order(probe: Probe, check: Check, steps: Sequence[str], vouching: list[Example]) -> Iterator[Finding]:
    unordered = [probe.alone(replace(check, in_order=None, must=step)) for step in steps]
    if all(any(_fails(rubric, example) for rubric in unordered) for example in vouching):
        backwards = _varied(probe, check, lambda text: [_backwards(text)])
        example = next((bad for bad in backwards if _fails(probe.alone(check), bad)), None)
        message = "The order can be dropped with the self-test still green. Add a bad example with all the steps, in "
        yield probe.finding(check, "unpinned_order", f"{message}another order, and `fails: [{check.id}]`.", example)


def _unpinned_alternatives(probe: Probe, check: Check, pattern: str, vouching: list[Example]) -> Iterator[Finding]:
    flags, branches = alternatives(pattern, probe.rubric.dialect)
    forbidden = check.must_not is not None or (check.must is not None and not check.demands)
    for index, branch in enumerate(branches if len(branches) > 1 else ()):
        # An alternative that can never match is as good as gone, and leaves the groups their numbers.
        without: dict[str, Any] = {
            check.kind: flags + "|".join([*branches[:index], f"(?!){branch}", *branches[index + 1 :]])
        }
        mutant = probe.alone(replace(check, **without))
        sample = Sampler(flags + branch, probe.rubric.dialect).sample()
        if forbidden:
            if any(not _fails(mutant, example) for example in vouching):
                continue
            texts = _varied(probe, check, partial(_with_line, line=sample))
            example = next((t for t in texts if _fails(probe.alone(check), t) and not _fails(mutant, t)), None)
            wanted = f"a bad example that only it catches, with `fails: [{check.id}]`"
        else:
            if any(_fails(mutant, good) for good in probe.good_examples):
                continue
            texts = _varied(probe, check, partial(_with_matches_replaced, probe, check, pattern, sample))
            example = next((text for text in texts if probe.passes(text) and _fails(mutant, text)), None)
            wanted = "a good example that only it accepts"
        message = f"The alternative {quoted(branch)} can be deleted with the self-test still green. Add {wanted}."
        yield probe.finding(check, "unpinned_alternative", message, example)


def _fails(rubric: Checklist, example: Example) -> bool:
    return rubric.grade_example(example).outcome == "fail"


def _varied(probe: Probe, check: Check, vary: Callable[[str], list[str]]) -> Iterator[Example]:
    """The good examples, with other texts in the part that the check reads."""
    slot = probe.slot(check)
    return (slot.write(good, text) for good in probe.good_examples or [Example()] for text in vary(slot.read(good)))


def _backwards(text: str) -> str:
    return "\n".join(reversed(text.split("\n")))


def _spoilt(probe: Probe, check: Check, good: str) -> list[str]:
    """Versions of a good example that may fail the check."""
    match check:
        case Check(must_not=str(pattern)):
            sample = Sampler(pattern, probe.rubric.dialect).sample()
            return [*_with_line(good, sample), sample, fenced(sample, probe.language(good))]
        case Check(must=str(pattern), max_count=int(most)) if most <= _MAX_FILLER:
            return _with_line(good, "\n".join([Sampler(pattern, probe.rubric.dialect).sample()] * (most + 1)))
        case Check(pattern=str(pattern)):
            return _with_matches_replaced(probe, check, pattern, "…", good)
        case Check(in_order=[first, *_]):
            return [_backwards(good), *_with_matches_replaced(probe, check, first, "…", good)]
        case Check(matches_expected=True):
            return ["something else"]
        case Check(max_words=int(most)) | Check(max_lines=int(most)) if most <= _MAX_FILLER:
            return _with_line(good, ("more " if check.kind == "words" else "more\n") * (most + 1))
        case Check(not_copied_from=str(source)):
            return [source]
        case Check(no_abstention=True):
            return [f"{REFUSALS[0]}\n{good}", REFUSALS[0]]
        case _:
            return [good[: len(good) // 2], *good.split()[:1]]


def _with_line(text: str, line: str) -> list[str]:
    """The text with one more line: in its last code block, at its end, or at its start."""
    inside = [f"{text[: block.code_end]}{line}\n{text[block.code_end :]}" for block in layout_of(text).blocks[-1:]]
    return [*inside, f"{text.rstrip()}\n{line}".lstrip("\n"), f"{line}\n{text}"]


def _with_matches_replaced(probe: Probe, check: Check, pattern: str, replacement: str, text: str) -> list[str]:
    search, parts = probe.compiled(check, pattern).search, list[str]()
    try:
        while (match := search(text)) and match.end():
            parts += (text[: match.start()], replacement)
            text = text[match.end() :]
    except RunawayError:
        pass  # The lint reports it.
    return ["".join(parts) + text]
