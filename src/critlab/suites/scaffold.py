"""Writes a first suite around a team's own guidance."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from critlab.core.snapshot import File
from critlab.design.guidance import Section, points_to, sections, split
from critlab.errors import InputError
from critlab.files.text import decode
from critlab.subjects.workspaces.startup import imports, is_startup_file
from critlab.subjects.workspaces.workspace import Workspace, located, place_of

_STARTUP_FILES = ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md")
_AGENT_FOLDERS = (".claude", ".agents", ".codex")
# A paragraph, a list item or a table row, with the lines that continue it.
_PASSAGE = re.compile(r"^.*\S.*\n?(?:(?![ \t]*(?:[-*+|#]|\d+[.)])[ \t]|[ \t]*(?:```|@)).*\S.*\n?)*", re.MULTILINE)
_MARKDOWN_PATH = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.md\b")

_ARMS = """\
baseline: cold

# Both arms get the same model, prompts and tools. Files that a task needs go in both workspaces; keep them few, since
# an agent imitates code that already follows the rules.
arms:
  cold:
    workspace: workspaces/cold
  guided:
    workspace: workspaces/guided
    guidance:
{guidance}
"""
_SUITE = """\
# Does this guidance change what the agent writes?
# critlab check .     proves the rubrics, and lists the sections that no task covers
# critlab run .       compares the two arms; add --model claude-code:MODEL or --model codex:MODEL
# critlab ablate .    takes one section out at a time
trials: 3
{arms}
# The sections of the guidance, for each task's `sections`:
{sections}

tasks:
  # An example to replace. Suppose that the guidance says: "Timestamps are always timezone-aware, in UTC."
  - id: example-timestamp
    # Tempt the mistake, and never name the fix. This prompt invites a bare datetime.now(). Had it asked for
    # "a UTC timestamp", both arms would pass, and the task would say nothing of the guidance.
    prompt: Write a Python function that returns a dict with an event's name and the current time.
    # The rule in your own words. Only a repair (--repair) is shown it.
    clue: Timestamps are always timezone-aware, in UTC.
    # Where the rule is written, from the list above; for example [{first}].
    sections: []
    rubric:
      # Only code is graded, so that neither a warning about the mistake nor a mention of the fix counts.
      scope: code_only
      ignore_comments: true
      checks:
        - id: aware
          must: 'now\\(\\s*(tz\\s*=\\s*)?(datetime\\.)?(timezone\\.utc|UTC)\\s*\\)'
        - id: never-naive
          must_not: '\\.(utc)?now\\(\\s*\\)'
      # Answers that prove the patterns. Nothing is spent until they are all graded as labelled.
      examples:
        good:
          - "```python\\nat = datetime.now(timezone.utc)\\n```"
          - "```python\\nat = datetime.now(tz=UTC)\\n```"
        bad:
          - text: "```python\\nat = time.ctime()\\n```"
            fails: [aware]
          - text: "```python\\nat = datetime.now()\\n```"
            fails: [aware, never-naive]

# What this suite does not show. Every report prints these.
limits:
  - The example task is not about this guidance. Replace it, and delete this line.
  - The tasks were written by someone who had read the guidance.
  - Each task is one turn, and no answer is executed.
"""


@dataclass(frozen=True)
class Scaffold:
    """What `write_suite` wrote, and what its user should look over."""

    path: Path
    sections: list[Section]
    removed: dict[str, list[str]]
    """By file, the passages that point to the guidance, which the baseline's copy lacks."""
    pointers_added: list[str]
    """The guided arm's files that were given a pointer, because nothing led an agent to the guidance."""
    left_out: list[str]
    """Markdown files that the guidance mentions, and that are in neither arm."""


@dataclass(frozen=True)
class Groundwork:
    """A suite but for its tasks, not yet written."""

    scaffold: Scaffold
    guidance: Workspace
    arms: str
    """The YAML of the baseline and the arms."""
    files: dict[str, File]
    """The arms' workspaces, by path in the suite's folder."""


def require_new(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists, and is never overwritten: choose another folder with --out.")


def write_files(folder: Path, files: Mapping[str, File]) -> None:
    for name, file in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        if file.executable:
            path.chmod(0o755)


def sources_of(guidance: Sequence[Path], out: Path) -> tuple[Path, dict[str, Path]]:
    """The project's folder, and by its place in that each piece of guidance, with what it imports."""
    if inside := next((path for path in guidance if out.resolve().is_relative_to(path.resolve())), None):
        raise InputError(f"The suite can't lie inside its own guidance, {inside}: choose another folder with --out.")
    roots = [_project_root(path) for path in guidance]
    root = next((top for top in roots if top in roots[0].parents and is_startup_file(guidance[0].name)), roots[0])
    places = [place_of(path, root) for path in guidance]
    Workspace.read(None, guidance, places)
    return root, _with_imports(dict(zip(map(str, places), guidance, strict=True)), root)


def write_suite(guidance: Sequence[Path], out: Path) -> Scaffold:
    """Write a suite with a cold and a guided arm in the new folder `out`. Nothing else is changed."""
    require_new(out)
    ground = groundwork(guidance, out)
    found = ground.scaffold.sections
    text = _SUITE.format(
        arms=ground.arms,
        sections="\n".join(f"#   {_quoted(section.id)}  (about {section.tokens:,} tokens)" for section in found),
        first=_quoted(found[0].id),
    )
    write_files(out, {**ground.files, "suite.yaml": File(text.encode())})
    return ground.scaffold


def groundwork(guidance: Sequence[Path], out: Path) -> Groundwork:
    root, sources = sources_of(guidance, out)
    guiding = _snapshot(sources)
    under_test = Workspace(guiding, tuple(guiding))
    found = sections(under_test)
    if not found:
        raise InputError(f"{guidance[0]} holds no text (it is empty, or binary), so there is no guidance to test.")

    cold, guided, removed = _both_arms(_beside_the_guidance(root, guiding), guiding)
    pointers: list[str] = []
    if not removed and not any(map(_is_found_unaided, guiding)):
        pointers = [name for name in _STARTUP_FILES if name in guided] or ["CLAUDE.md"]
        places = ", ".join(f"`{place}{'/' if path.is_dir() else ''}`" for place, path in sources.items())
        for name in pointers:
            before = decode(guided.get(name, b""), name).rstrip()
            guided[name] = f"{before}\n\nBefore you answer, read this project's rules in {places}.\n".lstrip().encode()

    # A suite lays guidance over the workspace under its own name, unless it is given a place.
    deeper = [place for place, path in sources.items() if str(place_of(path)) != place]
    named = {place: _quoted(path_from(out, path)) for place, path in sources.items()}
    named |= {place: f"{{file: {named[place]}, as: {_quoted(place)}}}" for place in deeper}
    files = {
        f"workspaces/{arm}/{name}": File(data)
        for arm, own in (("cold", cold), ("guided", guided))
        # Version control drops an empty folder.
        for name, data in (own if cold else {**own, ".gitkeep": b""}).items()
    }
    arms = _ARMS.format(guidance="\n".join(f"      - {entry}" for entry in named.values()))
    left_out = _left_out(found, root, {*guiding, *guided})
    return Groundwork(Scaffold(out / "suite.yaml", found, removed, pointers, left_out), under_test, arms, files)


def without_pointers(text: str, guidance: Collection[str]) -> tuple[str, list[str]]:
    """A start-up file with no word of where the guidance is, and the passages that were taken out of it.

    A section goes whole if it is about the guidance; from any other, only the paragraphs and items that name it.
    """
    names = {PurePosixPath(PurePosixPath(path).parts[0]).stem.lower() for path in guidance}
    removed: list[str] = []
    for section in reversed(list(split("CLAUDE.md", text))):
        heading = section.text[: section.body_start]
        passages = _PASSAGE.findall(section.text, section.body_start)
        pointers = [passage for passage in passages if points_to(passage, guidance)]
        is_titled_so = bool(heading) and not names.isdisjoint(re.findall(r"[\w-]+", section.title.lower()))
        if not pointers:
            continue
        if len(pointers) == len(passages) or (is_titled_so and 2 * len(pointers) > len(passages)):
            rest, gone = section.kept, [section.text]
        else:
            body = _PASSAGE.sub(
                lambda found: "" if points_to(found[0], guidance) else found[0], section.text[len(heading) :]
            )
            rest, gone = heading + body, pointers
        text = text[: section.start] + rest + text[section.start + len(section.text) :]
        removed[:0] = [passage.strip() for passage in gone]
    return text, removed


def _beside_the_guidance(root: Path, guidance: Collection[str]) -> Workspace:
    """The project's own start-up files and their imports, which both arms get."""
    # An AGENTS.md beside the CLAUDE.md under test often says the same, and would be loaded in its place.
    if any(name in guidance for name in _STARTUP_FILES):
        return Workspace()
    startup = {name: root / name for name in _STARTUP_FILES if (root / name).is_file()}
    files = _snapshot(_with_imports(startup, root))
    return Workspace({path: data for path, data in files.items() if path not in guidance})


def _both_arms(
    shared: Workspace, guidance: Collection[str]
) -> tuple[dict[str, bytes], dict[str, bytes], dict[str, list[str]]]:
    """The baseline's files, the guided arm's, and the passages that the baseline lacks."""
    cold, removed = dict(shared.files), dict[str, list[str]]()
    for name in shared.files:
        rest, passages = without_pointers(shared.text(name) or "", guidance)
        if passages:
            cold[name], removed[name] = rest.encode(), passages
    return cold, dict(shared.files), removed


def _project_root(guidance: Path) -> Path:
    """The folder that an agent would be started in: the nearest whose start-up file names the guidance."""
    path = located(guidance)
    if is_startup_file(path.name):
        folder, here = path.parents[1] if path.parent.name == ".claude" else path.parent, Path.cwd()
        # tests/AGENTS.md, named from the top of its repository, holds for tests/ alone.
        above = (top for top in (folder, *folder.parents) if top.is_relative_to(here))
        return next((top for top in above if (top / ".git").exists()), folder)
    if (place := place_of(path)).parts[0] in _AGENT_FOLDERS:
        return path.parents[len(place.parts) - 1]
    for folder in path.parents:
        name = path.relative_to(folder).as_posix().encode()
        if any((folder / file).is_file() and name in (folder / file).read_bytes() for file in _STARTUP_FILES):
            return folder
        if (folder / ".git").exists() or folder == Path.home():
            break
    return path.parent


def _snapshot(sources: dict[str, Path]) -> dict[str, bytes]:
    """The files of each source, under the place in the workspace that it is given."""
    return {
        place + name.removeprefix(str(place_of(path))): data
        for place, path in sources.items()
        for name, data in Workspace.read(None, [path]).files.items()
    }


def _with_imports(sources: dict[str, Path], root: Path) -> dict[str, Path]:
    """The sources, and every file of the project that their start-up files import with `@path`."""
    sources = dict(sources)
    files = _snapshot(sources)
    pending = list(filter(is_startup_file, files))
    while pending:
        for name in imports(Workspace(files), pending.pop()):
            if name not in files and not name.startswith(("../", "/")) and (root / name).is_file():
                sources[name] = root / name
                files |= _snapshot({name: root / name})
                pending.append(name)
    return sources


def _is_found_unaided(path: str) -> bool:
    return (
        is_startup_file(path)
        or is_startup_file(PurePosixPath(path).name)
        or PurePosixPath(path).parts[0] in _AGENT_FOLDERS
    )


def _left_out(found: Sequence[Section], root: Path, present: Collection[str]) -> list[str]:
    mentioned = {str(PurePosixPath(name)) for section in found for name in _MARKDOWN_PATH.findall(section.text)}
    return sorted(name for name in mentioned if name not in present and (root / name).is_file())


def path_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(located(path), folder.resolve())).as_posix()


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"[\w./#-]*[./][\w./#-]*[^\W\d]\d*", text) else json.dumps(text)
