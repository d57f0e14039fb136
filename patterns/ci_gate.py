"""CI gate: fail the build when too few answers pass.

Use it on a prompt that people keep editing. For a suite, `critlab report RUN --fail-under 0.9` does the same.
Not with a floor close to the true rate, which fails builds by chance.
Cost: tasks × trials calls a build.

`python ci_gate.py 0.9` sets the floor. With none it only measures, so that you can choose one.
"""

import sys
import tempfile
from collections import Counter

from pydantic_ai import Agent

import critlab

# A rubric with examples is self-tested before anything is spent, so a broken one can't open the gate.
tasks = [
    critlab.Task(right, f"What is {question}?", critlab.Rubric(must=rf"\b{right}\b", good=[right], bad=[f"{right}0"]))
    for question, right in (("2 + 2", "4"), ("3 + 4", "7"))
]
arms = [critlab.Arm("current", Agent(critlab.choose_model(), instructions="Reply with the number alone."))]
run = critlab.Experiment(tasks, arms, trials=2).run_sync(tempfile.mkdtemp(prefix="ci-gate-"))

count = Counter(attempt.verdict.outcome for attempt in run.attempts())
print(f"{count['pass']} passed, {count['fail']} failed, {count['n/a']} n/a")
if len(sys.argv) > 1:
    floor = float(sys.argv[1])
    if count["pass"] < floor * (count["pass"] + count["fail"]):
        sys.exit(f"Gate failed: under {floor:.0%}.")
    if count["pass"] < floor * count.total():  # An n/a is no fail, but a crash must not be a way through.
        print("Gate undecided: the n/a could take it under the floor.")
        sys.exit(3)
    print("Gate passed.")
