import ast
import re
import runpy
import sys
import tempfile
from pathlib import Path

import pytest
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import critlab
from support.providers import Reply, serving
from support.scripted import findings
from support.shop import clerk

FOLDER = Path(__file__).parents[2] / "patterns"
ENDINGS = {
    "rubric_gate": r"(?s)((Let through|Held back): .*){2}",
    "reflection": r"(?m)^(Approved|Not approved): ",
    "evaluator_optimizer": r"(?m)^(Approved|Not approved) after \d+ calls: ",
    "best_of_n": r"(?m)^(Approved|Not approved): ",
    "repair": r"Repairs: \d passed, \d failed, \d n/a",
    "answer_or_abstain": r"(?s)Door A: .*Door C: ",
    "second_opinion": r"Detector: answered: .*\nDetector: declined: .*\nCritic: ",
    "support_agent": r"(?s)broken.*For the whole report",
    "paired_ab": r"instructed.*\nFor the whole report",
    "online_monitoring": r"(?s)(Monitored .*){2}",
    "ci_gate": r"\d passed, \d failed, \d n/a",
}
ALL = [*ENDINGS, "plain_sdks"]


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def run_pattern(name, model=None, *arguments):
        if model:
            monkeypatch.setattr(critlab, "choose_model", lambda: model)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run_pattern


def saying(text, finish_reason="stop"):
    return FunctionModel(lambda messages, info: ModelResponse([TextPart(text)], finish_reason=finish_reason))


@pytest.mark.slow
@pytest.mark.parametrize("name", ENDINGS)
def test_it_runs_on_the_local_model(name, run):
    model = critlab.local_model("local:tiny")
    model.settings["max_tokens"] = 60  # It can ramble for a minute.
    assert re.search(ENDINGS[name], run(name, model))


@pytest.mark.parametrize("finish_reason", ["stop", "length"])
@pytest.mark.parametrize("name", ENDINGS)
def test_it_claims_no_success_for_a_model_that_never_helps(name, finish_reason, run):
    said = run(name, saying("Great question! 🎉", finish_reason))
    assert re.search(ENDINGS[name], said)
    assert not re.search(r"Approved|Let through|[1-9] passed|: passed|helps|rightly|read exactly", said)


@pytest.mark.parametrize(
    ("model", "floor", "code"), [(saying("4"), "0.9", "Gate failed: under 90%."), (saying("4 7", "length"), "0.5", 3)]
)
def test_the_ci_gate_stays_shut_on_failures_and_on_na(model, floor, code, run):
    with pytest.raises(SystemExit) as ended:
        run("ci_gate", model, floor)
    assert ended.value.code == code


def test_the_second_opinion_is_asked_only_about_the_unsure_answer(run):
    asked = []

    def criticise(messages, info):
        asked.append(str(messages))
        return ModelResponse([TextPart("Hm.")])

    assert "Critic: undecided: Je ne sais pas." in run("second_opinion", FunctionModel(criticise))
    assert asked and all("Je ne sais pas." in question for question in asked)


def test_the_ci_gate_opens_at_the_floor(run):
    assert "Gate passed" in run("ci_gate", saying("4"), "0.5")


def test_the_plain_sdks_run_against_both_apis(run, monkeypatch):
    def respond(request):
        if "rivers" in str(request.body):
            return Reply('["Nile"', finish="length")
        return "Apples!" if "/messages" in request.path else '["apple", "pear", "fig"]'

    with serving(respond, monkeypatch) as provider:
        said = run("plain_sdks")
    assert len(provider.received) == 8
    stored = critlab.Run.open(said.split()[-1])
    assert {(a.arm, a.task, a.verdict.reason) for a in stored.attempts()} == {
        ("claude", "fruits", "unmet"),
        ("gpt", "fruits", None),
        ("claude", "rivers", "truncated"),
        ("gpt", "rivers", "truncated"),
    }


def test_the_plain_sdks_ask_for_their_keys(run):
    with pytest.raises(SystemExit, match="ANTHROPIC_API_KEY"):
        run("plain_sdks")


def test_every_pattern_is_tested_and_listed():
    assert {path.stem for path in FOLDER.glob("*.py")} == set(ALL)
    assert re.findall(r"\]\((\w+)\.py\)", (FOLDER / "README.md").read_text("utf-8")) == ALL


@pytest.mark.parametrize("name", ALL)
def test_it_is_short_says_when_and_uses_only_public_names(name):
    source = (FOLDER / f"{name}.py").read_text("utf-8")
    assert len(source.splitlines()) <= 40
    assert re.search(r"\nUse it .*\nNot .*\nCost: ", ast.get_docstring(ast.parse(source)))
    assert set(re.findall(r"\bcritlab\.(\w+)", source)) <= {*critlab.__all__, "integrations"}


def test_the_support_agent_is_graded_on_its_field_its_tools_and_by_the_critic(run, tmp_path):
    def respond(messages, info):
        if not info.function_tools:
            return ModelResponse([ToolCallPart("final_result", findings(("Done.", True, "")))])
        return clerk(messages, info)

    run("support_agent", FunctionModel(respond))
    verdicts = {each.task: each.verdict for each in critlab.Run.open(tmp_path / "runs/support").attempts()}
    assert [check.id for check in verdicts["broken"].checks if check.passed] == [
        "intent",
        "looks-first",
        "It is polite.",
    ]
    assert [check.id for check in verdicts["late"].failed_checks] == ["intent"]
