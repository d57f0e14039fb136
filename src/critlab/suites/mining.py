"""Tasks from commits: the message is the prompt, the tests are hidden, and the change is the reference.

It searches 25 commits for each task that is asked for, or 200 if that is more. A prompt is flagged if it is under six
words, or omits a new name that the tests use.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import AsyncIterator, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from critlab.core.answer import Change
from critlab.core.snapshot import Snapshot
from critlab.errors import InputError
from critlab.grading.command import Command
from critlab.subjects.sandbox.copy import forget
from critlab.subjects.sandbox.git import GitError, git
from critlab.subjects.sandbox.isolation import Isolation
from critlab.subjects.workspaces.repository import Blobs, read_repository
from critlab.subjects.workspaces.startup import is_startup_file
from critlab.suites.proving import prove

_COMMITS_FOR_A_TASK = 25
_FEWEST_COMMITS = 200
_MOST_FILES = 20
_FEWEST_WORDS = 6
_FAILURES_TO_RUN = 3
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.py|tests?\.py|[^/]*[._-](?:test|spec)s?\.\w+|[^/]*Tests?\.(?:java|kt|cs|php))$"
)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__|__snapshots__|testdata)/|(?:^|/)conftest\.py$")
_RUN_BY_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__)/[^/]+\.(?:[cm]?[jt]sx?|rs|sh)$")
_PROSE = re.compile(r"\.(?:md|rst|txt|adoc)$|^\.github/|^(?:CHANGE|NEWS|AUTHORS|LICENSE)")
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by|change-id):.*\n?")
_DEFINED = re.compile(rb"(?m)^\+\s*(?:export |pub |async )*(?:def|class|function|fn|func) ([A-Za-z]\w+)")


@dataclass(frozen=True)
class Mined:
    """A commit whose tests fail before it and pass after."""

    commit: str
    parent: str
    prompt: str
    run: str
    hidden: Snapshot
    patch: bytes
    thin: str | None
    """Why its message may be too little to work from."""

    @property
    def id(self) -> str:
        words = re.findall(r"[a-z0-9]+", self.prompt.partition("\n")[0].lower())
        return "-".join([*words[:5], self.commit[:7]])[-60:].lstrip("-")


@dataclass(frozen=True)
class Dropped:
    commit: str
    subject: str
    reason: str
    evidence: str = ""


async def mine(
    root: Path, most: int, test_command: str, isolation: Isolation, guidance: Collection[str]
) -> AsyncIterator[Mined | Dropped]:
    """What became of each commit, newest first, until `most` are kept."""
    blobs, kept, unrunnable = Blobs(), 0, 0
    for commit, parents, message in _log(root, max(most * _COMMITS_FOR_A_TASK, _FEWEST_COMMITS)):
        found = await _from_commit(root, commit, parents, message, test_command, isolation, guidance, blobs)
        yield found
        kept += isinstance(found, Mined)
        if isinstance(found, Dropped) and found.reason == "its command could not be run":
            unrunnable += 1
            if not kept and unrunnable == _FAILURES_TO_RUN:
                raise InputError(f"The tests can't be run, so no commit can be proved. {found.evidence}")
        if kept == most:
            return


def _log(root: Path, most: int) -> Iterator[tuple[str, list[str], str]]:
    try:
        log = git(
            root,
            "log",
            "-z",
            f"-{most}",
            "--no-merges",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--format=%H %P%n%B",
        )
    except GitError as error:
        raise InputError(f"--from-commits needs the history of {root}, and git said: {error}") from None
    for entry in filter(None, log.decode(errors="replace").split("\0")):
        ids, _, message = entry.partition("\n")
        yield ids.split()[0], ids.split()[1:], _TRAILER.sub("", message).strip()


async def _from_commit(
    root: Path,
    commit: str,
    parents: list[str],
    message: str,
    test_command: str,
    isolation: Isolation,
    guidance: Collection[str],
    blobs: Blobs,
) -> Mined | Dropped:
    def dropped(reason: str, evidence: str = "") -> Dropped:
        return Dropped(commit, message.partition("\n")[0], reason, evidence)

    if not parents or not message:
        return dropped("it has no message" if parents else "it has no parent")
    span = ("diff-tree", "-r", "--relative", "--no-renames", parents[0], commit)
    paths = [os.fsdecode(name) for name in git(root, *span, "--name-only", "-z").split(b"\0") if name]
    of_tests = [path for path in paths if _TEST_FILE.search(path) or _TEST_FOLDER.search(path)]
    rest = [path for path in paths if path not in of_tests and path not in guidance and not is_startup_file(path)]
    if not of_tests:
        return dropped("it changes no test")
    if all(map(_PROSE.search, rest)):
        return dropped("it changes no source")
    if len(rest) > _MOST_FILES:
        return dropped(f"it changes over {_MOST_FILES} files")
    before, after = (read_repository(root, each, blobs=blobs) for each in (parents[0], commit))
    hidden = after.only(of_tests)
    tests = [path for path in hidden if _TEST_FILE.search(path) or _RUN_BY_FOLDER.search(path)]
    if not (tests if "{tests}" in test_command else hidden):
        return dropped("it changes no test")
    run = test_command.replace("{tests}", shlex.join(f"./{path}" if path[0] == "-" else path for path in tests))
    command = Command(
        run, hidden=hidden, setup=isolation.setup, sandbox=isolation.sandbox, setup_network=isolation.setup_network
    )
    files = {path: after.entries.get(path) for path in rest}
    proof = await prove(command, before, {path: f and Change(f.content, f.executable) for path, f in files.items()})
    await forget(before)
    if proof.fault:
        return dropped(proof.fault.replace("the reference change", "the commit itself"), proof.evidence)
    patch = git(root, *span, "--binary", "--patch", "--", *rest)
    return Mined(commit, parents[0], message, run, hidden, patch, _thinness(message, patch, before.only(rest), hidden))


def _thinness(message: str, patch: bytes, before: Snapshot, hidden: Snapshot) -> str | None:
    words = re.findall(r"[^\W\d]{2,}", re.sub(r"https?://\S+|#\d+", "", message))
    if len(words) < _FEWEST_WORDS:
        return f"its message has only {len(words)} word{'s' * (len(words) != 1)}"
    known, tests = b"\n".join([message.encode(), *before.values()]), b"\n".join(hidden.values())
    names = [name for name in _DEFINED.findall(patch) if name not in known and re.search(rb"\b%s\b" % name, tests)]
    return f"its tests use the new name {names[0].decode()}, which its message never gives" if names else None
