import pickle

import pytest
from pydantic_ai import Agent

from critlab import Guard, Reflect, RejectedError, Rubric, UngradedError
from support.scripted import Scripted, cut_off

pytestmark = pytest.mark.anyio

APPLE = Rubric(must=["apple"])


async def guarded(*replies):
    return await Agent(Scripted(*replies), capabilities=[Guard(APPLE)]).run("Name a fruit.")


async def test_a_passing_output_goes_through():
    assert (await guarded("apple")).output == "apple"


async def test_a_failing_output_is_held_back_with_its_verdict():
    with pytest.raises(RejectedError, match="apple") as caught:
        await guarded("pear")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.output, error.verdict.outcome) == ("pear", "fail")


@pytest.mark.parametrize(
    ("reply", "reason"), [(cut_off("apple"), "truncated"), (cut_off("apple", "content_filter"), "filtered")]
)
async def test_what_cannot_be_graded_is_neither_passed_nor_rejected(reply, reason):
    with pytest.raises(UngradedError, match=reason) as caught:
        await guarded(reply)
    assert not isinstance(caught.value, RejectedError)


@pytest.mark.parametrize("order", [1, -1])
async def test_beside_reflect_it_grades_the_draft_that_is_returned(order):
    capabilities = [Guard(APPLE), Reflect(APPLE, max_drafts=2)][::order]
    assert (await Agent(Scripted("fig", "apple"), capabilities=capabilities).run("Name a fruit.")).output == "apple"
    with pytest.raises(RejectedError):
        await Agent(Scripted("fig", "pear"), capabilities=capabilities).run("Name a fruit.")


async def test_under_run_stream_a_failing_output_is_never_returned():
    outputs = []
    agent = Agent(Scripted("apple", "pear"), capabilities=[Guard(APPLE)])
    with pytest.raises(RejectedError):
        for _ in range(2):
            async with agent.run_stream("Name a fruit.") as stream:
                outputs.append(await stream.get_output())
    assert outputs == ["apple"]
