"""The lore lab: does a team's written guidance change the code that a model writes?

Two arms get the same model and the twelve tasks of `suite.yaml`. Only one gets the rules in `lore/`.
"""

import ast
import sys
from dataclasses import replace
from pathlib import Path

import click

import critlab
from critlab import lab

HERE = Path(__file__).parent
NEEDS_IMPORT = {*sys.stdlib_module_names, "requests", "Path", "timezone"}


def build_experiment(model: str | None, effort: str | None, trials: int | None) -> critlab.Experiment:
    # STEP 1: Build the experiment.
    # Load the suite in this folder (HERE), and ask it for its experiment with this model, effort and trials.
    return critlab.Suite.load(HERE).experiment(model=model, effort=effort, trials=trials)
    # END STEP


def imports_what_it_uses(code: str) -> bool:
    """Whether the code parses, and imports every module that it uses. It is never run."""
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
    # STEP 3: Grade the stored answers again, which costs nothing.
    # Use the stricter form of each task, name the grading `imports`, and return the flips: the verdicts that changed.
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


@click.command()
@lab.model_option
@lab.effort_option
@lab.trials_option
@lab.out_option
@click.option("--repair", is_flag=True, help="After a failure, show the model its answer and the rule, and ask again.")
@click.option("--recorded", is_flag=True, help="Show a real run that was recorded, and grade it again. Needs no model.")
@lab.run_options
@lab.json_option
def main(model, effort, trials, out, repair, recorded, settings, as_json):
    """Ask a model for twelve small Python functions, with and without a team's rules, and compare."""
    if recorded:
        run = critlab.Run.open(HERE / "recorded")
        lab.show([lab.Paragraph("A recorded run of a real model. No model is called now.", "warning")], stderr=as_json)
    else:
        experiment = build_experiment(model, effort, trials)
        out = out or Path("runs") / f"lore-{lab.safe_name(experiment.arms[0].record().facets['model'])}"
        run = settings.run(experiment, out, as_json=as_json, repair=repair)
    original = run.cut().name  # A cut is one grading of the run's answers.
    flips = regrade(run) if recorded else []
    lab.print_report([run], original, as_json=as_json)
    if as_json:
        return
    if recorded:
        lab.show([lab.Heading("The same answers, graded again with a stricter rubric", 1)])
        lab.print_flips(run, flips, original, "imports")
    lab.show([lab.Heading("Lesson"), lab.Paragraph(lesson(run.compare("lore", cut=original)), "strong")])
    if not recorded:
        lab.show([lab.Paragraph(f"\nRead the answers side by side: critlab report {out} --html lore.html", "quiet")])


if __name__ == "__main__":
    with lab.exiting_cleanly():
        main()
