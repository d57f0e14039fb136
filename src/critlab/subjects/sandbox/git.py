"""Runs git, on the user's repository or on a folder of our own. It is never run on what an agent has touched."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from critlab.core.snapshot import Snapshot
from critlab.errors import InputError
from critlab.subjects.sandbox.changes import LEFT_OVER

_CONFIG = "[core]\nrepositoryformatversion = 0\nfilemode = true\n[user]\nname = agent\nemail = agent@example.invalid\n"


class GitError(InputError):
    """What git said when it failed."""


def git(folder: Path, *arguments: str, given: Iterable[bytes] = (), ours: bool = False) -> bytes:
    """git's output. For a folder that is `ours`, the user's settings and any repository above it are left out."""
    kept = {
        k: v for k, v in os.environ.items() if not k.startswith("GIT_") or (k.startswith("GIT_CONFIG") and not ours)
    }
    kept |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}
    if ours:
        kept |= {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
        }
    with tempfile.TemporaryFile() as stdin:
        stdin.writelines(given)
        stdin.seek(0)
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=folder, env=kept, stdin=stdin, capture_output=True, check=False
            )
        except FileNotFoundError:
            raise InputError(
                "Working in a repository needs the program `git`, which is not on PATH: install it."
            ) from None
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return done.stdout


def write_history(files: Snapshot, folder: Path, beside: Path | None = None) -> None:
    """Make `folder/.git`, with these files as its one commit, and move its objects to `folder/objects`.

    A copy takes the small rest, and borrows the objects. The commit also has the files of the history `beside`,
    whose objects are linked and not written again.
    """
    git(folder, "init", "--quiet", "--template=", "--initial-branch=main", ours=True)
    own, start = folder / ".git", b""
    if beside:
        shutil.copytree(beside / "objects", own / "objects", copy_function=os.link, dirs_exist_ok=True)
        commit = (beside / ".git/refs/heads/main").read_text().strip()
        start = b'M 040000 %s ""\n' % git(folder, "rev-parse", f"{commit}^{{tree}}", ours=True).strip()

    def stream() -> Iterable[bytes]:
        yield b"commit refs/heads/main\ncommitter agent <agent@example.invalid> 946684800 +0000\ndata 5\nStart\n"
        yield start
        for path, file in files.entries.items():
            name = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
            content = file.content
            yield b'M %s inline "%s"\ndata %d\n' % (b"755" if file.executable else b"644", name, len(content))
            yield content

    git(folder, "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0", given=stream(), ours=True)
    git(folder, "read-tree", "main", ours=True)
    (own / "objects").rename(folder / "objects")
    for name in ("objects/info", "info"):
        (own / name).mkdir(parents=True, exist_ok=True)
    (own / "info/exclude").write_text("\n".join(LEFT_OVER))
    (own / "config").write_text(_CONFIG)
