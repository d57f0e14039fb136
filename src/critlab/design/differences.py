"""What differs between two arms, or between an arm then and now, in words."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, cast

from critlab.store.records import ArmRecord

_LONGEST_VALUE = 70
_MOST_FILES = 8
_MOST_EDITS = 3
# The comparison of two texts takes quadratic time at worst.
_MOST_WORDS = 1000
_HASH = re.compile("[0-9a-f]{16}|[0-9a-f]{64}")


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """A line for each setting that differs. A run is resumed only if there is none."""
    return list(_differences(before, after, ""))


def _differences(before: Mapping[str, Any], after: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for name in dict.fromkeys([*before, *after]):
        old, new, place = before.get(name), after.get(name), f"{prefix}{name}"
        if old == new:
            continue
        if name == "workspace" and isinstance(old or {}, dict) and isinstance(new or {}, dict):
            yield from (f"{place}: {change}" for change in _changed_keys(old or {}, new or {}))
        elif place == "guidance" and len(old or ()) != len(new or ()):
            yield f"guidance: {_files(new)} instead of {_files(old)}"
        elif place == "starts_from":
            yield f"starts_from: {f'takes its first draft from {new}' if new else 'writes its own first draft'}"
        elif isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
            within = list(_differences(cast(Any, old or {}), cast(Any, new or {}), f"{place}."))
            whole = "added" if new else "removed"
            yield from within if (old and new) or len(within) <= _MOST_EDITS else [f"{place}: {whole}"]
        elif isinstance(old or [], list) and isinstance(new or [], list) and (old or new):
            yield from list(_lists(old or [], new or [], place)) or [f"{place}: the same items, arranged differently"]
        else:
            yield f"{place}: {_values(old, new)}"


def _files(paths: Sequence[str] | None) -> str:
    return f"{len(paths)} file{'s' * (len(paths) > 1)}" if paths else "none"


def _changed_keys(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    changes = {
        "adds": sorted(after.keys() - before.keys()),
        "lacks": sorted(before.keys() - after.keys()),
        "changes": sorted(key for key in before.keys() & after.keys() if before[key] != after[key]),
    }
    yield from (f"{verb} {some(keys, _MOST_FILES)}" for verb, keys in changes.items() if keys)


def _lists(old: Sequence[Any], new: Sequence[Any], place: str) -> Iterator[str]:
    before, after = _by_name(old), _by_name(new)
    if changes := [*_changed_keys(dict.fromkeys(before), dict.fromkeys(after))]:
        yield f"{place}: {'; '.join(changes)}"
    kept = {name: value for name, value in before.items() if name in after}
    yield from _differences(kept, {name: after[name] for name in kept}, f"{place}.")


def _by_name(items: Sequence[Any]) -> dict[str, Any]:
    """A capability is stored as its name over its settings. Any other object goes by its position."""
    named: dict[str, Any] = {}
    for position, item in enumerate(items, 1):
        match item:
            case {**entries} if len(entries) == 1 and not entries.keys() & named.keys():
                named |= cast("dict[str, Any]", entries)
            case dict() | list():
                named[f"item {position}"] = item
            case _:
                named[_shown(item)] = None
    return named


def _values(old: object, new: object) -> str:
    if isinstance(old, str) and isinstance(new, str):
        if _HASH.fullmatch(old) and _HASH.fullmatch(new):
            return "other contents"
        if max(len(old), len(new)) > _LONGEST_VALUE:
            return _edits(old.split(), new.split())
    return f"{_shown(old)} → {_shown(new)}"


def _edits(old: list[str], new: list[str]) -> str:
    """The words that were added, dropped or replaced."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    spans = [(old, new)]
    if max(len(old), len(new)) <= _MOST_WORDS and (matcher := SequenceMatcher(None, old, new)).ratio() >= 0.4:
        spans = [(old[a:b], new[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    edits = [_edit(" ".join(gone), " ".join(come)) for gone, come in spans if gone or come]
    more = len(edits) - _MOST_EDITS
    return "; ".join(edits[:_MOST_EDITS]) + f"; and {more:,} more" * (more > 0) or "only its white space"


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """The length of their common start."""
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _edit(gone: str, come: str) -> str:
    if not (gone and come):
        return f"adds {_shown(come)}" if come else f"drops {_shown(gone)}"
    # Text with no spaces, such as Chinese or JSON, is one long word.
    if (shared := _shared(gone, come)) > _LONGEST_VALUE - 20:
        gone, come = (f"…{text[shared - 20 :]}" for text in (gone, come))
    return f"{_shown(gone)} → {_shown(come)}"


def _shown(value: object) -> str:
    text = "none" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE + 2 else text[:_LONGEST_VALUE] + "…" + text[-1]


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few of a list, for a sentence."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def arm_differences(before: ArmRecord, after: ArmRecord) -> list[str]:
    """What sets two arms apart: their main settings, or failing that, the further ones."""
    found = differences(before.facets, after.facets) or differences(before.setup or {}, after.setup or {})
    return found or (["its code, or the values that it is given"] if before.state != after.state else [])
