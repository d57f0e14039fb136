"""The way of a grader's fix: a near miss, a failing example, a wider pattern, a new cut."""

import json

import pytest

from critlab import Answer, Arm, Experiment, Rubric, Task, ToolEvent
from critlab.suites.suite import Suite

SUITE = r"""# Capitals.
arms: {only: {}}
tasks:
  - id: capital
    prompt: Name the capital of France.
    rubric:
      checks:
        - {id: city, must: '\bParis\b'}  # too narrow
        - {id: calm, must_not: '!'}
      examples:
        good:
          - Paris
        bad: [Lyon, Paris!]
"""
ANSWERS = {1: "Paris", 2: "Es la capital:\n\nParís", 3: ""}


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE, "utf-8")
    return tmp_path / "suite.yaml"


@pytest.fixture
def run(suite, tmp_path):
    async def answer(request):
        return ANSWERS[request.trial]

    Experiment(Suite.load(suite).tasks, [Arm("only", answer, version="1")]).run_sync(tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.parametrize("name_the_suite", [True, False])
def test_a_run_shows_the_near_misses_and_the_checks_that_never_vary(cli, suite, run, name_the_suite):
    arguments = ["check", *[suite] * name_the_suite, "--audit", "--run", run]
    report = json.loads(cli(*arguments, "--json").stdout)
    assert [(finding["kind"], finding["check"]) for finding in report["findings"]] == [("never_varies", "calm")]
    assert [(miss["trial"], miss["check"]) for miss in report["near_misses"]] == [(2, "city")]
    assert "1 answer failed only one check" in cli(*arguments).stdout


def test_a_fix_starts_from_a_failing_example_and_ends_in_a_new_cut(cli, suite, run):
    assert "París" in cli("label", run, "capital", "only", 2).stdout
    result = cli("label", run, "capital", "only", 2, "--good", "--to", suite, "--note", "In Spanish.")
    assert "The rubric gets it wrong" in result.stdout
    added = "          - note: In Spanish.\n            text: |-\n              Es la capital:\n\n              París\n"
    assert suite.read_text("utf-8") == SUITE.replace("        bad:", f"{added}        bad:")
    assert cli("check", suite).exit_code == 1

    suite.write_text(suite.read_text("utf-8").replace(r"\bParis", r"\bPar[ií]s"), "utf-8")
    assert cli("check", suite).exit_code == 0
    assert len(json.loads(cli("regrade", run, "--suite", suite, "--name", "wider", "--json").stdout)["flips"]) == 1


def test_a_rubric_file_takes_an_example_once(cli, run, tmp_path):
    path = tmp_path / "city.toml"
    path.write_text("must = 'Paris'  # narrow\n")
    arguments = ("label", run, "capital", "only", 2, "--to", path)
    assert [json.loads(cli(*arguments, "--bad", "--fails", "must-1", "--json").stdout)["added"] for _ in "12"] == [
        True,
        False,
    ]
    assert [(example.text, example.fails) for example in Rubric.load(path).bad] == [(ANSWERS[2], ("must-1",))]
    assert "as a bad example" in cli(*arguments, "--good").stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("capitol", "only", 1, "--good"), "Its tasks are capital"),
        (("capital", "only", 9, "--good"), "no trial 9"),
        (("capital", "only", 3, "--bad"), "n/a (empty)"),
        (("capital", "only", 2, "--bad", "--fails", "typo"), "The checks are city, calm"),
        (("capital", "only", 2), "--good or --bad"),
    ],
)
def test_a_mistake_leaves_the_file_as_it_was(cli, suite, run, arguments, words):
    result = cli("label", run, *arguments, "--to", suite)
    assert result.exit_code == 2 and words in result.stderr
    assert suite.read_text("utf-8") == SUITE


def test_a_shipped_rubric_is_never_edited(cli, run):
    assert "Copy" in cli("label", run, "capital", "only", 1, "--good", "--to", "briefing").stderr


def test_an_example_carries_the_output_and_the_tool_calls(cli, tmp_path):
    path = tmp_path / "support.yaml"
    path.write_text("checks:\n  - {field: intent, must: '^refund$'}\n  - {scope: tools, must: '^find '}\n")

    async def answer(request):
        return Answer(output={"intent": "refund"}, tool_events=(ToolEvent("find", "other", "", arguments={"id": 7}),))

    Experiment([Task("t", "Help.", Rubric.load(path))], [Arm("a", answer, version="1")], 1).run_sync(tmp_path / "run")
    assert 'Called find {"id":7}' in cli("label", tmp_path / "run", "t", "a").stdout
    assert "grades it rightly" in cli("label", tmp_path / "run", "t", "a", "--good", "--to", path).stdout
    [example] = Rubric.load(path).good
    assert (example.text, example.output, example.tools) == ("", {"intent": "refund"}, ('find {"id":7}',))
