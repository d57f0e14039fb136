"""A loopback server that answers as Gemini's API does, for the real SDK to talk to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.providers import KEY, Received, Reply

_FINISH = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}


@contextmanager
def serving_gemini(respond, monkeypatch):
    """Point the SDK at a free loopback port, and yield the list of requests that arrive."""
    received = []

    class Gemini(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"]))
            received.append(request := Received(self.path, dict(self.headers), json.loads(sent)))
            reply = respond(request)
            payload = json.dumps(_response(Reply(reply) if isinstance(reply, str) else reply, self.path)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(payload)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Gemini) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        try:
            yield received
        finally:
            server.shutdown()


def _response(reply, path):
    content = {"role": "model", "parts": [{"text": reply.text}] if reply.text else []}
    return {
        "candidates": [{"content": content, "finishReason": _FINISH[reply.finish]}],
        "modelVersion": path.rpartition("/")[2].partition(":")[0],
        "usageMetadata": {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": reply.output_tokens},
    }
