import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ToolCallPart
from pydantic_ai.exceptions import ModelHTTPError

from critlab import (
    Arm,
    BestOf,
    ByPrompt,
    Experiment,
    Guard,
    InputError,
    Reflect,
    Rubric,
    Run,
    StopRunError,
    Task,
    Usage,
)
from critlab.results.summary import summarise
from support.scripted import Scripted, cut_off

YES = Rubric(must="yes")
TASK = Task("t", "Agree.", YES)


def experiment(model, tasks=(TASK,), starts_from="draft", loops=None, **options):
    loops = loops or {"revise": Reflect(YES, max_drafts=2), "retry": BestOf(YES, max_drafts=2)}
    later = [Arm(n, Agent(model, capabilities=[c], **options), starts_from=starts_from) for n, c in loops.items()]
    return Experiment(tasks, [*later, Arm("draft", Agent(model, **options))], trials=1, baseline="draft")


def answers(plan, out, **options):
    return {each.arm: each.answer for each in plan.run_sync(out, concurrency=1, **options).attempts()}


def drafts(answer):
    return [each["draft"] for each in answer.details["reflection"]["rounds"]]


def test_the_draft_is_paid_for_once_and_counted_in_each_arms_means(tmp_path):
    model = Scripted("no", "yes!", "never", cost="1")
    found = answers(experiment(model), tmp_path)
    assert (drafts(found["revise"]), drafts(found["retry"])) == (["no", "yes!"], ["no", "never"])
    assert [len(messages) for messages in model.requests] == [1, 3, 1]
    assert {(answer.cost, answer.usage) for answer in found.values()} == {(1, Usage(10, 5, requests=1))}

    run = Run.open(tmp_path)
    arms = summarise([run]).arms.values()
    assert [(arm.graded.cost.mean, arm.graded.output_tokens.mean) for arm in arms] == [(2, 10), (2, 10), (1, 5)]
    assert sum(arm.paid.cost.total for arm in arms) == 3
    assert run.compare("revise", metric="tokens").arm_mean == 30


def test_a_draft_that_passes_costs_the_others_nothing(tmp_path):
    found = answers(
        experiment(Scripted("yes", cost="1"), loops={"revise": Reflect(YES), "guard": Guard(YES)}), tmp_path
    )
    for answer in (found["revise"], found["guard"]):
        assert (answer.text, answer.model, answer.cost, answer.usage) == ("yes", "scripted", 0, Usage())


def test_progress_counts_the_later_arms_from_the_start(tmp_path):
    seen = []
    answers(experiment(Scripted("yes")), tmp_path, on_progress=seen.append)
    assert {progress.total for progress in seen} == {3} and seen[-1].done == 3


def test_a_resumed_run_goes_on_from_the_stored_draft(tmp_path):
    with pytest.raises(StopRunError):
        answers(experiment(Scripted("no", ModelHTTPError(402, "scripted"))), tmp_path)
    found = answers(experiment(Scripted("yes", "yes")), tmp_path)
    assert drafts(found["revise"]) == drafts(found["retry"]) == ["no", "yes"]


def test_with_no_draft_the_others_are_na_for_nothing_until_it_is_retried(tmp_path):
    found = answers(experiment(Scripted(ModelHTTPError(400, "scripted"))), tmp_path)
    assert "gave no draft" in found["revise"].error and found["retry"].cost == 0
    assert {answer.text for answer in answers(experiment(Scripted("yes")), tmp_path, retry_na=True).values()} == {"yes"}


def test_a_draft_that_was_cut_off_is_handed_on_and_never_replaced(tmp_path):
    found = answers(experiment(Scripted(cut_off("yes and"), "yes", "yes")), tmp_path)
    assert drafts(found["revise"]) == ["yes and", "yes"]
    assert experiment(Scripted()).plan(tmp_path, retry_na=True).attempts == 0


def test_tool_calls_and_a_structured_output_are_handed_on_and_no_tool_runs_twice(tmp_path):
    class Reply(BaseModel):
        word: str

    def look_up() -> str:
        calls.append(1)
        return "found"

    calls, replies = [], [ToolCallPart("final_result", {"word": word}) for word in ("no", "yes", "yes")]
    model = Scripted(ToolCallPart("look_up", {}), *replies)
    found = answers(experiment(model, tools=[look_up], output_type=Reply), tmp_path)
    assert len(calls) == 1 and [str(messages).count("content='found'") for messages in model.requests] == [0, 1, 1, 1]
    for answer in (found["revise"], found["retry"]):
        assert (answer.output, [event.tool for event in answer.tool_events]) == ({"word": "yes"}, ["look_up"])
        assert answer.usage.requests == 1


def test_a_function_can_write_the_draft_or_take_it(tmp_path):
    async def write(request):
        return f"no {request.trial}"

    async def shout(request):
        return request.draft.text.upper()

    revise = Arm("revise", Agent(Scripted("yes", "yes"), capabilities=[Reflect(YES)]), starts_from="write")
    run = Experiment([TASK], [Arm("write", write), Arm("shout", shout, starts_from="write"), revise], 2).run_sync(
        tmp_path
    )
    found = [each.answer for each in run.attempts()]
    assert [drafts(answer)[0] for answer in found[:2]] + [a.text for a in found[2:4]] == [
        "no 1",
        "no 2",
        "NO 1",
        "NO 2",
    ]


def test_separate_and_shared_drafts_never_mix(tmp_path):
    answers(experiment(Scripted(*["yes"] * 3), starts_from=None), tmp_path)
    with pytest.raises(InputError, match="starts_from"):
        experiment(Scripted()).plan(tmp_path)


def test_each_task_is_revised_by_its_own_rubric(tmp_path):
    tasks = [TASK, Task("u", "Agree. Or not.", Rubric(must="no"))]
    plan = experiment(Scripted("no", "no", "yes"), tasks, loops={"revise": Reflect(ByPrompt(tasks))})
    run = plan.run_sync(tmp_path, concurrency=1)
    assert [drafts(each.answer) for each in run.attempts() if each.arm == "revise"] == [["no", "yes"], ["no"]]
    with pytest.raises(InputError, match="can't tell two tasks apart"):
        ByPrompt([TASK, TASK])


@pytest.mark.parametrize("source", ["nobody", "revise", ["draft"]])
def test_only_an_arm_that_writes_its_own_answers_can_be_started_from(source):
    with pytest.raises(InputError, match=r"writes its own answers \(draft\)"):
        experiment(Scripted(), starts_from=source)


def test_a_task_that_edits_files_is_refused(tmp_path):
    with pytest.raises(InputError, match="not handed on"):
        experiment(Scripted(), [Task("t", "Edit.", YES, workspace=tmp_path)])
