"""Reflection: grade each draft, tell the model what it missed, and keep the best.

Use it when the criteria can be checked, and a model that is told of a miss can mend it.
Not when the model lacks the facts, or when the first token has to come at once.
Cost: up to `max_drafts` calls, each with the earlier drafts in its prompt; one if the first passes.
"""

from pydantic_ai import Agent

import critlab

rubric = critlab.Rubric(
    [
        critlab.Check("day", must=r"\bFriday\b", feedback="Say that it is on Friday."),
        critlab.Check("time", must=r"\b18:00\b", feedback="Give the time as 18:00."),
        critlab.Check("short", max_words=20),
    ]
)
agent = Agent(critlab.choose_model(), capabilities=[critlab.Reflect(rubric, max_drafts=3)])
result = agent.run_sync("In one sentence, tell the team that the server restarts on Friday at 6 pm.")

record = critlab.reflection(result)
for each in record.rounds:
    print(f"Draft {each.number} ({each.verdict.outcome}): {each.draft}\n{each.verdict.feedback()}")
# The run returns its best draft even if none passed, so look at `approved` before you use it.
print(f"{'Approved' if record.approved else 'Not approved'}: {result.output}")
