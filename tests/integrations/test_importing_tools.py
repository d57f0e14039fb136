"""What batch APIs, promptfoo and lm-evaluation-harness write, read as it is."""

import json
from pathlib import Path

import pytest
from anthropic.types.messages import MessageBatchIndividualResponse
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from critlab import InputError, Usage
from critlab.integrations import import_run

DATA = Path(__file__).parents[1] / "data" / "other-tools"
[PICK] = DATA.glob("lm-eval/dummy/samples_pick_*")
[SUMS] = DATA.glob("lm-eval/dummy/samples_sums_*")
SAYS_YES = {"must": r"\Ayes\Z"}


def outcomes(run, cut=None):
    return {
        (a.task, a.arm, a.trial): None if a.verdict is None else a.verdict.reason or "pass" for a in run.attempts(cut)
    }


def by_task(run):
    return {task: outcome for (task, _, _), outcome in outcomes(run).items()}


def answers(run):
    return {attempt.task: attempt.answer for attempt in run.attempts()}


@pytest.fixture
def lines(tmp_path):
    def write(rows, name="batch.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write


def completion(*texts, finish="stop", **message):
    choices = [
        {"index": n, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
        for n, text in enumerate(texts)
    ]
    usage = {
        "prompt_tokens": 9,
        "completion_tokens": 2,
        "total_tokens": 11,
        "prompt_tokens_details": {"cached_tokens": 4},
    }
    reply = ChatCompletion(id="c", object="chat.completion", created=0, model="gpt-5", choices=choices, usage=usage)
    return reply.model_dump(mode="json")


def response(*output, **more):
    fixed = {"id": "r", "object": "response", "created_at": 0, "model": "gpt-5", "status": "completed"}
    tools = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return Response(**fixed | tools | more, output=list(output)).model_dump(mode="json")


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}


def openai_line(task, body, status=200):
    envelope = {"status_code": status, "request_id": "req", "body": body}
    return {"id": f"batch_req_{task}", "custom_id": task, "response": envelope, "error": None}


def anthropic_line(task, *content, stop="end_turn", result=None):
    usage = {"input_tokens": 5, "output_tokens": 2, "cache_read_input_tokens": 4}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-haiku-4-5", "usage": usage}
    result = result or {"type": "succeeded", "message": message | {"content": list(content), "stop_reason": stop}}
    return MessageBatchIndividualResponse(custom_id=task, result=result).model_dump(mode="json")


def test_an_openai_batch_of_chat_completions(lines, tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "area", "arguments": '{"r": 2}'}}
    rows = [
        openai_line("good", completion("yes")),
        openai_line("bad", completion("no")),
        openai_line("cut", completion("yes", finish="length")),
        openai_line("refused", completion(None, refusal="No.")),
        openai_line("called", completion(None, finish="tool_calls", tool_calls=[call])),
        openai_line("rejected", {"error": {"message": "Bad model.", "code": None}}, status=400),
        {"id": "b", "custom_id": "expired", "response": None, "error": {"code": "batch_expired", "message": "Late."}},
    ]
    run = import_run(lines(rows), tmp_path / "run", rubric=SAYS_YES)
    expected = {"good": "pass", "bad": "unmet", "cut": "truncated", "refused": "filtered", "called": "empty"}
    assert by_task(run) == expected | {"rejected": "error", "expired": "error"}
    found = answers(run)
    assert (found["good"].model, found["good"].usage, found["good"].cost) == ("gpt-5", Usage(9, 2, 4, 0, 1), None)
    assert [(event.tool, event.arguments) for event in found["called"].tool_events] == [("area", {"r": 2})]
    assert (found["rejected"].error, found["expired"].error) == ("HTTP 400: Bad model.", "Late.")


def test_an_openai_batch_of_responses(lines, tmp_path):
    thought = {"type": "reasoning", "id": "t", "summary": [], "content": [{"type": "reasoning_text", "text": "no"}]}
    call = {"type": "function_call", "call_id": "1", "name": "area", "arguments": "{torn"}
    rows = [
        openai_line("good", response(thought, call, said("yes"))),
        openai_line("cut", response(said("yes"), status="incomplete")),
        openai_line(
            "held", response(said("yes"), status="incomplete", incomplete_details={"reason": "content_filter"})
        ),
        openai_line("failed", response(status="failed", error={"code": "server_error", "message": "Down."})),
    ]
    run = import_run(lines(rows), tmp_path / "run", rubric=SAYS_YES)
    assert by_task(run) == {"good": "pass", "cut": "truncated", "held": "filtered", "failed": "error"}
    assert [event.arguments for event in answers(run)["good"].tool_events] == ["{torn"]


def test_an_anthropic_batch(lines, tmp_path):
    yes, thought = {"type": "text", "text": "yes"}, {"type": "thinking", "thinking": "no", "signature": ""}
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded."}}
    rows = [
        anthropic_line("errored", result={"type": "errored", "error": error}),
        anthropic_line("good", thought, yes, {"type": "tool_use", "id": "1", "name": "area", "input": {"r": 2}}),
        *(anthropic_line(stop, yes, stop=stop) for stop in ("model_context_window_exceeded", "pause_turn", "refusal")),
        *(anthropic_line(kind, result={"type": kind}) for kind in ("canceled", "expired")),
    ]
    run = import_run(lines(rows), tmp_path / "run", rubric=SAYS_YES)
    assert by_task(run) == {
        "good": "pass",
        "refusal": "filtered",
        **dict.fromkeys(("model_context_window_exceeded", "pause_turn"), "truncated"),
        **dict.fromkeys(("errored", "canceled", "expired"), "error"),
    }
    found = answers(run)
    assert (found["good"].usage, found["good"].tool_events[0].arguments) == (Usage(9, 2, 4, 0, 1), {"r": 2})
    assert found["errored"].error == "Overloaded."


def test_two_providers_batches_pair_by_custom_id_and_choices_are_trials(lines, tmp_path):
    paths = [
        lines([openai_line("a", completion("no", "yes"))], "gpt.jsonl"),
        lines([anthropic_line("a", {"type": "text", "text": "yes"})], "claude.jsonl"),
    ]
    run = import_run(paths, tmp_path / "run", rubric=SAYS_YES)
    assert outcomes(run) == {("a", "gpt", 1): "unmet", ("a", "gpt", 2): "pass", ("a", "claude", 1): "pass"}


@pytest.mark.parametrize("column", ["response", "response.choices.0.message.content"])
def test_a_reply_that_was_logged_whole_keeps_its_ending(column, lines, tmp_path):
    rows = [{"id": "a", "response": completion("yes")}, {"id": "b", "response": completion("yes", finish="length")}]
    run = import_run(lines(rows), tmp_path / "run", rubric=SAYS_YES, columns={"answer": column})
    assert by_task(run) == {"a": "pass", "b": "truncated"}


def test_an_answer_that_only_looks_like_an_envelope_is_the_answer(lines, tmp_path):
    output = {"status_code": 404, "body": "Not found"}
    assert answers(import_run(lines([{"id": "a", "output": output}]), tmp_path / "run"))["a"].output == output


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"custom_id": "a", "method": "POST", "url": "/v1/responses", "body": {}}, "the requests of a batch"),
        (openai_line("a", {"object": "list", "data": []}), "line 1: .* neither a completion"),
        (openai_line("a", {"object": "chat.completion", "choices": [7]}), "line 1: .* at choices.0"),
        ({"success": "perhaps", "promptIdx": 0, "provider": {}}, "line 1: this is not as promptfoo writes it"),
        ({"results": {}, "configs": {}}, "--log_samples"),
    ],
)
def test_a_file_that_holds_no_answers_says_so(row, message, lines, tmp_path):
    with pytest.raises(InputError, match=message):
        import_run(lines([row]), tmp_path / "run")


@pytest.mark.parametrize("name", ["arms.json", "arms.jsonl"])
def test_promptfoos_failed_assertion_is_a_fail_and_its_crash_is_na(name, tmp_path):
    run = import_run(DATA / "promptfoo" / name, tmp_path / "run")
    found, tasks = outcomes(run), ("good", "word=bad", "down", "long")
    assert {arm.name: [found[task, arm.name, 1] for task in tasks] for arm in run.arms} == {
        "echo: terse": ["unmet"] * 4,
        "echo: polite": ["pass"] * 4,
        "shop: terse": ["pass", "unmet", "error", "truncated"],
        "shop: polite": ["pass", "unmet", "error", "truncated"],
    }
    assert (run.about.baseline, len(found), len(run.about.warnings)) == ("echo: terse", 16, 1)
    good = next(a.answer for a in run.attempts() if (a.task, a.arm) == ("good", "shop: terse"))
    assert (good.text, good.cost, good.usage) == ("yes", 0.001, Usage(7, 3))


def test_promptfoos_repeats_are_trials_and_a_broken_grader_fails_nothing(tmp_path):
    run = import_run(DATA / "promptfoo" / "repeats.jsonl", tmp_path / "run")
    expected = {"good": "unmet", "data": "pass", "good unjudged": None, "good judged": "grader_error"}
    assert outcomes(run) == {(f"word={w}", "shop", trial): expected[w] for w in expected for trial in (1, 2)}
    assert answers(run)["word=data"].output == {"reply": "yes"}
    failed = next(a.verdict for a in run.attempts() if a.task == "word=good")
    assert [(check.id, check.passed) for check in failed.checks] == [("contains", True), ("zed", False)]


def test_promptfoos_scores_and_ids_can_be_chosen(tmp_path):
    path = DATA / "promptfoo" / "repeats.jsonl"
    run = import_run(path, tmp_path / "run", pass_at=0.5, columns={"task": "vars.word"})
    assert (by_task(run)["good"], by_task(run)["good judged"]) == ("pass", "grader_error")
    assert by_task(import_run(path, tmp_path / "zed", score="zed"))["word=data"] is None
    with pytest.raises(InputError, match="It has: success, score, zed"):
        import_run(path, tmp_path / "other", score="tone")


def test_the_harnesss_row_for_each_filter_is_no_trial(tmp_path):
    with pytest.raises(InputError, match="--score exact_match,strict or --score exact_match,loose"):
        import_run(SUMS, tmp_path / "run")
    strict = import_run(SUMS, tmp_path / "strict", score="strict")
    assert outcomes(strict) == {("0", "dummy", 1): "unmet", ("1", "dummy", 1): "pass", ("2", "dummy", 1): "unmet"}
    assert (strict.tasks[0].prompt, answers(strict)["0"].text) == ("What is 4+5?", "It is 9.")
    loose = import_run(SUMS, tmp_path / "loose", score="exact_match,loose")
    assert list(by_task(loose).values()) == ["pass", "pass", "unmet"]


def test_of_the_harnesss_choices_the_likeliest_is_the_answer(tmp_path):
    run = import_run(PICK, tmp_path / "run")
    assert [(a.answer.text, a.verdict.outcome) for a in run.attempts()] == [("9", "pass"), ("4", "pass"), ("7", "fail")]


def test_a_metric_that_is_no_verdict_waits_for_a_threshold(lines, tmp_path):
    path = lines([{"doc_id": 0, "resps": [["Lima"]], "filter": "none", "metrics": ["f1"], "f1": 0.6}])
    run = import_run(path, tmp_path / "run")
    assert (by_task(run), "--pass-at" in run.about.warnings[0]) == ({"0": None}, True)
    assert by_task(import_run(path, tmp_path / "again", pass_at=0.5)) == {"0": "pass"}


def test_the_order_of_the_harnesss_keys_does_not_matter(lines, tmp_path):
    rows = [
        json.loads(line, object_pairs_hook=lambda pairs: dict(pairs[::-1])) for line in PICK.read_text().splitlines()
    ]
    assert [answer.text for answer in answers(import_run(lines(rows), tmp_path / "run")).values()] == ["9", "4", "7"]


def test_half_an_emoji_loses_no_answer(lines, tmp_path):
    rows = [{"id": "a", "output": {"said": "ok \ud83d"}}, {"id": "b", "output": completion("ok 😀")}]
    rows[1]["output"]["choices"][0]["message"]["content"] += "\ud83d"
    found = answers(import_run(lines(rows), tmp_path / "run"))
    assert (found["a"].output, found["b"].text) == ({"said": "ok \ufffd"}, "ok 😀\ufffd")
