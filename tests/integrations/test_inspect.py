import json
import math
import os
import subprocess
import sys
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, includes, model_graded_qa, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

from critlab import Check, InputError, Rubric
from critlab.integrations import import_run
from critlab.integrations.inspect import meets
from support.other_tools import HANG, inspect_eval

REPLIES = {
    "good": "yes " * 40,
    "bad": "no!",
    "blank": "",
    "cut": ("yes, and", "max_tokens"),
    "filtered": ("yes", "content_filter"),
    "crashed": RuntimeError("down"),
    "slow": HANG,
    "long": "yes " * 100,
}
REASONS = {
    "good": None,
    "bad": "unmet",
    "blank": "empty",
    "cut": "truncated",
    "filtered": "filtered",
    "crashed": "error",
    "slow": "timeout",
    "long": "truncated",
}
ASSENT = {"name": "briefing", "must": "yes", "must_not": "!"}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        scorers = [includes(), meets(Rubric.from_dict(ASSENT))]
        return inspect_eval(REPLIES, scorers, folder, time_limit=4, token_limit=200, score_on_error=True, max_samples=1)


def our_reasons(log):
    return {sample.id: sample.scores["meets"].metadata["critlab_verdict"]["reason"] for sample in log.samples}


def reasons(run, cut=None):
    return {attempt.task: attempt.verdict.reason for attempt in run.attempts(cut)}


def test_an_na_stays_unscored(log):
    assert our_reasons(log) == REASONS
    scores = {sample.id: sample.scores["meets"] for sample in log.samples}
    assert (scores["good"].value, scores["bad"].value) == ("C", "I")
    assert "(line 1: '!')" in scores["bad"].explanation
    assert math.isnan(scores["slow"].value)
    result = log.results.scores[1]
    assert (result.scored_samples, result.unscored_samples, result.metrics["accuracy"].value) == (2, 6, 0.5)


def test_scoring_a_log_again_keeps_crashes_and_limits_unscored(log):
    again = inspect_ai.score(read_eval_log(log.location), meets(ASSENT), action="overwrite", display="none")
    assert our_reasons(again) == REASONS


def test_the_log_holds_the_whole_rubric_and_not_a_name_that_could_be_anothers(log):
    assert Rubric.from_dict(log.eval.scorers[1].options["rubric"]) == Rubric.from_dict(ASSENT)


def test_a_rubric_with_a_python_check_scores_too(tmp_path):
    log = inspect_eval(
        {"a": "abc", "b": "ab"}, meets(Rubric([Check("odd", function=lambda t: len(t) % 2 == 1)])), tmp_path
    )
    assert [sample.scores["meets"].value for sample in log.samples] == ["C", "I"]


@pytest.mark.slow
def test_the_inspect_command_finds_the_scorer_by_name(tmp_path):
    (tmp_path / "task.py").write_text(
        "from inspect_ai import Task, task\n"
        "from inspect_ai.dataset import Sample\n"
        "from inspect_ai.model import ModelOutput\n"
        "from inspect_ai.solver import solver\n"
        "from critlab.integrations.inspect import meets\n"
        "@solver\n"
        "def echo():\n"
        "    async def solve(state, generate):\n"
        "        state.output = ModelOutput.from_content('echo', state.input_text)\n"
        "        return state\n"
        "    return solve\n"
        "@task\n"
        "def assent():\n"
        "    return Task([Sample('yes'), Sample('no')], solver=echo(), scorer=meets({'must': 'yes'}))\n"
    )
    (tmp_path / "dissent.yaml").write_text("must: 'no'")

    def inspect(*arguments):
        command = [Path(sys.executable).with_name("inspect"), *arguments, "--display", "none"]
        subprocess.run(command, cwd=tmp_path, check=True, env=os.environ | {"INSPECT_EVAL_CTL_SERVER": "false"})
        [path] = (tmp_path / "logs").iterdir()
        return path, [[score.value for score in sample.scores.values()] for sample in read_eval_log(path).samples]

    path, scores = inspect("eval", "task.py", "--model", "mockllm/model")
    assert scores == [["C"], ["I"]]
    again = ["--scorer", "critlab/meets", "-S", "rubric=dissent.yaml", "--action", "append", "--overwrite"]
    assert inspect("score", path, *again)[1] == [["C", "I"], ["I", "C"]]


@pytest.mark.parametrize("form", ["eval", "json", "object"])
def test_an_import_takes_no_timeout_or_limit_for_a_wrong_answer(log, form, tmp_path):
    assert next(sample for sample in log.samples if sample.id == "slow").scores["includes"].value == "I"
    source = log if form == "object" else tmp_path / f"log.{form}"
    if form != "object":
        write_eval_log(read_eval_log(log.location), source)
    run = import_run(source, tmp_path / "run")
    assert reasons(run) == REASONS
    attempts = {attempt.task: attempt for attempt in run.attempts()}
    assert attempts["good"].answer.text == REPLIES["good"]
    assert (attempts["good"].arm, attempts["good"].answer.usage.input_tokens) == ("mockllm/model", 10)
    assert {task.id: task.prompt for task in run.tasks}["good"] == "Answer good."
    assert "grades answers that are n/a here" in run.about.warnings[0]


def test_our_own_scores_come_back_with_their_checks(log, tmp_path):
    run = import_run(log.location, tmp_path / "run", score="meets")
    assert next(a.verdict for a in run.attempts() if a.task == "bad") == Rubric.from_dict(ASSENT).grade("no!")
    with pytest.raises(InputError, match="It has: includes, meets"):
        import_run(log.location, tmp_path / "other", score="match")


def test_samples_that_an_interrupted_log_lacks_are_na(log, tmp_path):
    path = tmp_path / "log.json"
    write_eval_log(read_eval_log(log.location), path)
    data = json.loads(path.read_text())
    path.write_text(
        json.dumps(data | {"status": "cancelled", "samples": [s for s in data["samples"] if s["id"] != "bad"]})
    )
    assert reasons(import_run(path, tmp_path / "run")) == REASONS | {"bad": "error"}


def test_epochs_are_trials_and_partial_credit_needs_a_threshold(tmp_path):
    @scorer(metrics=[accuracy()])
    def halves():
        async def score(state, target):
            return Score(value="P" if state.epoch == 1 else "I")

        return score

    log = inspect_eval({"a": "yes"}, halves(), tmp_path / "logs", epochs=2)
    with pytest.raises(InputError, match="--pass-at"):
        import_run(log, tmp_path / "run")
    run = import_run(log, tmp_path / "run", pass_at=0.5)
    assert [(attempt.trial, attempt.verdict.outcome) for attempt in run.attempts()] == [(1, "pass"), (2, "fail")]


def test_a_damaged_archive_gets_a_message(log, tmp_path, cli):
    (tmp_path / "torn.eval").write_bytes(Path(log.location).read_bytes()[:2000])
    result = cli("import", tmp_path / "torn.eval", "--out", tmp_path / "run")
    assert (result.exit_code, "not a whole Inspect log" in result.stderr) == (2, True)
    assert not (tmp_path / "run").exists()


@pytest.fixture(scope="module")
def self_graded(tmp_path_factory):
    """The model calls a tool, answers, and is then asked to grade that answer."""

    @tool
    def area():
        async def execute(r: int):
            """The area of a square.

            Args:
                r: Its side.
            """
            return r * r

        return execute

    outputs = [
        ModelOutput.for_tool_call("mockllm/model", "area", {"r": 2}),
        *(ModelOutput.from_content("mockllm/model", text) for text in ("4", "GRADE: C")),
    ]
    for output, tokens in zip(outputs, (10, 20, 500), strict=True):
        output.usage = ModelUsage(input_tokens=tokens, output_tokens=1, total_tokens=tokens + 1)
    task = inspect_ai.Task(
        [Sample("Area?", target="4")], solver=[use_tools(area()), generate()], scorer=model_graded_qa()
    )
    folder = tmp_path_factory.mktemp("graded")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        model = get_model("mockllm/model", custom_outputs=outputs, memoize=False)
        options = {"display": "none", "log_realtime": False, "ctl_server": False}
        return inspect_ai.eval(task, model=model, log_dir=str(folder), **options)[0]


@pytest.mark.parametrize("form", ["eval", "json", "object"])
def test_a_graders_tokens_are_not_the_subjects_and_tool_calls_are_kept(self_graded, form, tmp_path):
    assert self_graded.samples[0].model_usage["mockllm/model"].input_tokens == 530
    source = self_graded if form == "object" else tmp_path / f"log.{form}"
    if form != "object":
        write_eval_log(read_eval_log(self_graded.location), source)
    [attempt] = import_run(source, tmp_path / "run").attempts()
    assert (attempt.answer.usage.input_tokens, attempt.answer.usage.output_tokens) == (30, 2)
    [call] = attempt.answer.tool_events
    assert (call.tool, call.arguments, call.status, call.result) == ("area", {"r": 2}, "ok", "4")


def test_with_no_events_a_share_that_cannot_be_told_is_unknown(self_graded, tmp_path):
    log = read_eval_log(self_graded.location, exclude_fields={"events"})
    assert next(import_run(log, tmp_path / "run").attempts()).answer.usage is None


def test_a_reply_that_is_only_a_tool_call_keeps_its_score_unless_it_was_cut_off(tmp_path):
    message = {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "function": "area", "arguments": {}}]}
    samples = [
        {
            "id": number,
            "epoch": 1,
            "input": "?",
            "output": {"choices": [{"message": message, "stop_reason": stop}]},
            "scores": {"s": {"value": value}},
        }
        for number, (value, stop) in enumerate([("C", "tool_calls"), ("I", "tool_calls"), ("I", "incomplete")])
    ]
    (tmp_path / "log.json").write_text(json.dumps({"eval": {"task": "t", "model": "m/x"}, "samples": samples}))
    assert list(reasons(import_run(tmp_path / "log.json", tmp_path / "run")).values()) == [None, "unmet", "truncated"]
