"""Repair: measure how often a failed answer is put right once the model is told the rule.

Use it to learn whether a failure comes from not knowing a rule, and what the second try costs.
Not to improve answers in production (reflection.py), and never count a repair as a first-try pass.
Cost: one call an attempt, and one more for each that fails. An n/a gets no repair.
"""

import tempfile
from collections import Counter

from pydantic_ai import Agent

import critlab

iso_date = critlab.Rubric(must=r"\b\d{4}-\d{2}-\d{2}\b", good=["2024-03-05"], bad=["5/3/2024"])
# Only a repair is shown the clue.
tasks = [
    critlab.Task(day, f"Write {day} in digits. Reply with the date alone.", iso_date, clue="Write dates as YYYY-MM-DD.")
    for day in ("5 March 2024", "1 July 1999")
]
arms = [critlab.Arm("model", Agent(critlab.choose_model()))]
run = critlab.Experiment(tasks, arms, trials=1).run_sync(tempfile.mkdtemp(prefix="repair-"), repair=True)

for stage, is_repair in (("First attempts", False), ("Repairs", True)):
    outcomes = Counter(attempt.verdict.outcome for attempt in run.attempts() if attempt.repair == is_repair)
    print(f"{stage}: {outcomes['pass']} passed, {outcomes['fail']} failed, {outcomes['n/a']} n/a")
print(f"For the costs: critlab report {run.path}")
