import json
from pathlib import Path

import critlab
from critlab import Run
from support.providers import ANTHROPIC_MODEL, serving

LAB = Path(__file__).parents[2] / "examples" / "lore_ab"


def test_the_recording_is_of_the_suite_as_it_stands():
    run = Run.open(LAB / "recorded")
    plan = critlab.Suite.load(LAB).experiment().plan(run.path)
    assert (plan.attempts, plan.stored, plan.warnings) == (0, 48, [])


def test_the_recording_is_labelled_and_regraded_and_left_as_it_is(cli):
    before = (LAB / "recorded" / "run.json").read_bytes()
    shown = cli("lab", "lore", "--recorded").stdout
    for words in ("A recorded run", "SmolLM2-1.7B-Instruct", "given inline", "grading first to imports"):
        assert words in shown
    assert (LAB / "recorded" / "run.json").read_bytes() == before


def test_on_a_hosted_model_that_ignores_the_lore_it_says_that_no_effect_was_shown(cli, tmp_path, monkeypatch):
    with serving(lambda _: "def f(): pass", monkeypatch) as mock:
        result = cli("lab", "lore", "--model", ANTHROPIC_MODEL, "-n", 1, "--out", tmp_path)
    assert "No effect shown" in result.stdout
    assert len(mock.received) == 24
    assert not any("stop_sequences" in request.body for request in mock.received)
    assert json.loads(cli("report", tmp_path, "--json").stdout)["facets"]["lore"]["delivery"] == "tools"
