"""Makes attempts on a Dask cluster. Only the asking moves: one process still schedules, stores and grades."""

from __future__ import annotations

import importlib
import json
import logging
import math
import os
import pickle
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from critlab.core.answer import Answer, Change
from critlab.core.secrets import Redactor
from critlab.core.subject import Request
from critlab.design.arm import Arm
from critlab.errors import CritlabError, InputError, StopRunError, missing_extra
from critlab.experiments import executor
from critlab.experiments.executor import Terms
from critlab.store.files import with_clean_changes
from critlab.store.records import answer_from_dict, answer_to_dict, erased

LOCAL = "local"
_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Cluster:
    client: Any
    concurrency: int
    parcels: dict[str, bytes]
    """Each arm, pickled with its workspace. It goes with every attempt, so a new worker needs nothing else."""
    _checked: set[str] = field(default_factory=set[str])

    async def prepare(self, arms: Iterable[Arm]) -> None:
        for arm in arms:
            await self.client.run(_prepare_on_worker, self.parcels[arm.name])

    async def ask(self, arm: Arm, request: Request, terms: Terms) -> Answer:
        if request.workspace and request.workspace.snapshot.digest not in self._checked:
            _require_no_key(pickle.dumps(request.workspace), f"The workspace of task {request.task_id!r}")
            self._checked.add(request.workspace.snapshot.digest)
        future = self.client.submit(_ask_on_worker, self.parcels[arm.name], request, terms, pure=False)
        try:
            return _unpacked(json.loads(await future))
        except CritlabError:
            raise
        except Exception as error:
            if isinstance(error, _dask().KilledWorker):
                return Answer(error="Each worker that took this attempt died.")
            raise StopRunError(f"The cluster failed: {type(error).__name__}: {error}") from error
        finally:
            # Dask would compute a result that it still holds again, and so pay again, if its worker died.
            future.release()


@asynccontextmanager
async def connected(address: str, arms: Sequence[Arm], concurrency: int | None) -> AsyncGenerator[Cluster]:
    """The cluster at a scheduler's address, or for `local`, a new one on loopback."""
    dask = _dask()
    parcels = {arm.name: _packed(arm) for arm in arms}
    async with AsyncExitStack() as stack:
        target: object = address
        if address == LOCAL:
            target = await stack.enter_async_context(_local_cluster(concurrency or _default_concurrency(arms)))
        try:
            client = dask.Client(target, asynchronous=True, set_as_default=False, timeout=_CONNECT_SECONDS)
            await stack.enter_async_context(client)
            await client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(
                f"There is no Dask scheduler with a worker at {address} ({error}). Start them, or use `{LOCAL}`."
            ) from error
        # A worker runs as many attempts at once as it has threads, async or not.
        yield Cluster(client, concurrency or sum((await client.nthreads()).values()), parcels)


def _dask() -> Any:
    try:
        return importlib.import_module("distributed")  # Its types are partial.
    except ImportError:
        raise missing_extra("dask", "A scheduler") from None


def _default_concurrency(arms: Sequence[Arm]) -> int:
    """Each worker would load a local model of its own, and want every core for it."""
    local = any(str(arm.record().facets.get("model")).startswith("local:") for arm in arms)
    return 1 if local else executor.DEFAULT_CONCURRENCY


def _local_cluster(concurrency: int) -> Any:
    workers = min(concurrency, os.cpu_count() or 1)
    return _dask().LocalCluster(
        n_workers=workers,
        threads_per_worker=math.ceil(concurrency / workers),
        # Without explicit addresses Dask listens everywhere, and probes an outside address to learn its own.
        host=_LOOPBACK,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
        worker_dashboard_address=None,
        # A scheduler runs whatever it is sent, so other users of this machine are kept out by throw-away certificates.
        security=True,
        memory_limit=None,
        silence_logs=logging.CRITICAL,
        asynchronous=True,
    )


def _packed(arm: Arm) -> bytes:
    fix = "Use a suite, or an async function that builds its agent or client inside, from the worker's environment."
    try:
        parcel: bytes = importlib.import_module("cloudpickle").dumps(arm)
    except Exception as error:
        raise InputError(f"The subject of arm {arm.name!r} can't be sent to a worker ({error}). {fix}") from error
    _require_no_key(parcel, f"The subject of arm {arm.name!r}", fix)
    return parcel


def _require_no_key(parcel: bytes, what: str, fix: str = "Take it out of the files.") -> None:
    if Redactor()(text := parcel.decode("latin-1")) != text:
        raise InputError(f"{what} holds a key, and keys never travel. {fix}")


async def _prepare_on_worker(parcel: bytes) -> None:
    try:
        arm: Arm = pickle.loads(parcel)
    except Exception as error:
        raise InputError(f"A worker can't load the subject ({error}): install the same packages there.") from None
    await executor.prepare(arm)


async def _ask_on_worker(parcel: bytes, request: Request, terms: Terms) -> str:
    """The answer as JSON. Only the worker knows its own keys, so it is the one to erase them."""
    try:
        answer = await executor.ask(pickle.loads(parcel), request, terms)
    except CritlabError as error:
        error.args = (Redactor()(str(error)),)
        error.__cause__ = error.__context__ = None
        raise
    redact = Redactor()
    answer = with_clean_changes(answer, redact)
    data = answer_to_dict(erased(json.loads(json.dumps(answer_to_dict(answer), default=str)), redact))
    if answer.changes is not None:
        # Latin-1 turns any bytes into text and back.
        changes = answer.changes.items()
        data["changes"] = {path: new and (new.content.decode("latin-1"), new.executable) for path, new in changes}
    return json.dumps(data)


def _unpacked(data: dict[str, Any]) -> Answer:
    if "changes" in data:
        changes = data["changes"].items()
        data["changes"] = {path: new and Change(new[0].encode("latin-1"), new[1]) for path, new in changes}
    return answer_from_dict(data)
