"""What each step of the lore lab has to do. Each docstring is that step's hint."""

from dataclasses import replace
from types import ModuleType

import critlab


def step_1(lab: ModuleType) -> None:
    """critlab.Suite.load(folder) reads a suite, and its .experiment() takes model, effort and trials."""
    experiment = lab.build_experiment("test", None, 5)
    assert isinstance(experiment, critlab.Experiment), "build_experiment should return a critlab.Experiment."
    assert [arm.name for arm in experiment.arms] == ["cold", "lore"], "The arms should be the suite's: cold and lore."
    assert experiment.trials == 5, "The number of trials that was asked for is not passed on."
    assert "test" in experiment.arms[0].record().facets["model"], "The model that was asked for is not passed on."


def step_2(lab: ModuleType) -> None:
    """task.judge.with_checks(critlab.Check(id, function=...)) gives a new rubric; dataclasses.replace, a new task."""
    task = critlab.Task("wait", "Wait a second.", critlab.Rubric(must=r"sleep\("))
    judge = lab.stricter(task).judge
    assert judge.grade("import time\ntime.sleep(1)").outcome == "pass", "Code that imports its module should pass."
    failed = [check.id for check in judge.grade("time.sleep(1)").failed_checks]
    assert failed == ["imports"], "Code that uses `time` with no import should fail a check named `imports`."
    assert judge.grade("import time").outcome == "fail", "The task's own checks should still apply."


def step_3(lab: ModuleType) -> None:
    """run.regrade(tasks, name=...) grades again and returns the flips. The tasks are Suite.load(HERE).tasks."""
    run = critlab.Run.open(lab.HERE / "recorded")
    first = run.cut().name
    flips = lab.regrade(run)
    assert [cut.name for cut in run.cuts] == [first, "imports"], "The run should gain one grading, named `imports`."
    assert flips == run.flips(first, "imports"), "regrade should return the flips."
    for attempt in run.attempts():
        graded = attempt.verdict.outcome != "n/a"
        checks = [check.id for check in attempt.verdict.checks]
        assert not graded or "imports" in checks, f"Task {attempt.task} was not graded with the stricter rubric."


def step_4(lab: ModuleType) -> None:
    """comparison.conclusion is helps, hurts or inconclusive, and comparison.generalises is about other tasks."""
    run = critlab.Run.open(lab.HERE / "recorded")
    comparison = run.compare("lore")
    for conclusion in ("helps", "hurts"):
        narrow, wide = (lab.lesson(replace(comparison, conclusion=conclusion, generalises=g)) for g in (False, True))
        assert conclusion in narrow and "these tasks" in narrow, f"Say that the lore {conclusion} on these tasks."
        assert "tasks like these" not in narrow, "Claim tasks like these only if the comparison generalises."
        assert "tasks like these" in wide, "Say so when the result holds on tasks like these."
    unsure = lab.lesson(replace(comparison, conclusion="inconclusive", generalises=False))
    assert unsure.startswith("No effect shown"), 'An inconclusive result should start with "No effect shown".'
