"""Paired A/B: put the same tasks to two set-ups, and let the statistics say whether they differ.

Use it before you adopt a prompt, a model or a capability.
Not with so few tasks as here, if the effect is small: "inconclusive" then says how many it would take.
Cost: tasks × arms × trials calls, paid once. Reports and regrades are free.
"""

import tempfile

from pydantic_ai import Agent

import critlab

CAPITALS = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome"}
tasks = [
    critlab.Task(country, f"What is the capital of {country}?", critlab.ExactRead(city))
    for country, city in CAPITALS.items()
]
model = critlab.choose_model()
# The arms differ in one thing, and the first is the baseline.
arms = [
    critlab.Arm("plain", Agent(model)),
    critlab.Arm("instructed", Agent(model, instructions="Reply with one word.")),
]
# Give a folder of your own, and a second run resumes the first.
run = critlab.Experiment(tasks, arms, trials=2).run_sync(tempfile.mkdtemp(prefix="paired-ab-"))

print(run.compare("instructed").sentence)
print(f"For the whole report: critlab report {run.path}")
