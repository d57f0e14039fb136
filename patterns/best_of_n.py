"""Best-of-n: ask afresh, with no feedback, until a draft passes.

Use it when the model passes some of the time, and as the control that reflection has to beat.
Not when it makes the same mistake every time, or at temperature 0.
Cost: about 1/p calls at a pass rate of p, and at most `max_drafts`.
"""

from pydantic_ai import Agent

import critlab

rubric = critlab.Rubric([critlab.Check("topic", must="(?i)coffee"), critlab.Check("short", max_words=8)])
agent = Agent(critlab.choose_model(), capabilities=[critlab.BestOf(rubric, max_drafts=4)])
result = agent.run_sync("Write one short slogan for a coffee shop.")

record = critlab.reflection(result)
for each in record.rounds:
    print(f"Draft {each.number} ({each.verdict.outcome}): {each.draft}")
print(f"{'Approved' if record.approved else 'Not approved'}: {result.output}")
