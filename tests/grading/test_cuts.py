import json
from dataclasses import replace

import pytest

from critlab import Check, ExactRead, InputError, Rubric, Run, Verdict
from support.experiments import Counted, experiment, outcomes, tasks

STRICT = Rubric([Check("polite", must="please")], name="strict")


@pytest.fixture
def run(tmp_path):
    return experiment(trials=1, a=Counted("yes"), b=Counted("yes please")).run_sync(tmp_path / "run")


def test_a_regrade_lists_each_flip_and_why_and_leaves_the_old_cut(run):
    flips = run.regrade(tasks(judge=STRICT), name="strict", note="Manners.")
    assert [(flip.task, flip.arm, flip.after.outcome) for flip in flips] == [("t1", "a", "fail"), ("t2", "a", "fail")]
    assert "now fails polite" in flips[0].why
    reopened = Run.open(run.path)
    assert {outcome[3] for outcome in outcomes(reopened, "first")} == {"pass"}
    assert (reopened.cut().name, reopened.cut().note) == ("strict", "Manners.")
    assert reopened.cut().hash != reopened.cut("first").hash


def test_a_cut_is_never_overwritten(run):
    with pytest.raises(InputError, match="never overwritten"):
        run.regrade(tasks(judge=STRICT), name="first")


def test_a_task_that_is_not_given_keeps_its_stored_judge(run):
    assert [flip.task for flip in run.regrade(tasks(1, STRICT), name="one")] == ["t1"]
    assert len(outcomes(run)) == 4


def test_a_changed_prompt_is_not_regraded(run):
    with pytest.raises(InputError, match="not the one that was answered"):
        run.regrade([replace(tasks(1)[0], prompt="Another?")], name="other")


def test_an_exact_read_is_stored_whole(tmp_path):
    run = experiment(judge=ExactRead("a3f9", distractors=["a5f9"]), a=Counted("a5f9")).run_sync(tmp_path)
    run.regrade(name="again")
    assert {attempt.verdict.flags[0] for attempt in run.attempts()} == {"distractor"}


def test_another_judge_is_stored_by_name_and_must_be_given_again(tmp_path, cli):
    class Lenient:
        version = "2"

        def grade(self, text):
            return Verdict("pass")

    run = experiment(judge=Lenient(), a=Counted()).run_sync(tmp_path)
    assert run.cut().judges["t1"]["version"] == "2"
    result = cli("regrade", tmp_path, "--name", "again")
    assert (result.exit_code, "--suite" in result.stderr) == (2, True)
    assert len(Run.open(tmp_path).cuts) == 1


def test_resuming_with_other_judges_makes_a_new_cut_and_both_grade_every_answer(run):
    a, b = Counted("yes"), Counted("yes please")
    resumed = experiment(trials=2, judge=STRICT, a=a, b=b).run_sync(run.path)
    assert [cut.name for cut in resumed.cuts] == ["first", "cut-2"]
    assert [resumed.grid(cut.name)["a"]["t1"].passed for cut in resumed.cuts] == [2, 0]
    assert len(a.requests) == 2


def test_a_report_shows_every_cut_whichever_is_chosen(run, cli, tmp_path):
    rubric = tmp_path / "strict.yaml"
    rubric.write_text("must: please")
    regraded = json.loads(cli("regrade", run.path, "--name", "strict", "--rubric", rubric, "--json").stdout)
    assert [flip["after"] for flip in regraded["flips"]] == ["fail", "fail"]
    assert [cut["arms"]["a"]["passed"] for cut in regraded["cuts"]] == [2, 0]
    assert "strict" in cli("report", run.path, "--cut", "first").stdout
    assert "its cuts are first, strict" in cli("report", run.path, "--cut", "nope").stderr
