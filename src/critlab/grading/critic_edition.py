"""Notices when a run, or a pair of runs, holds reviews by critics that critlab asked in different ways.

The edition is no part of a critic's description. That names arms, default folders and stored grades, so a change to it
would refuse a stored run or pay for it again. A run notes the edition that its critic began with.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

from critlab.store.records import About, ArmRecord, Cut
from critlab.store.store import Store

CRITIC_EDITION = 2
"""Raised when `agents.critique` asks in other words or with another schema."""

MIXED = (
    "An earlier critlab asked this critic in other words, or with another schema. Its reviews are kept, and count "
    "beside any new ones. For one critic throughout, start again with another --out."
)

_NOTE = "critic_edition"
_DESCRIPTION = frozenset({"model", "criteria", "settings", "retries"})


def edition_of(about: About, arms: Iterable[ArmRecord], cuts: Iterable[Cut]) -> int | None:
    """The edition that a run's critic began with; None if it has no critic."""
    graders = {id(spec): spec for cut in cuts for spec in cut.judges.values()}
    return about.notes.get(_NOTE, 1) if _has_critic([*(arm.facets for arm in arms), *graders.values()]) else None


@contextmanager
def noting_edition(store: Store) -> Generator[None]:
    """Around the storing of the arms and graders that are about to be run."""
    began_with = _stored_edition(store) if store.last_trial() else None
    yield
    if (about := store.about()) is None or _stored_edition(store) is None:
        return
    if began_with in (None, CRITIC_EDITION):
        store.put_about(replace(about, notes={**about.notes, _NOTE: CRITIC_EDITION}))
    elif MIXED not in about.warnings:
        store.put_about(replace(about, warnings=(*about.warnings, MIXED)))


def _stored_edition(store: Store) -> int | None:
    about = store.about()
    return about and edition_of(about, store.arms(), store.cuts(unfinished=True))


def _has_critic(data: object) -> bool:
    if isinstance(data, dict):
        fields = cast("dict[str, Any]", data)
        return fields.keys() >= _DESCRIPTION or any(map(_has_critic, fields.values()))
    return isinstance(data, list) and any(map(_has_critic, cast("list[Any]", data)))
