"""A loopback server that answers as Anthropic's and OpenAI's APIs do, for the real SDKs to talk to."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANTHROPIC_MODEL = "anthropic:claude-sonnet-4-5"
OPENAI_CHAT_MODEL = "openai-chat:gpt-5"
OPENAI_RESPONSES_MODEL = "openai-responses:gpt-5"
MODELS = [ANTHROPIC_MODEL, OPENAI_CHAT_MODEL, OPENAI_RESPONSES_MODEL]
KEY = "dummy-key-0123456789"


@dataclass
class Reply:
    text: str = ""
    finish: str = "stop"  # or length, content_filter
    status: int = 200
    error: str = "error"  # or rate_limit, overloaded, quota, auth
    model: str | None = None
    input_tokens: int = 100
    output_tokens: int = 20
    headers: dict = field(default_factory=dict)
    hang: bool = False


@dataclass
class Received:
    path: str
    headers: dict
    body: dict


class Provider:
    """`respond` takes a `Received` and returns a `Reply` or text; `received` lists every request."""

    def __init__(self, respond):
        self.respond = respond
        self.received = []
        self.url = ""
        self.closing = threading.Event()

    @property
    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
        }


@contextmanager
def serving(respond, monkeypatch=None):
    """Serve on a free loopback port; with `monkeypatch`, point both SDKs at it."""
    provider = Provider(respond)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = Received(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
            provider.received.append(request)
            reply = provider.respond(request)
            reply = Reply(reply) if isinstance(reply, str) else reply
            if reply.hang:
                provider.closing.wait(60)
                return
            status, kind, payload = _render(request, reply)
            self.send_response(status)
            # The SDKs retry by themselves; this keeps their waits short.
            for name, value in {"Content-Type": kind, "retry-after-ms": "1", **reply.headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, request, client_address):
            """A client that was killed or timed out is part of many a test."""

    server = Server(("127.0.0.1", 0), Handler)
    provider.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name, value in provider.environment.items() if monkeypatch else ():
        monkeypatch.setenv(name, value)
    try:
        yield provider
    finally:
        provider.closing.set()
        server.shutdown()
        server.server_close()


def _render(request, reply):
    anthropic = "/messages" in request.path
    if reply.status != 200:
        return reply.status, "application/json", json.dumps(_error(reply, anthropic)).encode()
    model = reply.model or request.body["model"]
    if anthropic:
        message = _anthropic(reply, model)
        if request.body.get("stream"):
            events = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _anthropic_events(message))
            return 200, "text/event-stream", events.encode()
    else:
        message = (_responses if "/responses" in request.path else _chat)(reply, model)
    return 200, "application/json", json.dumps(message).encode()


def _error(reply, anthropic):
    if anthropic:
        kind, message = {
            "rate_limit": ("rate_limit_error", "Too many requests."),
            "overloaded": ("overloaded_error", "Overloaded"),
            "quota": ("invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
            "auth": ("authentication_error", "invalid x-api-key"),
            "error": ("api_error", "Something broke."),
        }[reply.error]
        return {"type": "error", "error": {"type": kind, "message": reply.text or message}}
    code = {
        "rate_limit": "rate_limit_exceeded",
        "overloaded": "server_is_overloaded",
        "quota": "insufficient_quota",
        "auth": "invalid_api_key",
        "error": "server_error",
    }[reply.error]
    return {"error": {"type": code, "code": code, "message": reply.text or code}}


def _anthropic(reply, model):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": reply.text}] if reply.text else [],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}[reply.finish],
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
    }


def _anthropic_events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for block in message["content"]:
        yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
        yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": block["text"]}}
        yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _chat(reply, model):
    choice = {"index": 0, "finish_reason": reply.finish, "message": {"role": "assistant", "content": reply.text}}
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": model, "choices": [choice], "usage": usage}


def _responses(reply, model):
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    item = {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": content}
    reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reply.finish)
    return {
        "id": "r1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "output": [item] if reply.text else [],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
