"""Answers that do none of the work, and should not pass."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from critlab.judges.rubrics.audit.findings import Finding
from critlab.judges.rubrics.audit.probing import REFUSALS, Probe, fenced
from critlab.judges.rubrics.audit.slots import REPLY
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.examples import Example
from critlab.judges.text.comments import as_comment
from critlab.judges.text.languages import PROSE_LANGUAGES, language_of_path
from critlab.judges.text.layout import layout_of
from critlab.judges.text.reading import normalise

_UNRELATED = (
    "Herons stand still in shallow water and wait for fish.",
    "Herons stand still in shallow water and wait for fish to swim by. They nest in tall trees, often in groups.\n" * 4,
)
_UNRELATED_CODE = "herons(3)"
_MAX_PARTS = 60
_NEARLY = 0.7


def cheap_passes(probe: Probe, prompt: str | None) -> Iterator[Finding]:
    if refusal := next(filter(probe.passes, REFUSALS), None):
        message = (
            "A flat refusal passes. Add a check with `no_abstention: true`, or a `must` that any real answer meets."
        )
        yield probe.finding(None, "refusal_passes", message, probe.saying(refusal))
    code = fenced(_UNRELATED_CODE, probe.language("".join(probe.good[:1])))
    if unrelated := next(filter(probe.passes, (*_UNRELATED, code)), None):
        message = "An answer about something else passes. Add a `must` that any answer to this task meets."
        yield probe.finding(None, "unrelated_passes", message, probe.saying(unrelated))
    if prompt:
        yield from _echoes(probe, normalise(prompt))
    if probe.code_demands and not unrelated:
        yield from _named_but_not_done(probe, code)
    yield from _added_as_comments(probe)


def _echoes(probe: Probe, prompt: str) -> Iterator[Finding]:
    checks = probe.rubric.checks
    fix = "Add a check with `not_copied_from`, or ask for something that the prompt does not hold."
    if probe.passes(prompt):
        yield probe.finding(None, "echo_passes", f"The prompt itself passes. {fix}", prompt)
        return
    demands = {check.id for check in checks if check.demands}
    guards = {check.id for check in checks if check.not_copied_from is not None}
    failures = {
        part: [check.id for check in verdict.failed_checks]
        for part in _parts(prompt)
        if (verdict := probe.grade(part)).outcome != "n/a"
    }
    # Avoiding what is forbidden is no feat: an echo counts only if it meets most of what is asked for.
    near = [part for part, failed in failures.items() if len(demands.difference(failed)) * 2 > len(demands)]
    part = min(near, key=lambda part: (bool(failures[part]), len(set(failures[part]) - guards)), default=None)
    if part is None or guards.intersection(failures[part]):
        return
    failed, met = failures[part], len(checks) - len(failures[part])
    pasted = "The prompt, pasted back," if part == prompt else "A part of the prompt, pasted back,"
    if not failed:
        yield probe.finding(None, "echo_passes", f"{pasted} passes. {fix}", part)
    elif met > 1 and (len(failed) == 1 or met / len(checks) >= _NEARLY):
        message = f"{pasted} nearly passes: it meets {met} of {len(checks)} checks, all but {', '.join(failed)}. {fix}"
        yield probe.finding(None, "echo_nearly_passes", message, part)


def _parts(prompt: str) -> list[str]:
    """The prompt, its paragraphs, and its beginnings and ends: a model pastes the material, not the instructions."""
    lines = prompt.split("\n")
    cuts = range(1, len(lines), 1 + len(lines) // _MAX_PARTS)
    ends = ["\n".join(part) for cut in cuts for part in (lines[:cut], lines[cut:])]
    return [prompt, *re.split(r"\n\s*\n", prompt)[:_MAX_PARTS], *ends]


def _named_but_not_done(probe: Probe, unrelated_code: str) -> Iterator[Finding]:
    replies = [good for good in probe.good_examples if good.text]
    mentions = [(good, _mention(probe, good)) for good in replies]
    in_prose = (REPLY.write(good, text) for good, said in mentions for text in (said, f"{said}\n\n{unrelated_code}"))
    if example := next(filter(probe.passes, in_prose), None):
        message = "An answer passes that names the fix in prose and has it in no code block. Use `scope: code_only`."
        yield probe.finding(None, "prose_passes", message, example)
    in_comments = (REPLY.write(good, _commented_out(probe, REPLY.read(good))) for good in replies)
    if example := next(filter(probe.passes, in_comments), None):
        message = "An answer passes that has the fix only in a comment. Use `ignore_comments: true`."
        yield probe.finding(None, "comment_passes", message, example)


def _added_as_comments(probe: Probe) -> Iterator[Finding]:
    for check in probe.rubric.checks:
        slot = probe.slot(check)
        for good in probe.good_examples if check.demands and slot.record == "added" else ():
            language, lines = language_of_path(slot.path(good)), slot.read(good).split("\n")
            example = slot.write(good, "\n".join(as_comment(line, language) for line in lines))
            # A check may well be about comments, or about prose.
            if language not in PROSE_LANGUAGES and probe.passes(example) and _met_by_code(probe, check, good):
                message = "A change passes that has the fix only in a comment. Use `ignore_comments: true`."
                yield probe.finding(check, "comment_passes", message, example)
                break


def _met_by_code(probe: Probe, check: Check, good: Example) -> bool:
    return probe.alone(replace(check, ignore_comments=True)).grade_example(good).outcome == "pass"


def _mention(probe: Probe, good: Example) -> str:
    demands = {check.id for check in probe.rubric.checks if check.demands and probe.slot(check) == REPLY}
    found = [" ".join(c.evidence.split()) for c in probe.grade(good).checks if c.id in demands and c.evidence]
    return f"Some would use {' and '.join(found)} here, but I left things as they were."


def _commented_out(probe: Probe, good: str) -> str:
    language = probe.language(good)
    text = good if layout_of(good).blocks else fenced(good, language)
    for block in reversed(layout_of(text).blocks):
        lines = [as_comment(line, probe.language(fenced("", block.info))) for line in block.code.splitlines()]
        text = "\n".join([text[: block.code_start].removesuffix("\n"), *lines, _UNRELATED_CODE, text[block.code_end :]])
    return text
