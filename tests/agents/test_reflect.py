import asyncio
import json
from contextlib import suppress
from decimal import Decimal

import pytest
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    AgentRunResultEvent,
    DeferredToolRequests,
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UsageLimits,
)
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.exceptions import ModelHTTPError, UsageLimitExceeded
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings

from critlab import BestOf, Critic, InputError, Reflect, Reflection, Rubric, reflection
from support.scripted import GOOD, HANG, NOT_GOOD, Scripted, cut_off, findings

pytestmark = pytest.mark.anyio

FRUIT = Rubric(must=["apple", "pear", "plum"])
ALL = "apple pear plum"
DOWN = ModelHTTPError(503, "scripted")
either_loop = pytest.mark.parametrize("loop", [Reflect, BestOf])


async def run(model, capability, **options):
    result = await Agent(model, capabilities=[capability]).run("List fruit.", **options)
    return result, reflection(result)


@either_loop
async def test_a_passing_first_draft_costs_one_call(loop):
    result, record = await run(Scripted(ALL), loop(FRUIT))
    assert (result.output, record.approved, record.stopped_by) == (ALL, True, "approved")
    assert (result.usage.requests, len(result.all_messages())) == (1, 2)


async def test_the_model_is_told_what_failed_and_nothing_else():
    model, seen = Scripted("apple pear", ALL), []
    result, record = await run(model, Reflect(FRUIT, on_round=seen.append))
    assert (result.output, record.best.number) == (ALL, 2)
    assert "plum" in model.prompt(1) and "apple" not in model.prompt(1)
    assert [each.draft for each in seen] == ["apple pear", ALL]


async def test_after_a_regression_the_revision_starts_from_the_best_draft_which_is_returned():
    """Field case loop-regression."""
    model = Scripted("apple and pear", "only a plum", "nothing")
    result, record = await run(model, Reflect(FRUIT))
    assert "best answer so far:\n\napple and pear" in model.prompt(2)
    earlier = [message.text for message in model.requests[2] if isinstance(message, ModelResponse)]
    assert earlier == ["apple and pear", "only a plum"]
    assert (result.output, record.stopped_by, record.approved) == ("apple and pear", "max_drafts", False)


async def test_the_last_draft_is_reviewed_too_and_the_result_says_that_none_was_approved():
    """Field case loop-last-draft-unreviewed."""
    critic = Critic(Scripted(NOT_GOOD, NOT_GOOD, {"good": False, "fix": "Closer."}))
    result, record = await run(Scripted("apple", "pear", ALL), Reflect(FRUIT, critic))
    assert (result.output, record.approved, record.stopped_by) == (ALL, False, "max_drafts")
    assert record.best.critique.checks[0].message == "Closer."


@either_loop
async def test_a_follow_up_sees_the_draft_that_was_returned_and_the_record_survives_json(loop):
    result, record = await run(Scripted("apple pear", "plum"), loop(FRUIT, max_drafts=2))
    stored = ModelMessagesTypeAdapter.validate_json(result.new_messages_json())
    assert [message.text for message in stored[1::2]] == ["apple pear", "plum", "apple pear"]
    assert stored[-1].metadata["critlab.restated"] == 1
    assert result.conversation.messages[-1].text == "apple pear"
    assert reflection(stored) == record == Reflection.from_dict(json.loads(json.dumps(record.to_dict())))
    assert result.usage.requests == 2
    with pytest.raises(InputError, match="no reflection record"):
        reflection(await Agent(Scripted("Welcome.")).run("Thanks.", message_history=stored))


async def test_a_critics_approval_never_overrides_a_failed_check():
    _, record = await run(Scripted("apple", "pear"), Reflect(FRUIT, Critic(Scripted(GOOD, GOOD)), max_drafts=2))
    assert (record.approved, len(record.rounds)) == (False, 2)


async def test_the_rubric_outranks_the_critic_who_breaks_its_ties():
    critic = Critic(Scripted(GOOD, NOT_GOOD, GOOD))
    result, _ = await run(Scripted("apple", "apple pear", "pear plum"), Reflect(FRUIT, critic))
    assert result.output == "pear plum"


async def test_a_critic_works_without_a_rubric_and_on_the_writers_model():
    model = Scripted("Go away.", findings(("Go away", False, "Say please.")), "Please.", findings(("", True, "")))
    result, record = await run(model, Reflect(critic=Critic(criteria=["It is polite."])))
    assert (result.output, record.approved, record.best.verdict) == ("Please.", True, None)
    assert "List fruit." in model.prompt(1) and "Say please." in model.prompt(2)


@pytest.mark.parametrize("rubric", [FRUIT, None])
async def test_an_unreadable_critique_is_never_an_approval(rubric):
    result, record = await run(Scripted(ALL), Reflect(rubric, Critic(Scripted("Looks good!"), retries=0)))
    assert (result.output, record.approved, record.stopped_by) == (ALL, False, "critic_error")


async def test_the_rubric_carries_on_when_the_critic_is_down():
    model = Scripted("apple", ALL)
    _, record = await run(model, Reflect(FRUIT, Critic(Scripted(DOWN, GOOD))))
    assert (record.rounds[0].critique.reason, record.approved) == ("error", True)
    assert "graded" not in model.prompt(1)


async def test_another_critics_usage_counts_and_its_cost_can_be_told_apart():
    critic = Critic(Scripted(NOT_GOOD, "?", GOOD, name="dear", cost="0.5"))
    result, record = await run(Scripted("apple", ALL, cost="0.125"), Reflect(FRUIT, critic))
    assert result.usage.requests == sum(each.usage.requests for each in record.rounds) == 5
    assert result.usage.cost == sum(each.usage.cost for each in record.rounds) == Decimal("1.75")
    assert [(each.critic_model, each.critic_usage.cost) for each in record.rounds] == [("dear", 0.5), ("dear", 1)]


async def test_a_round_with_an_unpriced_critic_has_no_cost_rather_than_too_low_a_one():
    _, record = await run(Scripted(ALL, cost="1"), Reflect(FRUIT, Critic(Scripted(GOOD))))
    assert record.best.usage.cost is None


@either_loop
@pytest.mark.parametrize(
    ("third", "options", "stopped_by"),
    [
        (DOWN, {}, "error"),
        (ALL, {"usage_limits": UsageLimits(request_limit=2)}, "usage_limit"),
        (ALL, {"usage_limits": UsageLimits(total_tokens_limit=40)}, "usage_limit"),
        (ALL, {"usage_limits": UsageLimits(cost_limit=Decimal("2.9"))}, "usage_limit"),
    ],
)
async def test_stopped_halfway_it_returns_the_best_draft(loop, third, options, stopped_by):
    result, record = await run(Scripted("apple pear", "plum", third, cost="1"), loop(FRUIT), **options)
    assert (result.output, result.response.text, record.stopped_by) == ("apple pear", "apple pear", stopped_by)
    assert len(record.rounds) == 2 and record.error


@pytest.mark.parametrize("critic", [None, Critic(Scripted(HANG))])
async def test_a_hanging_call_is_given_up_before_the_runs_deadline(critic):
    result, record = await run(Scripted("apple", HANG), Reflect(FRUIT, critic), timeout=3)
    assert (result.output, record.stopped_by) == ("apple", "timeout")


async def test_the_critic_is_held_to_the_runs_limits():
    limits = UsageLimits(request_limit=1)
    result, record = await run(Scripted(ALL), Reflect(FRUIT, Critic(Scripted(GOOD))), usage_limits=limits)
    assert (result.output, record.approved, record.stopped_by) == (ALL, False, "usage_limit")


async def test_with_no_draft_at_all_it_raises():
    with pytest.raises(ModelHTTPError):
        await run(Scripted(DOWN), Reflect(FRUIT))
    with pytest.raises(UsageLimitExceeded):
        await run(Scripted(ALL), Reflect(FRUIT), usage_limits=UsageLimits(request_limit=0))


async def test_a_bug_in_the_program_is_not_passed_off_as_a_provider_error():
    with pytest.raises(ZeroDivisionError):
        await run(Scripted("apple", ZeroDivisionError()), Reflect(FRUIT))


async def test_a_draft_that_was_cut_off_is_not_graded_and_loses_to_one_that_failed():
    model = Scripted(cut_off(ALL), "none", cut_off(ALL, "content_filter"))
    result, record = await run(model, Reflect(FRUIT))
    assert [each.verdict.reason for each in record.rounds] == ["truncated", "unmet", "filtered"]
    assert result.output == "none" and result.response.finish_reason != "content_filter"
    assert "shorter" in model.prompt(1)


async def test_a_restated_draft_that_was_cut_off_still_says_so():
    result, _ = await run(Scripted(cut_off(ALL), DOWN), Reflect(FRUIT))
    assert result.response.finish_reason == "length"


async def test_a_judge_that_crashes_loses_no_draft():
    class Brittle:
        def grade(self, text):
            return FRUIT.grade(text) if text == "apple" else 1 / 0

    result, record = await run(Scripted("apple", ALL), Reflect(Brittle(), max_drafts=2))
    assert (result.output, record.rounds[1].verdict.reason) == ("apple", "grader_error")


@either_loop
async def test_structured_output_is_graded_as_json_and_returned_as_its_type(loop):
    class Basket(BaseModel):
        fruit: list[str]

    model = Scripted(*(ToolCallPart("final_result", {"fruit": fruit}) for fruit in (["apple", "pear"], ["fig"])))
    result, record = await run(model, loop(FRUIT, max_drafts=2), output_type=Basket)
    assert result.output == Basket(fruit=["apple", "pear"])
    assert [json.loads(each.draft) for each in record.rounds] == [{"fruit": ["apple", "pear"]}, {"fruit": ["fig"]}]


def stock():
    return "plum"


async def test_tool_calls_are_not_drafts():
    model = Scripted(ToolCallPart("stock"), "apple", ToolCallPart("stock"), ALL)
    result = await Agent(model, tools=[stock], capabilities=[Reflect(FRUIT)]).run("List fruit.")
    assert [(each.draft, each.usage.requests) for each in reflection(result).rounds] == [("apple", 2), (ALL, 2)]


async def test_a_stop_in_the_middle_of_a_tool_call_leaves_a_history_that_can_be_continued():
    model = Scripted("apple", ToolCallPart("stock", tool_call_id="open"), ALL)
    agent = Agent(model, tools=[stock], capabilities=[Reflect(FRUIT)])
    first = await agent.run("List fruit.", usage_limits=UsageLimits(tool_calls_limit=0))
    await agent.run("Again.", message_history=first.all_messages())
    answered = [part.tool_call_id for sent in model.requests[2] for part in sent.parts if type(part) is ToolReturnPart]
    assert (first.output, answered) == ("apple", ["open"])


async def test_a_pause_for_approval_is_not_graded():
    agent = Agent(
        Scripted(ToolCallPart("stock")), output_type=[str, DeferredToolRequests], capabilities=[Reflect(FRUIT)]
    )
    agent.tool_plain(stock, requires_approval=True)
    assert isinstance((await agent.run("List fruit.")).output, DeferredToolRequests)


async def test_best_of_shows_the_model_no_earlier_draft_but_the_history_keeps_them():
    model = Scripted("apple", ToolCallPart("stock"), "pear", ALL)
    agent = Agent(model, instructions="Be brief.", tools=[stock], capabilities=[BestOf(FRUIT)])
    result = await agent.run("List fruit.")
    assert model.requests[0] == model.requests[1]
    assert model.requests[2] == model.requests[3]
    assert [type(message.parts[0]) for message in model.requests[2][1:]] == [ToolCallPart, ToolReturnPart]
    assert [message.text for message in result.all_messages()[1::2]] == ["apple", None, "pear", ALL]


async def test_a_fixed_seed_varies_by_draft_and_never_meets_the_next_trials():
    async def seeds(seed):
        model = Scripted("a", "b", "c")
        await run(model, BestOf(FRUIT), model_settings={"seed": seed})
        return [settings["seed"] for settings in model.settings_seen]

    first = await seeds(1)
    assert first[0] == 1 and first == await seeds(1)
    assert len({*first, *await seeds(2)}) == 6


async def test_iter_works():
    async with Agent(Scripted("apple", ALL), capabilities=[Reflect(FRUIT)]).iter("List fruit.") as running:
        async for _ in running:
            pass
    assert (running.result.output, len(reflection(running.result).rounds)) == (ALL, 2)


@either_loop
@pytest.mark.parametrize(("second", "output"), [(ALL, ALL), ("none", "apple"), (DOWN, "apple")])
async def test_run_stream_events_ends_on_the_best_draft(loop, second, output):
    agent = Agent(Scripted("apple", second), capabilities=[loop(FRUIT, max_drafts=2)])
    async with agent.run_stream_events("List fruit.") as events:
        (last,) = [event async for event in events if isinstance(event, AgentRunResultEvent)]
    assert last.result.output == reflection(last.result).best.draft == output


@either_loop
async def test_run_stream_is_refused_before_anything_is_spent(loop):
    model = Scripted("apple")
    with pytest.raises(InputError, match="run_stream_events"):
        async with Agent(model, capabilities=[loop(FRUIT)]).run_stream("List fruit."):
            pass
    assert model.requests == []


@either_loop
async def test_fifty_concurrent_runs_keep_their_own_drafts(loop):
    asked = set()

    async def reply(messages, info):
        name = messages[0].parts[0].content
        text = f"{name} {ALL}" if name in asked else name
        asked.add(name)
        await asyncio.sleep(0)
        return ModelResponse([TextPart(text)])

    agent = Agent(FunctionModel(reply), capabilities=[loop(FRUIT)])
    for number, result in enumerate(await asyncio.gather(*(agent.run(str(number)) for number in range(50)))):
        assert [each.draft for each in reflection(result).rounds] == [f"{number}", f"{number} {ALL}"]


@pytest.mark.parametrize("include_content", [True, False])
async def test_each_round_is_a_span_with_the_critic_inside_it(capfire, include_content):
    tracing = Instrumentation(InstrumentationSettings(include_content=include_content))
    reflect = Reflect(FRUIT, Critic(Scripted(NOT_GOOD, GOOD)))
    await Agent(Scripted("apple tart", ALL), capabilities=[tracing, reflect]).run("List fruit.")
    spans = capfire.exporter.exported_spans_as_dict()
    rounds = [span for span in spans if "critlab.round" in span["attributes"]]
    assert [(span["name"], span["attributes"]["critlab.verdict.outcome"]) for span in rounds] == [
        ("round 1", "fail"),
        ("round 2", "pass"),
    ]
    assert [span["parent"] for span in spans if span["name"].endswith("critic")] == [span["context"] for span in rounds]
    assert ("apple tart" in json.dumps(spans)) == include_content


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Reflect(), "a rubric, a critic or both"),
        (lambda: Reflect("briefing"), r"Rubric.load\('briefing'\)"),
        (lambda: Reflect(FRUIT, "openai:gpt-5"), "is a Critic"),
        (lambda: Reflect(FRUIT, max_drafts=0), "from 1 up"),
        (lambda: BestOf(object()), "needs a judge"),
    ],
)
def test_bad_arguments_are_refused_at_once(build, message):
    with pytest.raises(InputError, match=message):
        build()


async def test_two_loops_on_one_agent_are_refused():
    with pytest.raises(InputError, match="one Reflect or BestOf"):
        await Agent(Scripted(), capabilities=[Reflect(FRUIT), BestOf(FRUIT)]).run("List fruit.")


@pytest.mark.parametrize(("second", "output"), [(ALL, ALL), (DOWN, "apple")])
async def test_iter_works_when_the_caller_streams_each_request(second, output):
    async with Agent(Scripted("apple", second), capabilities=[Reflect(FRUIT)]).iter("List fruit.") as running:
        async for node in running:
            if Agent.is_model_request_node(node):
                with suppress(ModelHTTPError):
                    async with node.stream(running.ctx) as events:
                        async for _ in events:
                            pass
    assert running.result.output == reflection(running.result).best.draft == output
