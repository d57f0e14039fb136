"""Suites as people type them."""

import json
import warnings

import pytest

from critlab import Arm, Experiment, FileWarning, Suite

SUITE = """arms: {only: {}}
tasks:
  - id: fix
    prompt: PROMPT
    rubric:
      must_not: [A-Z]
      must: |
        \\bdone$
      examples: {good: [done], bad: [Not done, not yet]}
"""


@pytest.fixture
def load(tmp_path):
    def load(prompt="Fix it.", top=""):
        (tmp_path / "suite.yaml").write_text(SUITE.replace("PROMPT", prompt) + top, "utf-8")
        with warnings.catch_warnings(record=True, action="always", category=FileWarning) as caught:
            suite = Suite.load(tmp_path)
        assert [str(each.message) for each in caught if each.category is FileWarning] == list(suite.warnings)
        return suite

    return load


@pytest.mark.parametrize("prompt", ["'Fix issue #42'", "Fix it  #later", "Fix it. # a note", "Port it to C#"])
def test_its_rubrics_are_read_as_meant_and_a_real_comment_gets_no_warning(load, prompt):
    suite = load(prompt)
    assert suite.warnings == () and suite.tasks[0].judge.selftest().passed


@pytest.mark.parametrize("prompt", ["Fix issue #42 in the parser", "Count the # signs"])
def test_a_prompt_that_is_cut_short_gets_a_warning(load, prompt):
    [warning] = load(prompt).warnings
    assert "suite.yaml, line 4, at tasks[0].prompt" in warning and f"write '{prompt}'" in warning


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("{parallel_tool_calls: no, thinking: Off}", {"parallel_tool_calls": False, "thinking": False}),
        ("{max_tokens: 1_000, seed: 1e3, temperature: +1}", {"max_tokens": 1000, "seed": 1000, "temperature": 1}),
        ("{stop_sequences: END, thinking: low}", {"stop_sequences": ["END"], "thinking": "low"}),
        ("{openai_logprobs: yes, extra_body: {a: 'no'}}", {"openai_logprobs": True, "extra_body": {"a": "no"}}),
    ],
)
def test_settings_are_read_as_meant(load, typed, meant):
    suite = load(top=f"settings: {typed}")
    assert (suite.arms[0].shared.settings, suite.warnings) == (meant, ())


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        ("settings: {temprature: 1}", "Did you mean `temperature`?"),
        ("local_settings: {max_new_tokens: 9}", "Did you mean `max_tokens`?"),
        ("settings: {openai_reasoning_efort: low}", "Did you mean `openai_reasoning_effort`?"),
        ("settings: {mirostat: 2}", "under `extra_body`"),
        ("settings: {max_tokens: 4k}", "Write a whole number"),
        ("settings: {temperature: '0.5'}", "Write 0.5, with no quotes"),
        ("settings: {extra_body: {options: {think: no}}}", "Write false for a switch"),
        ("critic: {model: test, criteria: It is kind., model_settings: {temp: 0}}", "Did you mean `temperature`?"),
    ],
)
def test_a_setting_that_would_not_work_gets_a_warning(load, typed, fix):
    [warning] = load(top=typed).warnings
    assert "line 10" in warning and fix in warning


def test_a_warning_comes_before_a_run_and_is_a_finding_of_the_audit(load, cli, tmp_path):
    [warning] = load("Fix issue #42").warnings
    assert warning in cli("run", tmp_path, "--model", "test", "--out", tmp_path / "run", "--dry-run").stderr
    findings = json.loads(cli("check", tmp_path, "--audit", "--json").stdout)["findings"]
    assert [finding["message"] for finding in findings if finding["kind"] == "file_warning"] == [warning]


def test_examples_and_stored_answers_are_held_against_the_tasks_expected_output(cli, tmp_path):
    path = tmp_path / "suite.yaml"
    rubric = "{checks: [{id: sum, matches_expected: true}], examples: {good: ['N'], bad: ['9']}}"
    text = f"arms: {{a: {{}}}}\ntasks:\n  - {{id: t, prompt: Add., expected_output: N, rubric: {rubric}}}\n"

    async def answer(request):
        return "4"

    def near_misses():
        return json.loads(cli("check", path, "--run", tmp_path / "run", "--json").stdout)["near_misses"]

    path.write_text(text.replace("N", "5"))
    Experiment(Suite.load(path).tasks, [Arm("a", answer, version="1")], 1).run_sync(tmp_path / "run")
    assert [miss["evidence"] for miss in near_misses()] == ["4"]
    cli("label", tmp_path / "run", "t", "a", "--bad", "--to", path)
    assert '"expected_output": 5' in path.read_text()
    path.write_text(text.replace("N", "4"))
    assert near_misses() == []
