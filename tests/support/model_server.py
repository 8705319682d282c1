"""A local endpoint that speaks the Anthropic Messages API and OpenAI's chat and embeddings APIs.

    with ModelServer() as endpoint:
        endpoint.script(Failure(429), "an answer")   # replies in order; the last one repeats
        endpoint.respond = lambda request: ...       # or decide for each request

A reply is text, a dict (sent as JSON text), a `Failure`, a `Raw` body or a `Stopped` answer. For
embeddings, any reply but a `Failure` or `Raw` gives vectors made from the words of each input.
"""

import base64
import json
import re
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

DIMENSIONS = {"text-embedding-3-small": 1536, "text-embedding-3-large": 3072}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def key(self):
        return self.headers.get("x-api-key") or self.headers["authorization"].split()[-1]

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Failure:
    status: int
    message: str = "it went wrong"
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


@dataclass
class Raw:
    """A 200 with this body. With `trickle`, spaces follow until the client hangs up."""

    body: bytes
    trickle: bool = False


@dataclass
class Stopped:
    text: str
    reason: str  # "length" or "refusal"


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.released = threading.Event()
        self.script("ok")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def embed_for(self, db, dimensions):
        """Become the embedder of a database."""
        options = json.dumps({"base_url": self.base_url(), "dimensions": dimensions})
        db.execute("SELECT memory.set_embedder('mock', 'openai', %s)", [options])

    def base_url(self, provider="openai"):
        return f"http://127.0.0.1:{self.server_port}" + ("/v1" if provider == "openai" else "")

    def script(self, *replies):
        queue = list(replies)
        self.respond = lambda request: queue.pop(0) if len(queue) > 1 else queue[0]

    def hang(self, then="too late"):
        """For use in `respond`: hold the request until `released` is set."""
        self.released.wait(30)
        return then


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        reply = self.server.respond(request) if self.path in _FORMATS else Failure(404)
        with suppress(ConnectionError):
            if isinstance(reply, Failure):
                self._send(reply.status, _json(_error(request, reply)), reply.headers)
            elif isinstance(reply, Raw):
                self._send(200, reply.body)
                while reply.trickle and not self.server.released.wait(0.05):
                    self.wfile.write(b" ")
            else:
                self._send(200, _json(_FORMATS[self.path](body, _as_answer(reply))))

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"content-type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _json(value):
    return json.dumps(value).encode()


def _as_answer(reply):
    if isinstance(reply, Stopped):
        return reply
    return Stopped(reply if isinstance(reply, str) else json.dumps(reply), "stop")


def _error(request, failure):
    error = {"type": ERROR_TYPES.get(failure.status, "api_error"), "message": failure.message}
    if request.path == "/v1/messages":
        return {"type": "error", "error": error}
    return {"error": {**error, "param": None, "code": None}}


def _message(body, answer):
    reasons = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": reasons[answer.reason],
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _chat_completion(body, answer):
    refused = answer.reason == "refusal"
    message = {
        "role": "assistant",
        "content": None if refused else answer.text,
        "refusal": answer.text if refused else None,
    }
    reason = "stop" if refused else answer.reason
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def _embeddings(body, answer):
    size = body.get("dimensions") or DIMENSIONS[body["model"]]
    data = []
    for index, text in enumerate(body["input"]):
        vector = np.full(size, 0.001, np.float32)
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % size] += 1
        packed = body.get("encoding_format") == "base64"
        embedding = base64.b64encode(vector.tobytes()).decode() if packed else vector.tolist()
        data.append({"object": "embedding", "index": index, "embedding": embedding})
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    # Clients must go by `index`, not by position.
    return {"object": "list", "model": body["model"], "data": data[::-1], "usage": usage}


_FORMATS = {
    "/v1/messages": _message,
    "/v1/chat/completions": _chat_completion,
    "/v1/embeddings": _embeddings,
}
