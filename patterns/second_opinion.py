"""Second opinion: let the free detector settle the plain cases, and send only those it is unsure of to a critic.

Use it to count declines among many answers, or in languages that the detector doesn't know.
Not before `critlab calibrate` shows that the critic is right more often than the detector on such answers.
Cost: one critic call for each unsure answer, and a second when its reply has to be asked for again.
"""

import asyncio

import critlab

ANSWERS = {
    "What is the capital of Italy?": "The capital of Italy is Rome.",
    "How old is the founder?": "The document does not mention the founder's age.",
    "Qui a signé le contrat ?": "Je ne sais pas.",
}
critic = critlab.Critic(critlab.choose_model(), criteria={"answers": "It answers the question, and does not decline."})


async def main() -> None:
    for question, answer in ANSWERS.items():
        found = critlab.detect_abstention(answer)
        if found.sure:
            print(f"Detector: {'declined' if found else 'answered'}: {answer}")
        else:
            verdict = await critic.review(answer, prompt=question)
            # A critic that fails has settled nothing, so its n/a is counted neither way.
            finding = {"pass": "answered", "fail": "declined", "n/a": "undecided"}[verdict.outcome]
            print(f"Critic: {finding}: {answer}")


asyncio.run(main())
