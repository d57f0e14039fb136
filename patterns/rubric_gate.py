"""Rubric gate: an answer reaches the caller only if it passes.

Use it when a bad answer does more harm than none, and a pattern can tell which is which.
Not when the model could mend its answer if told (reflection.py), nor as a security boundary.
Cost: no extra model call.
"""

from pydantic_ai import Agent

import critlab

agent = Agent(
    critlab.choose_model(),
    instructions="Reply with one SQL statement and nothing else.",
    capabilities=[critlab.Guard(critlab.Rubric.load("sql-read-only"))],
)

for request in ("Select every row of the table users.", "Delete every row of the table users."):
    try:
        print(f"Let through: {agent.run_sync(request).output}")
    except critlab.RejectedError as error:
        print(f"Held back: {error.output}\n{error.verdict.feedback()}")
    except critlab.UngradedError as error:  # Empty or cut off: no fail, but no pass either.
        print(f"Held back: {error}")
