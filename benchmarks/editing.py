"""What an editing attempt costs in time and in storage, on a repository of 20,000 files and 300 MB."""

import asyncio
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

FILES, FILE_BYTES, ROUNDS, ATTEMPTS = 20_000, 15_000, 5, 100


def make_repository(folder: Path) -> None:
    chance = random.Random(0)
    for number in range(FILES):
        path = folder / f"package{number // 400}/module{number // 20}/file{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(chance.randbytes(FILE_BYTES // 2).hex())


async def copying(folder: Path) -> tuple[float, float]:
    """The best seconds of a few rounds, taken in turns: to make a copy and collect its changes, and for `cp -a`."""
    from critlab.core.answer import Answer
    from critlab.subjects.sandbox.copy import working_copy
    from critlab.subjects.sandbox.isolation import Isolation
    from critlab.subjects.workspaces.origin import Origin

    started = time.perf_counter()
    workspace = Origin(folder, isolation=Isolation()).workspace
    await workspace.prepare()
    print(
        f"Reading the repository and making its commit, once a run: {time.perf_counter() - started:.1f} s",
        file=sys.stderr,
    )
    ours, theirs = [], []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        async with working_copy(workspace.snapshot, Isolation()) as copy:
            await copy.workspace.run(
                "echo edited >>package0/module0/file0.txt; rm package0/module0/file1.txt", shell=True
            )
            assert len((await copy.recorded(Answer())).changes or ()) == 2
            ours.append(time.perf_counter() - started)
        started = time.perf_counter()
        subprocess.run(["cp", "-a", folder, folder.with_name("plain-copy")], check=True)
        theirs.append(time.perf_counter() - started)
        shutil.rmtree(folder.with_name("plain-copy"))
    return min(ours), min(theirs)


def storing(folder: Path) -> tuple[float, float]:
    """The megabytes of a run with many attempts that each change one file, and of a run with one."""
    import critlab

    async def subject(request: critlab.Request) -> critlab.Answer:
        return critlab.Answer("Done.", changes={"package0/module0/file0.txt": f"{request.trial} " * (FILE_BYTES // 3)})

    task = critlab.Task("t", "Edit it.", critlab.Rubric(must="Done"), workspace=folder)
    sizes = []
    for attempts in (1, ATTEMPTS):
        out = folder.with_name(f"run-{attempts}")
        critlab.Experiment([task], [critlab.Arm("a", subject)], attempts).run_sync(out)
        sizes.append(sum(path.stat().st_size for path in out.iterdir()) / 1e6)
    return sizes[1], sizes[0]


def measure(scratch: Path) -> tuple[tuple[float, float], tuple[float, float]]:
    make_repository(folder := scratch / "repository")
    return asyncio.run(copying(folder)), storing(folder)
