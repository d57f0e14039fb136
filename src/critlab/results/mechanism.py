"""Did the agent read the guidance, and did the baseline stay away from it?

It reads only what a run stores (each arm's facets, each answer's `loaded` and `tool_events`), so it works as well on
imported runs. What the record can't tell is unknown.
"""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, Literal

from critlab.core.answer import Answer, ToolEvent
from critlab.core.verdict import Outcome
from critlab.results.run import Run
from critlab.subjects.workspaces.commands import Mention, mentions
from critlab.subjects.workspaces.startup import is_startup_file

Opened = Literal["yes", "unconfirmed", "no", "unknown"]


@dataclass(frozen=True, slots=True)
class Contact:
    """What one attempt had to do with the guidance, and with the world beyond its workspace."""

    opened: Opened
    """`unconfirmed`: it asked to read the guidance, and the record doesn't say whether that worked."""
    loaded: tuple[str, ...] = ()
    """Guidance that was in its context from the start."""
    read: tuple[str, ...] = ()
    """Guidance that a tool showed it."""
    requested: tuple[str, ...] = ()
    """Guidance that it asked to read, with no recorded outcome."""
    looked_for: tuple[str, ...] = ()
    """Its own guidance that it named and was not shown."""
    reached_for: tuple[str, ...] = ()
    """Other arms' guidance that it named."""
    outside: tuple[str, ...] = ()
    """Paths beyond its workspace that it named, whether or not it was let through."""
    tools_recorded: bool = True


@dataclass(frozen=True, slots=True)
class Finding:
    """The audit of one attempt."""

    task: str
    arm: str
    trial: int
    repair: bool
    outcome: Outcome
    contact: Contact
    guided: bool
    """Whether its arm has guidance."""
    control: bool
    """Whether its arm is the baseline, or has no guidance."""

    @property
    def opened(self) -> bool:
        return self.contact.opened in ("yes", "unconfirmed")

    @property
    def lucky_pass(self) -> bool:
        return self.guided and self.outcome == "pass" and self.contact.opened == "no"

    @property
    def failed_despite_reading(self) -> bool:
        return self.outcome == "fail" and self.opened

    @property
    def contaminated(self) -> bool:
        return self.control and bool(self.contact.reached_for or self.contact.outside)

    def to_dict(self) -> dict[str, Any]:
        place = {"task": self.task, "arm": self.arm, "trial": self.trial, "repair": self.repair}
        marks = {name: getattr(self, name) for name in ("lucky_pass", "failed_despite_reading", "contaminated")}
        return {**place, "outcome": self.outcome, **asdict(self.contact), **marks}


@dataclass(slots=True)
class Counts:
    """An arm's findings, added up."""

    guided: bool
    attempts: int = 0
    opened: int = 0
    unconfirmed: int = 0
    """Those of `opened` that rest on a request with no recorded outcome."""
    never_opened: int = 0
    unknown: int = 0
    """With guidance: whether it was opened. Without: whether the attempt reached for any."""
    lucky_passes: int = 0
    failed_despite_reading: int = 0
    reached_for_guidance: int = 0
    left_workspace: int = 0
    contaminated: int = 0

    def add(self, finding: Finding) -> None:
        contact = finding.contact
        self.attempts += 1
        self.opened += finding.opened
        self.unconfirmed += contact.opened == "unconfirmed"
        self.never_opened += self.guided and contact.opened == "no"
        self.unknown += contact.opened == "unknown" if self.guided else not contact.tools_recorded
        self.lucky_passes += finding.lucky_pass
        self.failed_despite_reading += finding.failed_despite_reading
        self.reached_for_guidance += bool(contact.reached_for)
        self.left_workspace += bool(contact.outside)
        self.contaminated += finding.contaminated


@dataclass(frozen=True)
class Mechanism:
    """The audit of a run."""

    arms: dict[str, Counts]
    """First attempts, by arm."""
    repairs: dict[str, Counts]
    """Repair attempts, for the arms that have any."""
    delivery: dict[str, str | None]
    findings: tuple[Finding, ...] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "arms": {arm: asdict(counts) for arm, counts in self.arms.items()},
            "repairs": {arm: asdict(counts) for arm, counts in self.repairs.items()},
            "findings": [finding.to_dict() for finding in self.findings],
        }


def audit_run(run: Run, cut: str | None = None) -> Mechanism | None:
    """Audit a run's attempts as one cut graded them. None if no arm has guidance."""
    facets = {arm.name: arm.facets for arm in run.arms}
    auditors = {arm: Auditor.of(arm, facets) for arm in facets}
    if not any(auditor.guidance for auditor in auditors.values()):
        return None
    sections = {task.id: task.sections for task in run.tasks}
    arms = {arm: Counts(bool(auditor.guidance)) for arm, auditor in auditors.items()}
    repairs: dict[str, Counts] = {}
    findings: list[Finding] = []
    for attempt in run.attempts(cut):
        arm, guided = attempt.arm, arms[attempt.arm].guided
        contact = auditors[arm].contact(attempt.answer, sections.get(attempt.task, ()))
        place = (attempt.task, arm, attempt.trial, bool(attempt.repair))
        outcome = "n/a" if attempt.verdict is None else attempt.verdict.outcome
        findings.append(Finding(*place, outcome, contact, guided, control=arm == run.about.baseline or not guided))
        (repairs.setdefault(arm, Counts(guided)) if attempt.repair else arms[arm]).add(findings[-1])
    return Mechanism(arms, repairs, {arm: facets[arm].get("delivery") for arm in facets}, tuple(findings))


@dataclass(frozen=True)
class Auditor:
    """Reads the answers of one arm. In place of files, guidance may name a whole folder, as in `lore/`."""

    guidance: frozenset[str]
    withheld: frozenset[str] = frozenset()
    """The guidance that only other arms have."""
    ordinary: frozenset[str] = frozenset()
    """The arm's files that are not guidance."""

    @classmethod
    def of(cls, arm: str, facets: Mapping[str, Mapping[str, Any]]) -> Auditor:
        own = facets[arm]
        guidance = frozenset[str](own.get("guidance") or ())
        files = frozenset[str](own.get("workspace") or ()).union(*own.get("fixtures", {}).values())
        everyones = frozenset[str]().union(*(other.get("guidance") or () for other in facets.values()))
        return cls(guidance, everyones - guidance - files, files - guidance)

    def contact(self, answer: Answer, sections: Collection[str] = ()) -> Contact:
        """What the answer's record shows. `sections` are those that its task concerns."""
        events = answer.tool_events or ()
        named = [(event, mention) for event in events for mention in mentions(event)]
        loaded = self._own(answer.loaded or ())
        read = self._own(path for event in events for path in event.shown or ())
        unrecorded = [(event, mention) for event, mention in named if event.shown is None and event.status != "failed"]
        requested = {
            path
            for _, mention in unrecorded
            if mention.intent in ("read", "search") and not mention.leaves_workspace
            for path in self._own([mention.word])
        }
        looked_for = {path for _, mention in named for path in self._meant(mention, self.guidance)}
        # A repository's files are not listed one by one, so a folder's name tells nothing. Nor does a path that the
        # sandbox doesn't have, or a look for a start-up file, which Codex's own prompt asks for.
        edits, walled = "sandbox" in answer.details, answer.details.get("sandbox") in ("bubblewrap", "custom")
        reached = {path for _, mention in named for path in self._meant(mention, self.withheld)}
        reached -= {path for path in reached if walled and is_startup_file(posixpath.basename(path))}

        outside = {m.word for event, m in named if m.leaves_workspace and (not walled or event.tool == "@")}

        pointers = self._pointers(sections)
        opened: Opened = "no"
        if (loaded | read) - pointers:
            opened = "yes"
        elif requested - pointers:
            opened = "unconfirmed"
        elif self.guidance and self._may_have_seen(answer, unrecorded):
            opened = "unknown"
        return Contact(
            opened,
            loaded=tuple(sorted(loaded)),
            read=tuple(sorted(read)),
            requested=tuple(sorted(requested - read)),
            looked_for=tuple(sorted(looked_for - loaded - read - requested)),
            reached_for=tuple(sorted(path for path in reached if not (edits and path.endswith("/")))),
            outside=tuple(sorted(outside)),
            tools_recorded=answer.tool_events is not None,
        )

    def _own(self, paths: Iterable[str]) -> set[str]:
        return {
            path
            for path in paths
            if path in self.guidance or any(f"{folder}/" in self.guidance for folder in _folders(path))
        }

    def _pointers(self, sections: Collection[str]) -> set[str]:
        """A start-up file only points to the guidance when the task's sections all lie in other files."""
        files = {name.partition("#")[0] for name in sections}
        if not files or not files <= self.guidance:
            return set()
        return {path for path in self.guidance - files if is_startup_file(path)}

    def _may_have_seen(self, answer: Answer, unrecorded: list[tuple[ToolEvent, Mention]]) -> bool:
        if answer.tool_events is None or (answer.loaded is None and any(map(is_startup_file, self.guidance))):
            return True
        if any(event.action == "other" and event.shown is None for event in answer.tool_events):
            return True
        return any(
            (mention.intent == "search" and mention.word == ".")
            or any(fnmatchcase(path, mention.word) for path in self.guidance if "*" in mention.word)
            or self._meant(mention, self.guidance)
            for _, mention in unrecorded
            if mention.intent in ("read", "search")
        )

    def _meant(self, mention: Mention, guidance: Collection[str]) -> set[str]:
        """The guidance files that a word names, or else the folders of nothing but guidance that it points into."""
        word = mention.word
        name = word.removeprefix("**/").strip("*")
        if word in self.ordinary:
            return set()
        files = {path for path in guidance if f"/{word}".endswith(f"/{path}") or name == posixpath.basename(path)}
        if files and name:
            return files
        return {
            f"{folder}/"
            for folder in {folder for path in guidance for folder in _folders(path)}
            if (name == folder or f"/{folder}/" in f"/{word}" or word.endswith(f"/{folder}"))
            and not any(path.startswith(f"{folder}/") for path in self.ordinary)
        }


def _folders(path: str) -> list[str]:
    """The folders above a file; for `lore/`, that folder too."""
    return [str(folder) for folder in PurePosixPath(path + "_" if path.endswith("/") else path).parents[:-1]]
