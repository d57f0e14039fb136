"""One `critlab init --draft`, from the guidance to the written suite."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from critlab.core.snapshot import File
from critlab.design.arm import Arm
from critlab.design.guidance import Section, rules
from critlab.errors import InputError
from critlab.experiments.experiment import Experiment, Plan
from critlab.judges.text.languages import PROSE_LANGUAGES, language_of_path
from critlab.local.model import model_name
from critlab.subjects.choose import is_program
from critlab.subjects.sandbox.git import git
from critlab.subjects.workspaces.repository import commit_id
from critlab.suites.drafting.brief import Brief
from critlab.suites.drafting.drafter import DraftedRule, Drafter
from critlab.suites.drafting.folder import DraftFolder
from critlab.suites.drafting.stored import StoredDrafts
from critlab.suites.drafting.writing import is_live, suite_text
from critlab.suites.mined_suite import MinedSuite, Mining, editing_arms
from critlab.suites.scaffold import Groundwork, groundwork, sources_of

_IMPORTS = re.compile(r"\s*+(?:@\S++\s*+)+")
_NOT_CODE = (None, "json", "yaml", "toml", "xml", *PROSE_LANGUAGES)


@dataclass(frozen=True)
class DraftedSuite:
    path: Path | None
    """None if there was no task to write."""
    rules: list[DraftedRule]
    mined: MinedSuite | None
    cost: float | None
    """Of all that this model has drafted in the folder."""


@dataclass(frozen=True)
class Drafting:
    """Making one only reads, and needs no key."""

    folder: DraftFolder
    root: Path
    sources: dict[str, Path]
    ground: Groundwork
    rules: list[Section]
    drafter: Drafter
    mining: Mining | None

    @classmethod
    def of(
        cls,
        guidance: Sequence[Path],
        out: Path,
        model: str | None,
        tasks: int,
        edit: bool | None,
        mining: Mining | None,
    ) -> Drafting:
        """Left open, `edit` is true in a git repository, unless the model is local, and so edits poorly."""
        name, folder = model_name(model), DraftFolder(out)
        if is_program(name):
            raise InputError(f"{name} runs its own program, which can't draft. Use `local` or PROVIDER:MODEL.")
        folder.require_unedited()
        (root, sources), ground = sources_of(guidance, out), groundwork(guidance, out)
        if not (found := [rule for rule in rules(ground.guidance) if not _IMPORTS.fullmatch(rule.text)]):
            raise InputError(f"{guidance[0]} holds no bullet or paragraph, so there is no rule to draft for.")
        if mining:
            commit_id(root, "HEAD")
        is_local, is_repository = name.partition(":")[0] == "local", (root / ".git").exists()
        edit = bool(mining or (is_repository and not is_local)) if edit is None else edit
        brief = Brief(tasks, edit, _usual_suffix(root) if is_repository else None, terse=is_local)
        return cls(folder, root, sources, ground, found, Drafter(name, brief), mining)

    @cached_property
    def experiment(self) -> Experiment | None:
        """A task for each rule that the model has yet to be asked about, if there is one."""
        stored, drafter = StoredDrafts.read(self.folder.store, self.drafter), self.drafter
        due = {task.id: task for task in filter(None, map(stored.due, self.rules))}
        arm = Arm(drafter.arm_name(drafter.brief.tasks), drafter)
        return Experiment([*due.values()], [arm], trials=1, name="drafts") if due else None

    def plan(self, *, retry_na: bool) -> Plan:
        experiment = self.experiment
        plan = experiment.plan(self.folder.store, retry_na=retry_na) if experiment else Plan(0, 0, 0, 0.0, {}, [])
        return replace(plan, stored=len(self.rules) - plan.attempts)

    def write(self) -> DraftedSuite:
        """Write the suite once the experiment has been run, with any tasks that the history gives."""
        stored, edit = StoredDrafts.read(self.folder.store, self.drafter), self.drafter.brief.edit
        drafted = list(map(stored.drafted, self.rules))
        mined = self.mining and self.mining.run(self.root, self.sources)
        if not (any(is_live(each.usable) for each in drafted) or (mined and mined.kept)):
            return DraftedSuite(None, drafted, mined, stored.cost.total)
        if edit:
            setup = self.mining and self.mining.isolation.setup
            arms, files = editing_arms(self.root, self.sources, self.folder.path, setup), mined.files if mined else {}
        else:
            arms, files = self.ground.arms, self.ground.files
        text = suite_text(drafted, self.drafter, arms, mined)
        self.folder.write({**files, "suite.yaml": File(text.encode())})
        return DraftedSuite(self.folder.path / "suite.yaml", drafted, mined, stored.cost.total)


def _usual_suffix(root: Path) -> str | None:
    """All that the model is told of the repository. Anything more would change between invocations."""
    try:
        names = os.fsdecode(git(root, "ls-files", "-z")).split("\0")
    except InputError:
        return None
    suffixes = Counter(PurePosixPath(name).suffix for name in names if language_of_path(name) not in _NOT_CODE)
    return next((suffix for suffix, _ in suffixes.most_common() if suffix[1:].isalnum()), None)
