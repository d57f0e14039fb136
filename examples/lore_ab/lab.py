"""The lore A/B: does a team's written guidance change the code that a model writes?

Two arms get the same model and the same twelve requests; only one has `lore/`. The tasks and their rubrics are in
`suite.yaml`, and were frozen before the first full run.
"""

from __future__ import annotations

import ast
import sys
from dataclasses import replace
from pathlib import Path

import click

import critlab
from critlab.lab import (
    Heading,
    Paragraph,
    RunSettings,
    effort_option,
    exiting_cleanly,
    json_option,
    model_option,
    out_option,
    print_flips,
    print_report,
    run_options,
    safe_name,
    show,
    trials_option,
)

HERE = Path(__file__).parent
NEEDS_IMPORT = {*sys.stdlib_module_names, "requests", "Path", "timezone"}


def build_experiment(model: str | None, effort: str | None, trials: int | None) -> critlab.Experiment:
    # STEP 1: Build the experiment.
    # Load the suite in this folder (HERE), and ask it for its experiment with this model, effort and trials.
    return critlab.Suite.load(HERE).experiment(model=model, effort=effort, trials=trials)
    # END STEP


def imports_what_it_uses(code: str) -> bool:
    """Whether the code parses, and names no module that it neither imports nor binds. It is never run."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError:
        return False
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.asname or node.name.partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return not NEEDS_IMPORT.intersection(name.id for name in names) - bound


def stricter(task: critlab.Task) -> critlab.Task:
    # STEP 2: Make a task's rubric stricter.
    # Return a copy of the task whose rubric has one more check, `imports`, which calls imports_what_it_uses.
    check = critlab.Check("imports", function=imports_what_it_uses, feedback="Import each module that the code uses.")
    return replace(task, judge=task.judge.with_checks(check))
    # END STEP


def regrade(run: critlab.Run) -> list[critlab.Flip]:
    # STEP 3: Grade the stored answers again, for nothing.
    # Make a cut named `imports` from the stricter form of each of the suite's tasks, and return the flips.
    tasks = [stricter(task) for task in critlab.Suite.load(HERE).tasks]
    return run.regrade(tasks, name="imports", note="The code must also parse, and import what it uses.")
    # END STEP


def lesson(comparison: critlab.Comparison) -> str:
    # STEP 4: Say what the numbers support, and no more.
    # Start with "No effect shown" if the comparison is inconclusive. Otherwise say that the lore helps or hurts, on
    # "these tasks" only, or also on "tasks like these" if the comparison generalises.
    if comparison.conclusion == "inconclusive":
        return "No effect shown, which is not the same as no effect: more tasks or trials could still find one."
    reach = "these tasks, and on tasks like these" if comparison.generalises else "these tasks; others may differ"
    return f"With this model, the lore {comparison.conclusion} on {reach}."
    # END STEP


def show_recording(*, as_json: bool) -> None:
    run = critlab.Run.open(HERE / "recorded")
    first = run.cut().name
    if as_json:
        regrade(run)
        print_report([run], first, as_json=True)
        return
    show([Paragraph("A recorded run of a real model. No model is called now.", "warning")])
    print_report([run])
    show([Heading("The same answers, graded again with a stricter rubric", 1)])
    print_flips(run, regrade(run), first, "imports")
    show([Heading("Lesson"), Paragraph(lesson(run.compare("lore", cut=first)), "strong")])


@click.command()
@model_option
@effort_option
@trials_option
@out_option
@click.option("--repair", is_flag=True, help="Give each failed attempt one more, with its answer and the rule.")
@click.option("--recorded", is_flag=True, help="Show a recorded real run and a regrade of it, with no model.")
@run_options
@json_option
def main(
    model: str | None,
    effort: str | None,
    trials: int | None,
    out: Path | None,
    repair: bool,
    recorded: bool,
    settings: RunSettings,
    as_json: bool,
) -> None:
    """Ask a model for twelve small Python functions, with and without a team's rules, and compare."""
    if recorded:
        show_recording(as_json=as_json)
        return
    experiment = build_experiment(model, effort, trials)
    out = out or Path("runs") / f"lore-{safe_name(experiment.arms[0].record().facets['model'])}"
    run = settings.run(experiment, out, as_json=as_json, repair=repair)
    print_report([run], as_json=as_json)
    if not as_json:
        show([Heading("Lesson"), Paragraph(lesson(run.compare("lore")), "strong")])
        show([Paragraph(f"\nRead the answers side by side: critlab report {out} --html lore.html", "quiet")])


if __name__ == "__main__":
    with exiting_cleanly():
        main()
