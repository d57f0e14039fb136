"""`critlab label`: draw answers for a person to label, or make one a rubric's labelled example."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from critlab.lab.output import json_option, print_json


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.argument("task", required=False)
@click.argument("arm", required=False)
@click.argument("trial", type=int, default=1)
@click.option("--good/--bad", default=None, help="Add the answer to a rubric as a good example, or as a bad one.")
@click.option("--to", "target", metavar="RUBRIC|SUITE", help="The rubric file or suite to add the example to.")
@click.option(
    "--fails", multiple=True, metavar="CHECK", help="With --bad: a check that the answer must fail. Can be repeated."
)
@click.option("--note", help="A note to keep with the example.  [default: where it came from]")
@click.option("--repair", is_flag=True, help="Use the second try that `run --repair` made, instead of the first.")
@click.option(
    "--sample",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="Write N random answers to a CSV file for you to label.",
)
@click.option(
    "--out",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="With --sample: the file to write.  [default: labels.csv]",
)
@click.option(
    "--seed", type=click.IntRange(0, 10**9), help="With --sample: change it to draw different answers.  [default: 0]"
)
@json_option
def command(
    path: Path,
    task: str | None,
    arm: str | None,
    trial: int,
    good: bool | None,
    target: str | None,
    fails: tuple[str, ...],
    note: str | None,
    repair: bool,
    sample: int | None,
    out: Path | None,
    seed: int | None,
    as_json: bool,
) -> None:
    """Label answers from RUN yourself, either one at a time or as a random sample.

    With TASK and ARM (the variant that answered), show one answer and its verdict. If the verdict is wrong, use --good
    or --bad to add the answer to the rubric's examples; the file keeps its comments and layout. Then fix the rubric
    until `critlab check` passes, and run `critlab regrade`.

    With --sample, write a spreadsheet of answers that hides their arms and verdicts. Once you have filled it in,
    `critlab report RUN --labels FILE` corrects the pass rates for the grader's mistakes.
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

    if sample is not None:
        if task or good is not None or target or fails or note or repair:
            raise click.UsageError("--sample draws from the whole run, and takes only --out and --seed.")
        _write_sheet(path, out or Path("labels.csv"), sample, seed or 0, as_json=as_json)
        return
    if task is None or arm is None or out or seed is not None:
        raise click.UsageError("Give TASK and ARM to see one answer, or --sample N (and --out) for a sheet to label.")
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


def _write_sheet(path: Path, out: Path, size: int, seed: int, *, as_json: bool) -> None:
    from critlab.analysis.rates import FEW_LABELS
    from critlab.reports.document import Paragraph
    from critlab.reports.figures import counted
    from critlab.reports.terminal import show
    from critlab.results.run import Run
    from critlab.studies.label_sheet import write_sheet

    arms = write_sheet(Run.open(path), out, size, seed)
    fewest, warnings = min(arms.values()), list[str]()
    if arms.total() < size:
        warnings.append(f"The run has only {counted(arms.total(), 'answer')} that can be labelled.")
    elif fewest < FEW_LABELS:
        warnings.append(f"Too few labels: an arm gets only {fewest}. Use --sample {50 * len(arms)}, for 50 an arm.")
    if as_json:
        print_json(
            {"file": str(out), "answers": arms.total(), "arms": dict(sorted(arms.items())), "warnings": warnings}
        )
        return
    each = f", about {arms.total() // len(arms):,} from each arm" if len(arms) > 1 else ""
    then = shlex.join(["critlab", "report", str(path), "--labels", str(out)])
    show(
        [
            Paragraph(f"Wrote {counted(arms.total(), 'answer')} to {out}{each}.", "strong"),
            Paragraph(f"Write pass or fail in the label column of every row, and save it as CSV. Then: {then}"),
            *(Paragraph(text, "warning") for text in warnings),
        ]
    )
