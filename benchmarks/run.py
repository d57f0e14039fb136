"""Every speed and memory target, each as a ratio to a reference that is measured in the same run.

python benchmarks/run.py [NAME ...]     the names are those of `BENCHMARKS`; by default, all
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
RECORDED_ANSWERS = HERE.parents[1] / "shared" / "data" / "lore-bench" / "web"
SCRATCH = tempfile.TemporaryDirectory(prefix="critlab-benchmarks-")
os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", DO_NOT_TRACK="1", LOGFIRE_IGNORE_NO_CONFIG="1")


class Row(NamedTuple):
    work: str
    ours: float
    reference: float
    against: str
    unit: str
    target: float

    @property
    def met(self) -> bool:
        return self.ours <= self.target * self.reference

    def __str__(self) -> str:
        figures = f"{self.ours:.3g} {self.unit} | {self.against}, {self.reference:.3g} {self.unit}"
        ratio = f"{self.ours / self.reference:.3g}×{'' if self.met else ' (missed)'}"
        return f"| {self.work} | {figures} | {ratio} | ≤ {self.target:g}× |"


@cache
def workload(name: str, attempts: int, folder: str = "") -> dict[str, float]:
    path = Path(SCRATCH.name) / (folder or f"{name}-{attempts}")
    command = [sys.executable, HERE / "workloads.py", name, str(attempts), path]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def cpu() -> Iterator[Row]:
    ours = workload("critlab_run", 10_000)["cpu"] / 10
    work = "CPU an attempt, 10,000 instant attempts, each graded and stored"
    yield Row(work, ours, workload("pydantic_evals_run", 10_000)["cpu"] / 10, "pydantic-evals", "ms", 0.5)
    yield Row("The same", ours, workload("inspect_run", 10_000)["cpu"] / 10, "Inspect", "ms", 0.05)


def sdk() -> Iterator[Row]:
    from sdk import measure

    ours, bare = measure(Path(SCRATCH.name))
    yield Row("CPU an attempt of a suite, through OpenAI's SDK", ours, bare, "a bare pydantic-ai agent", "ms", 2)


def memory() -> Iterator[Row]:
    large, small = (workload("critlab_run", attempts)["peak_mb"] for attempts in (100_000, 10_000))
    yield Row("Peak memory, 100,000 attempts of 2 kB", large, small, "10,000 attempts", "MB", 1.5)


def overlap() -> Iterator[Row]:
    walls = sorted(workload("critlab_slow_subject", 1000, f"slow-{number}")["wall"] for number in range(5))
    yield Row("1,000 attempts of 100 ms at concurrency 100 (median of 5)", walls[2], 1.0, "the ideal", "s", 1.2)
    walls = sorted(workload("critlab_slow_grader", 1000, f"graded-{number}")["wall"] for number in range(5))
    yield Row("The same, each with a grade of 100 ms", walls[2], 1.1, "the ideal", "s", 1.3)


def start() -> Iterator[Row]:
    def seconds(*arguments: str) -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    commands = (
        ("-c", "import pydantic_evals"),
        ("-c", "import critlab; critlab.Rubric(must='yes', scope='code').grade('```\\nyes\\n```')"),
        ("-m", "critlab", "--help"),
    )
    theirs, grade, usage = map(min, zip(*([seconds(*command) for command in commands] for _ in range(5)), strict=True))
    yield Row("Start Python, `import critlab`, grade one answer", grade, theirs, "`import pydantic_evals`", "s", 0.2)
    yield Row("`critlab --help`", usage, theirs, "`import pydantic_evals`", "s", 0.25)


def grading() -> Iterator[Row]:
    from grading import measure

    if not RECORDED_ANSWERS.is_dir():
        print("Skipped grading: lore-plugin's answers are not beside this checkout. See grading.py.", file=sys.stderr)
        return
    found = measure(RECORDED_ANSWERS)
    yield Row("Extract and grade a recorded answer", found["critlab"], found["plain_re"], "plain `re`", "µs", 1.0)


def regrade() -> Iterator[Row]:
    def seconds(attempts: int) -> float:
        workload("critlab_run", attempts)
        return workload("critlab_regrade_and_report", attempts, f"critlab_run-{attempts}")["wall"]

    yield Row("Regrade and report 100,000 attempts", seconds(100_000), seconds(10_000), "10,000 attempts", "s", 12)


def editing() -> Iterator[Row]:
    from editing import measure

    copying, storing = measure(Path(SCRATCH.name))
    yield Row("Copy 20,000 files of 300 MB for an attempt, and collect its changes", *copying, "`cp -a`", "s", 1.5)
    yield Row("The store after 100 such attempts", *storing, "one attempt", "MB", 1.05)


def render() -> Iterator[Row]:
    from render import TARGET, measure

    for name, antialias in (("1-bit", False), ("anti-aliased", True)):
        whole, encoding = (1e3 * seconds for seconds in measure(antialias))
        yield Row(f"A full 1568×728 page to PNG, {name}", whole, encoding, "encoding it alone", "ms", TARGET)


BENCHMARKS = {each.__name__: each for each in (cpu, sdk, memory, overlap, start, grading, regrade, editing, render)}


def main(names: list[str]) -> int:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"There is no benchmark {min(unknown)!r}; they are {', '.join(BENCHMARKS)}.")
    print("| Work | critlab | Reference | Ratio | Target |\n|---|--:|---|--:|--:|", flush=True)
    missed = 0
    with SCRATCH:
        for row in (row for name in names or BENCHMARKS for row in BENCHMARKS[name]()):
            print(row, flush=True)
            missed += not row.met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
