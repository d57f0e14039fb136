"""bubblewrap's command lines. Inside, every copy lies at the same paths, so what set-up installs works in each."""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from critlab.errors import InputError
from critlab.subjects.sandbox import toolchain

TOP = "/attempt"
WORKSPACE, HOME, TEMPORARY, OBJECTS = (f"{TOP}/{name}" for name in ("workspace", "home", "tmp", "objects"))

_WITHOUT = "Or pass --no-sandbox (in Python, sandbox=False), which lets a model's commands reach all that you can."


def around_a_command(top: Path, objects: Path, private: Collection[Path], *, network: bool = False) -> list[str]:
    """Shows the copy in `top` and the toolchain, and nothing else."""
    shown = toolchain.readable(private, network=network)
    arguments = [executable(), "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    arguments += ["--share-net"] * network
    arguments += ["--proc", "/proc", "--dev", "/dev", "--bind", str(top / "tmp"), "/tmp"]
    for path in shown:
        arguments += ["--ro-bind", str(path), str(path)]
    for path in toolchain.concealed(private, shown):
        arguments += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", "/dev/null", str(path)]
    if not network:
        arguments += ["--ro-bind", str(top / "hosts"), "/etc/hosts"]
    # The root is held in memory, which a command could otherwise fill.
    return [*arguments, *_copy(top, objects), "--remount-ro", "/"]


def around_a_program(
    top: Path, objects: Path, in_place_of: Mapping[str, Path], of_etc: Collection[Path] = ()
) -> list[str]:
    """For an agent's program, which needs its log-in and the network, and sandboxes its commands in turn.

    It sees the machine as it is, with the copy added, and of /etc only `of_etc` if that is given.
    """
    arguments = [executable(), "--die-with-parent"]
    for path in Path("/").iterdir():
        if path.is_symlink():
            arguments += ["--symlink", str(path.readlink()), str(path)]
        elif path.name == "etc" and of_etc:
            arguments += [word for each in of_etc for word in ("--ro-bind-try", str(each), str(each))]
        elif str(path) != TOP:
            arguments += ["--dev-bind-try", str(path), str(path)]
    arguments += _copy(top, objects)
    for name, source in in_place_of.items():
        arguments += ["--ro-bind", str(source), f"{WORKSPACE}/{name}"]
    return [*arguments, "--chdir", WORKSPACE]


def _copy(top: Path, objects: Path) -> list[str]:
    writable = (("--bind", str(top / name), f"{TOP}/{name}") for name in ("workspace", "home", "tmp"))
    return [*(word for mount in writable for word in mount), "--ro-bind", str(objects), OBJECTS]


def executable() -> str:
    """The path of a bubblewrap that works here."""
    if sys.platform != "linux":
        raise InputError(f"The sandbox for commands needs Linux: run critlab in a Linux VM or in WSL 2. {_WITHOUT}")
    if (path := shutil.which("bwrap")) is None:
        raise InputError(
            f"Commands run in a sandbox, which needs bubblewrap: install it (apt install bubblewrap). {_WITHOUT}"
        )
    _require_working(path, 1)
    return path


def require_nesting() -> None:
    _require_working(executable(), 2)


@cache
def _require_working(path: str, depth: int) -> None:
    layer = [path, "--unshare-all", "--dev-bind", "/", "/", "--proc", "/proc"]
    outer = [path, "--dev-bind", "/", "/"] * (depth - 1)
    tried = subprocess.run([*outer, *layer, "/bin/sh", "-c", ":"], capture_output=True, text=True, check=False)
    if tried.returncode:
        raise InputError(
            f"bubblewrap can't start a sandbox{' within a sandbox' * (depth > 1)} here ({tried.stderr.strip()}). "
            f"It needs unprivileged user namespaces, which a container or AppArmor may forbid: allow them. {_WITHOUT}"
        )
