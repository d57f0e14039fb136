"""A grade that takes time or money is paid for once, like an answer."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from pydantic_ai import Agent
from pydantic_ai.exceptions import ModelHTTPError, ModelQuotaExceededError, ModelRateLimitError

import critlab
from critlab import (
    Answer,
    Arm,
    Critic,
    Experiment,
    InputError,
    RateLimitError,
    Rubric,
    Run,
    StopRunError,
    Task,
    Verdict,
)
from support.experiments import SAYS_YES, Counted, experiment, outcomes, tasks
from support.providers import OPENAI_CHAT_MODEL, serving
from support.scripted import Scripted
from support.shop import Judging, Paid, Shop, support_agent

FREE = Answer("yes", cost=0.0)


def passes(run, cut=None):
    return [outcome for *_, outcome, _ in outcomes(run, cut)].count("pass")


def test_changing_one_grader_asks_only_that_one(tmp_path):
    subject, kept, first, second = Counted(), Paid("y"), Paid("yes"), Paid("no")
    assert passes(experiment(judge=[SAYS_YES, kept, first], a=subject).run_sync(tmp_path)) == 6
    changed = experiment(judge=[SAYS_YES, kept, second], a=subject)
    assert (changed.plan(tmp_path).grades, changed.plan(tmp_path).cost) == (6, pytest.approx(0.6))
    assert passes(changed.run_sync(tmp_path)) == 0
    assert passes(experiment(judge=[Rubric(must="s"), kept, first], a=subject).run_sync(tmp_path)) == 6
    assert [len(each) for each in (subject.requests, kept.seen, first.seen, second.seen)] == [6, 6, 6, 6]


def test_a_new_expected_output_regrades_its_own_task_and_a_new_tag_nothing(tmp_path):
    subject, grader = Counted(), Paid()
    for expected, tag in (("x", "one"), ("y", "one"), ("y", "two")):
        both = [Task("a", "A?", grader, expected_output=expected, tags={"tag": tag}), Task("b", "B?", grader)]
        Experiment(both, [Arm("arm", subject)], 1).run_sync(tmp_path, concurrency=1)
    assert ([each.expected_output for each in grader.seen], len(subject.requests)) == (["x", None, "y"], 2)


def test_one_graders_na_makes_the_whole_na_so_that_a_rate_is_not_of_failures_alone(tmp_path):
    async def crash(submission):
        raise ValueError("broken")

    run = experiment(trials=1, judge=[Rubric(must="no"), Paid(before=crash)], a=Counted()).run_sync(tmp_path)
    assert {each[3:] for each in outcomes(run)} == {("n/a", "grader_error")}


def test_retry_na_asks_again_only_the_grader_that_failed(tmp_path, report):
    subject, sound, model = Counted(), Paid(), Judging(ModelHTTPError(400, "judge"))
    both = experiment(judge=[sound, Critic(model)], a=subject)
    assert passes(both.run_sync(tmp_path)) == passes(both.run_sync(tmp_path)) == 5
    assert both.plan(tmp_path, retry_na=True).grades == 1
    assert passes(both.run_sync(tmp_path, retry_na=True)) == 6
    assert (len(subject.requests), len(sound.seen), len(model.asked)) == (6, 6, 7)


def test_a_grader_waits_out_a_rate_limit_and_stops_the_run_when_out_of_credit(tmp_path):
    subject, model = Counted(), Judging(ModelRateLimitError("judge", "Slow."), ModelQuotaExceededError("judge", "No."))
    graded = experiment(judge=Critic(model), a=subject)
    with pytest.raises(StopRunError, match="out of credit"):
        graded.run_sync(tmp_path, concurrency=1)
    assert passes(graded.run_sync(tmp_path)) == 6
    assert (len(subject.requests), len(model.asked)) == (6, 8)


def test_grades_count_toward_the_cap(tmp_path):
    grader = Paid()
    capped = experiment(trials=10, judge=grader, a=Counted(Answer("yes", cost=0.01)))
    with pytest.raises(StopRunError, match="cost cap"):
        capped.run_sync(tmp_path, max_cost=0.75, concurrency=16)
    assert 0.6 < 0.1 * len(grader.seen) + 0.01 * len(outcomes_so_far(tmp_path)) <= 0.75 + 1e-9
    assert passes(capped.run_sync(tmp_path, max_cost=5)) == len(grader.seen) == 20


def outcomes_so_far(folder):
    return list(Run.open(folder).attempts())


def test_a_critic_with_no_price_or_no_key_is_refused_before_any_answer(tmp_path):
    subject = Counted(FREE)
    with pytest.raises(InputError, match="no known price"):
        experiment(judge=Critic(Judging()), a=subject).run_sync(tmp_path, max_cost=1)
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        experiment(judge=Critic("anthropic:claude-haiku-4-5"), a=subject).run_sync(tmp_path)
    with pytest.raises(InputError, match="no model"):
        tasks(judge=Critic())
    assert subject.requests == []


def test_answering_goes_on_while_a_judge_blocks(tmp_path):
    all_asked = threading.Event()

    class Blocking:
        version = "1"

        def grade(self, text):
            return Verdict("pass" if all_asked.wait(20) else "fail")

    subject = Counted(lambda request: (len(subject.requests) == 6 and all_asked.set()) or "yes")
    assert passes(experiment(judge=Blocking(), a=subject).run_sync(tmp_path, concurrency=2)) == 6


@pytest.mark.parametrize("blocking", [True, False])
def test_a_hung_grader_is_na(blocking, tmp_path):
    released = threading.Event()
    hung = Rubric([critlab.Check(function=lambda text: released.wait(20))])
    judge = hung if blocking else Paid(before=lambda submission: asyncio.Event().wait())
    run = experiment(trials=1, judge=judge, a=Counted()).run_sync(tmp_path, timeout=0.05)
    released.set()
    assert {(a.verdict.reason, a.verdict.detail[:12], a.answer.error) for a in run.attempts()} == {
        ("grader_error", "It timed out", None)
    }


def test_a_critic_is_not_told_the_arm_and_the_report_names_it_with_its_own_cost(tmp_path, cli, report):
    model, writer = Judging(), Scripted("yes", name="writer-model", cost="0.5")
    task = Task("t", "Well?", Critic(model, ["It agrees."]), expected_output="a reference")
    Experiment([task], [Arm("secret-arm", Agent(writer, instructions="Secret rules."))], 1).run_sync(tmp_path)
    [asked] = model.asked
    assert all(words in asked for words in ("Well?", "a reference", "It agrees."))
    assert not any(words in asked for words in ("secret-arm", "Secret rules", "writer-model"))
    figures = report(tmp_path)
    assert (figures["arms"]["secret-arm"]["cost"], figures["grading"]["cost"]) == (0.5, 0.01)
    text = cli("report", tmp_path).stdout
    assert "A model graded these answers (judge)" in text and "Grading cost $0.0100" in text


@pytest.mark.parametrize("shown", [True, False])
def test_a_critic_sees_tool_calls_only_on_request(shown, tmp_path):
    model = Judging()
    task = Task("t", "Refund it.", Critic(model, show_tools=shown))
    Experiment([task], [Arm("a", support_agent(), deps=Shop())], 1).run_sync(tmp_path)
    assert ('refund {"order":7} -> refunded' in model.asked[0]) is shown


def test_a_regrade_is_free_and_assess_buys_a_cut_that_is_shown_only_once_whole(tmp_path, cli):
    run, strict = experiment(judge=[SAYS_YES, Paid()], a=Counted()).run_sync(tmp_path), Paid("please")
    assert run.regrade(name="again") == []
    with pytest.raises(InputError, match="--assess"):
        run.regrade(tasks(judge=strict), name="strict")
    with pytest.raises(StopRunError, match="cost cap"):
        asyncio.run(critlab.assess(run, tasks(judge=strict), name="strict", max_cost=0.35))
    assert ([cut.name for cut in Run.open(tmp_path).cuts], len(strict.seen)) == (["first", "again"], 3)
    gated = cli("report", tmp_path, "--fail-under", "0.5")
    assert (gated.exit_code, "is unfinished" in gated.stdout) == (3, True)
    assert len(asyncio.run(critlab.assess(run, tasks(judge=strict), name="strict"))) == 6
    assert (run.cut().name, passes(run), len(strict.seen)) == ("strict", 0, 6)


def test_an_export_keeps_the_grades_that_were_paid_for(tmp_path, cli):
    grader = Paid()
    experiment(judge=grader, a=Counted()).run_sync(tmp_path / "run")
    cli("export", tmp_path / "run", tmp_path / "export")
    cli("import", tmp_path / "export", "--out", tmp_path / "again")
    assert (
        passes(experiment(judge=[grader, SAYS_YES], a=Counted()).run_sync(tmp_path / "again")) == len(grader.seen) == 6
    )


def test_a_suite_takes_its_tasks_from_a_table_and_a_critic_grades_them(tmp_path, cli, monkeypatch):
    (tmp_path / "cases.csv").write_text("id,prompt,expected,language\na,Say yes.,yes,en\nb,Sag ja.,ja,de\n")
    suite = f"""
    trials: 1
    model: {OPENAI_CHAT_MODEL}
    arms: {{only: }}
    tasks: cases.csv
    rubric: {{checks: [{{matches_expected: true}}]}}
    critic: {{model: "{OPENAI_CHAT_MODEL}", criteria: [CRITERION]}}
    """

    def respond(request):
        finding = json.dumps({"criterion_1": {"quote": "", "met": "polite" in str(request.body), "fix": ""}})
        return finding if "criterion_1" in str(request.body) else "yes"

    (tmp_path / "suite.yaml").write_text(suite.replace("CRITERION", "It is polite."))
    assert "2 grades to get" in cli("run", tmp_path, "--dry-run").stdout
    with serving(respond, monkeypatch) as provider:
        ran = json.loads(cli("run", tmp_path, "--out", tmp_path / "run", "--json").stdout)
        assert (ran["arms"]["only"]["passed"], ran["grading"]["models"], len(provider.received)) == (1, ["gpt-5"], 4)
        (tmp_path / "suite.yaml").write_text(suite.replace("CRITERION", "It is long."))
        regrade = ("regrade", tmp_path / "run", "--suite", tmp_path, "--name", "long", "--json")
        assert (cli(*regrade).exit_code, len(provider.received)) == (2, 4)
        assert (len(json.loads(cli(*regrade, "--assess").stdout)["flips"]), len(provider.received)) == (1, 6)


KILLED = """
import os, signal, sys
from support.experiments import Counted, experiment
from support.shop import Paid

async def die_at_the_fourth(submission):
    if len(grader.seen) == 3:
        os.kill(os.getpid(), signal.SIGKILL)

grader = Paid(before=die_at_the_fourth)
experiment(judge=grader, a=Counted()).run_sync(sys.argv[1], concurrency=1)
"""


def test_grades_survive_kill_9(tmp_path):
    path = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    assert (
        subprocess.run([sys.executable, "-c", KILLED, tmp_path], env=os.environ | {"PYTHONPATH": path}).returncode == -9
    )
    grader = Paid()
    assert (passes(experiment(judge=grader, a=Counted()).run_sync(tmp_path)), len(grader.seen)) == (6, 3)


def test_any_grader_is_calibrated(tmp_path):
    class Async:
        async def grade(self, text):
            return SAYS_YES.grade(text)

    async def limited(submission):
        if not waits:
            waits.append(1)
            raise RateLimitError("Slow down.")

    cases, waits = [critlab.Labelled("yes", "pass"), critlab.Labelled("no", "pass")], []
    for grader in (Async(), Paid(before=limited), [SAYS_YES, Paid()]):
        assert critlab.calibrate(grader, cases).agreement == 0.5
    grader = Paid()
    for _ in range(2):
        assert asyncio.run(critlab.calibrate_critic(grader, cases, out=tmp_path)).judged == len(grader.seen) == 2


def test_answers_do_not_use_up_the_cap_while_their_grades_wait(tmp_path):
    async def answer(request):
        await asyncio.sleep(0.001)
        return Answer("yes", cost=0.01)

    grader = Paid(before=lambda submission: asyncio.sleep(0.02))
    with pytest.raises(StopRunError, match="cost cap"):
        experiment(trials=100, judge=grader, a=answer).run_sync(tmp_path, max_cost=1.1, concurrency=4)
    assert len(grader.seen) >= 9
