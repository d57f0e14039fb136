"""What each program is told, and what is put around it, so that its commands see only the copy and the toolchain."""

from __future__ import annotations

import json
import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from critlab.core.snapshot import Snapshot
from critlab.subjects.sandbox import bubblewrap, toolchain
from critlab.subjects.sandbox.copy import Copy
from critlab.subjects.sandbox.process import limited


@dataclass(frozen=True)
class Confinement:
    before: list[str] = field(default_factory=list[str])
    """What the program's own command line is appended to."""
    settings: dict[str, Any] = field(default_factory=dict[str, Any])
    environment: dict[str, str] = field(default_factory=dict[str, str])


def confine_claude(copy: Copy) -> Confinement:
    """Claude Code hands each command to a script of ours. Its file tools keep to the workspace by themselves."""
    backend, script = copy.backend(), copy.top / "shell"
    walls = [*backend.walls, "--chdir"] if backend.walls else []
    variables = [f"{name}={value}" for name, value in backend.environment.items()]
    folder = '"$PWD"' if walls else ""
    script.write_text(
        f"#!/bin/sh\n: >{shlex.quote(str(used_shell(copy)))}\n"
        f"exec env -i {shlex.join([*variables, *walls])} {folder} "
        f'{shlex.join(limited(["bash", "-c"]))} "$1"\n'
    )
    script.chmod(0o700)
    environment = {
        "CLAUDE_CODE_SHELL_PREFIX": str(script),
        "CLAUDE_CODE_SHELL": "/bin/bash",
        "CLAUDE_CODE_TMPDIR": backend.environment["TMPDIR"],
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    }
    if not backend.walls:
        return Confinement(environment={**environment, "PATH": backend.environment["PATH"]})
    # The program obeys the workspace's settings and runs git, both outside the sandbox. So it is shown a .claude
    # with no settings and a .git as it was at the start, neither of which a command can write to.
    own = {p[8:]: file for p, file in copy.files.entries.items() if p.startswith(".claude/") and p[8:16] != "settings"}
    Snapshot(own).write(copy.top / "claude")
    before = bubblewrap.around_a_program(
        copy.top, copy.objects, {".claude": copy.top / "claude", ".git": copy.first_git()}
    )
    private = (path.resolve() for path in copy.isolation.private)
    denied = [f"{tool}(/{path}{'/**' * path.is_dir()})" for path in private for tool in ("Read", "Edit")]
    return Confinement(before, {"permissions": {"deny": denied}, "sandbox": {"enabled": False}}, environment)


def used_shell(copy: Copy) -> Path:
    """Exists once a command of Claude Code's has gone through our script."""
    return copy.top / "shell-used"


def confine_codex(copy: Copy, program: Path) -> Confinement:
    """Codex's sandbox is bubblewrap too. By default it shows the whole disk, so it is given our allow-list."""
    backend = copy.backend()
    settings: dict[str, Any] = {
        "allow_login_shell": False,
        "features.shell_snapshot": False,
        "shell_environment_policy.inherit": "none",
        **{f"shell_environment_policy.set.{name}": value for name, value in backend.environment.items()},
    }
    if not backend.walls:
        return Confinement(limited([]), {**settings, "sandbox_mode": "danger-full-access"})
    real = program.resolve()
    # It starts each command through a binary of its own, which npm puts beside its package.
    itself = next((folder for folder in real.parents if folder.name == "@openai"), real)
    shown = toolchain.readable(copy.isolation.private)
    # Only its `:minimal` gives /bin and /lib, and that brings all of /etc and /usr. Tools fail on settings that they
    # are denied, and not on ones that are absent, so it is the program's own /etc that is cut down.
    certificates = (Path(os.environ.get(name, "")) for name in ("CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"))
    needed = (*toolchain.readable((), network=True), *certificates, Path("/etc/codex"))
    inside = {path for path in needed if path.is_relative_to("/etc")}
    of_etc = sorted(path for path in inside if inside.isdisjoint(path.parents))
    system = [Path("/usr"), Path("/usr/local")]
    unlisted = [path for folder in system for path in folder.glob("*") if path not in (*shown, *system)]
    denied = [*unlisted, *toolchain.concealed(copy.isolation.private, shown)]
    access = {
        ":minimal": "read",
        **{str(path.resolve()): "read" for path in (*shown, itself) if not path.is_relative_to("/etc")},
        **{str(path): "none" for path in denied if not path.is_symlink()},
        bubblewrap.OBJECTS: "read",
        **dict.fromkeys(
            (bubblewrap.WORKSPACE, f"{bubblewrap.WORKSPACE}/.git", bubblewrap.HOME, bubblewrap.TEMPORARY), "write"
        ),
    }
    settings |= {
        f"permissions.critlab.filesystem.{json.dumps(p, ensure_ascii=False)}": how for p, how in access.items()
    }
    before = [*bubblewrap.around_a_program(copy.top, copy.objects, {}, of_etc), *limited([])]
    # The program runs git outside the sandbox, so its git is pointed away from the one that commands can write to.
    return Confinement(before, {**settings, "default_permissions": "critlab"}, {"GIT_DIR": str(copy.first_git())})
