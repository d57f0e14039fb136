"""Small repositories, and the sandbox that most tests of editing need."""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from critlab.errors import InputError
from critlab.subjects.sandbox import bubblewrap
from critlab.subjects.sandbox.isolation import Isolation
from support.folders import workspace_of, write_files


def _why_no_sandbox():
    try:
        bubblewrap.executable()
    except InputError as error:
        return str(error)
    return ""


needs_sandbox = pytest.mark.skipif(bool(_why_no_sandbox()), reason=f"run .ci/install-sandbox: {_why_no_sandbox()}")


def _reads_are_recorded():
    with tempfile.TemporaryDirectory() as folder:
        os.utime(file := write_files(Path(folder), {"a": "a"}) / "a", (0, 0))
        return bool(file.read_text() and file.stat().st_atime)


needs_access_times = pytest.mark.skipif(not _reads_are_recorded(), reason="the disk is mounted with noatime")


def git(folder, *arguments):
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, files, message="Change"):
    write_files(folder, files)
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)
    return folder


def editable(files, guidance=(), **isolation):
    return replace(workspace_of(files, guidance), isolation=Isolation(**isolation), is_repository=True)
