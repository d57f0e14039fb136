"""A loopback stand-in for the two APIs that the real `claude` and `codex` programs talk to."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str
    model: str | None = None
    stop: str = "end_turn"
    input_tokens: int = 140


@dataclass
class Call:
    tool: str
    arguments: dict
    input_tokens: int = 140


@dataclass
class Fail:
    status: int
    error: dict
    headers: dict = field(default_factory=dict)


class AgentMock(ThreadingHTTPServer):
    """Plays `script`: a request with N tool results gets step N. A step may be a function of the request's text."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = [Say("Done.")]
        self.requests = []
        self.credentials = set()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"

    @property
    def heard(self):
        return "\n".join(self.requests)


@contextmanager
def serving():
    with AgentMock() as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(404, "application/json", "{}")

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append(text)
        self.server.credentials.add(self.headers["x-api-key"] or self.headers["Authorization"])
        is_claude = self.path.startswith("/v1/messages")
        turn = text.count('"type":"tool_result"' if is_claude else '"type":"function_call_output"')
        step = self.server.script[min(turn, len(self.server.script) - 1)]
        step = step(text) if callable(step) else step
        if isinstance(step, Fail):
            body = json.dumps({"type": "error", "error": step.error})
            return self._send(step.status, "application/json", body, step.headers)
        events = (_messages if is_claude else _responses)(step, json.loads(text)["model"], turn)
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self._send(200, "text/event-stream", body)

    def _send(self, status, kind, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body.encode()), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


def _messages(step, model, turn):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": step.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
        model, stop = step.model or model, step.stop
    usage = {"input_tokens": 100, "cache_read_input_tokens": 40, "output_tokens": 1}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": model, "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]


def _responses(step, model, turn):
    if isinstance(step, Call):
        arguments = json.dumps(step.arguments)
        item = {"type": "function_call", "call_id": f"call_{turn}", "name": step.tool, "arguments": arguments}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
        model = step.model or model
    usage = {
        "input_tokens": step.input_tokens,
        "input_tokens_details": {"cached_tokens": 40},
        "output_tokens": 20,
        "total_tokens": step.input_tokens + 20,
    }
    response = {"id": f"resp_{turn}", "headers": {"openai-model": model}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": {"id": f"item_{turn}", **item}},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]
