import asyncio

import pytest

from critlab.core.calls import Call
from critlab.local.turns import LONG_PREFIX_TOKENS, Turns


def waves(*requests, slots=3):
    """The requests, by number, that are at the server together, when each wave ends at once."""

    async def main():
        turns, seen = Turns(slots, 1000), []
        holds = {n: asyncio.create_task(hold(turns, *request)) for n, request in enumerate(requests)}
        await asyncio.sleep(0)
        while holds:
            seen.append([n for n, turn in zip(holds, turns._turns, strict=True) if turn.running])
            ended = [holds.pop(n) for n in seen[-1]]
            for task in ended:
                task.cancel()
            await asyncio.wait(ended)
        return seen

    return asyncio.run(main())


async def hold(turns, prompt, max_tokens, server="one"):
    async with turns.take(server, prompt, max_tokens):
        await asyncio.Event().wait()


def test_short_requests_fill_the_slots():
    assert waves(*[([1], 10)] * 4) == [[0, 1, 2], [3]]


@pytest.mark.parametrize("long", [([2] * 995, 10), ([2] * 5000, 10), ([2], None), ([2], -1)])
def test_a_long_request_gets_the_whole_context_and_is_not_overtaken(long):
    assert waves(([1], 10), long, ([3], 10)) == [[0], [1], [2]]


def test_requests_with_the_same_long_prefix_take_turns_and_hold_up_no_others():
    prefix = [7] * LONG_PREFIX_TOKENS
    assert waves(([*prefix, 1], 10), ([*prefix, 2], 10), ([3], 10)) == [[0, 2], [1]]


def test_two_models_never_compete_for_the_cores():
    assert waves(([1], 10), ([1], 10), ([1], 10, "other")) == [[0, 1], [2]]


def test_a_wait_for_the_server_is_neither_a_timeout_nor_the_calls_time():
    async def main():
        turns, call = Turns(1, 1000), Call()
        first = asyncio.create_task(hold(turns, [1], 10))
        await asyncio.sleep(0)
        asyncio.get_running_loop().call_later(1.5, first.cancel)

        async def work():
            async with turns.take("one", [2], 10):
                return call.seconds

        return await call.make(work, timeout=1)

    assert asyncio.run(main()) < 1
