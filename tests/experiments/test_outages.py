"""Calls that fail: what they cost, and when they stop the run."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from pydantic_ai import Agent
from pydantic_ai.exceptions import ModelHTTPError, ModelQuotaExceededError
from pydantic_ai.models import infer_model
from pydantic_ai.models.fallback import FallbackModel

from critlab import Answer, Run, StopRunError
from critlab.experiments.streaks import LONGEST_STREAK
from support.experiments import Counted, experiment, outcomes
from support.providers import ANTHROPIC_MODEL, OPENAI_CHAT_MODEL, Reply, serving
from support.scripted import Scripted


@pytest.mark.parametrize("failure", [RuntimeError("Lost it."), TimeoutError(), Answer(error="The turn failed.")])
@pytest.mark.parametrize("first", [True, False])
def test_a_failed_attempt_of_unknown_cost_is_never_free(first, failure, tmp_path):
    subject = Counted(lambda request: failure if first or len(subject.requests) > 1 else Answer("yes", cost=0.5))
    with pytest.raises(StopRunError, match="cost cap"):
        experiment(20, a=subject).run_sync(tmp_path, max_cost=1)
    assert len(subject.requests) == (1 if first else 2)


@pytest.mark.parametrize("first", [0.0, 0.0001])
def test_a_cheap_first_answer_does_not_open_the_gate(first, tmp_path):
    asked = []

    async def subject(request):
        asked.append(cost := 0.3 if asked else first)
        await asyncio.sleep(0.001)
        return Answer("yes", cost=cost)

    with pytest.raises(StopRunError, match="cost cap"):
        experiment(50, a=subject).run_sync(tmp_path, max_cost=1, concurrency=32)
    assert 0.9 <= round(sum(asked), 6) <= 1


@pytest.mark.parametrize("model", [ANTHROPIC_MODEL, OPENAI_CHAT_MODEL])
def test_a_long_retry_after_stops_the_run_at_once_and_the_sdk_is_left_as_it_was(model, tmp_path, monkeypatch):
    limited = Reply(status=429, error="rate_limit", headers={"retry-after-ms": "3600000", "Retry-After": "3600"})
    with serving(lambda request: limited, monkeypatch) as provider, pytest.raises(StopRunError, match="60 minutes"):
        experiment(1, 1, a=Agent(made := infer_model(model))).run_sync(tmp_path)
    assert (len(provider.received), made.client.max_retries) == (1, 2)


def test_a_passing_server_error_is_asked_again_as_the_sdk_would(tmp_path, monkeypatch):
    replies = iter([Reply(status=502), Reply("yes")])
    with serving(lambda request: next(replies), monkeypatch):
        assert outcomes(experiment(1, 1, a=Agent(OPENAI_CHAT_MODEL)).run_sync(tmp_path))[0][3] == "pass"


def test_an_outage_stops_the_run_and_resuming_leaves_no_na(tmp_path, monkeypatch):
    state = [Reply(status=502)]
    with serving(lambda request: state[0], monkeypatch):
        large = experiment(10, a=Agent(OPENAI_CHAT_MODEL), b=Agent(OPENAI_CHAT_MODEL))
        with pytest.raises(StopRunError, match=r"in a row failed alike.*502"):
            large.run_sync(tmp_path, concurrency=4)
        assert len(outcomes(Run.open(tmp_path))) <= LONGEST_STREAK + 4
        assert Run.open(tmp_path).missing() == large.plan(tmp_path).attempts == 40
        state[0] = "yes"
        run = large.run_sync(tmp_path)
    assert ([each[3] for each in outcomes(run)], run.missing()) == (["pass"] * 40, 0)


def test_one_arms_outage_stops_it_too_and_errors_that_last_let_it_end(tmp_path):
    broken = experiment(6, a=Counted(), b=Counted(lambda request: ConnectionError(f"port {request.trial}")))
    with pytest.raises(StopRunError, match="of arm 'b'"):
        broken.run_sync(tmp_path, concurrency=1)
    assert broken.run_sync(tmp_path, concurrency=1).missing() == 0


def test_errors_between_answers_stop_nothing(tmp_path):
    flaky = Counted(lambda request: RuntimeError("Too long.") if request.task_id == "t1" else "yes")
    assert experiment(20, a=flaky).run_sync(tmp_path).missing() == 0


@pytest.mark.parametrize("error", [ModelQuotaExceededError("m", "No credit."), ModelHTTPError(402, "m")])
def test_no_credit_behind_a_fallback_stops_the_run(error, tmp_path):
    with pytest.raises(StopRunError, match="out of credit"):
        experiment(1, 1, a=Agent(FallbackModel(Scripted(error), Scripted(error)))).run_sync(tmp_path)


def test_a_cancellation_that_a_subject_leaks_is_its_own_error(tmp_path):
    async def subject(request):
        if request.task_id == "t1":
            raise asyncio.CancelledError
        return "yes"

    assert [each[3:] for each in outcomes(experiment(1, a=subject).run_sync(tmp_path))] == [
        ("n/a", "error"),
        ("pass", None),
    ]


@pytest.mark.parametrize("form", [[], ["--json"], ["--markdown"]])
def test_a_reader_that_leaves_costs_neither_the_page_nor_the_gate(form, tmp_path):
    experiment(a=Counted("no")).run_sync(tmp_path / "run")
    reading, writing = os.pipe()
    os.close(reading)
    command = ["report", tmp_path / "run", "--html", tmp_path / "page.html", *form, "--fail-under", "0"]
    done = subprocess.run(
        [sys.executable, "-m", "critlab", *command], stdout=writing, stderr=subprocess.PIPE, text=True
    )
    os.close(writing)
    assert (done.returncode, "Gate passed" in done.stderr, (tmp_path / "page.html").exists()) == (0, True, True)


def test_a_full_disk_leaves_the_earlier_page_and_an_export_that_can_be_retried(tmp_path, cli, monkeypatch):
    experiment(a=Counted()).run_sync(tmp_path / "run")
    (tmp_path / "page.html").write_text("earlier")
    commands = [
        ("report", tmp_path / "run", "--html", tmp_path / "page.html"),
        ("export", tmp_path / "run", tmp_path / "out"),
    ]

    def full(path, data):
        path.touch()
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.write_bytes", full)
        assert [cli(*command).exit_code for command in commands] == [2, 2]
    assert (tmp_path / "page.html").read_text() == "earlier"
    assert (
        json.loads(cli(*commands[1], "--json").stdout)["attempts"]
        == len(list(Run.open(tmp_path / "out").attempts()))
        == 6
    )
