"""`critlab label`: read a stored answer, and make it a rubric's labelled example."""

from __future__ import annotations

from pathlib import Path

import click

from critlab.lab.output import json_option, print_json


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.argument("task")
@click.argument("arm")
@click.argument("trial", type=int, default=1)
@click.option("--good/--bad", default=None, help="What the answer really is.")
@click.option("--to", "target", metavar="RUBRIC|SUITE", help="The rubric's file, or the suite, that gets the example.")
@click.option("--fails", multiple=True, metavar="CHECK", help="With --bad: a check that it has to fail. Repeatable.")
@click.option("--note", help="What the example shows. By default, where it came from.")
@click.option("--repair", is_flag=True, help="Take that trial's repair, not its first attempt.")
@json_option
def command(
    path: Path,
    task: str,
    arm: str,
    trial: int,
    good: bool | None,
    target: str | None,
    fails: tuple[str, ...],
    note: str | None,
    repair: bool,
    as_json: bool,
) -> None:
    """Show one answer of RUN with its verdict. With --good or --bad, add it to a rubric's examples.

    The file keeps its comments and layout. Then mend the rubric until `critlab check` passes, and `critlab regrade`.
    """
    from critlab.errors import InputError
    from critlab.judges.rubrics.attempts import tool_line
    from critlab.judges.text.structured import compact
    from critlab.reports.document import Paragraph, Quote
    from critlab.reports.terminal import show
    from critlab.reports.verdicts import verdict_blocks
    from critlab.results.run import Run
    from critlab.studies.labelling import add_example, find_attempt
    from critlab.studies.rubric_audit import submissions

    if (good is None) != (target is None) or (fails and good is not False):
        raise click.UsageError("To label the answer, give --to with either --good or --bad; --fails goes with --bad.")
    run = Run.open(path)
    attempt = find_attempt(run, task, arm, trial, repair=repair)
    name, text, verdict = (
        f"{task}, arm {arm}, trial {trial}{' (repair)' * repair}",
        attempt.answer.text,
        attempt.verdict,
    )
    submission = submissions(run)(attempt)
    if target is None:
        calls = [tool_line(event) for event in attempt.answer.tool_events or ()]
        whole = {"output": attempt.answer.output, "expected_output": submission.expected_output, "tools": calls}
        if as_json:
            print_json({"text": text, "verdict": None if verdict is None else verdict.to_dict(), **whole})
        else:
            more = [Paragraph(f"Called {call}", "quiet") for call in calls]
            more += [Paragraph(f"Changed {path}", "quiet") for path in attempt.answer.changes or ()]
            if submission.expected_output is not None:
                more.append(Paragraph(f"Expected {compact(submission.expected_output)}", "quiet"))
            show([Quote(text), *more, *([] if verdict is None else verdict_blocks(name, verdict))])
        return
    if reason := attempt.answer.na_reason:
        raise InputError(f"This answer is n/a ({reason}) and never reaches a rubric, so it can't be an example.")
    label = "good" if good else "bad"
    done = add_example(target, task, label, submission, fails, note or f"From the run {run.about.name}: {name}.")
    if as_json:
        print_json({"file": str(done.path), "label": label, "added": done.added, "misgrading": done.misgrading})
        return
    regrade = f"critlab regrade {path} {'--suite' if done.in_suite else '--rubric'} {target} --name CUT"
    advice = [
        Paragraph(f"The rubric gets it wrong: it {done.misgrading}", "warning"),
        Paragraph(f"Mend the rubric until `critlab check {target}` passes. Then: {regrade}"),
    ]
    headline = Paragraph(f"{done.path} {'now has' if done.added else 'already had'} this {label} example.", "strong")
    show([headline, *(advice if done.misgrading else [Paragraph("The rubric grades it rightly.")])])
