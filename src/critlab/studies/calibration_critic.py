"""Compares a critic's verdicts with labels. Its opinions cost money or minutes, so each is kept at once."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from critlab.agents.critic import Critic
from critlab.core.digests import digest
from critlab.core.verdict import Verdict
from critlab.errors import InputError, StopRunError
from critlab.files.tables import read_json_lines
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.rubric import Rubric
from critlab.studies.calibration import Calibration, Graded, Labelled, require_cases

FAILED_CALLS = ("error", "timeout")
"""The n/a reasons that say nothing about the critic, and are asked again on resuming."""

_GIVE_UP_AFTER = 5


async def calibrate_critic(
    critic: Critic,
    cases: Iterable[Labelled],
    *,
    out: str | PathLike[str] | None = None,
    concurrency: int = 1,
    on_progress: Callable[[int, int], None] | None = None,
) -> Calibration:
    """Ask the critic about each text. Opinions are added to the JSON lines file `out`, and none there is asked again.

    A critic's failure is an n/a. After five failed calls in a row it gives up, with a `StopRunError`.
    """
    labelled = require_cases(cases)
    if concurrency < 1:
        raise InputError(f"The concurrency is a whole number from 1 up, not {concurrency!r}.")
    record = _Record(Path(out) if out else None, critic)
    verdicts = [record.verdicts.get(record.key(case)) for case in labelled]
    waiting = [index for index, verdict in enumerate(verdicts) if verdict is None]
    done, queue = len(labelled) - len(waiting), iter(waiting)
    failures: list[Verdict] = []

    async def work() -> None:
        nonlocal done
        while len(failures) < _GIVE_UP_AFTER and (index := next(queue, None)) is not None:
            case = labelled[index]
            verdict = verdicts[index] = await critic.review(case.text, prompt=case.prompt)
            if verdict.reason in FAILED_CALLS:
                failures.append(verdict)
            else:
                failures.clear()
                record.add(Graded(case, verdict))
            done += 1
            if on_progress:
                on_progress(done, len(labelled))

    await asyncio.gather(*(work() for _ in range(concurrency)))
    if done < len(labelled):
        kept = f" What it did say is kept in {out}." if out else ""
        raise StopRunError(f"Stopped after {_GIVE_UP_AFTER} failed calls in a row.{kept} {failures[-1].detail}")
    pairs = zip(labelled, verdicts, strict=True)
    return Calibration(tuple(Graded(case, verdict) for case, verdict in pairs if verdict is not None))


def criteria_of(rubric: Rubric) -> dict[str, str]:
    """A rubric's checks in words, for a critic: a limit as it stands, and any other check by its feedback."""
    return {check.id: _in_words(check, rubric) for check in rubric.checks}


def _in_words(check: Check, rubric: Rubric) -> str:
    if check.kind in ("words", "lines"):
        bounds = {"at least": getattr(check, f"min_{check.kind}"), "at most": getattr(check, f"max_{check.kind}")}
        return f"It has {' and '.join(f'{side} {n}' for side, n in bounds.items() if n is not None)} {check.kind}."
    usual = (
        "It answers, and does not decline." if check.no_abstention else "It is valid JSON." if check.valid_json else ""
    )
    if words := check.feedback or usual:
        return words
    raise InputError(
        f"Check {check.id!r} of {rubric.name} has no `feedback` to tell a critic what it asks for. "
        "Add some, or give the criteria with --criterion."
    )


class _Record:
    """The opinions in a file. It is also a file of labels, with the verdicts in the column `verdict`."""

    def __init__(self, path: Path | None, critic: Critic) -> None:
        self._path = path
        self._critic = critic.describe()
        self.verdicts: dict[str, Verdict] = {}
        if path is None:
            return
        if path.is_file() and path.stat().st_size:
            self._read(path)
        # Found out now, and not after the first paid call.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()

    def key(self, case: Labelled) -> str:
        return digest([case.id, case.text, case.prompt])

    def add(self, graded: Graded) -> None:
        if self._path:
            row = {
                "key": self.key(graded.case),
                **graded.to_dict(),
                "prompt": graded.case.prompt,
                "critic": self._critic,
            }
            with self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(row) + "\n")

    def _read(self, path: Path) -> None:
        data = path.read_bytes()
        if b"\n" not in data and data.startswith(b'{"key": "'):  # Torn in its first line.
            path.write_bytes(b"")
            return
        table = read_json_lines(path)
        for row in table.rows:
            try:
                self.verdicts[row.cells["key"]] = Verdict.from_dict(row.cells["verdict"])
            except (KeyError, TypeError, ValueError):
                raise table.error(row, "this is not an opinion that calibration wrote. Choose another --out.") from None
            if row.cells.get("critic") != self._critic:
                raise table.error(row, "this opinion is of another model or other criteria. Choose another --out.")
        if not data.endswith(b"\n"):
            with path.open("r+b") as file:
                # A torn line would otherwise run into the next one.
                file.seek(data.rfind(b"\n") + 1 if table.notes else len(data))
                file.truncate()
                file.write(b"" if table.notes else b"\n")
