"""Evaluate an agent on a file of cases: a field of its output, the tools that it called, and a critic's opinion.

Use it for an agent with deps, tools or a structured output.
Not with a model that can't call tools.
Cost: an agent run and a critic call for each case and trial, each paid once.
"""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from pydantic_ai import Agent, RunContext

from critlab import Arm, Check, Critic, Experiment, Rubric, choose_model, read_tasks


class Reply(BaseModel):
    intent: Literal["refund", "track"]
    message: str


def look_up(ctx: RunContext[str], order: int) -> str:
    return f"Order {order} of {ctx.deps} has shipped."


def refund(order: int) -> str:
    return f"Order {order} is refunded."


model = choose_model()
agent = Agent(model, deps_type=str, output_type=Reply, tools=[look_up, refund], instructions="Look the order up first.")
intent = Check("intent", field="intent", matches_expected=True)
looks_first = Check("looks-first", scope="tools", first_line=r"^look_up\b")
graders = [Rubric([intent, looks_first]), Critic(model, ["It is polite."])]
tasks = read_tasks(Path(__file__).with_name("support_cases.csv"), graders)
arm = Arm("support", agent, deps_factory=lambda request: request.data["customer"])
run = Experiment(tasks, [arm], trials=1).run_sync("runs/support")

print(run.frame().select("task", "outcome", "failed_checks"), f"\nFor the whole report: critlab report {run.path}")
