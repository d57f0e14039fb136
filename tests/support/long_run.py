"""A run to interrupt: `python long_run.py OUT LOG TRIALS [BYTES]`. It logs each call, and each finished attempt."""

import asyncio
import os
import random
import sys

import critlab

CONCURRENCY = 4


def main(out, log_path, trials, size="10"):
    log = os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    async def subject(request):
        os.write(log, f"asked {request.trial}\n".encode())
        await asyncio.sleep(random.random() / 100)
        return f"yes {request.trial} " + "x" * int(size)

    def on_progress(progress):
        if progress.attempt:
            os.write(log, f"finished {progress.attempt.trial}\n".encode())

    task = critlab.Task("t", "Well?", critlab.Rubric(must="yes"))
    try:
        critlab.Experiment([task], [critlab.Arm("a", subject)], int(trials)).run_sync(
            out, concurrency=CONCURRENCY, on_progress=on_progress
        )
    except critlab.CritlabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
