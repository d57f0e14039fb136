"""Turns a suite's arm into a subject, with its files and capabilities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from critlab.design.arm import Arm
from critlab.errors import InputError
from critlab.files.documents import SUFFIXES, Document
from critlab.files.yaml_tree import Place
from critlab.judges.rubrics.rubric import Rubric
from critlab.subjects.workspaces.workspace import Workspace, Workspaces
from critlab.suites.layout import Layout
from critlab.suites.suite_file import ArmEntry, Conditions

if TYPE_CHECKING:
    from pydantic_ai.capabilities import AbstractCapability


@dataclass(frozen=True)
class SuiteArm:
    name: str
    entry: ArmEntry
    shared: Conditions = field(repr=False)
    """The suite's own conditions, which hold wherever the arm is silent."""
    document: Document = field(repr=False)
    fixtures: Mapping[str, ArmEntry] = field(default_factory=dict[str, ArmEntry])
    """Other workspaces and guidance, for the tasks that name one."""
    layout: Layout | None = field(default=None, repr=False)

    def workspaces(self) -> Workspaces:
        fixtures = {name: self._workspace(entry) for name, entry in self.fixtures.items()}
        default, root = self._workspace(self.entry), self.document.path.parent
        if self.layout is None:
            return Workspaces(default, fixtures)
        guidance = [_beside(root, entry.file) for entry in self.entry.guidance_entries]
        as_named = None if default.is_repository else partial(Workspace.read, default.folder, guidance)
        return Workspaces(default, fixtures, self.layout.withheld, as_named)

    def build(self, model: str | None, effort: str | None) -> Arm:
        from critlab.local.model import model_name
        from critlab.subjects.choose import build_subject

        entry, shared, workspaces = self.entry, self.shared, self.workspaces()
        model = model_name(model or shared.model)
        settings = (shared.settings or {}) | (entry.settings or {})
        if model.partition(":")[0] == "local":
            settings |= (shared.local_settings or {}) | (entry.local_settings or {})
        subject = build_subject(
            model,
            effort=effort or shared.effort,
            instructions=shared.instructions if entry.instructions is None else entry.instructions,
            workspace=workspaces.default,
            fixtures=workspaces.fixtures,
            capabilities=[found for index in range(len(entry.capabilities)) for found in self._capability(index)],
            settings=settings,
            delivery=entry.delivery or shared.delivery or "auto",
        )
        return Arm(
            self.name, replace(subject, workspaces=workspaces), version=entry.version, starts_from=entry.starts_from
        )

    def _workspace(self, entry: ArmEntry) -> Workspace:
        try:
            return (self.layout or Layout(self.document)).of_arm(entry, ("arms", self.name))
        except InputError as error:
            raise InputError(f"{self.document.path}, arm {self.name}: {error}") from None

    def _capability(self, index: int) -> list[AbstractCapability[Any]]:
        from pydantic_ai import Agent, UserError

        from critlab.agents import CAPABILITY_TYPES

        place = ("arms", self.name, "capabilities", index)
        spec = self.entry.capabilities[index]
        if isinstance(spec, dict):
            ours = {kind.__name__ for kind in CAPABILITY_TYPES}
            spec = {name: self._with_rubric(given, place) if name in ours else given for name, given in spec.items()}
        try:
            agent = Agent.from_spec(
                {"model": "test", "capabilities": [spec]},
                custom_capability_types=CAPABILITY_TYPES,
                defer_model_check=True,
            )
        except (ValueError, UserError) as error:
            raise self.document.error(place, str(error.__cause__ or error)) from None
        return [found for found in agent.root_capability.capabilities if not found.is_bundled_default()]

    def _with_rubric(self, arguments: Any, place: Place) -> Any:
        """The arguments with a rubric's path read from the suite's folder, and not the current one."""
        match arguments:
            case str(name):
                return self._with_rubric({"rubric": name}, place)
            case {"rubric": str(name)}:
                given: dict[str, Any] = arguments
                return given | {"rubric": load_beside(name, self.document, place).to_dict()}
            case _:
                return arguments


def load_beside(name: str, document: Document, place: Place) -> Rubric:
    """A shipped rubric, or the rubric file that a document names by a path from its own folder."""
    is_file = Path(name).suffix.lower() in SUFFIXES
    path = _beside(document.path.parent, name)
    if is_file and path.is_file():
        return Rubric.load(path)
    try:
        return Rubric.load(path if is_file else name)
    except InputError as error:
        raise document.error(place, str(error)) from None


def _beside(root: Path, path: str) -> Path:
    return root / Path(path.replace("\\", "/")).expanduser()
