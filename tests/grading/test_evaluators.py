"""pydantic-evals datasets as tasks, and its evaluators as graders."""

from dataclasses import dataclass

import pytest
from pydantic import BaseModel
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import (
    ArgumentCorrectness,
    Contains,
    EqualsExpected,
    Evaluator,
    IsInstance,
    LLMJudge,
    MaxToolCalls,
    ToolCorrectness,
)

from critlab import Arm, Experiment, InputError, Task
from critlab.integrations.evals import Meets
from support.experiments import Counted
from support.shop import Judging, Reply, Shop, support_agent

RIGHT = Reply(intent="refund", message="Done.\nBye.")


class Ticket(BaseModel):
    text: str
    customer: str


@dataclass
class Reads(Evaluator):
    def evaluate(self, ctx):
        return (ctx.output.intent, ctx.inputs.customer, ctx.metadata["language"]) == ("refund", "ann", "de")


@dataclass
class Length(Evaluator):
    def evaluate(self, ctx):
        return len(ctx.output.message)


def verdict(tmp_path, *evaluators, expected=RIGHT):
    case = Case(inputs=Ticket(text="Refund.", customer="ann"), expected_output=expected, metadata={"language": "de"})
    arm = Arm("a", support_agent(), deps_factory=lambda request: Shop(request.data["customer"]))
    dataset = Dataset(name="shop", cases=[case], evaluators=evaluators)
    run = Experiment.from_dataset(dataset, [arm], trials=1, prompt=lambda ticket: ticket.text).run_sync(tmp_path)
    assert (run.about.name, run.tasks[0].prompt, run.tasks[0].tags) == ("shop", "Refund.", {"language": "de"})
    return next(run.attempts()).verdict


@pytest.mark.parametrize(
    ("evaluator", "outcome"),
    [
        (EqualsExpected(), "pass"),
        (IsInstance("Reply"), "pass"),
        (IsInstance("Ticket"), "fail"),
        (ToolCorrectness(["look_up", "refund"]), "pass"),
        (ToolCorrectness(["look_up", "escalate"]), "fail"),
        (ArgumentCorrectness("refund", {"order": 7}), "pass"),
        (ArgumentCorrectness("refund", {"order": 8}), "fail"),
        (MaxToolCalls(1), "fail"),
        (Reads(), "pass"),
        (lambda ctx: ctx.output.intent == "track", "fail"),
        (
            Meets({"checks": [{"scope": "tools", "must": "refund"}, {"field": "intent", "matches_expected": True}]}),
            "pass",
        ),
        (Length(), "n/a"),
    ],
)
def test_an_evaluator_sees_what_it_would_in_its_own_library(evaluator, outcome, tmp_path):
    assert verdict(tmp_path, evaluator).outcome == outcome


@pytest.mark.filterwarnings("ignore:There is no expected_output")
@pytest.mark.parametrize(
    ("expected", "outcome"), [(RIGHT.model_dump(), "pass"), (Reply(intent="a", message="b"), "fail"), (None, "n/a")]
)
def test_an_expected_output_may_be_json_and_may_not_be_missing(expected, outcome, tmp_path):
    assert verdict(tmp_path, EqualsExpected(), expected=expected).outcome == outcome


def test_a_measure_has_no_say_beside_an_assertion(tmp_path):
    assert verdict(tmp_path, Length(), EqualsExpected()).outcome == "pass"


def test_an_llm_judge_is_paid_once_and_its_cost_is_known(tmp_path):
    model = Judging()
    for more in ((), (EqualsExpected(),)):
        found = verdict(tmp_path, LLMJudge("It is polite.", model=model), *more)
    assert (found.outcome, found.cost, found.model, len(model.asked)) == ("pass", 0.01, "judge", 1)


def test_tool_evaluators_do_not_fail_a_subject_that_records_no_tools(tmp_path):
    tasks = [Task("tools", "A?", ToolCorrectness(["refund"])), Task("text", "B?", Contains("yes"))]
    run = Experiment(tasks, [Arm("a", Counted())], 1).run_sync(tmp_path)
    assert {each.task: each.verdict.outcome for each in run.attempts()} == {"tools": "n/a", "text": "pass"}


def test_a_case_keeps_its_id_when_one_is_added_above_it():
    def ids(*inputs, **options):
        dataset = Dataset(name="d", cases=[Case(inputs=each) for each in inputs])
        return [task.id for task in Experiment.from_dataset(dataset, [Arm("a", Counted())], **options).tasks]

    assert ids("b", judge=Contains("x")) == ids("a", "b", judge=Contains("x"))[1:]
    with pytest.raises(InputError, match="no evaluator"):
        ids("a")
