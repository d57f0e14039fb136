"""Each fault ends in a correct result or a clear message, with the stored answers intact."""

import asyncio
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, seed, settings, strategies as st
from pydantic_ai import Agent

from critlab import Answer, Run, StoreError, ToolEvent, Usage
from support import long_run
from support.experiments import Counted, experiment, outcomes
from support.providers import OPENAI_CHAT_MODEL, Reply, serving

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def command(*arguments):
    return [sys.executable, long_run.__file__, *map(str, arguments)]


def events(log):
    return [tuple(line.split()) for line in log.read_text().splitlines()] if log.exists() else []


def wait_until(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.002)


def stored_trials(out):
    return {attempt.trial for attempt in Run.open(out).attempts()}


@posix
@pytest.mark.slow
def test_kill_9_at_20_random_moments_loses_no_finished_attempt_and_pays_none_twice(tmp_path):
    out, log, rng = tmp_path / "run", tmp_path / "log", random.Random(9)
    stored, unfinished = set(), 0
    for _ in range(20):
        log.unlink(missing_ok=True)
        process = subprocess.Popen(command(out, log, 5000))
        wait_until(lambda: events(log), process)
        time.sleep(rng.random() / 20)
        process.kill()
        assert process.wait() == -signal.SIGKILL
        asked = {int(trial) for kind, trial in events(log) if kind == "asked"}
        finished = {int(trial) for kind, trial in events(log) if kind == "finished"}
        assert not asked & stored
        before, stored = stored, stored_trials(out)
        assert before | finished <= stored
        assert len(asked - stored) <= long_run.CONCURRENCY
        unfinished += len(asked - stored)
    assert stored and unfinished
    total = max(stored) + 5
    subprocess.run(command(out, log, total), check=True)
    run = Run.open(out)
    assert [(a.answer.text.split()[1], a.verdict.outcome) for a in run.attempts()] == [
        (str(trial), "pass") for trial in range(1, total + 1)
    ]
    assert run.missing() == 0


@posix
def test_a_half_written_last_record_is_asked_again_and_the_whole_ones_are_kept(tmp_path):
    def snapshot(progress):
        if progress.done == 5:
            shutil.copytree(tmp_path / "run", tmp_path / "torn", ignore=shutil.ignore_patterns("*-shm"))

    experiment(trials=5, count=1, a=Counted()).run_sync(tmp_path / "run", concurrency=1, on_progress=snapshot)
    wal = tmp_path / "torn" / "run.sqlite-wal"
    os.truncate(wal, wal.stat().st_size - 100)
    subject = Counted()
    run = experiment(trials=5, count=1, a=subject).run_sync(tmp_path / "torn")
    assert [request.trial for request in subject.requests] == [5]
    assert [outcome[3] for outcome in outcomes(run)] == ["pass"] * 5


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_ctrl_c_or_kill_exits_3_with_how_to_resume(tmp_path, stop):
    (tmp_path / "suite.yaml").write_text("arms: {a: }\ntasks: [{id: t, prompt: Well, rubric: {must: 'yes'}}]")
    with serving(lambda _: Reply("yes", hang=len(mock.received) > 2)) as mock:
        arguments = f"-m critlab run . --out run --model {OPENAI_CHAT_MODEL} -n 5 --concurrency 1".split()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | mock.environment,
            stderr=subprocess.PIPE,
            text=True,
            # A test run in the background inherits SIGINT as ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_until(lambda: len(mock.received) > 2, process)
        process.send_signal(stop)
        _, errors = process.communicate()
    assert (process.returncode, "To resume" in errors, "Traceback" in errors) == (3, True, False)
    assert stored_trials(tmp_path / "run") == {1, 2}


@posix
def test_a_full_disk_stops_the_run_clearly_and_it_resumes(tmp_path):
    import resource

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    out, log = tmp_path / "run", tmp_path / "log"
    full = subprocess.run(command(out, log, 60, 20_000), preexec_fn=limit_file_size, capture_output=True, text=True)
    assert "is full or failing" in full.stderr
    assert "Traceback" not in full.stderr
    finished = {int(trial) for kind, trial in events(log) if kind == "finished"}
    assert finished and finished <= stored_trials(out)
    subprocess.run(command(out, log, 60), check=True)
    assert len(stored_trials(out)) == 60


def test_a_second_run_on_one_folder_is_refused_while_a_report_can_read(tmp_path, cli):
    log = tmp_path / "log"
    process = subprocess.Popen(command(tmp_path / "run", log, 20_000))
    try:
        wait_until(lambda: any(kind == "finished" for kind, *_ in events(log)), process)
        intruder = Counted()
        with pytest.raises(StoreError, match="Another critlab is writing"):
            experiment(a=intruder).run_sync(tmp_path / "run")
        assert not intruder.requests
        assert "Incomplete" in cli("report", tmp_path / "run").stdout
        assert process.poll() is None
    finally:
        process.kill()
        process.wait()


def test_two_runs_that_start_at_once_never_pay_twice(tmp_path):
    def start(folder, subject, barrier, errors):
        barrier.wait()
        try:
            experiment(a=subject).run_sync(folder)
        except Exception as error:
            errors.append(error)

    for number in range(10):
        subject, barrier, errors = Counted(), threading.Barrier(2), []
        threads = [
            threading.Thread(target=start, args=(tmp_path / str(number), subject, barrier, errors)) for _ in "ab"
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert len(subject.requests) == 6
        assert all("Another critlab" in str(error) for error in errors)


def test_a_storm_of_429s_is_weathered(tmp_path, monkeypatch):
    monkeypatch.setattr("critlab.core.calls.BACKOFF_SECONDS", (0.001,) * 20)
    storm = Reply(status=429, error="rate_limit")
    with serving(lambda _: storm if 3 < len(mock.received) <= 60 else "yes", monkeypatch) as mock:
        run = experiment(trials=6, a=Agent(OPENAI_CHAT_MODEL)).run_sync(tmp_path)
    assert len(mock.received) > 60
    assert [outcome[3] for outcome in outcomes(run)] == ["pass"] * 12


def test_an_answer_is_synced_to_the_disk_while_the_run_goes_on(tmp_path, monkeypatch):
    synced, real_fsync = threading.Event(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: (real_fsync(descriptor), synced.set()))

    async def subject(request):
        while request.trial == 2 and not synced.is_set():
            await asyncio.sleep(0.01)
        return "yes"

    run = experiment(trials=2, count=1, a=subject).run_sync(tmp_path, concurrency=1, timeout=30)
    assert [outcome[3] for outcome in outcomes(run)] == ["pass", "pass"]


def test_one_hanging_attempt_holds_up_no_other(tmp_path):
    order = []

    async def subject(request):
        await asyncio.sleep(3600 if request.trial == 1 else 0)
        return "yes"

    run = experiment(trials=5, count=1, a=subject).run_sync(
        tmp_path, concurrency=2, timeout=2, on_progress=lambda p: p.attempt and order.append(p.attempt.trial)
    )
    assert order[-1] == 1
    assert [outcome[4] for outcome in outcomes(run)] == ["timeout", None, None, None, None]


def set_pragma(pragma):
    def damage(path):
        with closing(sqlite3.connect(path)) as db:
            db.execute(f"PRAGMA {pragma}")

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(b"not a database" * 100), "is damaged"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:8192].ljust(path.stat().st_size, b"\xff")), "is damaged"),
        (set_pragma("user_version = 99"), "newer critlab"),
        (set_pragma("application_id = 7"), "other program's database"),
    ],
)
def test_a_store_that_cannot_be_read_is_named_and_left_untouched(tmp_path, cli, damage, message):
    experiment(a=Counted()).run_sync(tmp_path)
    damage(tmp_path / "run.sqlite")
    before, subject = (tmp_path / "run.sqlite").read_bytes(), Counted()
    result = cli("report", tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True)
    with pytest.raises(StoreError, match=message):
        experiment(trials=4, a=subject).run_sync(tmp_path)
    assert not subject.requests
    assert (tmp_path / "run.sqlite").read_bytes() == before


def test_an_answer_that_was_altered_on_disk_is_noticed(tmp_path, cli):
    experiment(a=Counted("yes indeed")).run_sync(tmp_path)
    path = tmp_path / "run.sqlite"
    path.write_bytes(path.read_bytes().replace(b'"yes indeed"', b'"not indeed"'))
    assert "checksum" in cli("report", tmp_path).stderr


any_text = st.text(st.characters(), max_size=40)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=6,
)
answers = st.builds(
    Answer,
    text=any_text,
    error=st.none() | any_text,
    model=st.none() | any_text,
    usage=st.none() | st.builds(Usage, st.integers(0, 10**9)),
    cost=st.none() | st.floats(0, 100),
    seconds=st.floats(0, 100),
    tool_events=st.none() | st.tuples(st.builds(ToolEvent, any_text, st.just("read"), any_text)),
    transcript=any_json,
    details=st.dictionaries(any_text, any_json, max_size=2),
)


@seed(3)
@settings(max_examples=20, deadline=None, database=None)
@given(st.lists(answers, min_size=1, max_size=5))
def test_any_answer_comes_back_as_it_went_in(tmp_path_factory, given_answers):
    subject = Counted(lambda request: given_answers[request.trial - 1])
    run = experiment(trials=len(given_answers), count=1, a=subject).run_sync(tmp_path_factory.mktemp("run"))
    assert [attempt.answer for attempt in run.attempts(transcripts=True)] == given_answers


def test_store_format_1_opens_whole(tmp_path, report):
    """The folder is never made again: every later critlab has to read these very bytes."""
    folder = shutil.copytree(Path(__file__).parents[1] / "data" / "store-format-1", tmp_path / "run")
    run = Run.open(folder)
    assert [(cut.name, cut.note) for cut in run.cuts] == [("first", ""), ("stricter", "Must also say please.")]
    assert (run.about.limits, run.tasks[0].clue, run.arms[1].facets) == (("Scripted.",), "Say yes.", {"version": "2"})
    attempts = list(run.attempts("first", transcripts=True, superseded=True))
    assert (len(attempts), sum(a.repair for a in attempts), sum(a.superseded for a in attempts)) == (13, 4, 1)
    assert attempts[-1].answer == Answer(
        "yes please",
        finish_reason="stop",
        model="scripted",
        effort="low",
        usage=Usage(10, 5, 2, 1, 1),
        cost=0.25,
        seconds=1.5,
        tool_events=(ToolEvent("read", "read", "a.md", "ok", ("a.md",)),),
        loaded=("CLAUDE.md",),
        warnings=("A warning.",),
        transcript=[{"role": "user", "text": "¿Sí?"}],
        details={"key": [1]},
    )
    passed = {
        cut: [arm["passed"] for arm in report(folder, "--cut", cut)["arms"].values()] for cut in ("first", "stricter")
    }
    assert passed == {"first": [1, 3], "stricter": [0, 2]}
    assert run.regrade(name="from-the-stored-judges") == []
