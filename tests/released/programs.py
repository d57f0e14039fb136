"""Programs written against the first release. Their source is part of what their stored runs recorded: don't edit it.

Each takes a run folder, and asks a provider at the addresses in the environment. Their runs in data/released were
stopped halfway, by an account that ran out of credit.
"""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner
from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput

import critlab
from critlab.cli import main

MODEL = "openai-chat:gpt-5"
REPLY = json.dumps({"message": "yes please"})
SUITE = """\
name: manners
trials: 2
settings: {temperature: 0}
instructions: Be brief.
arms:
  cold:
  guided: {guidance: CLAUDE.md}
  revising: {guidance: CLAUDE.md, capabilities: [{Reflect: {rubric: json-only}}]}
tasks:
  - {id: greet, prompt: Greet me., clue: Say please., rubric: {must: please}}
  - {id: part, prompt: Say goodbye., rubric: json-only}
"""


class Reply(BaseModel):
    message: str


@dataclass
class Says:
    word: str

    def grade(self, text):
        return critlab.Verdict("pass" if self.word in text else "fail")


def look_up(order: int) -> str:
    """Find an order."""
    return f"Order {order} has shipped."


def tasks():
    short = critlab.Rubric([critlab.Check("short", function=lambda text: len(text) < 99)])
    judges = {"json": critlab.Rubric.load("json-only"), "own": Says("yes"), "function": short}
    return [critlab.Task(name, f"Answer {name}.", judge, data={"n": 1}) for name, judge in judges.items()]


def reflect(out):
    never = critlab.Rubric(must="never", name="never")
    loops = {
        "reflect": critlab.Reflect(never, max_drafts=2),
        "best-of": critlab.BestOf(critlab.Rubric.load("json-only"), max_drafts=2),
        "guard": critlab.Guard(Says("yes")),
    }
    arms = [critlab.Arm(name, Agent(MODEL, capabilities=[loop])) for name, loop in loops.items()]
    critlab.Experiment(tasks(), arms, trials=2).run_sync(out, concurrency=1)


def tools(out):
    agent = Agent(MODEL, output_type=NativeOutput(Reply), tools=[look_up], instructions="Help.", retries=2)

    @agent.instructions
    def today() -> str:
        return "It is Monday."

    plain = Agent(MODEL)

    async def function(request):
        try:
            return (await plain.run(request.message)).output
        except Exception as error:
            raise critlab.StopRunError(str(error)) from error

    arms = [critlab.Arm("agent", agent), critlab.Arm("function", function)]
    critlab.Experiment(tasks(), arms, trials=2).run_sync(out, concurrency=1)


def guidance(out):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "suite.yaml").write_text(SUITE)
        Path(folder, "CLAUDE.md").write_text("# Manners\n\nAlways say please.\n")
        command("run", folder, "--model", MODEL, "--out", out)


def density(out):
    command("density", "--reader=hosted", "--sections=2", "--configs=anthropic-std-5x8-1bit", "--out", out)


def command(*arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--concurrency=1"], catch_exceptions=False)
    if result.exit_code:
        raise (critlab.StopRunError if result.exit_code == 3 else AssertionError)(result.stderr)
