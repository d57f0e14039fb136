"""A run that an earlier edition of the critic began resumes, pays for nothing twice, and says that it holds both."""

import json
from dataclasses import replace

import pytest
from pydantic_ai import Agent

import critlab
from critlab import Arm, Critic, Experiment, Labelled, Reflect, Rubric, Run, Task
from critlab.errors import FileWarning
from critlab.grading.critic_edition import MIXED
from critlab.store.store import Store
from support.scripted import GOOD, Scripted

pytestmark = pytest.mark.anyio

YES = Rubric(must="yes")


async def say_yes(request):
    return "yes"


def experiment(role, model, trials):
    if role == "grader":
        return Experiment([Task("t", "Agree.", [YES, Critic(model)])], [Arm("a", say_yes)], trials)
    writer = Agent(Scripted("yes", "yes"), capabilities=[Reflect(critic=Critic(model))])
    return Experiment([Task("t", "Agree.", YES)], [Arm("a", writer)], trials)


def as_first_edition(folder):
    with Store.writing(folder) as store:
        store.put_about(replace(store.about(), notes={}))


@pytest.mark.parametrize("role", ["grader", "reviser"])
@pytest.mark.parametrize("earlier", [True, False])
async def test_resuming_asks_only_for_what_is_new_and_warns_only_of_another_edition(role, earlier, tmp_path):
    await experiment(role, Scripted(GOOD), 1).run(tmp_path)
    if earlier:
        as_first_edition(tmp_path)
    run = await experiment(role, model := Scripted(GOOD), 2).run(tmp_path)
    assert (len(model.requests), len(run.cuts), MIXED in run.about.warnings) == (1, 1, earlier)
    assert [attempt.verdict.outcome for attempt in run.attempts()] == ["pass", "pass"]


async def test_a_critic_that_is_new_to_an_old_run_is_no_mixture(tmp_path):
    run = await Experiment([Task("t", "Agree.", YES)], [Arm("a", say_yes)], 1).run(tmp_path)
    assert run.about.notes == {}
    for name in ("one", "two"):
        await critlab.assess(run, [Task("t", "Agree.", Critic(Scripted(GOOD)))], name=name)
    assert Run.open(tmp_path).about.warnings == ()


async def test_runs_of_two_editions_are_not_compared_in_silence(tmp_path):
    for name in ("old", "new"):
        await experiment("grader", Scripted(GOOD), 1).run(tmp_path / name)
    assert not any("critics'" in text for text in critlab.compare(tmp_path / "old", tmp_path / "new").warnings)
    as_first_edition(tmp_path / "old")
    assert any("critics'" in text for text in critlab.compare(tmp_path / "old", tmp_path / "new").warnings)


async def test_a_calibration_keeps_an_earlier_editions_opinions_and_says_so(tmp_path):
    cases, out = [Labelled(f"yes {n}", "pass") for n in range(2)], tmp_path / "opinions.jsonl"
    await critlab.calibrate_critic(Critic(Scripted(GOOD)), cases[:1], out=out)
    row = json.loads(out.read_text())
    del row["edition"]
    out.write_text(json.dumps(row) + "\n")
    with pytest.warns(FileWarning, match="An earlier critlab"):
        assert (await critlab.calibrate_critic(Critic(Scripted(GOOD)), cases, out=out)).judged == 2
