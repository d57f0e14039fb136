"""Runs that the first release left half-finished open whole, and resume with nothing paid twice."""

import json
import shutil
from pathlib import Path

import pytest

from critlab import Run
from released import programs
from support.providers import serving

DATA = Path(__file__).parents[1] / "data/released"
RECORDED = json.loads((DATA / "runs.json").read_text(encoding="utf-8"))


def figures(report):
    keys = ("passed", "graded", "na", "rate", "cost", "mean")
    arms = {name: {key: arm[key] for key in keys} for name, arm in report["arms"].items()}
    return arms, report["tasks"], report["missing"], report["facets"], report["cut"]


@pytest.fixture(params=RECORDED)
def name(request):
    return request.param


@pytest.fixture
def folder(name, tmp_path):
    return shutil.copytree(DATA / name, tmp_path / name)


def test_it_reports_what_it_reported_and_is_not_changed_by_that(name, folder, cli):
    assert figures(json.loads(cli("report", folder, "--json").stdout)) == figures(RECORDED[name]["report"])
    assert (folder / "run.sqlite").read_bytes() == (DATA / name / "run.sqlite").read_bytes()


def test_it_resumes_with_only_the_requests_that_were_left(name, folder, monkeypatch):
    before = {attempt.key: attempt for attempt in Run.open(folder).attempts(transcripts=True)}
    with serving(lambda request: programs.REPLY, monkeypatch) as provider:
        getattr(programs, name)(folder)
    run = Run.open(folder)
    after = {attempt.key: attempt for attempt in run.attempts(transcripts=True)}
    assert len(provider.received) == RECORDED[name]["requests_left"]
    assert run.missing() == 0
    assert len(after) == len(before) + RECORDED[name]["report"]["missing"]
    assert all(attempt.verdict is not None for attempt in after.values())
    for key, old in before.items():
        assert (after[key].answer, after[key].verdict.outcome) == (old.answer, old.verdict.outcome)
