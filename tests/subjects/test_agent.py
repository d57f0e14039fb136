"""A real pydantic-ai agent as a subject: its deps, history, output and tool calls."""

import json
from dataclasses import replace

import pytest
from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, Tool, ToolCallPart

from critlab import Arm, Check, Experiment, InputError, Rubric, Run, StopRunError, Task
from support.scripted import Scripted
from support.shop import Reply, Shop, support_agent

RUBRIC = Rubric(
    [
        Check("intent", field="intent", matches_expected=True),
        Check("order", scope="tools", in_order=["look_up", "refund"]),
    ]
)
TASK = Task("t", "Refund order 7.", RUBRIC, expected_output={"intent": "refund"}, data={"customer": "ann"})
ANYTHING = Rubric(must=".")


def only_attempt(task, arm, out):
    [attempt] = Experiment([task], [arm], 1).run_sync(out).attempts(transcripts=True)
    return attempt


async def made_later(request):
    return Shop(**request.data)


@pytest.mark.parametrize(
    "deps", [{"deps": Shop("ann")}, {"deps_factory": lambda r: Shop(**r.data)}, {"deps_factory": made_later}]
)
def test_its_output_and_tool_calls_are_graded_and_stored(deps, tmp_path):
    attempt = only_attempt(TASK, replace(Arm("a", support_agent(), **deps), name="b"), tmp_path)
    assert attempt.verdict.outcome == "pass"
    assert attempt.answer.output == {"intent": "refund", "message": "Done.\nBye."}
    assert [(e.tool, e.arguments, e.result, e.status) for e in attempt.answer.tool_events] == [
        ("look_up", {"order": 7}, {"order": 7, "customer": "ann"}, "ok"),
        ("refund", {"order": 7}, "refunded", "ok"),
    ]


def test_they_are_in_the_export_and_the_page_and_the_deps_are_not(cli, tmp_path):
    deps = Shop("ann", ["a secret"])
    attempt = only_attempt(
        replace(TASK, tags={"language": "en"}), Arm("a", support_agent(), deps=deps), tmp_path / "run"
    )
    cli("export", tmp_path / "run", tmp_path / "export")
    export = Run.open(tmp_path / "export")
    assert list(export.attempts(transcripts=True)) == [attempt]
    assert (export.tasks[0].tags, export.tasks[0].expected_output) == ({"language": "en"}, {"intent": "refund"})
    cli("report", tmp_path / "export", "--html", tmp_path / "page.html")
    assert json.dumps('look_up: {"order":7}\n  → {"order":7,"customer":"ann"}', ensure_ascii=False) in (
        tmp_path / "page.html"
    ).read_text("utf-8")
    assert b"a secret" not in (tmp_path / "run/run.sqlite").read_bytes()


def test_with_no_deps_it_warns_and_stops_at_the_first_failure_and_then_resumes_clean(tmp_path):
    lacking = Experiment([TASK], [Arm("a", support_agent())], 20)
    assert any("deps_type" in warning for warning in lacking.plan().warnings)
    with pytest.warns(UserWarning, match="deps_type"), pytest.raises(StopRunError, match="deps_factory"):
        lacking.run_sync(tmp_path)
    run = Experiment([TASK], [Arm("a", support_agent(), deps=Shop())], 2).run_sync(tmp_path)
    assert ([a.verdict.outcome for a in run.attempts()], run.about.warnings) == (["pass"] * 2, ())


def test_deps_are_refused_where_they_would_be_ignored():
    with pytest.raises(InputError, match="only a pydantic-ai Agent"):
        Arm("a", made_later, deps=1)
    with pytest.raises(InputError, match="either"):
        Arm("a", support_agent(), deps=1, deps_factory=made_later)


def test_a_history_comes_before_the_prompt_with_the_agents_system_prompt(tmp_path):
    model, history = (
        Scripted("a", "b"),
        [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}],
    )

    def run(trials, history):
        task = Task("t", "And?", ANYTHING, message_history=history)
        return Experiment([task], [Arm("a", Agent(model, system_prompt="Be kind."))], trials).run_sync(tmp_path)

    run(1, history)
    run(2, history)
    for request in model.requests:
        assert [part.content for message in request for part in message.parts] == ["Be kind.", "Hi.", "Hello.", "And?"]
    with pytest.raises(InputError, match="message_history"):
        run(2, history[:1])


def test_a_pause_for_approval_is_no_answer(tmp_path):
    tool = Tool(lambda: "paid", name="pay", requires_approval=True)
    agent = Agent(Scripted(ToolCallPart("pay")), tools=[tool], output_type=[str, DeferredToolRequests])
    verdict = only_attempt(Task("t", "Pay.", Rubric(must="pay")), Arm("a", agent), tmp_path).verdict
    assert (verdict.outcome, verdict.reason) == ("n/a", "paused")


def test_a_function_may_return_a_structured_output(tmp_path):
    async def subject(request):
        return Reply(intent="refund", message="Done.")

    task = replace(TASK, judge=Rubric([RUBRIC.checks[0]]))
    assert only_attempt(task, Arm("a", subject), tmp_path).verdict.outcome == "pass"


@pytest.mark.parametrize(
    ("provider", "said", "reason"),
    [
        ("anthropic", None, "error"),
        ("openai", "error", "error"),
        ("openai", "abort", "error"),
        ("openai", "max_tokens", "truncated"),
        ("deepseek", "insufficient_system_resource", "error"),
        ("google", "OTHER", "error"),
        ("openai", "eos", None),
        ("openai", None, None),
    ],
)
def test_a_reply_that_the_provider_broke_off_is_not_graded(provider, said, reason, tmp_path):
    response = ModelResponse([TextPart("yes, and")], provider_name=provider, provider_details={"finish_reason": said})
    assert (
        only_attempt(Task("t", "Well?", ANYTHING), Arm("a", Agent(Scripted(response))), tmp_path).verdict.reason
        == reason
    )
