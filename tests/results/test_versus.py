import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import critlab
from critlab import Arm, Experiment, InputError, Rubric, StopRunError, Task
from support.experiments import SAYS_YES, Counted, experiment, tasks


def failing(count, reply="no"):
    return Counted(lambda request: reply if int(request.task_id[1:]) <= count else "yes")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return experiment(5, 30, agent=Counted()).run_sync(tmp_path_factory.mktemp("base")).path


@pytest.mark.parametrize(("broken", "gate", "code"), [(0, "not_worse", 0), (1, "undecided", 3), (4, "worse", 1)])
def test_the_gate_and_its_exit_code_and_the_tasks_that_broke(base, tmp_path, cli, broken, gate, code):
    new = experiment(5, 30, agent=failing(broken)).run_sync(tmp_path / "new")
    found = critlab.compare(base, new, margin=0.05)
    assert (found.gate, found.broke, found.warnings) == (gate, [f"t{n + 1}" for n in range(broken)], [])
    assert found.difference == pytest.approx(-broken / 30)
    result = cli("compare", base, new.path, "--margin", "5%", "--json", "--junit", tmp_path / "gate.xml")
    assert (result.exit_code, json.loads(result.stdout)["gate"]) == (code, gate)
    junit = ElementTree.parse(tmp_path / "gate.xml").getroot()
    assert (int(junit.get("failures")), int(junit.get("errors"))) == (broken + (code == 1), code == 3)
    assert ("| t1 | 5/5 | 0/5 | −100.0 | broke |" in cli("compare", base, new.path, "--markdown").stdout) == (
        broken > 0
    )
    assert cli("compare", base, new.path).exit_code == 0


def test_the_trials_that_it_advises_decide_it_though_they_are_a_second_look(tmp_path):
    def compared(trials):
        runs = [experiment(trials, 30, agent=Counted()).run_sync(tmp_path / name) for name in ("base", "new")]
        return critlab.compare(*runs, margin=0.05)

    first = compared(1)
    needed = first.arms[0].trials_needed
    assert first.gate == "undecided" and f"About {needed} trials of each task" in first.sentence
    second = compared(needed)
    assert second.gate == "not_worse" and "checking the result 2 times" in second.warnings[0]


def test_a_run_held_against_its_own_copy_gets_a_warning(base, tmp_path):
    [warning] = critlab.compare(base, shutil.copytree(base, tmp_path / "copy"), margin=0.05).warnings
    assert "those can show no change" in warning


def test_instant_answers_that_took_the_same_time_are_no_copy(tmp_path, monkeypatch):
    monkeypatch.setattr("critlab.experiments.runner.now", lambda: "2026-01-01T00:00:00+00:00")
    design = experiment(agent=Counted(critlab.Answer("yes", seconds=2.4736e-05)))
    assert critlab.compare(*(design.run_sync(tmp_path / name) for name in ("base", "new"))).warnings == []


def test_crashing_is_no_way_through(base, tmp_path):
    found = critlab.compare(base, experiment(5, 30, agent=failing(3, "")).run_sync(tmp_path), margin=0.05)
    assert (found.gate, found.difference, found.arms[0].trials_needed) == ("undecided", 0, None)
    assert "--retry-na" in found.sentence


@pytest.mark.parametrize("instead", [[], [Task(f"t{n}", "An easier one?", SAYS_YES) for n in (28, 29, 30)]])
def test_nor_is_dropping_or_rewording_tasks_unless_that_is_asked_for(base, tmp_path, instead):
    new = Experiment([*tasks(27), *instead], [Arm("agent", Counted())], 5).run_sync(tmp_path)
    found = critlab.compare(base, new, margin=0.05)
    assert found.gate == "undecided" and "--shared-tasks" in found.sentence and "t28, t29, t30" in found.warnings[0]
    assert critlab.compare(base, new, margin=0.05, shared_tasks=True).gate == "not_worse"


def test_nor_is_stopping_halfway(base, tmp_path):
    stops = Counted(lambda request: StopRunError("No credit.") if request.trial == 5 else "yes")
    with pytest.raises(StopRunError):
        experiment(5, 30, agent=stops).run_sync(tmp_path)
    found = critlab.compare(base, tmp_path, margin=0.2)
    assert found.gate == "undecided" and "Resume" in found.sentence


def test_another_grader_gets_a_warning(base, tmp_path):
    new = experiment(1, 30, Rubric(must="y"), agent=Counted()).run_sync(tmp_path)
    assert "different graders" in critlab.compare(base, new).warnings[0]


def test_arms_are_paired_by_name_and_the_worst_decides(base, tmp_path):
    first = experiment(2, 30, a=Counted(), b=Counted(), gone=Counted()).run_sync(tmp_path / "first")
    second = experiment(2, 30, a=Counted(), b=failing(15)).run_sync(tmp_path / "second")
    found = critlab.compare(first, second, margin=0.1)
    assert [(arm.arm, arm.gate) for arm in found.arms] == [("b", "worse"), ("a", "not_worse")]
    assert found.gate == "worse" and "gone" in found.warnings[0]
    assert critlab.compare(first, second, margin=0.1, arm="a").gate == "not_worse"
    assert critlab.compare(second, second, margin=0.1, base_arm="a", arm="b").gate == "worse"
    assert critlab.compare(base, second, margin=0.1, arm="b").arms[0].base_arm == "agent"
    with pytest.raises(InputError, match=r"share no arm's name\. Give --arm one of"):
        critlab.compare(base, second)


def test_runs_that_cannot_be_compared_are_refused(base, tmp_path, cli):
    Experiment([Task("other", "?", SAYS_YES)], [Arm("agent", Counted())]).run_sync(tmp_path)
    for arguments, cause in [
        ((base,), "as both runs"),
        ((tmp_path,), "share no task"),
        ((base, "--margin", 3), "0.03"),
    ]:
        result = cli("compare", base, *arguments)
        assert result.exit_code == 2 and cause in result.stderr


RECIPE = Path(__file__).parents[2] / "patterns/github-actions.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH")
def test_the_github_actions_recipe_passes_actionlint():
    result = subprocess.run(["actionlint", RECIPE], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
