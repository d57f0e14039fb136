"""A support agent with deps, tools and a structured output, and graders that cost money."""

from dataclasses import dataclass, field
from decimal import Decimal

from pydantic import BaseModel
from pydantic_ai import Agent, ModelResponse, RequestUsage, RunContext, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from critlab import Verdict


class Reply(BaseModel):
    intent: str
    message: str


@dataclass
class Shop:
    customer: str = "c1"
    refunds: list = field(default_factory=list)


def look_up(ctx: RunContext[Shop], order: int) -> dict:
    """Find an order."""
    return {"order": order, "customer": ctx.deps.customer}


def refund(ctx: RunContext[Shop], order: int) -> str:
    """Pay an order back."""
    ctx.deps.refunds.append(order)
    return "refunded"


def clerk(messages, info):
    """Looks the order up, refunds it, and replies."""
    done = {part.tool_name for message in messages for part in message.parts if isinstance(part, ToolReturnPart)}
    if tool := next((name for name in ("look_up", "refund") if name not in done), None):
        return ModelResponse([ToolCallPart(tool, {"order": 7})])
    return ModelResponse([ToolCallPart(info.output_tools[0].name, {"intent": "refund", "message": "Done.\nBye."})])


def support_agent(model=None, **options):
    return Agent(model or FunctionModel(clerk), deps_type=Shop, output_type=Reply, tools=[look_up, refund], **options)


class Judging(FunctionModel):
    """A critic's or an LLMJudge's model, at a cent a call. `errors` are raised first, one a call."""

    def __init__(self, *errors, approves=True):
        self.errors, self.asked, self.approves = list(errors), [], approves
        super().__init__(self._reply, model_name="judge")

    async def _reply(self, messages, info):
        self.asked.append("\n".join(str(getattr(part, "content", "")) for m in messages for part in m.parts))
        if self.errors:
            raise self.errors.pop(0)
        finding = {"quote": "", "met": self.approves, "fix": ""}
        said = {"criterion_1": finding, "good": self.approves, "fix": "", "reason": "Fine.", "pass": True, "score": 1}
        tool = info.output_tools[0]
        arguments = {key: said[key] for key in tool.parameters_json_schema["properties"]}
        return ModelResponse([ToolCallPart(tool.name, arguments)], usage=RequestUsage(cost=Decimal("0.01")))


class Paid:
    """Passes an answer that has its word, at ten cents a grade. `before` is called, and may be awaited, first."""

    def __init__(self, word="yes", before=None):
        self.word, self.before, self.seen = word, before, []

    def describe(self):
        return {"word": self.word}

    def estimate(self, submission):
        return 0.1

    async def assess(self, submission):
        if self.before:
            await self.before(submission)
        self.seen.append(submission)
        return Verdict("pass" if self.word in submission.answer.text else "fail", cost=0.1, model="paid")
