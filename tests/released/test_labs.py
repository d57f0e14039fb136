"""Labs that were copied from the first release, and the module paths that its manual named, keep working."""

import importlib
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import critlab
from critlab.cli import exercise
from support.providers import OPENAI_CHAT_MODEL, serving

LABS = {"reflection": "reflection_lab", "lore": "lore_ab", "density": "density_frontier"}


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labs")
    with zipfile.ZipFile(Path(__file__).parents[1] / "data/released/labs.zip") as archive:
        archive.extractall(folder)
    return folder


def run(lab, arguments, capsys):
    exercise.load(lab / "lab.py").main(arguments, standalone_mode=False)
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "said"), [("reflection", "failing"), ("lore", "the lore helps"), ("density", "frontier.png")]
)
def test_a_copied_lab_shows_its_recording(name, said, copies, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert said in run(copies / LABS[name], ["--recorded"], capsys)


@pytest.mark.parametrize("name", ["reflection", "lore"])
def test_a_copied_lab_runs_a_model_and_resumes(name, copies, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    arguments = ["--model", OPENAI_CHAT_MODEL, "-n", "1"]
    with serving(lambda request: "No.", monkeypatch) as provider:
        run(copies / LABS[name], arguments, capsys)
        asked = len(provider.received)
        run(copies / LABS[name], arguments, capsys)
    [folder] = (tmp_path / "runs").iterdir()
    assert folder.name == {"reflection": "reflection-0f58fe", "lore": "lore-openai-chat-gpt-5~65b9eee18a"}[name]
    assert critlab.Run.open(folder).missing() == 0
    assert len(provider.received) == asked > 0


def test_todays_reflection_lab_goes_on_with_the_releases_default_run(copies, tmp_path, monkeypatch, capsys, cli):
    monkeypatch.chdir(tmp_path)
    with serving(lambda request: "No.", monkeypatch) as provider:
        run(copies / LABS["reflection"], ["--model", OPENAI_CHAT_MODEL], capsys)
        asked = len(provider.received)
        said = cli("lab", "reflection", "--model", OPENAI_CHAT_MODEL, "-n", 2).stderr
    [folder] = (tmp_path / "runs").iterdir()
    assert len(provider.received) == 2 * asked and "an earlier version of the lab" in said
    assert not any("starts_from" in arm.facets for arm in critlab.Run.open(folder).arms)


@pytest.mark.parametrize("name", LABS)
def test_a_copied_lab_passes_its_own_checks(name, copies):
    lab = copies / LABS[name]
    assert [step.problem for step in exercise.check(lab, lab) if step.problem] == []


def test_a_copied_reflection_lab_passes_todays_checks(copies, cli):
    assert cli("lab", "reflection", "--check", copies / LABS["reflection"]).exit_code == 0


def test_a_copied_lab_runs_as_a_script(copies, tmp_path):
    script = [sys.executable, copies / "lore_ab/lab.py", "--recorded", "--json"]
    assert subprocess.run(script, cwd=tmp_path, capture_output=True, text=True).stdout.startswith("{")


def test_the_path_that_the_manual_gave_for_a_suite_still_leads_to_it():
    assert importlib.import_module("critlab.experiments.suite").Suite is critlab.Suite


@pytest.mark.slow
def test_todays_density_lab_goes_on_with_the_releases_run(copies, tmp_path, monkeypatch, capsys, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("critlab.density.corpus._FILLER_LINES", 0)  # Short pages are read in a moment.
    run(copies / LABS["density"], ["--seed=515151", "--sections=1"], capsys)
    for _ in range(2):
        assert cli("lab", "density", "--seed=515151", "--sections=1").exit_code == 0
    [folder] = (tmp_path / "runs").iterdir()
    assert len(critlab.Run.open(folder).tasks) == 4
