"""A run's report, for people."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from critlab.analysis.findings import USUAL, Questions
from critlab.design.differences import arm_differences
from critlab.grading.flips import Flip
from critlab.reports import ablation, drafts, mechanism, rules_followed
from critlab.reports.decisions import findings
from critlab.reports.document import AboutAttempt, Block, Bullets, Heading, Paragraph, Table
from critlab.reports.figures import (
    UNKNOWN,
    by_reason,
    change,
    counted,
    dollars,
    number,
    p_figure,
    passes,
    percent,
    signed_points,
    spanned,
)
from critlab.reports.sections import section_for
from critlab.results.mechanism import audit_run
from critlab.results.run import Run
from critlab.results.summary import Measure, Summary, describe_model, headlines, summarise
from critlab.stats.comparison import Comparison, Tally

CUTS = "Every grading of these answers"
_MOST_TASKS = 40


def blocks(
    runs: Sequence[Run], cut: str | None = None, baseline: str | None = None, questions: Questions = USUAL
) -> list[Block]:
    """The whole report: of one run, or of each of several in brief and then of all together."""
    return of_summary(summarise(runs, cut, baseline, questions), cut)


def of_summary(summary: Summary, cut: str | None) -> list[Block]:
    runs, baseline, questions = summary.runs, summary.baseline, summary.questions
    if len(runs) > 1:
        return [*_together(summary, cut)]
    run = runs[0]
    if section := section_for(run):
        asked = findings.sections(summary) if questions != USUAL else ()
        own = [*title(summary), *section.blocks(run, cut), *warnings(summary), *asked]
        return [*own, *ablation.stored_with(run), *cuts(run), *limits(runs)]
    audit = audit_run(run, cut)
    return [
        *title(summary),
        *results(summary, mechanism.warnings(audit) if audit else ()),
        *ablation.stored_with(run),
        *(mechanism.blocks(audit) if audit else ()),
        *cuts(run, baseline),
        *set_up(summary),
        *limits(runs),
    ]


def title(summary: Summary) -> Iterator[Block]:
    run, cut = summary.runs[0], summary.cuts[0]
    yield Heading(run.about.name, 1)
    yield Paragraph(provenance(summary), "quiet")
    if source := run.about.notes.get("source"):
        yield Paragraph(str(source), "quiet")
    if cut.note:
        yield Paragraph(f"About this grading: {cut.note}", "quiet")
    if described := legend(summary):
        yield Bullets([f"{arm}: {words}" for arm, words in described.items()])


def legend(summary: Summary) -> dict[str, str]:
    """A few words on each arm, where its run's notes have them."""
    notes: list[Any] = [run.about.notes.get("arms") for run in summary.runs]
    described = [each for each in notes if hasattr(each, "items")]
    return {name: str(words) for each in described for name, words in each.items() if name in summary.arms}


def provenance(summary: Summary) -> str:
    tasks = {task for by_task in summary.grid.values() for task in by_task}
    models = dict.fromkeys(describe_model(*source) for arm in summary.arms.values() for source in arm.answered_by)
    cut_names = ", ".join(dict.fromkeys(cut.name for cut in summary.cuts))
    answered = f", answered by {', '.join(models)}" if models else ""
    answered += f", graded by the model {', '.join(summary.graded_by)}" if summary.graded_by else ""
    compared = f"{counted(len(summary.arms), 'arm')} (the set-up{'s' * (len(summary.arms) > 1)} under test)"
    return f"{counted(len(tasks), 'task')} × {compared}{answered}; grading: {cut_names}."


def results(summary: Summary, more_warnings: Iterable[Block] = ()) -> Iterator[Block]:
    yield Heading("Conclusion")
    yield from conclusions(summary)
    yield from warnings(summary)
    yield from more_warnings
    yield from arms(summary)
    yield from comparisons(summary)
    yield from drafts.after_a_shared_draft(summary)
    yield from findings.sections(summary)
    yield from rules_followed.blocks(summary)
    yield from tasks(summary)
    yield from costs(summary)


def conclusions(summary: Summary) -> Iterator[Paragraph]:
    yield from findings.asked_for(summary)
    tone = "plain" if summary.questions.metric else "strong"
    yield from (Paragraph(comparison.sentence, tone) for comparison in summary.comparisons)
    if not summary.comparisons:
        tally = summary.arms[summary.baseline].tally
        yield Paragraph(
            f"{summary.baseline} passes {passes(tally)}. With one arm there is nothing to compare.", "strong"
        )
    yield from findings.beside_the_conclusion(summary)


def warnings(summary: Summary) -> Iterator[Block]:
    yield from (Paragraph(text, "warning") for text in summary.warnings)


def arms(summary: Summary) -> Iterator[Block]:
    yield Heading("Arms")
    yield Table(
        ["arm", "passed", "rate", "n/a", "seconds", "tokens in", "tokens out", "total cost"],
        [
            [
                name,
                f"{arm.tally.passed}/{arm.tally.graded}",
                percent(arm.rate),
                by_reason(arm.na_reasons),
                number(arm.graded.seconds.mean, 2),
                number(arm.graded.input_tokens.mean),
                number(arm.graded.output_tokens.mean),
                _total(arm.paid.cost),
            ]
            for name, arm in summary.arms.items()
        ],
    )
    retried = sum(arm.retried for arm in summary.arms.values())
    notes = [
        "An n/a is an attempt that could not be graded, such as a crash: it is neither a pass nor a fail.",
        "Seconds and tokens are means per graded attempt.",
        "They include a first draft that an arm took from another; the total cost does not." * summary.shares_drafts,
        "Repairs (second tries after a failure) count only in the total cost." * summary.has_repairs,
        f"The total cost includes {counted(retried, 'n/a attempt')} that a retry replaced." * bool(retried),
    ]
    yield Paragraph(" ".join(filter(None, notes)), "quiet")
    yield from _grading(summary)


def _grading(summary: Summary) -> Iterator[Block]:
    own, everything = summary.grading, summary.all_grading
    if not (everything.known or everything.unknown or own.known or own.unknown):
        return
    models = ", ".join(summary.graded_by)
    who = f"A model graded these answers ({models}), so its mistakes affect the pass rates. " if models else ""
    more = everything.known + everything.unknown > own.known + own.unknown and _total(everything) != _total(own)
    cost = _total(own) if own.known else "an unknown amount" if own.unknown else "$0"
    earlier = f" Including retries and other gradings, it cost {_total(everything)}." if more else ""
    yield Paragraph(f"{who}Grading cost {cost}, on top of the arms' costs.{earlier}")


def _total(cost: Measure) -> str:
    return f"≥ {dollars(cost.known_total)}" if cost.known and cost.unknown else dollars(cost.total)


def comparisons(summary: Summary) -> Iterator[Block]:
    if not summary.comparisons:
        return
    columns = [_figures(comparison, several=len(summary.comparisons) > 1) for comparison in summary.comparisons]
    labels = [label for label in columns[0] if any(column[label] is not None for column in columns)]
    yield Heading(f"Compared with {summary.baseline}, task by task")
    yield Table(
        ["", *(comparison.arm for comparison in summary.comparisons)],
        [[label, *(column[label] or UNKNOWN for column in columns)] for label in labels],
    )
    yield Paragraph(
        f"Points are percentage points of pass rate, counted from the baseline, {summary.baseline}. "
        '"On these tasks" asks whether chance could explain the difference on this very set; "on tasks like these" '
        "asks whether it would hold on new tasks of the same kind. A p under 0.05 counts as evidence.",
        "quiet",
    )


def _figures(c: Comparison, *, several: bool) -> dict[str, str | None]:
    """None hides a row that no comparison needs."""
    return {
        "tasks graded in both arms": f"{c.tasks}" + (f" of {c.tasks + len(c.unpaired)}" if c.unpaired else ""),
        "difference in pass rate, points": signed_points(c.difference),
        "if the n/a went the worst or best way": c.bounds and spanned(c.bounds),
        "on these tasks: p (exact test)": p_figure(c.p_these_tasks),
        "  corrected for several arms (Holm)": p_figure(c.p_adjusted) if several else None,
        "  corrected for repeated checking": None if c.p_looks is None else p_figure(c.p_looks),
        "on tasks like these: p (paired t-test)": p_figure(c.p_like_these),
        "on tasks like these: 95% interval": spanned(c.interval),
        "tasks improved / same / worse": f"{c.improved} / {c.same} / {c.worse}",
        "tasks both arms always pass / fail": f"{c.ceiling} / {c.floor}",
    }


def tasks(summary: Summary) -> Iterator[Block]:
    order = {task.id: index for run in reversed(summary.runs) for index, task in enumerate(run.tasks)}
    names = sorted({task for by_task in summary.grid.values() for task in by_task}, key=lambda t: (order.get(t, 0), t))
    rows = {task: [by_task.get(task) for by_task in summary.grid.values()] for task in names}
    yield Heading("Tasks")
    if len(names) > _MOST_TASKS:
        which = f"These are the {_MOST_TASKS} of {len(names):,} tasks on which the arms differ most"
        yield Paragraph(f"{which}. --json lists them all.", "quiet")
        names = sorted(names, key=lambda task: -_spread(rows[task]))[:_MOST_TASKS]
    yield Table(["task", *summary.grid], [[task, *map(passes, rows[task])] for task in names])


def _spread(tallies: Sequence[Tally | None]) -> float:
    rates = [tally.passed / tally.graded for tally in tallies if tally and tally.graded]
    return max(rates, default=0) - min(rates, default=0)


def costs(summary: Summary) -> Iterator[Block]:
    if any(arm.rate for arm in summary.arms.values()):
        yield from _modelled(summary)
    if summary.has_repairs:
        yield from _observed(summary)


def _modelled(summary: Summary) -> Iterator[Block]:
    yield Heading("Modelled cost of one passing answer")
    yield Table(
        ["arm", "attempts", "seconds", "tokens out", "cost"],
        [
            [name, number(m["attempts"], 2), number(m["seconds"], 2), number(m["output_tokens"]), dollars(m["cost"])]
            for name, m in ((name, arm.modelled()) for name, arm in summary.arms.items())
        ],
    )
    yield Paragraph(
        "An estimate, not a measurement: one attempt's mean divided by the pass rate, as if you retried until it "
        "passed and every try had the same chance.",
        "quiet",
    )


def _observed(summary: Summary) -> Iterator[Block]:
    reference = summary.arms[summary.baseline].observed()
    measures = ("attempts", "seconds", "input_tokens", "output_tokens")
    rows: list[list[str]] = []
    for name, arm in summary.arms.items():
        observed = arm.observed()
        goals = f"{observed['goals']}/{arm.tally.graded}"
        totals = [*(number(observed[key]) for key in measures), dollars(observed["cost"])]
        rows.append([name, passes(arm.repairs), goals, *totals])
        # Totals over different numbers of units can't be set against each other.
        if name != summary.baseline and arm.tally.graded == summary.arms[summary.baseline].tally.graded:
            rows.append(["  change", "", "", *(change(observed[key], reference[key]) for key in (*measures, "cost"))])
    yield Heading("Observed cost with one repair")
    yield Table(
        ["arm", "repairs passed", "passed in the end", "attempts", "seconds", "tokens in", "tokens out", "cost"], rows
    )
    yield Paragraph("Measured totals, when each failed attempt gets one repair: a second try with a clue.", "quiet")
    if lacking := sum(arm.tally.failed - arm.repairs.graded - arm.repairs.na for arm in summary.arms.values()):
        yield Paragraph(
            f"The observed cost lacks a repair for {counted(lacking, 'failed attempt')}. Run again with --repair.",
            "warning",
        )


def cuts(run: Run, baseline: str | None = None) -> Iterator[Block]:
    if len(run.cuts) < 2:
        return
    found = headlines(run, baseline)
    yield Heading(CUTS)
    yield Table(
        ["grading", "graders' hash", *found[0].arms, "result", "note"],
        [[h.cut.name, h.cut.hash[:8], *map(passes, h.arms.values()), _brief(h.comparisons), h.cut.note] for h in found],
    )
    yield Paragraph("Each row grades the same answers with different graders. --cut NAME reports on that one.", "quiet")


def _brief(found: Sequence[Comparison]) -> str:
    return "; ".join(f"{c.arm} {signed_points(c.difference)}, {c.conclusion}" for c in found)


def flips(flipped: Sequence[Flip], before: str, after: str) -> Iterator[Block]:
    yield Heading(f"From the grading {before} to {after}, {counted(len(flipped), 'verdict')} changed")
    if flipped:
        yield Bullets(
            [AboutAttempt(flip, f": {flip.before.outcome} → {flip.after.outcome}, {flip.why}") for flip in flipped]
        )


def set_up(summary: Summary) -> Iterator[Block]:
    records = {arm.name: arm for arm in summary.runs[0].arms}
    baseline = records[summary.baseline]
    changes = [f"{name}: {text}" for name, arm in records.items() for text in arm_differences(baseline, arm)]
    if changes:
        yield Heading(f"What differs from {summary.baseline}")
        yield Bullets(changes)


def limits(runs: Sequence[Run]) -> Iterator[Block]:
    if declared := list(dict.fromkeys(limit for run in runs for limit in run.about.limits)):
        yield Heading("Stated limits")
        yield Bullets(declared)


def _together(summary: Summary, cut: str | None) -> Iterator[Block]:
    yield Heading(f"{len(summary.runs)} runs together", 1)
    yield Paragraph(provenance(summary), "quiet")
    rows: list[list[str]] = []
    for run in summary.runs:
        baseline = summary.baseline if any(arm.name == summary.baseline for arm in run.arms) else None
        for h in headlines(run, baseline):
            name = h.cut.name + (" (used)" if len(run.cuts) > 1 and h.cut.name == run.cut(cut).name else "")
            rows.append([run.label, name, *(passes(h.arms.get(arm)) for arm in summary.arms), _brief(h.comparisons)])
    yield Table(["run", "grading", *summary.arms, "result"], rows)
    yield from results(summary, _guidance_warnings(summary.runs, cut))
    yield from limits(summary.runs)


def _guidance_warnings(runs: Sequence[Run], cut: str | None) -> Iterator[Block]:
    for run in runs:
        if audit := audit_run(run, cut):
            yield from mechanism.warnings(audit, run.label)
