"""What differs between two arms, or between an arm then and now, in words."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from critlab.store.records import ArmRecord

_LONGEST_VALUE = 70
_MOST_FILES = 8


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return list(_differences(before, after, ""))


def _differences(before: Mapping[str, Any], after: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for name in dict.fromkeys([*before, *after]):
        old, new = before.get(name), after.get(name)
        if old == new:
            continue
        if name == "workspace":
            yield from (f"{prefix}workspace: {change}" for change in _file_changes(old or {}, new or {}))
        elif name == "guidance":
            yield f"{prefix}guidance: {len(old or ())} → {len(new or ())} files"
        elif isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
            yield from _differences(cast(Any, old or {}), cast(Any, new or {}), f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}: {' → '.join(_excerpts(old, new))}"


def _file_changes(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    changes = {
        "adds": sorted(after.keys() - before.keys()),
        "lacks": sorted(before.keys() - after.keys()),
        "changes": sorted(path for path in before.keys() & after.keys() if before[path] != after[path]),
    }
    for verb, paths in changes.items():
        if paths:
            more = f" and {len(paths) - _MOST_FILES} more" if len(paths) > _MOST_FILES else ""
            yield f"{verb} {', '.join(paths[:_MOST_FILES])}{more}"


def _excerpts(old: object, new: object) -> list[str]:
    """Both values, and of long ones the part where they first differ."""
    texts = ["none" if value is None else json.dumps(value, ensure_ascii=False) for value in (old, new)]
    shared = next((index for index, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
    start = 0 if shared < _LONGEST_VALUE - 20 else shared - 20
    end = start + _LONGEST_VALUE
    return [f"{'…' * (start > 0)}{text[start:end]}{'…' * (len(text) > end)}" for text in texts]


def some(names: Sequence[str]) -> str:
    """The first few of a list, for a sentence."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def arm_differences(before: ArmRecord, after: ArmRecord) -> list[str]:
    """What sets two arms apart: their main settings, or failing that, the further ones."""
    found = differences(before.facets, after.facets) or differences(before.setup or {}, after.setup or {})
    return found or (["its code, or the values that it is given"] if before.state != after.state else [])
