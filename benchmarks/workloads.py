"""One measurement in a process of its own: `python workloads.py NAME ATTEMPTS FOLDER` prints its figures as JSON.

Imports and set-up come before the clock starts. Every subject gives the same 2 kB answer.
"""

import asyncio
import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

ANSWER = "yes " + "lorem ipsum " * 170
TRIALS = 5
Work = Callable[[], object]


def _experiment(attempts: int, seconds: float = 0):
    import critlab

    async def subject(request: critlab.Request) -> str:
        if seconds:
            await asyncio.sleep(seconds)
        return f"{ANSWER}{request.trial}"

    # More attempts mean more tasks, which is the harder case for both memory and statistics.
    judge = critlab.Rubric(must="yes")
    tasks = [critlab.Task(f"t{number}", "Well?", judge) for number in range(attempts // TRIALS // 2)]
    return critlab.Experiment(tasks, [critlab.Arm("a", subject), critlab.Arm("b", subject)], TRIALS)


def critlab_run(attempts: int, folder: Path) -> Work:
    experiment = _experiment(attempts)
    return lambda: experiment.run_sync(folder, concurrency=32)


def critlab_slow_subject(attempts: int, folder: Path) -> Work:
    import filelock  # noqa: F401  The runner would import it on the clock.

    experiment = _experiment(attempts, seconds=0.1)
    return lambda: experiment.run_sync(folder, concurrency=100)


def critlab_slow_grader(attempts: int, folder: Path) -> Work:
    from dataclasses import replace

    import filelock  # noqa: F401

    import critlab

    class Slow:
        async def assess(self, submission: critlab.Submission) -> critlab.Verdict:
            await asyncio.sleep(0.1)
            return critlab.Verdict("pass", cost=0.001)

    experiment, grader = _experiment(attempts, seconds=0.1), Slow()
    experiment = replace(experiment, tasks=[replace(task, judge=grader) for task in experiment.tasks])
    return lambda: experiment.run_sync(folder, concurrency=100)


def critlab_regrade_and_report(attempts: int, folder: Path) -> Work:
    """On the folder that `critlab_run` filled."""
    import critlab
    from critlab.reports.markdown import to_markdown
    from critlab.reports.run import blocks

    judge = critlab.Rubric(must="yes", must_not=r"[12]$")

    def work() -> None:
        run = critlab.Run.open(folder)
        run.regrade([critlab.Task(task.id, task.prompt, judge) for task in run.tasks], name="again")
        to_markdown(blocks([run]))

    return work


def pydantic_evals_run(attempts: int, folder: Path) -> Work:
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import Contains

    async def subject(prompt: str) -> str:
        return f"{ANSWER}{prompt}"

    cases = [Case(name=f"t{number}", inputs="Well?") for number in range(attempts)]
    dataset = Dataset(name="benchmark", cases=cases, evaluators=[Contains("yes")])
    return lambda: dataset.evaluate_sync(subject, max_concurrency=32, progress=False)


def inspect_run(attempts: int, folder: Path) -> Work:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import includes
    from inspect_ai.solver import Generate, Solver, TaskState, solver

    @solver
    def instant() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            state.output = ModelOutput.from_content("instant", ANSWER)
            return state

        return solve

    task = inspect_ai.Task(
        [Sample("Well?", target="yes") for _ in range(attempts)], solver=instant(), scorer=includes()
    )

    def work() -> None:
        (log,) = inspect_ai.eval(task, model="none", max_samples=32, log_dir=str(folder), display="none")
        if log.status != "success":
            raise SystemExit(f"Inspect did not finish: {log.error}")

    return work


def _peak_bytes() -> int:
    """Linux's `ru_maxrss` starts from the size of the parent process, so its own record is read there."""
    if sys.platform == "linux":
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    work = globals()[sys.argv[1]](int(sys.argv[2]), Path(sys.argv[3]))
    cpu, wall = time.process_time(), time.perf_counter()
    work()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    print(json.dumps({"cpu": cpu, "wall": wall, "peak_mb": _peak_bytes() / 1e6}))
