"""The mechanism audit as part of a report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from critlab.reports.document import Block, Bullets, Heading, Paragraph, Table
from critlab.reports.figures import UNKNOWN, counted
from critlab.results.mechanism import Counts, Finding, Mechanism

_LISTED = 8
_COLUMNS = (
    "",
    "attempts",
    "opened guidance",
    "lucky passes",
    "failed despite reading",
    "reached for guidance",
    "left workspace",
    "unknown",
)


def blocks(mechanism: Mechanism) -> list[Block]:
    rows = [_row(arm, counts) for arm, counts in mechanism.arms.items()]
    rows += [_row(f"{arm} (repairs)", counts) for arm, counts in mechanism.repairs.items()]
    # The counts have long names, so with few arms they fit a terminal better down the side.
    columns, *cells = zip(_COLUMNS, *rows, strict=True) if len(rows) < len(_COLUMNS) else (_COLUMNS, *rows)
    return [Heading("Mechanism: did the guidance reach the model?"), Table(columns, cells), *_notes(mechanism)]


def _row(label: str, counts: Counts) -> list[str]:
    guided = (counts.opened, counts.lucky_passes, counts.failed_despite_reading)
    strayed = (counts.reached_for_guidance, counts.left_workspace, counts.unknown)
    return [label, str(counts.attempts), *(str(n) if counts.guided else UNKNOWN for n in guided), *map(str, strayed)]


def _notes(mechanism: Mechanism) -> Iterator[Block]:
    guided = {arm: counts for arm, counts in mechanism.arms.items() if counts.guided}
    first = [finding for finding in mechanism.findings if not finding.repair]
    if any(mechanism.delivery[arm] == "inline" for arm in guided):
        yield Paragraph(
            "The guidance was given inline, ahead of each request, so this run can't show whether an agent would "
            "go and read it.",
            "quiet",
        )
    if unconfirmed := sum(counts.unconfirmed for counts in guided.values()):
        yield Paragraph(
            f"In {unconfirmed} of the attempts counted as opened, the record holds the request to read and not its "
            "outcome.",
            "quiet",
        )
    if lucky := [finding for finding in first if finding.lucky_pass]:
        yield Paragraph("Lucky passes never opened the guidance, so they are no evidence for it:", "warning")
        yield _listing(lucky, lambda finding: _some("looked for", finding.contact.looked_for))
    # With the guidance always in context, every failure is of this kind, and a list would add nothing.
    if failed := [f for f in first if f.failed_despite_reading and (f.contact.read or f.contact.requested)]:
        yield Paragraph("These failed after opening the guidance: it may be unclear, or silent on the point.")
        yield _listing(failed, lambda finding: _some("opened", finding.contact.read + finding.contact.requested))
    if contaminated := [finding for finding in mechanism.findings if finding.contaminated]:
        yield Paragraph(
            f"Contamination: {_strayed(contaminated)}, so the baseline may have had help.",
            "warning",
        )
        contaminated.sort(key=lambda finding: not finding.contact.reached_for)
        yield _listing(contaminated, lambda f: _some("reached for", f.contact.reached_for + f.contact.outside))


def _strayed(findings: Sequence[Finding]) -> str:
    kinds = Counter(
        ("baseline repair" if f.repair else "baseline attempt", bool(f.contact.reached_for)) for f in findings
    )
    return "; ".join(
        f"{counted(count, noun)} {'went looking for the guidance' if looked else 'reached outside the workspace'}"
        for (noun, looked), count in sorted(kinds.items(), reverse=True)
    )


def _listing(findings: Sequence[Finding], detail: Callable[[Finding], str]) -> Bullets:
    items = [
        f"{f.task}, {f.arm}, trial {f.trial}{' (repair)' if f.repair else ''}{detail(f)}" for f in findings[:_LISTED]
    ]
    if len(findings) > _LISTED:
        items.append(f"and {len(findings) - _LISTED} more; --json has them all")
    return Bullets(items)


def _some(verb: str, paths: Sequence[str]) -> str:
    return f": {verb} {', '.join(paths[:2])}{', …' if len(paths) > 2 else ''}" if paths else ""
