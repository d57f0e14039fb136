"""The allow-list: the parts of this machine that a sandboxed command can read, and the variables that it gets."""

from __future__ import annotations

import os
import re
import site
import sys
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from critlab.files.text import read_text

_SYSTEM = "bin sbin lib lib32 lib64 usr/bin usr/sbin usr/lib usr/lib32 usr/lib64 usr/libexec usr/include usr/share"
_LOCAL = "bin sbin lib lib64 libexec include share go"
# The rest of /etc holds passwords and keys, and the addresses of private registries.
_SETTINGS = "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime passwd group nsswitch.conf os-release"
_SHELL = "bash.bashrc bashrc"
_NETWORK = "resolv.conf hosts ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/ca-trust ca-certificates"
_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")
_CONNECTION = re.compile(
    r"(?:HTTPS?|ALL|NO)_PROXY|(?:PIP|UV)_(?:(?:EXTRA_)?INDEX_URL|DEFAULT_INDEX|CERT)|NPM_CONFIG_REGISTRY|GOPROXY"
    r"|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS",
    re.IGNORECASE,
)


def readable(private: Collection[Path], *, network: bool = False) -> list[Path]:
    """The system's programs and libraries, the Python environments in use, and the folders in CRITLAB_TOOLCHAIN."""
    paths = [
        *(Path("/", name) for name in _SYSTEM.split()),
        *(Path("/usr/local", name) for name in _LOCAL.split()),
        *(Path("/etc", name) for name in f"{_SETTINGS} {_SHELL} {_NETWORK if network else ''}".split()),
        *Path("/etc").glob("java*"),
        *(prefix / name for prefix in _python_prefixes() for name in _OF_A_PREFIX),
        *_added(),
        *(path for path in _own_source() if not any(map(path.is_relative_to, private))),
    ]
    return [path for path in dict.fromkeys(paths) if path.exists()]


def concealed(private: Iterable[Path], shown: Iterable[Path]) -> list[Path]:
    """The private paths that lie inside a readable one, by the name that they have there."""
    hidden = {path.resolve() for path in (*private, Path.home()) if path.exists()}
    found = {
        place / path.relative_to(real)
        for place, real in ((place, place.resolve()) for place in shown)
        for path in hidden
        if real in path.parents
    }
    return sorted(path for path in found if found.isdisjoint(path.parents))


def variables(home: str, temporary: str, *, network: bool = False, host_path: bool = False) -> dict[str, str]:
    """A command's whole environment."""
    added = [folder / "bin" if (folder / "bin").is_dir() else folder for folder in _added()]
    tools = [*added, *(prefix / "bin" for prefix in _python_prefixes())]
    system = os.environ.get("PATH", "") if host_path else "/usr/local/bin:/usr/bin:/bin:/usr/local/go/bin"
    # An address with an @ in it holds a password.
    connection = {k: v for k, v in os.environ.items() if network and _CONNECTION.fullmatch(k) and "@" not in v}
    return {
        **connection,
        "PATH": os.pathsep.join([f"{home}/.venv/bin", f"{home}/.local/bin", *map(str, tools), system]),
        "HOME": home,
        "TMPDIR": temporary,
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "DO_NOT_TRACK": "1",
        # A cached module is taken for current if its file has the same size and was saved in the same second.
        "PYTHONDONTWRITEBYTECODE": "1",
    }


@cache
def _own_source() -> list[Path]:
    """Where an editable install has critlab. pytest imports its plugin, and would not start without it."""
    lists = (file for folder in site.getsitepackages() for file in Path(folder).glob("*critlab*.pth"))
    return [Path(line, "critlab") for file in lists for line in read_text(file).splitlines() if line.startswith("/")]


def _added() -> list[Path]:
    names = os.environ.get("CRITLAB_TOOLCHAIN", "").split(os.pathsep)
    return [Path(name).expanduser().absolute() for name in names if name.strip()]


def _python_prefixes() -> list[Path]:
    """The active environment, then critlab's own, then the interpreters that they are made from."""
    names = (os.environ.get("VIRTUAL_ENV"), os.environ.get("CONDA_PREFIX"), sys.prefix)
    environments = [Path(name).absolute() for name in names if name]
    settings = (read_text(file) for file in (each / "pyvenv.cfg" for each in environments) if file.is_file())
    bases = [Path(home.strip()).parent for text in settings for home in re.findall(r"(?m)^home\s*=(.+)", text)]
    found = [*environments, *bases, Path(sys.base_prefix)]
    return list(dict.fromkeys([*(prefix.resolve() for prefix in found), *found]))
