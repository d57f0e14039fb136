"""An experiment that is written down in a folder."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from critlab.design.task import Task
from critlab.errors import InputError
from critlab.experiments.experiment import Experiment
from critlab.files.documents import Document
from critlab.files.doubts import warn
from critlab.grading.command import Command
from critlab.judges.adapter import adapt
from critlab.results.export import safe_name
from critlab.subjects.sandbox.isolation import Isolation, Sandbox
from critlab.suites import lore_plugin_suite
from critlab.suites.arms import SuiteArm
from critlab.suites.as_typed import as_meant
from critlab.suites.layout import Layout
from critlab.suites.suite_file import ArmEntry, SuiteFile
from critlab.suites.tasks import Location as Location, read as read_suite_tasks

FILE_NAMES = ("suite.yaml", "suite.yml", "suite.json", "suite.toml", lore_plugin_suite.FILE_NAME)


@dataclass(frozen=True)
class Suite:
    """Tasks, arms and a baseline. Loading one reads no workspace and needs no model."""

    path: Path
    """The suite's file."""
    name: str
    tasks: list[Task]
    arms: list[SuiteArm]
    baseline: str
    trials: int
    limits: tuple[str, ...]
    examples_at: Mapping[str, Location]
    """By task id, the mapping whose `examples` key takes new examples. A lore-plugin suite has none."""
    warnings: tuple[str, ...] = ()
    """Where its file may not say what was meant. Loading gives each as a `FileWarning`."""
    references: Mapping[str, Path] = field(default_factory=dict[str, Path])
    """By task id, a change that makes its command pass."""

    @classmethod
    def load(cls, path: str | PathLike[str], *, sandbox: Sandbox = True, setup_network: bool = False) -> Suite:
        """Read a suite's folder or file: critlab's own, or lore-plugin's `tasks.json`.

        `sandbox` is True for bubblewrap, False for none, or a function that opens a new pydantic-ai workspace.
        `setup_network` lets the suite's `setup` command use the network.
        """
        document = Document.read(find_file(Path(path)))
        folder = document.path.resolve().parent.name
        if lore_plugin_suite.recognises(document):
            tasks, arms = lore_plugin_suite.read(document)
            _require_distinct(tasks, document)
            return cls(document.path, folder, tasks, arms, arms[0].name, 3, (), {})
        document = as_meant(document)
        spec = document.parse(SuiteFile)
        if spec.baseline is not None and spec.baseline not in spec.arms:
            raise document.error(("baseline",), f"the baseline is one of the arms: {', '.join(spec.arms)}.")
        layout = Layout(document, spec, Isolation(sandbox, setup_network=setup_network))
        tasks, places = read_suite_tasks(spec, layout)
        _require_distinct(tasks, document)
        arms = [SuiteArm(name, entry or ArmEntry(), spec, document, layout=layout) for name, entry in spec.arms.items()]
        baseline = spec.baseline or arms[0].name
        entries = spec.tasks if isinstance(spec.tasks, list) else ()
        references = {entry.id: layout.path(entry.reference) for entry in entries if entry.reference}
        name, limits, warnings = spec.name or folder, tuple(spec.limits), document.warnings()
        warn(warnings)
        return cls(document.path, name, tasks, arms, baseline, spec.trials, limits, places, warnings, references)

    @property
    def has_commands(self) -> bool:
        return any(isinstance(each.source, Command) for task in self.tasks for each in adapt(task.judge, task.id))

    @property
    def default_out(self) -> Path:
        return Path("runs") / safe_name(self.name)

    def experiment(
        self,
        *,
        model: str | None = None,
        effort: str | None = None,
        trials: int | None = None,
        tasks: Collection[str] = (),
    ) -> Experiment:
        """The experiment, of all tasks or of those named. Arms that differ in model or effort keep their own."""
        known = [task.id for task in self.tasks]
        for task in set(tasks).difference(known):
            close = difflib.get_close_matches(task, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"Its tasks are {', '.join(known)}."
            raise InputError(f"{self.path} has no task {task!r}. {hint}")
        models = self._for_each_arm("model", model, [arm.entry.model for arm in self.arms])
        efforts = self._for_each_arm("effort", effort, [arm.entry.effort for arm in self.arms])
        return Experiment(
            [task for task in self.tasks if not tasks or task.id in tasks],
            [arm.build(*chosen) for arm, *chosen in zip(self.arms, models, efforts, strict=True)],
            self.trials if trials is None else trials,
            name=self.name,
            baseline=self.baseline,
            limits=self.limits,
            left_for_later=[task for task in known if tasks and task not in tasks],
            warnings=self.warnings,
        )

    def _for_each_arm(self, what: str, asked: str | None, own: list[str | None]) -> list[str | None]:
        """An override must not erase the very difference that the suite is there to measure."""
        if len(set(own)) == 1:
            return [asked or own[0]] * len(own)
        if asked and all(own):
            raise InputError(f"The arms of {self.path} compare {what}s, so --{what} has no arm to apply to: drop it.")
        return [value or asked for value in own]


def find_file(path: Path) -> Path:
    if path.suffix.lower() == ".md" and path.is_file():
        raise InputError(f"{path} is guidance, and not a suite. `critlab init {path.name} --draft` writes one for it.")
    if not path.is_dir():
        return path
    if found := next((path / name for name in FILE_NAMES if (path / name).is_file()), None):
        return found
    raise InputError(f"{path} holds no suite.yaml or tasks.json. `critlab init` writes one to start from.")


def _require_distinct(tasks: list[Task], document: Document) -> None:
    seen: set[str] = set()
    for index, task in enumerate(tasks):
        if task.id in seen:
            raise document.error(("tasks", index, "id"), f"another task has the id {task.id!r}: give each its own.")
        seen.add(task.id)
