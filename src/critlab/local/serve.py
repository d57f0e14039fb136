"""The child process that serves one GGUF file: a line of settings in, a line with its address out.

It lives until its standard input closes, which also happens when its parent is killed.
"""

from __future__ import annotations

import importlib
import json
import os
import sys


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    # Only the address may reach the parent's pipe, whatever llama.cpp prints.
    reply = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    llama = importlib.import_module("xllamacpp")  # A compiled module with no type information.
    params = llama.CommonParams()
    params.model.path = settings["path"]
    params.model_alias = {settings["name"]}
    params.n_ctx = settings["context"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    # The slots share one context, so they take no more memory than one, and a long request can have all of it.
    params.n_parallel, params.kv_unified = settings["slots"], True
    # Recent prompts are kept, so that a prefix that they share is not read again.
    params.cache_prompt = True
    params.cache_ram_mib = 1024
    params.warmup = False
    params.verbosity = 1

    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.ui = params.endpoint_slots = params.cors_credentials = False
    # A reserved name, so no web page has this origin.
    params.cors_origins = "https://critlab.invalid"

    server = llama.Server(params)
    print(server.listening_address, file=reply, flush=True)
    sys.stdin.read()
    # A graceful shutdown would first finish the answer in progress, which nobody is waiting for.
    os._exit(0)


if __name__ == "__main__":
    main()
