"""A model that says what it is told to, and remembers what it was asked."""

import asyncio
import json
from decimal import Decimal

from pydantic_ai import ModelResponse, RequestUsage, TextPart, UserPromptPart
from pydantic_ai.models.function import FunctionModel

HANG = object()


class Scripted(FunctionModel):
    """Each reply is a text, a dict (said as JSON), a response part, a whole response, an error to raise, or HANG."""

    def __init__(self, *replies, name="scripted", cost=None):
        self.replies, self.requests, self.settings_seen = list(replies), [], []
        self.cost = None if cost is None else Decimal(cost)
        super().__init__(self._reply, stream_function=self._stream, model_name=name)

    def prompt(self, request):
        """The last thing that the user said in a request."""
        parts = [part for message in self.requests[request] for part in message.parts]
        return [part.content for part in parts if isinstance(part, UserPromptPart)][-1]

    async def _reply(self, messages, info):
        self.requests.append(list(messages))
        self.settings_seen.append(info.model_settings)
        reply = self.replies.pop(0)
        if reply is HANG:
            await asyncio.Event().wait()
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, ModelResponse):
            return reply
        reply = json.dumps(reply) if isinstance(reply, dict) else reply
        usage = RequestUsage(input_tokens=10, output_tokens=5, cost=self.cost)
        return ModelResponse([TextPart(reply) if isinstance(reply, str) else reply], usage=usage)

    async def _stream(self, messages, info):
        yield (await self._reply(messages, info)).text


def cut_off(text, reason="length"):
    return ModelResponse([TextPart(text)], finish_reason=reason)


def findings(*each):
    """A critic's reply, from a (quote, met, fix) for each criterion."""
    return {
        f"criterion_{number}": {"quote": quote, "met": met, "fix": fix}
        for number, (quote, met, fix) in enumerate(each, 1)
    }


GOOD = {"good": True, "fix": ""}
NOT_GOOD = {"good": False, "fix": "Be clearer."}
