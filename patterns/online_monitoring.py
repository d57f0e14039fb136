"""Online monitoring: grade a live agent's answers in the background, and change none of them.

Use it to watch for drift, with the rubric that your tests already use.
Not to stop a bad answer (rubric_gate.py): the caller has it before it is graded.
Cost: no extra model call. With Logfire configured, each result is also a `gen_ai.evaluation.result` event.
"""

import asyncio

from pydantic_ai import Agent
from pydantic_evals.online import OnlineEvalConfig, OnlineEvaluator, wait_for_evaluations
from pydantic_evals.online_capability import OnlineEvaluation

import critlab
from critlab.integrations.evals import Meets


def alert(results, failures, context):
    failed = [f"{result.name}: {result.reason}" for result in results if result.value is False]
    ungraded = [failure.error_message for failure in failures]
    print(f"Monitored {context.inputs!r}: {'; '.join(failed + ungraded) or 'passed'}")


# Without `run_on_errors`, a run that crashes would go unseen.
watch = OnlineEvaluator(evaluator=Meets("plain-prose"), sample_rate=1.0, run_on_errors=True)
monitoring = OnlineEvaluation(evaluators=[watch], config=OnlineEvalConfig(default_sink=alert))
agent = Agent(critlab.choose_model(), instructions="Answer in one sentence.", capabilities=[monitoring])


async def main():
    for question in ("What colour is the sky?", "What do bees make?"):
        print(f"Answered: {(await agent.run(question)).output}")
    await wait_for_evaluations()


asyncio.run(main())
