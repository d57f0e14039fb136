"""What the command line adds to a request through a real SDK. The mock's CPU, in another process, is left out."""

import asyncio
import json
import multiprocessing
import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MODEL = "openai-chat:gpt-5.5"
ATTEMPTS = 300


class _Mock(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "yes"}}
        usage = {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 101}
        reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "gpt-5.5", "choices": [choice]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({**reply, "usage": usage}).encode())

    def log_message(self, *_: object) -> None:
        pass


def measure(scratch: Path) -> tuple[float, float]:
    """Milliseconds of CPU an attempt: of a suite's run, and of one pydantic-ai agent that is asked as often."""
    from pydantic_ai import Agent

    from critlab import Arm, Experiment, Rubric, Task
    from critlab.subjects.choose import build_subject
    from critlab.subjects.workspaces.workspace import Workspace

    async def ours(attempts: int) -> None:
        arm = Arm("a", build_subject(MODEL, workspace=Workspace(), delivery="inline"))
        experiment = Experiment([Task("t", "Well?", Rubric(must="yes"))], [arm], attempts)
        await experiment.run(scratch / f"sdk-{attempts}", concurrency=1)

    async def bare(attempts: int) -> None:
        async with Agent(MODEL) as agent:
            for _ in range(attempts):
                await agent.run("Well?")

    figures = []
    with ThreadingHTTPServer(("127.0.0.1", 0), _Mock) as server:
        mock = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
        mock.start()
        os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", OPENAI_API_KEY="dummy")
        for work in (ours, bare):
            asyncio.run(work(2))  # Imports are off the clock.
            started = time.process_time()
            asyncio.run(work(ATTEMPTS))
            figures.append(1e3 * (time.process_time() - started) / ATTEMPTS)
        mock.kill()
    return figures[0], figures[1]
