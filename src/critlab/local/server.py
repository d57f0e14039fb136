"""Starts llama.cpp's server for a model, once a process, and stops it at exit.

It runs in a child process, so that a damaged file, a lack of memory or Ctrl-C never takes the caller down with it.
"""

from __future__ import annotations

import atexit
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from critlab.errors import InputError
from critlab.local.turns import Turns
from critlab.local.weights import Weights

CONTEXT_TOKENS = 8192
SLOTS = 8
TURNS = Turns(SLOTS, CONTEXT_TOKENS)


@dataclass(frozen=True)
class Server:
    url: str
    key: str = field(repr=False)
    process: subprocess.Popen[str]


_servers: dict[Weights, Server] = {}
_starting = threading.Lock()


def running_server(weights: Weights) -> Server | None:
    server = _servers.get(weights)
    return server if server and server.process.poll() is None else None


def ensure_server(weights: Weights) -> Server:
    """The server of these weights. It is started, and they are fetched, if need be: that blocks."""
    with _starting:
        server = _servers[weights] = running_server(weights) or _start(weights)
        return server


def thread_count() -> int:
    """CRITLAB_LOCAL_THREADS, or else the cores that this process may use."""
    if setting := os.environ.get("CRITLAB_LOCAL_THREADS", "").strip():
        if not setting.isdecimal() or not 1 <= int(setting) <= 512:
            raise InputError(f"CRITLAB_LOCAL_THREADS is {setting!r}: set it to a number of threads, from 1 to 512.")
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # A thread on every hyperthread stalls as soon as anything else runs.
    cores = min(cores, max(2, psutil.cpu_count(logical=False) or cores))
    try:
        # A container may see every core of its host, and be allowed the time of only a few.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores
    return max(1, min(cores, quota // period))


def _start(weights: Weights) -> Server:
    # The key travels through a pipe: other users of the machine can read a command line.
    key = secrets.token_urlsafe(32)
    settings = {"name": weights.name, "key": key, "context": CONTEXT_TOKENS, "slots": SLOTS, "threads": thread_count()}
    path = weights.fetch()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
        atexit.register(_stop, process)
        assert process.stdin and process.stdout
        print(json.dumps({"path": str(path), **settings}), file=process.stdin, flush=True)
        if url := process.stdout.readline().strip():
            return Server(url, key, process)
        _stop(process)
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines() or [f"exit code {process.returncode}"]
    cause = next((line.partition("error loading model: ")[2] for line in lines if "error loading model: " in line), "")
    raise InputError(
        f"llama.cpp could not load {path} ({cause or lines[-1]}): "
        "if the file is damaged, delete it and fetch it again; if memory is short, try a smaller model."
    )


def _stop(process: subprocess.Popen[str]) -> None:
    with process:
        process.kill()
