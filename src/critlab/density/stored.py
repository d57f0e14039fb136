"""A stored density run, a question at a time: each read, each misread glyph, and the pages again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from critlab.density.drawing.layout import PageStyle
from critlab.density.drawing.png import Page
from critlab.density.gate import Outcome, outcome_of
from critlab.density.readers.parcel import corpus_text, pages_of
from critlab.errors import InputError
from critlab.judges.exact_read import ExactRead
from critlab.results.run import Run
from critlab.store.records import ArmRecord, Attempt, TaskRecord, tupled

KIND = "density"
MARGIN = "gist_margin"
"""The note that holds the share of facts which a configuration may lose."""


@dataclass(frozen=True)
class Read:
    """One answer to one question."""

    arm: ArmRecord
    task: TaskRecord
    attempt: Attempt
    expected: str | None
    """None where the cut's judge is not an `ExactRead`."""

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.attempt.verdict)

    @property
    def flags(self) -> tuple[str, ...]:
        return () if self.attempt.verdict is None else self.attempt.verdict.flags

    @property
    def misread_glyphs(self) -> list[tuple[int, str, str]]:
        """Where a silent wrong read departs from the page: the place, what stood there, and what was read.

        It is empty for an answer that bears no likeness to the text.
        """
        verdict, expected = self.attempt.verdict, self.expected
        if self.outcome != "silent_wrong" or verdict is None or not (verdict.checks and expected):
            return []
        read = verdict.checks[0].evidence or ""
        if len(read) == len(expected):
            swaps = [(at, a, b) for at, (a, b) in enumerate(zip(expected, read, strict=True)) if a != b]
            if len(swaps) <= len(expected) / 4:
                return swaps
        matcher = SequenceMatcher(None, expected, read, autojunk=False)
        edits = [(a, expected[a:b], read[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
        return edits if matcher.ratio() >= 0.5 else []

    def to_dict(self) -> dict[str, Any]:
        answer, facets, data = self.attempt.answer, self.arm.facets, self.task.data
        sent = answer.details.get("sent", {})
        return {
            "configuration": self.arm.name,
            **{name: facets.get(name) for name in ("provider", "billed_as", "reader", "obtained", "source")},
            "model": answer.model,
            **{name: data.get(name) for name in ("seed", "trial", "kind", "label") if name in data},
            "question": self.task.prompt,
            "expected": self.expected,
            "answer": answer.text,
            "error": answer.error,
            "outcome": self.outcome,
            "reason": None if self.attempt.verdict is None else self.attempt.verdict.reason,
            "distractor": "distractor" in self.flags,
            "predicted": "predicted" in self.flags,
            "pages": sent.get("pages"),
            "image_tokens": sent.get("image_tokens"),
            "billed_input_tokens": answer.usage and answer.usage.input_tokens,
            "output_tokens": answer.usage and answer.usage.output_tokens,
            "cost": answer.cost,
            **{name: answer.details[name] for name in ("ocr", "gateway") if name in answer.details},
            "created": self.attempt.created,
        }


def require_density(run: Run) -> None:
    if run.about.notes.get("kind") != KIND:
        raise InputError(f"The run {run.about.name!r} is not a density run: `critlab report` shows it.")
    for task in run.tasks:
        if "kind" not in (task.data or ()):
            raise InputError(
                f"Task {task.id!r} of this density run does not say its kind: give it a question's `data`."
            )


def seeds(run: Run) -> list[int]:
    """The seeds of the run's corpora; none for an import."""
    return list(dict.fromkeys(task.data["seed"] for task in run.tasks if "seed" in task.data))


def reads(run: Run, cut: str | None = None) -> Iterator[Read]:
    """Every first attempt of a density run."""
    require_density(run)
    arms, tasks = {arm.name: arm for arm in run.arms}, {task.id: task for task in run.tasks}
    expected = {task: judge.expected for task, judge in run.judges(cut).items() if isinstance(judge, ExactRead)}
    for attempt in run.attempts(cut):
        if not attempt.repair:
            yield Read(arms[attempt.arm], tasks[attempt.task], attempt, expected.get(attempt.task))


def style_of(arm: ArmRecord) -> PageStyle | None:
    """How an arm's pages were drawn; None for a text control, a gateway or an import."""
    style: dict[str, Any] | None = arm.facets.get("style")
    return PageStyle(**tupled(style, "cell")) if style else None


def pages(run: Run, arm: str, seed: int | None = None) -> list[Page]:
    """The pages that an arm was sent for a seed (left out, its first), drawn again and checked against the record.

    A text control, a gateway and an imported run have none.
    """
    if arm not in (names := [each.name for each in run.arms]):
        raise InputError(f"{run.path} has no arm {arm!r}; its arms are {', '.join(names)}.")
    for read in reads(run):
        digests = read.attempt.answer.details.get("pages")
        if (
            read.arm.name == arm
            and digests
            and seed in (None, read.task.data["seed"])
            and (style := style_of(read.arm))
        ):
            drawn = pages_of(corpus_text(read.task.data, run.about.notes.get("text")), style)
            if [page.digest for page in drawn] != digests:
                raise InputError(f"This critlab draws other pages than {arm} was sent in {run.path}, so it shows none.")
            return list(drawn)
    return []
