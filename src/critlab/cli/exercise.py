"""A lab as an exercise: its starter is cut from its own `lab.py`, and its `check.py` tests a student's copy.

In `lab.py`, the lines from `# STEP 1: title` to `# END STEP` are the solution of a step; the comments that open them
stay in the starter. In `check.py`, `step_1(lab)` asserts what must hold, and its docstring is the hint.

An assertion's message is what the student is told. The tests check that each starter fails every step.
"""

from __future__ import annotations

import inspect
import re
import shutil
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from critlab.errors import InputError
from critlab.files.text import read_text

_STEP = re.compile(
    r"^(?P<indent> +)# STEP (?P<number>\d+): (?P<title>.*)\n(?P<notes>(?:(?P=indent)#.*\n)*)"
    r"(?:.*\n)+?(?P=indent)# END STEP\n",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Step:
    number: int
    title: str
    problem: str | None
    """Why the step does not hold yet, or None if it does."""
    hint: str


def load(path: Path) -> ModuleType:
    """Run a Python file as a module, from its text as it is now, and leave no bytecode beside it."""
    module = ModuleType(f"_critlab_{path.parent.name}_{path.stem}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    exec(compile(read_text(path), module.__file__, "exec", dont_inherit=True), vars(module))
    return module


def hand_over(lab: Path, target: Path) -> dict[int, str]:
    """Copy the lab to `target`, with a TODO in place of each step, and return the steps' titles."""
    if target.exists() and any(target.iterdir()):
        raise InputError(f"{target} is not empty, and nothing in it was touched: name a new or empty folder.")
    ignore = shutil.ignore_patterns("lab.py", "check.py", "__pycache__")
    shutil.copytree(lab, target, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)
    todo = r'\g<indent># TODO \g<number>: \g<title>\n\g<notes>\g<indent>raise NotImplementedError("TODO \g<number>")\n'
    (target / "lab.py").write_text(_STEP.sub(todo, _solution(lab)), encoding="utf-8")
    return _titles(lab)


def check(lab: Path, work: Path) -> list[Step]:
    """Try each of the lab's steps on the `lab.py` in `work`."""
    path = work / "lab.py"
    if not path.is_file():
        raise InputError(f"There is no {path}: give --check the folder that --copy wrote.")
    checks = load(lab / "check.py")
    try:
        attempt = load(path)
    except Exception as error:
        raise InputError(f"{path} does not load: {_describe(error, path)}") from error
    steps: list[Step] = []
    for number, title in _titles(lab).items():
        test: Callable[[ModuleType], None] = getattr(checks, f"step_{number}")
        try:
            test(attempt)
            problem = None
        except Exception as error:
            problem = _describe(error, path)
        steps.append(Step(number, title, problem, " ".join((inspect.getdoc(test) or "").split())))
    return steps


def _solution(lab: Path) -> str:
    return (lab / "lab.py").read_text(encoding="utf-8")


def _titles(lab: Path) -> dict[int, str]:
    return dict(sorted((int(step["number"]), step["title"]) for step in _STEP.finditer(_solution(lab))))


def _describe(error: Exception, path: Path) -> str:
    """What went wrong, and on which of the student's lines."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path.resolve())
    ]
    place = f" (line {lines[-1]})" if lines else ""
    if isinstance(error, NotImplementedError) and str(error).startswith("TODO"):
        return f"{error} is still to do{place}."
    if isinstance(error, AssertionError) and str(error):
        return f"{error}{place}"
    return f"{type(error).__name__}: {error}{place}"
