"""Evaluator-optimizer: a second model call reviews each draft, for what no pattern can check.

Use it for tone or clarity, once `critlab calibrate` shows that the critic agrees with your labels.
Not for what a rubric can check, which is free and exact, nor with a critic too weak to judge.
Cost: two calls a draft, and a third when the critic's reply has to be asked for again.
"""

from pydantic_ai import Agent

import critlab

model = critlab.choose_model()
# The rubric ranks the drafts. The critic advises, and can't approve a draft that the rubric fails.
rubric = critlab.Rubric([critlab.Check("order", must=r"\b4417\b", feedback="Quote order number 4417.")])
critic = critlab.Critic(model, criteria={"apology": "It apologises without blaming the customer."})
agent = Agent(model, capabilities=[critlab.Reflect(rubric, critic, max_drafts=2)])
result = agent.run_sync("In one sentence, tell a customer that order 4417 will be two days late.")

record = critlab.reflection(result)
for each in record.rounds:
    opinion = "not asked" if each.critique is None else f"{each.critique.outcome} {each.critique.feedback()}"
    print(f"Draft {each.number}: {each.draft}\nRubric: {each.verdict.outcome}. Critic: {opinion}")
print(f"{'Approved' if record.approved else 'Not approved'} after {result.usage.requests} calls: {result.output}")
