"""The part of a report that says whether the agent read the guidance, and whether the baseline stayed away from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from critlab.reports.document import AboutAttempt, Block, Bullets, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, counted
from critlab.results.mechanism import Counts, Finding, Mechanism

_LISTED = 8
_COLUMNS = (
    "",
    "attempts",
    "read the guidance",
    "passed without reading it",
    "failed after reading it",
    "looked for another arm's guidance",
    "looked outside the workspace",
    "no record of what it read",
)


def blocks(mechanism: Mechanism, run: str | None = None) -> list[Block]:
    """`run` names the run, where several are reported together."""
    rows = [_row(arm, counts) for arm, counts in mechanism.arms.items()]
    rows += [_row(f"{arm} (repairs)", counts) for arm, counts in mechanism.repairs.items()]
    # The counts have long names, so with few arms they fit a terminal better down the side.
    columns, *cells = zip(_COLUMNS, *rows, strict=True) if len(rows) < len(_COLUMNS) else (_COLUMNS, *rows)
    return [Heading(f"Did the agent read the guidance?{_which(run)}"), Table(columns, cells), *_notes(mechanism, run)]


def warnings(mechanism: Mechanism, run: str | None = None) -> list[Paragraph]:
    """What a reader has to know before trusting the conclusion."""
    return [block for block in _notes(mechanism, run) if isinstance(block, Paragraph) and block.tone == "warning"]


def _row(label: str, counts: Counts) -> list[str]:
    guided = (counts.opened, counts.lucky_passes, counts.failed_despite_reading)
    strayed = (counts.reached_for_guidance, counts.left_workspace, counts.unknown)
    return [label, str(counts.attempts), *(str(n) if counts.guided else UNKNOWN for n in guided), *map(str, strayed)]


def _notes(mechanism: Mechanism, run: str | None) -> Iterator[Block]:
    guided = {arm: counts for arm, counts in mechanism.arms.items() if counts.guided}
    first = [finding for finding in mechanism.findings if not finding.repair]
    yield Paragraph("Guidance means the instruction files that an arm was given, such as a CLAUDE.md.", "quiet")
    if any(mechanism.delivery[arm] == "inline" for arm in guided):
        yield Paragraph(
            "The guidance was given inline, at the start of each request, so this run can't show whether an agent "
            "would go and read it.",
            "quiet",
        )
    if unconfirmed := sum(counts.unconfirmed for counts in guided.values()):
        yield Paragraph(
            f"In {unconfirmed} of the attempts counted as reading it, the agent asked for the file, but the record "
            "doesn't say whether it got it.",
            "quiet",
        )
    if contaminated := [finding for finding in mechanism.findings if finding.contaminated]:
        yield Paragraph(f"The baseline may have had help{_which(run)}: {_strayed(contaminated)}.", "warning")
        contaminated.sort(key=lambda finding: not finding.contact.reached_for)
        yield _listing(contaminated, lambda f: _some("looked for", f.contact.reached_for + f.contact.outside))
    if lucky := [finding for finding in first if finding.lucky_pass]:
        yield Paragraph(
            f"{counted(len(lucky), 'attempt')} passed without reading the guidance{_which(run)}, which is no evidence "
            "that the guidance helps.",
            "warning",
        )
        yield _listing(lucky, lambda finding: _some("looked for", finding.contact.looked_for))
    # With the guidance always in context, every failure is of this kind, and a list would add nothing.
    if failed := [f for f in first if f.failed_despite_reading and (f.contact.read or f.contact.requested)]:
        yield Paragraph("These failed after reading the guidance, so it may be unclear, or not cover the point:")
        yield _listing(failed, lambda finding: _some("read", finding.contact.read + finding.contact.requested))


def _strayed(findings: Sequence[Finding]) -> str:
    kinds = Counter(("repair" if f.repair else "attempt", bool(f.contact.reached_for)) for f in findings)
    return ", and ".join(
        f"{counted(count, noun)} looked {'for guidance meant for another arm' if looked else 'outside the workspace'}"
        for (noun, looked), count in sorted(kinds.items(), reverse=True)
    )


def _listing(findings: Sequence[Finding], detail: Callable[[Finding], str]) -> Bullets:
    items: list[str] = [AboutAttempt(finding, detail(finding)) for finding in findings[:_LISTED]]
    if len(findings) > _LISTED:
        items.append(f"and {len(findings) - _LISTED} more; --json lists them all")
    return Bullets(items)


def _some(verb: str, paths: Sequence[str]) -> str:
    return f": {verb} {', '.join(paths[:2])}{', …' if len(paths) > 2 else ''}" if paths else ""


def _which(run: str | None) -> str:
    return f" (in {run})" if run else ""
