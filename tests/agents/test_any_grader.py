"""The capabilities with graders of every kind, with tools, and inside an experiment."""

from decimal import Decimal

import pytest
from pydantic_ai import Agent, ToolCallPart, UsageLimitExceeded, UsageLimits
from pydantic_ai.exceptions import ModelHTTPError, ModelQuotaExceededError, ModelRateLimitError
from pydantic_evals.evaluators import Contains

from critlab import (
    Arm,
    BestOf,
    Check,
    Critic,
    Experiment,
    Guard,
    Reflect,
    RejectedError,
    Rubric,
    Run,
    StopRunError,
    Task,
    reflection,
)
from support.experiments import SAYS_YES
from support.scripted import Scripted
from support.shop import Judging, Paid, Reply, Shop, support_agent


class Async:
    async def grade(self, text):
        return SAYS_YES.grade(text)


GRADERS = [Async(), Paid(), Contains("yes"), [SAYS_YES, Critic(Judging())]]


@pytest.mark.parametrize("grader", GRADERS)
@pytest.mark.parametrize("loop", [Reflect, BestOf])
def test_a_loop_takes_any_grader(loop, grader):
    result = Agent(Scripted("no", "yes"), capabilities=[loop(grader)]).run_sync("Well?")
    assert (result.output, [each.verdict.outcome for each in reflection(result).rounds]) == ("yes", ["fail", "pass"])


@pytest.mark.parametrize("grader", GRADERS)
def test_a_guard_takes_any_grader(grader):
    agent = Agent(Scripted("yes", "no"), capabilities=[Guard(grader)])
    assert agent.run_sync("Well?").output == "yes"
    with pytest.raises(RejectedError):
        agent.run_sync("Well?")


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (Check(must_not=r"\b\d{3}-\d{2}-\d{4}\b"), "Number:\n000-12-3456"),
        (Check(max_words=3), "a\nb\nc\nd\ne\nf\ng\nh"),
    ],
)
def test_a_guard_reads_the_strings_of_a_structured_output(check, message):
    model = Scripted(ToolCallPart("final_result", {"intent": "x", "message": message}))
    with pytest.raises(RejectedError):
        Agent(model, output_type=Reply, capabilities=[Guard(Rubric([check]))]).run_sync("Well?")


def test_a_guard_sees_the_tool_calls():
    with pytest.raises(RejectedError, match="refund"):
        support_agent(capabilities=[Guard(Rubric(must_not="^refund", scope="tools"))]).run_sync("Hi.", deps=Shop())


def test_best_of_repeats_no_side_effect():
    shop = Shop()
    result = support_agent(capabilities=[BestOf(Rubric(must="never"))]).run_sync("Refund it.", deps=shop)
    assert (len(reflection(result).rounds), shop.refunds) == (3, [7])


@pytest.mark.parametrize("loop", [Reflect, BestOf])
def test_a_broken_check_buys_no_more_drafts(loop):
    broken = Rubric([Check(function=lambda text: 1 / 0)])
    record = reflection(Agent(Scripted("a", "b"), capabilities=[loop(broken)]).run_sync("Well?"))
    assert (len(record.rounds), record.stopped_by, "ZeroDivisionError" in record.error) == (1, "grader_error", True)


def test_a_call_that_crosses_the_cost_limit_loses_no_draft():
    model = Scripted("yes", "no", cost="0.01")

    def dearer(latest):
        model.cost = Decimal(5)

    agent = Agent(model, capabilities=[Reflect(Rubric(must=["yes", "please"]), on_round=dearer)])
    with pytest.raises(UsageLimitExceeded) as raised:
        agent.run_sync("Well?", usage_limits=UsageLimits(cost_limit=Decimal(1)))
    assert (raised.value.output, reflection(raised.value).best.draft) == ("yes", "yes")


def run(model, out, critic=None, as_function=False):
    agent = Agent(model, capabilities=[Reflect(SAYS_YES, critic)])

    async def function(request):
        return (await agent.run(request.message)).output

    return Experiment([Task("t", "Well?", SAYS_YES)], [Arm("a", function if as_function else agent)], 1).run_sync(out)


def test_in_an_experiment_a_rate_limit_on_a_later_draft_is_waited_out_with_no_draft_paid_twice(tmp_path):
    model = Scripted("no", ModelRateLimitError("m", "Slow down."), "yes", cost="0.1")
    [attempt] = run(model, tmp_path).attempts()
    assert (attempt.verdict.outcome, attempt.answer.cost, len(model.requests)) == ("pass", 0.2, 3)


def test_so_it_is_inside_a_function_which_starts_again(tmp_path):
    model = Scripted("no", ModelRateLimitError("m", "Slow down."), "no", "yes")
    assert next(run(model, tmp_path, as_function=True).attempts()).verdict.outcome == "pass"


@pytest.mark.parametrize("errors", [[ModelHTTPError(500, "m")], [ModelRateLimitError("m", "Slow down.")] * 3])
def test_an_outage_on_a_later_draft_is_na_and_no_fail(errors, tmp_path):
    [attempt] = run(Scripted("no", *errors), tmp_path).attempts()
    assert (attempt.verdict.outcome, attempt.verdict.reason) == ("n/a", "error")


def test_a_critic_out_of_credit_stops_the_run_and_the_draft_is_still_counted_as_spent(tmp_path, report):
    critic = Critic(Judging(ModelQuotaExceededError("judge", "No credit.")))
    with pytest.raises(StopRunError, match="out of credit"):
        run(Scripted("no", cost="0.25"), tmp_path, critic)
    assert (list(Run.open(tmp_path).attempts()), report(tmp_path)["arms"]["a"]["cost"]) == ([], 0.25)
