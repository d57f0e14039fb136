"""Compares a critic's verdicts with labels. Its opinions cost money or minutes, so each is kept at once."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from critlab.agents.critic import Critic
from critlab.core.answer import Answer
from critlab.core.calls import interruption
from critlab.core.digests import digest
from critlab.core.outputs import as_json
from critlab.core.secrets import Redactor
from critlab.core.subject import Request
from critlab.core.submission import Submission
from critlab.core.verdict import Verdict
from critlab.design.arm import Arm
from critlab.design.task import Task, id_for
from critlab.errors import InputError, StopRunError
from critlab.experiments.experiment import Experiment, RunOptions
from critlab.experiments.regrading import require_limits
from critlab.experiments.runner import Progress
from critlab.files.doubts import warn
from critlab.files.tables import read_json_lines
from critlab.grading.critic_edition import CRITIC_EDITION, MIXED
from critlab.judges.adapter import Adapted, AnyGrader, adapt
from critlab.judges.rubrics.checks import Check
from critlab.judges.rubrics.rubric import Rubric
from critlab.studies.agreement import Calibration, Graded, Labelled, require_cases

FAILED_CALLS = ("error", "timeout")
"""The n/a reasons that say nothing about the critic, and are asked again on resuming."""

_GIVE_UP_AFTER = 5


async def calibrate_critic(
    critic: AnyGrader,
    cases: Iterable[Labelled],
    *,
    out: str | PathLike[str] | None = None,
    concurrency: int = 1,
    on_progress: Callable[[int, int], None] | None = None,
    max_cost: float | None = None,
) -> Calibration:
    """Ask a critic, or any other grader, about each text. It is run as an experiment whose answers are the texts.

    `out` keeps the opinions, and none there is asked for again: a folder that exists, as a run; any other path, as a
    JSON lines file. A critic's failure is an n/a. After five failed calls in a row it gives up, with a `StopRunError`.
    """
    labelled = require_cases(cases)
    require_limits(concurrency, None, max_cost)
    folder = Path(out) if out and Path(out).is_dir() else None
    graders = [_OnLabelled(each) for each in adapt(critic, "calibrate_critic")]
    opinions = _Opinions(Path(out) if out and not folder else None, critic)
    by_id: dict[str, Labelled] = {}
    for case in labelled:
        by_id[id_for(opinions.key(case), by_id)] = case
    known = {id: opinions.verdicts.get(opinions.key(case)) for id, case in by_id.items()}
    verdicts = {id: verdict for id, verdict in known.items() if verdict is not None}
    tasks = [
        Task(key, case.prompt or key, graders, data={"id": case.id, "text": case.text, "prompt": case.prompt})
        for key, case in by_id.items()
        if key not in verdicts
    ]
    failures: list[Verdict] = []

    def note(progress: Progress) -> None:
        if (attempt := progress.attempt) is None or (verdict := attempt.verdict) is None:
            return
        verdicts[attempt.task] = verdict
        failures[:] = [*failures, verdict] if verdict.reason in FAILED_CALLS else []
        if not failures:
            opinions.add(Graded(by_id[attempt.task], verdict))
        if on_progress:
            on_progress(len(verdicts), len(by_id))
        if len(failures) >= _GIVE_UP_AFTER and len(verdicts) < len(by_id):
            raise StopRunError(f"It gave up after {_GIVE_UP_AFTER} failed calls in a row. {verdict.detail}")

    with tempfile.TemporaryDirectory(prefix="critlab-") as scratch:
        if tasks:
            experiment = Experiment(tasks, [Arm("labelled", _text_of, version="1")], 1, name="calibration")
            options = RunOptions(concurrency=concurrency, max_cost=max_cost, retry_na=True, on_progress=note)
            try:
                run = await experiment.run(folder or scratch, **options)
            except StopRunError as error:
                kept = f" What it did say is kept in {out}." if out else ""
                raise StopRunError(f"{Redactor()(str(error.__cause__))}{kept}") from error
            warn([f"{out}: {MIXED}"] if MIXED in run.about.warnings else [])
            verdicts |= {each.task: each.verdict for each in run.attempts() if each.verdict is not None}
    return Calibration(tuple(Graded(case, verdicts[id]) for id, case in by_id.items()))


async def _text_of(request: Request) -> Answer:
    return Answer(request.data["text"], cost=0.0)


@dataclass(frozen=True)
class _OnLabelled:
    """A grader that is shown a text's own prompt, which unlike a task's may be empty."""

    grader: Adapted

    @property
    def name(self) -> str:
        return self.grader.name

    def describe(self) -> dict[str, Any]:
        return {"model": self.grader.model, "grader": self.grader.spec}

    def estimate(self, submission: Submission) -> float | None:
        return self.grader.estimate(submission) if self.grader.is_priced else 0.0

    async def prepare(self) -> None:
        await self.grader.prepare()

    async def assess(self, submission: Submission) -> Verdict:
        submission = Submission(answer=submission.answer, prompt=submission.data["prompt"] or "")
        if not isinstance(critic := self.grader.source, Critic):
            return await self.grader.assess(submission)
        # With no subject to take it for, a failed call keeps its own reason.
        review = await critic.consult_on(submission)
        if review.error and interruption(review.error):
            raise review.error
        return review.verdict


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


class _Opinions:
    """The opinions in a file. It is also a file of labels, with the verdicts in the column `verdict`."""

    def __init__(self, path: Path | None, critic: AnyGrader) -> None:
        self._path = path
        self._critic = (
            critic.describe()
            if isinstance(critic, Critic)
            else as_json([each.spec for each in adapt(critic, "calibrate_critic")])
        )
        self._has_critic = any(isinstance(each.source, Critic) for each in adapt(critic, "calibrate_critic"))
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
                **({"edition": CRITIC_EDITION} if self._has_critic else {}),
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
        if self._has_critic and any(row.cells.get("edition") != CRITIC_EDITION for row in table.rows):
            warn([f"{path}: {MIXED}"])
        if not data.endswith(b"\n"):
            with path.open("r+b") as file:
                # A torn line would otherwise run into the next one.
                file.seek(data.rfind(b"\n") + 1 if table.notes else len(data))
                file.truncate()
                file.write(b"" if table.notes else b"\n")
