"""The published lore benchmark's web suite, as rubrics and recorded answers."""

import json

from critlab import Rubric


def web_tasks(reference_data, scope="code"):
    """Each task's id, with its rubric and its prompt."""
    tasks = json.loads((reference_data / "lore-bench/web/tasks.json").read_text("utf-8"))["tasks"]
    return {
        task["id"]: (
            Rubric(
                must=task["compliance"],
                must_not=task["violation"],
                name=task["id"],
                scope=scope,
                dialect="javascript",
                good=task["selftest"]["good"],
                bad=task["selftest"]["bad"],
            ),
            task["prompt"],
        )
        for task in tasks
    }


def web_answers(reference_data):
    """Each first attempt, as its task's id, its arm and its record."""
    paths = sorted((reference_data / "lore-bench/web/results/codex/raw").glob("*.json"))
    return [(*path.stem.split("__")[:2], json.loads(path.read_text("utf-8"))) for path in paths]
