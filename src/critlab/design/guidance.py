"""Lists a workspace's guidance as sections or as rules, and matches tasks to them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from critlab.design.differences import some
from critlab.design.outline import Section as Section, slug, split as split, split_rules as split_rules, wording
from critlab.design.task import Task
from critlab.errors import InputError
from critlab.subjects.workspaces.workspace import Workspace

_NEARLY = 0.75
"""How alike a name is to the one that it misspells: two letters of four may be swapped."""


@dataclass(frozen=True)
class Coverage:
    """Which tasks concern which sections and rules."""

    sections: tuple[Section, ...]
    rules: tuple[Section, ...]
    tasks: dict[str, tuple[str, ...]]
    """By the id of a section or a rule, the tasks that name it, a part of it, or something that holds it."""
    tests: dict[str, tuple[str, ...]]
    """By a rule's id, the tasks that single it out. One that names a heading over many rules may test only one."""
    names: dict[str, tuple[str, ...]]
    """By the id of a section or a rule, what those tasks call it. A suite's `rules` go by the same names."""
    gone: tuple[str, ...] = ()
    """What tasks name and the guidance lacks. Such tasks outlive a rule or a heading that `improve` has cut."""

    @property
    def uncovered(self) -> list[Section]:
        return [section for section in self.sections if not self.tasks[section.id]]

    @property
    def warnings(self) -> list[str]:
        said = (
            f"Tasks name rules that the guidance lacks: {some(self.gone)}. That is as it should be for one that was "
            "cut. If one was reworded, give its new name in `sections`."
        )
        return [said] * bool(self.gone)

    def rules_of(self, part: Section) -> list[Section]:
        return [rule for rule in self.rules if part.id in (rule.id, rule.within)]


def sections(workspace: Workspace) -> list[Section]:
    """The sections of a workspace's guidance, in order. Bare headings are not sections."""
    return [section for file in workspace.guidance for section in split(file, workspace.text(file) or "")]


def rules(workspace: Workspace) -> list[Section]:
    """The rules of a workspace's guidance, in order. Every section has at least one."""
    return [rule for file in workspace.guidance for rule in split_rules(file, workspace.text(file) or "")]


def coverage(tasks: Iterable[Task], workspaces: Iterable[Workspace]) -> Coverage:
    """Match each task's `sections` to the guidance; `named` says what a name can be."""
    spaces = list(workspaces)
    all_sections, all_rules = ({p.id: p for space in spaces for p in parts(space)} for parts in (sections, rules))
    concerning: dict[str, dict[str, None]] = {id: {} for id in (*all_sections, *all_rules)}
    testing: dict[str, dict[str, None]] = {id: {} for id in all_rules}
    called: dict[str, dict[str, None]] = {id: {} for id in concerning}
    known, files = list(all_rules.values()), {file for space in spaces for file in space.guidance}
    gone: dict[str, None] = {}
    for task in tasks:
        for name in task.sections:
            if not (meant := _meant(name, known, f"Task {task.id}")):
                _refuse_a_slip(name, known, files, f"Task {task.id}")
                gone[name] = None
            for rule in meant:
                for id in (rule.id, rule.within or rule.id):
                    concerning[id][task.id] = called[id][name] = None
                if len(meant) == 1 or name.endswith(("/*", "#*")):
                    testing[rule.id][task.id] = None
    by_part, by_rule, names = ({id: tuple(ids) for id, ids in each.items()} for each in (concerning, testing, called))
    return Coverage(tuple(all_sections.values()), tuple(all_rules.values()), by_part, by_rule, names, tuple(gone))


def named(name: str, known: Sequence[Section], asker: str) -> list[Section]:
    """The rules that a name means. An error opens with `asker`.

    A name is a file, a heading with all under it, `HEADING/top` for that less its subsections, or a rule's first
    words, alone or after `HEADING/`. A last `/*` says that a task tests each of the rules.
    """
    if not (found := _meant(name, known, asker)):
        raise InputError(f"{asker}: {_no_such(name, known)}")
    return found


def _no_such(name: str, known: Sequence[Section]) -> str:
    ids = list(dict.fromkeys(rule.within or rule.id for rule in known))
    close = _misspelt(name, known) or next(iter(difflib.get_close_matches(name, ids, n=1, cutoff=0.4)), None)
    hint = f"Did you mean {close}?" if close else f"Its sections are: {', '.join(ids[:20]) or 'none'}."
    return f"the guidance has no section {name!r}. {hint}"


def _refuse_a_slip(name: str, known: Sequence[Section], files: Collection[str], asker: str) -> None:
    """A name that means nothing is taken for that of a cut rule, unless it is more likely a mistake."""
    file, mark, place = name.partition("#")
    is_of_a_file = bool(mark and file) or PurePosixPath(name).suffix.lower() == ".md"
    if not files or (is_of_a_file and not any(_is_file(each, file) for each in files)):
        raise InputError(f"{asker}: {_no_such(name, known)}")
    if not (file in files and "/" in place) and (close := _misspelt(name, known)):
        as_an_id = f"{close.partition('#')[0]}#cut/{slug(place or name)}"
        raise InputError(
            f"{asker}: {_no_such(name, known)} If it was cut, write {as_an_id!r} in its place throughout the suite."
        )


def _misspelt(name: str, known: Sequence[Section]) -> str | None:
    """The id of a heading or a rule whose words are nearly those that a name ends with."""
    words = wording(re.split("[#/]", re.sub(r"[/#]\*$", "", name))[-1])
    count = words.count("-") + 1
    ids = {id.partition("#")[2]: id for rule in known for id in rule.parents}
    ids |= {"-".join(wording(rule.text).split("-")[:count]): rule.id for rule in known if count > 1}
    return next((ids[close] for close in difflib.get_close_matches(words, ids, n=1, cutoff=_NEARLY)), None)


def points_to(text: str, guidance: Collection[str]) -> bool:
    """Whether a text names one of the guidance's files, or a path into one of its folders."""
    paths = [PurePosixPath(path) for path in guidance]
    names = {path.name for path in paths if path.suffix}
    folders = {str(folder) for path in paths for folder in (path.parents[:-1] if path.suffix else (path,))}
    words = (word.rstrip(".") for word in re.findall(r"[\w./-]+", text.replace("\\", "/")))
    return any(word.rpartition("/")[2] in names or any(f"/{f}/" in f"/{word}" for f in folders) for word in words)


def hide_paths(clue: str, guidance: Collection[str]) -> str:
    """A clue without the paths of the guidance, so that a repair prompt sends no arm looking for them."""
    # A clue that opens with its source, as in "lore/a.md — the rule", is the rule alone.
    source = re.match(r"\s*(\S+?)(?::\s+|\s+[-–—]\s+)", clue)
    if source and points_to(source[1], guidance):
        clue = clue[source.end() :]
    return re.sub(r"\S+", lambda word: "the guidance" if points_to(word[0], guidance) else word[0], clue)


def _meant(name: str, known: Sequence[Section], asker: str) -> list[Section]:
    whole = re.sub(r"[/#]\*$", "", name)
    head, _, tail = whole.rpartition("/")
    found = [rule for rule in known if rule.id == whole] or _under(whole, known, asker)
    if not found and (nearby := _under(head, known, asker) if head else []):
        found = _own_rules(head, nearby) if tail == "top" else _opening_with(tail, nearby, asker)
    if not found and "#" not in whole and "-" in slug(whole):
        found = _opening_with(whole, known, asker)
    return found


def _under(name: str, known: Sequence[Section], asker: str) -> list[Section]:
    """The rules in the file, or under the heading, of this name."""
    meanings = {rule.id: meant for rule in known if (meant := _holder(rule, name))}
    choices = {name} if name in meanings.values() else set(meanings.values())
    _require_one(name, choices, asker)
    return [rule for rule in known if meanings.get(rule.id) in choices]


def _holder(rule: Section, name: str) -> str | None:
    """The id of the file or the heading that holds a rule and that `name` could mean."""
    file, mark, heading = name.partition("#")
    if not mark and _is_file(rule.file, name):
        return rule.file
    if mark and file and not _is_file(rule.file, file):
        return None
    wanted = f"{rule.file}#{slug(heading if mark else name)}"
    return wanted if wanted in (rule.within, *rule.parents) or rule.id.startswith(f"{wanted}/") else None


def _own_rules(heading: str, under_it: Sequence[Section]) -> list[Section]:
    return [rule for rule in under_it if _holder(rule, heading) == rule.within]


def _opening_with(words: str, known: Sequence[Section], asker: str) -> list[Section]:
    found = [rule for rule in known if f"{wording(rule.text)}-".startswith(f"{wording(words)}-")]
    _require_one(words, {rule.id for rule in found}, asker)
    return found


def _require_one(name: str, choices: Collection[str], asker: str) -> None:
    if len(choices) > 1:
        raise InputError(f"{asker}: the section {name!r} could be {' or '.join(sorted(choices))}. Name one in full.")


def _is_file(file: str, name: str) -> bool:
    return f"/{file}".endswith(f"/{name}")
