"""Moves a copy into a workspace that the user brings, and back. It needs `sh` and `tar` there."""

from __future__ import annotations

import asyncio
import io
import secrets
import tarfile
from collections.abc import Mapping
from pathlib import Path

from pydantic_ai.workspaces import Workspace, WorkspaceUnavailableError

from critlab.core.answer import Change
from critlab.core.snapshot import apply_changes, is_plain, require_plain
from critlab.subjects.sandbox.changes import LEFT_OVER


async def send(folders: Mapping[str, Path], there: Workspace) -> None:
    """Unpack each folder at its relative path."""

    def packed() -> bytes:
        with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
            for name, folder in folders.items():
                archive.add(folder, name)
        return buffer.getvalue()

    name = _spare_name()
    await there.write_bytes(name, await asyncio.to_thread(packed))
    await _run(there, "sh", "-c", 'tar -xof "$0" && rm "$0"', name)


async def send_changes(changes: Mapping[str, Change | None], there: Workspace) -> None:
    for path, change in sorted(changes.items(), key=lambda item: item[1] is not None):
        require_plain(path)
        await _run(there, "rm", "-rf", "--", path)
        if change is not None:
            await there.write_bytes(path, change.content)
            if change.executable:
                await _run(there, "chmod", "+x", f"./{path}")


async def fetch(there: Workspace, root: Path, known: dict[str, int]) -> None:
    """Bring `root` up to date. `known` has a hash of each file as it was last fetched, so the others stay untouched."""
    name = _spare_name()
    skipped = (f"--exclude={each}" for each in (".git", name, *(n[:-1] for n in LEFT_OVER if n.endswith("/"))))
    await _run(there, "sh", "-c", ': >"$0" && tar -cf "$0" "$@" .', name, *skipped)
    data = await there.read_bytes(name)
    await there.remove(name)

    def unpack() -> None:
        # It is read and never extracted: the archive is as untrusted as the files in it.
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            files = {
                path: Change(file.read(), bool(member.mode & 0o100))
                for member in archive
                if is_plain(path := member.name.removeprefix("./")) and (member.isreg() or member.islnk())
                if (file := archive.extractfile(member))
            }
        fresh = {path: change for path, change in files.items() if known.get(path) != hash(change)}
        apply_changes({**dict.fromkeys(known.keys() - files.keys()), **fresh}, root)
        known.clear()
        known.update({path: hash(change) for path, change in files.items()})

    await asyncio.to_thread(unpack)


def _spare_name() -> str:
    return f".critlab-{secrets.token_hex(8)}.tar"


async def _run(there: Workspace, *words: str) -> None:
    if (done := await there.run(words)).exit_code:
        raise WorkspaceUnavailableError(f"Files can't be moved to or from the sandbox: {done.stderr.strip()[-300:]}")
