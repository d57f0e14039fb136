"""Runs on real Dask worker processes, on loopback."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
from collections import Counter

import pytest

from critlab import Answer, InputError, Run, StopRunError
from critlab.experiments import cluster
from support.experiments import experiment, outcomes
from support.providers import KEY, OPENAI_CHAT_MODEL, Reply, serving
from support.shop import Paid

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def provider():
    with serving(lambda _: "yes") as mock:
        yield mock


@pytest.fixture(scope="module")
def address(provider):
    """A cluster whose workers alone have the provider's key."""
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        env=provider.environment,
        silence_logs=50,
    ) as workers:
        yield workers.scheduler_address


def steady(word):
    async def subject(request):
        return Answer(word if request.trial % 3 else "no", seconds=1.0, cost=0.1, details={"pid": os.getpid()})

    return subject


def figures(report):
    return {key: report[key] for key in ("arms", "comparisons", "tasks")}


def test_the_report_equals_a_single_machine_runs(tmp_path, address, report):
    design = experiment(trials=6, cold=steady("no"), warm=steady("yes"))
    design.run_sync(tmp_path / "here")
    run = design.run_sync(tmp_path / "there", scheduler=address)
    assert figures(report(tmp_path / "there")) == figures(report(tmp_path / "here"))
    assert os.getpid() not in {attempt.answer.details["pid"] for attempt in run.attempts()}


def test_the_cost_cap_and_resume_hold(tmp_path, address):
    design = experiment(trials=5, a=steady("yes"))
    with pytest.raises(StopRunError, match="cost cap"):
        design.run_sync(tmp_path, scheduler=address, max_cost=0.45)
    assert design.plan(tmp_path).attempts == 6
    assert len(outcomes(design.run_sync(tmp_path, scheduler=address))) == 10


def test_a_paid_grade_is_asked_for_once(tmp_path, address):
    grader = Paid()
    design = experiment(judge=grader, a=steady("yes"))
    for _ in range(2):
        run = design.run_sync(tmp_path, scheduler=address)
    assert Counter((each.verdict.outcome, each.verdict.cost) for each in run.attempts()) == {
        ("pass", 0.1): 4,
        ("fail", 0.1): 2,
    }
    assert len(grader.seen) == 6


def test_a_workspace_travels_and_the_key_stays_with_the_workers(tmp_path, address, provider, cli):
    (tmp_path / "RULES.md").write_text("Always agree.")
    (tmp_path / "suite.yaml").write_text(
        "delivery: inline\narms: {a: {guidance: RULES.md}}\ntasks: [{id: t, prompt: Well, rubric: {must: 'yes'}}]"
    )
    provider.respond = lambda request: Reply(f"yes, {request.headers['authorization']}")
    result = cli("run", tmp_path, "--out", tmp_path / "run", "--model", OPENAI_CHAT_MODEL, "--scheduler", address)
    assert result.exit_code == 0, result.stderr
    assert "Always agree." in str(provider.received[-1].body)
    assert {attempt.answer.text for attempt in Run.open(tmp_path / "run").attempts()} == {"yes, Bearer [redacted]"}

    provider.respond = lambda request: Reply(f"Bad key {KEY}", status=401, error="auth")
    result = cli("run", tmp_path, "--out", tmp_path / "bad", "--model", OPENAI_CHAT_MODEL, "--scheduler", address)
    assert (result.exit_code, "Bad key [redacted]" in result.stderr) == (3, True)


def test_a_killed_worker_costs_only_what_it_had_in_flight(tmp_path, address):
    log, fuse = tmp_path / "log", tmp_path / "fuse"

    async def subject(request):
        with log.open("a") as file:
            file.write(f"{request.trial}\n")
        await asyncio.sleep(0.02)
        if request.trial == 25 and not fuse.exists():
            fuse.touch()
            os.kill(os.getpid(), 9)
        return "yes"

    run = experiment(trials=40, count=1, a=subject).run_sync(tmp_path / "run", scheduler=address)
    assert [outcome[3] for outcome in outcomes(run)] == ["pass"] * 40
    again = [trial for trial, count in Counter(log.read_text().split()).items() if count > 1]
    assert "25" in again
    assert len(again) <= 4


@pytest.mark.parametrize(("held", "message"), [(threading.Lock(), "can't be sent"), (KEY, "holds a key")])
def test_a_subject_that_cannot_travel_is_refused_before_anything_starts(tmp_path, monkeypatch, held, message):
    monkeypatch.setenv("SOME_API_KEY", KEY)

    async def subject(request):
        return str(held)

    with pytest.raises(InputError, match=message):
        experiment(a=subject).run_sync(tmp_path / "run", scheduler="local")
    assert not (tmp_path / "run").exists()


def test_a_subject_that_the_workers_cannot_import_is_refused(tmp_path, monkeypatch, address):
    (tmp_path / "only_here.py").write_text("async def subject(request):\n    return 'yes'")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="same packages"):
        experiment(a=__import__("only_here").subject).run_sync(tmp_path / "run", scheduler=address)


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved, pytest.raises(InputError, match="no Dask scheduler"):
        reserved.bind(("127.0.0.1", 0))
        experiment(a=steady("yes")).run_sync(tmp_path, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


LOCAL_RUN = """
import sys
import critlab

def note_address(event, arguments):
    if event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple):
        print(arguments[1][0], flush=True)

sys.addaudithook(note_address)  # Workers run this too, when they import the main module.

async def subject(request):
    return "yes"

if __name__ == "__main__":
    task = critlab.Task("t", "Well?", critlab.Rubric(must="yes"))
    critlab.Experiment([task], [critlab.Arm("a", subject)]).run_sync("run", scheduler="local", concurrency=1)
"""


def test_a_local_cluster_uses_loopback_alone(tmp_path):
    (tmp_path / "script.py").write_text(LOCAL_RUN)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert set(done.stdout.split()) == {"127.0.0.1"}
    assert len(outcomes(Run.open(tmp_path / "run"))) == 3
