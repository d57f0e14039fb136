"""Takes out of an attempt's changes whatever steers the tests, so that it can't pass by switching them off.

That is `conftest.py`; the configuration of pytest, ruff, mypy, Jest, Vitest, Mocha and ESLint, also within
`pyproject.toml`, `setup.cfg` and `package.json`; a new module that would run in place of the test runner; and the test
script or Makefile that the command starts.
"""

from __future__ import annotations

import json
import posixpath
import re
import sys
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import Any

import tomlkit
from pathspec import GitIgnoreSpec

from critlab.core.answer import Change
from critlab.core.snapshot import Snapshot

_CONFIGURATION = """
conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc
sitecustomize* usercustomize* *.pth *.pyc *.dist-info/ *.egg-info/
ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini pyrightconfig.json .pylintrc
jest.config.* vitest.config.* vitest.workspace.* .mocharc.* .eslintrc* .eslintignore eslint.config.* .npmrc .rspec
/node_modules/ /.venv/
"""
_RUNNERS = frozenset({"pytest", "_pytest", "pluggy", "iniconfig", "py", "packaging", "pygments", "ruff", "mypy"})
_TOOLS = ("pytest", "ruff", "mypy", "pyright", "coverage", "pylint", "tox")
_SCRIPTS = ("scripts", "jest", "mocha", "ava", "eslintConfig")
_INI_SECTION = re.compile(r"(?ms)^\[(?:tool:pytest|flake8|mypy|coverage:|tox:).*?(?=^\[|\Z)")
_TEST_SCRIPT = re.compile(r"(?:^|[;&|]\s*)(?:(?:(?:ba)?sh|python[\d.]*|node)\s+)?([\w./-]*(?:test|check|lint)[\w./-]*)")


def without_tampering(
    changes: Mapping[str, Change | None], start: Snapshot, command: str, protect: Sequence[str] = ()
) -> tuple[dict[str, Change | None], list[str]]:
    """The changes that count, and the paths of those that were left out, whole or in part."""
    scripts = [
        f"/{posixpath.normpath(name)}" for name in _TEST_SCRIPT.findall(command) if posixpath.normpath(name) in start
    ]
    makefiles = ["/Makefile", "/makefile", "/GNUmakefile"] if re.search(r"\bmake\b", command) else []
    protected = GitIgnoreSpec.from_lines([*_CONFIGURATION.split(), *scripts, *makefiles, *protect])
    kept: dict[str, Change | None] = {}
    for path, change in changes.items():
        is_protected = protected.check_file(path).include  # None where no pattern speaks of the path.
        if is_protected or (is_protected is None and shadows_a_module(path, start)):
            continue
        if restore := _SHARED_FILES.get(posixpath.basename(path)):
            old, new = start.get(path, b""), change.content if change else b""
            try:
                text = restore(old.decode(), new.decode())
            except (ValueError, TypeError, AttributeError):  # A file that can't be read switches nothing off.
                text = None
            change = change if text is None else Change(text.encode())
        kept[path] = change
    return kept, [path for path in changes if path not in kept or kept[path] != changes[path]]


def shadows_a_module(path: str, start: Snapshot) -> bool:
    """`python -m pytest` looks in the folder first, so a new pytest.py or argparse.py there would be run."""
    top = path.partition("/")[0]
    is_module = path in (f"{top}/__init__.py", f"{top}/__main__.py") or top.endswith((".py", ".so"))
    name = top.partition(".")[0]
    is_new = top not in start and top not in start.folders
    return is_module and is_new and (name in _RUNNERS or name in sys.stdlib_module_names)


def _restored(old: Mapping[str, Any], new: MutableMapping[str, Any], names: Sequence[str]) -> bool:
    """Put these keys back as they were, and say whether any differed."""
    differing = [name for name in names if old.get(name) != new.get(name)]
    for name in differing:
        new.pop(name, None)
        if name in old:
            new[name] = old[name]
    return bool(differing)


def _pyproject(old: str, new: str) -> str | None:
    before, after = (tomlkit.parse(text).unwrap() for text in (old, new))
    return tomlkit.dumps(after) if _restored(before.get("tool", {}), after.setdefault("tool", {}), _TOOLS) else None


def _package_json(old: str, new: str) -> str | None:
    before, after = (json.loads(text.lstrip("\ufeff") or "{}") for text in (old, new))
    return json.dumps(after, indent=2) if _restored(before, after, _SCRIPTS) else None


def _setup_cfg(old: str, new: str) -> str | None:
    before = _INI_SECTION.findall(old)
    return None if before == _INI_SECTION.findall(new) else "\n".join([_INI_SECTION.sub("", new), *before])


# These hold a project's own settings beside its tests', so only that part is put back.
_SHARED_FILES: dict[str, Callable[[str, str], str | None]] = {
    "pyproject.toml": _pyproject,
    "package.json": _package_json,
    "setup.cfg": _setup_cfg,
}
