"""Imports a lore-plugin suite's results and repairs: their verdicts as one cut, and ours as another."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from critlab.core.answer import Answer, Usage
from critlab.core.verdict import Verdict
from critlab.errors import InputError
from critlab.files.documents import Document
from critlab.results.recorded import write_run
from critlab.results.run import Run
from critlab.store.records import About, ArmRecord, Attempt
from critlab.subjects.workspaces.commands import recorded_events
from critlab.suites.arms import SuiteArm
from critlab.suites.lore_plugin_suite import BASELINE, FILE_NAME
from critlab.suites.suite import Suite


class _Raw(BaseModel):
    """One file of `raw/`."""

    task: str
    arm: str
    trial: int = Field(ge=1)
    attempt: Literal[1, 2] = 1
    text: str | None = None
    error: bool | str | None = None
    stderr: str | None = None
    verdict: Literal["pass", "fail", "n/a"] | None = None
    model: str | None = None
    reasoning_effort: str | None = None
    read_lore: bool | None = None
    tools: list[str] | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read: int | None = None
    num_turns: int | None = None
    cost_usd: float | None = None
    duration_ms: float | None = None


def recognises(path: Path) -> bool:
    return _suite_folder(path) is not None


def import_run(path: Path, out: Path) -> Run:
    """`path` is the suite's folder, or, where it has several, one set of results in it."""
    folder = _suite_folder(path)
    assert folder is not None
    suite, results = Suite.load(folder / FILE_NAME), _results_folder(path, folder)
    files = [*sorted(results.glob("raw/*.json")), *sorted(results.glob("repair/raw/*.json"))]
    source = f"Imported from lore-plugin's results in {folder.name}/{results.relative_to(folder).as_posix()}."
    return write_run(
        out,
        About(suite.name, BASELINE, notes={"source": source}),
        [task.record() for task in suite.tasks],
        [ArmRecord(arm.name, _facets(arm, folder)) for arm in suite.arms],
        (_attempt(file, repair=file.parent.parent != results) for file in files),
        recorded_by="lore-plugin",
        judges={task.id: task.judge for task in suite.tasks},
    )


def _suite_folder(path: Path) -> Path | None:
    path = path.resolve()
    if path.is_file():
        return path.parent if path.name == FILE_NAME else None
    above = [path, *path.parents[:2]] if any(path.glob("raw")) or any(path.glob("*/raw")) else [path]
    return next((folder for folder in above if (folder / FILE_NAME).is_file()), None)


def _results_folder(path: Path, suite: Path) -> Path:
    top = suite / "results" if path.is_file() or path.resolve() == suite else path.resolve()
    found = [top] if (top / "raw").is_dir() else sorted(raw.parent for raw in top.glob("*/raw"))
    if not found:
        raise InputError(f"{top} holds no PROVIDER/raw folder of answers. `critlab run {suite}` makes new ones.")
    if len(found) > 1:
        raise InputError(f"{top} holds several runs, which must not mix. Import one: {', '.join(map(str, found))}.")
    return found[0]


def _facets(arm: SuiteArm, folder: Path) -> dict[str, Any]:
    if (folder / "fixtures").is_dir():
        return arm.workspaces().describe()
    return {} if arm.name == BASELINE else {"guidance": ["lore/"]}


def _attempt(path: Path, *, repair: bool) -> Attempt:
    raw = Document.read(path).parse(_Raw)
    error = None
    if raw.error:
        error = raw.error if isinstance(raw.error, str) else (raw.stderr or "").strip()[-500:] or "The run failed."
    usage = None
    if raw.input_tokens is not None and raw.output_tokens is not None:
        usage = Usage(raw.input_tokens, raw.output_tokens, raw.cache_read or 0, requests=raw.num_turns or 0)
    answer = Answer(
        raw.text or "",
        error,
        model=raw.model,
        effort=raw.reasoning_effort,
        usage=usage,
        cost=raw.cost_usd,
        seconds=None if raw.duration_ms is None else raw.duration_ms / 1000,
        tool_events=None if raw.tools is None else recorded_events(raw.tools, workspace=f"fixtures/{raw.arm}"),
        details={"read_lore": raw.read_lore},
    )
    verdict = None if raw.verdict is None else Verdict(raw.verdict, "error" if raw.verdict == "n/a" else None)
    return Attempt(raw.task, raw.arm, raw.trial, answer, verdict, repair=repair or raw.attempt == 2)
