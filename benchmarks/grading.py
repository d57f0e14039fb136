"""Extracting and grading recorded answers, against a plain `re` script with a naive fence pattern.

python benchmarks/grading.py FOLDER, where FOLDER is a lore-plugin suite with its results.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from critlab.suites.suite import Suite

NAIVE_FENCE = re.compile(r"```[^\n]*\n(.*?)```", re.DOTALL)
ROUNDS = 200


def measure(folder: Path) -> dict[str, float]:
    """Microseconds of CPU an answer, the best of many interleaved rounds, and their ratio."""
    tasks = json.loads((folder / "tasks.json").read_text("utf-8"))["tasks"]
    patterns = {
        task["id"]: [[re.compile(p, re.MULTILINE) for p in task[key]] for key in ("compliance", "violation")]
        for task in tasks
    }
    judges = {task.id: task.judge for task in Suite.load(folder).tasks}
    answers = [
        (path.name.partition("__")[0], json.loads(path.read_text("utf-8"))["text"])
        for path in sorted(folder.glob("results/*/raw/*.json"))
    ]

    def plain(task: str, text: str) -> bool:
        code = "\n".join(NAIVE_FENCE.findall(text)) or text
        compliance, violations = ([pattern.search(code) for pattern in group] for group in patterns[task])
        return all(compliance) and not any(violations)

    def critlab(task: str, text: str) -> bool:
        return judges[task].grade(text).outcome == "pass"

    def microseconds(grade: Callable[[str, str], bool]) -> float:
        started = time.thread_time()
        for task, text in answers:
            grade(task, text)
        return (time.thread_time() - started) / len(answers) * 1e6

    if any(plain(*answer) != critlab(*answer) for answer in answers):
        raise SystemExit("The two graders disagree, so their times can't be compared.")
    rounds = [(microseconds(critlab), microseconds(plain)) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    return {"answers": len(answers), "critlab": ours, "plain_re": theirs, "ratio": ours / theirs}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])), indent=2))
