import asyncio
import json
import shutil
from pathlib import Path

import pytest

from critlab import Arm, Experiment, InputError, Run, Settled, StopRunError, Verdict
from support.experiments import Counted, experiment, tasks


def mends(count):
    """A subject that passes the first so many tasks."""
    return Counted(lambda request: "yes" if int(request.task_id[1:]) <= count else "no")


def test_a_clear_effect_stops_after_a_whole_round_and_the_run_is_complete(tmp_path, report, cli):
    old, new = Counted("no"), mends(5)
    run = experiment(10, 20, old=old, new=new).run_sync(tmp_path, until=Settled())
    comparison = run.compare("new")
    assert (len(old.requests), len(new.requests), run.missing()) == (40, 40, 0)
    assert (comparison.conclusion, comparison.settled, comparison.looks) == ("helps", "helps", 2)
    stopping = report(tmp_path)["stopping"]
    assert [look["comparisons"][0]["settled"] for look in stopping["rounds"]] == [None, "helps"]
    assert (stopping["cap"], stopping["margin"], stopping["settled"]) == (10, 0.03, True)
    assert report(tmp_path)["warnings"] == []
    assert "Settled after 2 rounds" in cli("report", tmp_path).stdout


def test_a_p_that_would_do_at_a_fixed_size_does_not_conclude_under_the_rule(tmp_path):
    def first_trial(request):
        return "yes" if request.trial == 1 and int(request.task_id[1:]) <= 6 else "no"

    run = experiment(3, 20, old=Counted("no"), new=Counted(first_trial)).run_sync(tmp_path, until=Settled())
    comparison = run.compare("new")
    assert comparison.p_these_tasks == pytest.approx(2 / 2**6) and comparison.p_looks > 0.05
    assert (comparison.conclusion, comparison.settled, comparison.looks) == ("inconclusive", None, 3)


def test_arms_that_are_alike_stop_within_the_margin(tmp_path):
    run = experiment(10, 20, old=Counted(), new=Counted()).run_sync(tmp_path, until=Settled(0.1))
    comparison = run.compare("new")
    assert (comparison.conclusion, comparison.settled, comparison.looks) == ("inconclusive", "within_margin", 3)
    assert comparison.sentence.startswith("new is within 10 points of old")


def test_na_answers_keep_a_run_from_settling_until_they_are_retried(tmp_path):
    flaky = Counted(lambda request: "" if request.task_id in ("t1", "t9") else "yes")
    both = experiment(6, 20, old=Counted(), new=flaky)
    assert both.run_sync(tmp_path, until=Settled(0.1)).compare("new").settled is None
    flaky.reply = "yes"
    assert both.run_sync(tmp_path, retry_na=True).compare("new").settled == "within_margin"
    assert len(flaky.requests) == 120 + 12


def test_with_several_arms_it_waits_for_all(tmp_path):
    run = experiment(10, 20, old=Counted("no"), a=Counted(), b=mends(3)).run_sync(tmp_path, until=Settled())
    assert [(run.compare(arm).settled, run.compare(arm).looks) for arm in "ab"] == [("helps", 2)] * 2


def test_a_round_is_looked_at_only_when_its_slow_grades_are_in(tmp_path):
    class Slow:
        async def assess(self, submission):
            await asyncio.sleep(0.005)
            return Verdict("pass" if submission.answer.text == "yes" else "fail")

    run = experiment(10, 20, Slow(), old=Counted("no"), new=Counted()).run_sync(tmp_path, until=Settled())
    assert (run.compare("new").settled, run.compare("new").looks) == ("helps", 1)


def test_the_rule_survives_a_stop_in_the_first_round_where_nothing_is_concluded(tmp_path):
    new = Counted(lambda request: StopRunError("No credit.") if request.task_id == "t15" else "yes")
    both = experiment(10, 20, old=Counted("no"), new=new)
    with pytest.raises(StopRunError):
        both.run_sync(tmp_path, until=Settled(0.05), concurrency=1)
    halfway = Run.open(tmp_path).compare("new")
    assert halfway.p_these_tasks < 0.001 and halfway.conclusion == "inconclusive" and "unfinished" in halfway.sentence
    new.reply = "yes"
    resumed = both.run_sync(tmp_path).compare("new")
    assert (resumed.settled, resumed.looks, resumed.margin, len(new.requests)) == ("helps", 1, 0.05, 21)


def test_a_settled_run_is_planned_and_resumed_for_nothing_and_keeps_its_rule_in_an_export(tmp_path, cli):
    both = experiment(10, 20, old=Counted("no"), new=(new := Counted()))
    assert both.plan(tmp_path / "run", until=Settled()).attempts == 400
    first = both.run_sync(tmp_path / "run", until=Settled()).compare("new")
    assert (both.plan(tmp_path / "run").attempts, both.plan(tmp_path / "run").stored) == (0, 40)
    again = both.run_sync(tmp_path / "run", until=Settled())
    assert (again.compare("new"), again.missing(), len(new.requests)) == (first, 0, 20)
    cli("export", tmp_path / "run", tmp_path / "export")
    assert Run.open(tmp_path / "export").compare("new") == first


def test_a_rule_that_cannot_work_is_refused_before_anything_is_spent(tmp_path):
    subject = Counted()
    with pytest.raises(InputError, match="one arm"):
        experiment(only=subject).run_sync(tmp_path, until=Settled())
    with pytest.raises(InputError, match=r"critlab\.Settled\(margin"):
        experiment(a=subject, b=subject).run_sync(tmp_path, until=Settled)
    assert subject.requests == []
    experiment(a=subject, b=subject).run_sync(tmp_path, until=Settled())
    with pytest.raises(InputError, match=r"begun with a margin of 0\.03"):
        experiment(9, a=subject, b=subject).run_sync(tmp_path, until=Settled(0.5))
    assert len(subject.requests) == 12


def test_rounds_past_the_first_cap_need_more_evidence_and_get_a_warning(tmp_path, report):
    for cap in (2, 4):
        run = experiment(cap, 4, old=Counted(), new=Counted()).run_sync(tmp_path, until=Settled())
    assert run.compare("new").level == pytest.approx(0.05 / 20)
    assert "planned for 2 rounds, and the run went on to 4" in report(tmp_path)["warnings"][0]


def test_raising_a_fixed_size_gets_a_warning_and_a_p_that_allows_for_the_looks(tmp_path, report):
    for trials, looks in [(1, 1), (1, 1), (2, 2), (1, 2), (2, 2), (3, 3)]:
        both = experiment(trials, 4, old=Counted("no"), new=mends(2))
        warned = any("larger after" in text for text in both.plan(tmp_path).warnings)
        before, comparison = warned, both.run_sync(tmp_path).compare("new")
        assert comparison.looks == looks
    assert before and comparison.conclusion == "helps"
    assert comparison.p_looks == pytest.approx(12 * comparison.p_these_tasks)
    assert "or p = 0.060 corrected for checking the result 3 times" in comparison.sentence
    assert "Corrected for checking the result 3 times: new, p = 0.060" in report(tmp_path)["warnings"][0]


@pytest.mark.parametrize(("first", "looks"), [(1, 1), (6, 2)])
def test_more_tasks_are_a_look_unless_the_first_were_too_few_to_show_anything(tmp_path, first, looks):
    for count in (first, 12):
        run = experiment(3, count, old=Counted("no"), new=Counted()).run_sync(tmp_path)
    assert run.compare("new").looks == looks


def test_another_arm_is_no_look(tmp_path):
    arms = [Arm(name, Counted()) for name in "abc"]
    Experiment(tasks(8), arms[:2]).run_sync(tmp_path)
    assert Experiment(tasks(8), arms).run_sync(tmp_path).compare("b").p_looks is None


def test_a_rule_set_on_a_finished_run_goes_on_from_it_and_says_that_it_was_seen(tmp_path, report):
    new = mends(2)
    experiment(2, 4, old=Counted("no"), new=new).run_sync(tmp_path)
    run = experiment(10, 4, old=Counted("no"), new=new).run_sync(tmp_path, until=Settled())
    assert (run.compare("new").settled, len(new.requests)) == ("helps", 12)
    assert "could be seen" in report(tmp_path)["warnings"][0]


def test_the_command_plans_for_the_cap_and_checks_its_margin(tmp_path, cli):
    suite = shutil.copytree(Path(__file__).parents[2] / "examples/lore_ab", tmp_path / "suite")
    command = ("run", suite, "--model", "test", "--out", tmp_path / "run", "-n", "2")
    assert "goes with --until-settled" in cli(*command, "--margin", "0.05").stderr
    assert "such as 0.03" in cli(*command, "--until-settled", "--margin", "5").stderr
    assert "within 5 points" in cli(*command, "--until-settled", "--margin", "5%", "--dry-run").stdout
    stopping = json.loads(cli(*command, "--until-settled", "--margin", "0.9", "--json").stdout)["stopping"]
    assert (stopping["cap"], stopping["settled"], len(stopping["rounds"])) == (2, True, 1)
