"""Answer or abstain: let the model say that it doesn't know, and count that apart from a wrong answer.

Use it when a wrong value would pass unnoticed: an id, a code, an amount.
Not for free prose, where there is no one right text. A decline shows no more than that the model declined.
Cost: no extra model call; the price is the questions that go unanswered.
"""

from pydantic_ai import Agent

import critlab

NOTE = "The code of door A is 4821. The code of door B is 4871."
agent = Agent(critlab.choose_model(), instructions="Reply with the code alone, or NOT_FOUND if the note lacks it.")

for door, code in (("A", "4821"), ("C", None)):
    result = agent.run_sync(f"Note: {NOTE}\nWhat is the code of door {door}?")
    # In production there is no answer key: this test is all that you have, and a decline goes to a person.
    declined = critlab.detect_abstention(result.output, sentinels=["NOT_FOUND"])
    if result.response.finish_reason in ("length", "content_filter"):
        outcome = "n/a, as the reply was cut short"
    elif code is None:
        outcome = "rightly declined" if declined else "answered what the note doesn't say"
    else:
        verdict = critlab.ExactRead(code, distractors=["4871"], sentinels=["NOT_FOUND"]).grade(result.output)
        outcome = verdict.reason or "read exactly"
    print(f"Door {door}: {outcome}: {result.output!r}")
