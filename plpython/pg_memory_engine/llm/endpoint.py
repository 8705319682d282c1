"""Call a provider's SDK within a deadline, and turn its failures into ours.

Postgres cannot cancel PL/Python, and the SDKs bound neither a Retry-After nor a reply that trickles
in. So their retries are off, and one deadline covers every attempt and every byte.
"""

import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, TypeVar

import httpx2
import tenacity
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, field_validator

from pg_memory_engine.errors import BadOutput, EngineError, Unavailable, optional_packages
from pg_memory_engine.llm.secrets import KEY_SUFFIX, key_for, redact
from pg_memory_engine.text import storable

T = TypeVar("T")

ATTEMPTS = 3
MAX_REPLY_BYTES = 32 << 20
_CONNECT_SECONDS = 5
_FIRST_PAUSE_SECONDS = 0.25
_ITEM_AT_FAULT = (400, 413, 422)
_TRANSIENT = (408, 409, 429)


class TimedOut(BadOutput):
    """The endpoint took the request and did not finish. One input can cause that every time."""


class Endpoint(BaseModel):
    model_config = ConfigDict(frozen=True)

    provider: Literal["anthropic", "openai"]
    model: str = Field(min_length=1)
    base_url: str | None = None
    key_env: str | None = None
    timeout: float = Field(default=60, gt=0, le=3600)

    @field_validator("base_url")
    @classmethod
    def _holds_no_secret(cls, base_url: str | None) -> str | None:
        if base_url is not None:
            url = HttpUrl(base_url)
            if url.username or url.password or url.query:
                raise ValueError("must have no credentials or query: name a key with key_env")
        return base_url

    @field_validator("key_env")
    @classmethod
    def _names_a_key(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and name.endswith(KEY_SUFFIX)):
            raise ValueError(f"must name an environment variable that ends in {KEY_SUFFIX}")
        return name

    def call(self, request: Callable[[Any], T]) -> T:
        """Run `request(sdk_client)`, which also takes what it needs from the reply."""
        with optional_packages():
            sdk = import_module(self.provider)
        key = key_for(self.provider, self.base_url, self.key_env)
        client, deadline = _client(sdk, self.provider, self.base_url, key)
        deadline.reset(self.timeout)
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: _is_transient(sdk, error)),
            stop=tenacity.stop_after_attempt(ATTEMPTS) | tenacity.stop_before_delay(self.timeout),
            wait=_pause,
            reraise=True,
        )
        try:
            return attempts(request, client)
        except EngineError:
            raise
        except Exception as error:
            failure = self._failure(sdk, error, has_key=key is not None)
        # Raised out here, so that it has no context: the SDK's exception may hold the key.
        raise failure

    def _failure(self, sdk: ModuleType, error: Exception, has_key: bool) -> EngineError:
        who = f"{self.provider} model {self.model}"
        cause = error.__cause__ or error
        if isinstance(cause, httpx2.ReadTimeout):
            return TimedOut(f"{who} did not answer within {self.timeout:g} s")
        if isinstance(cause, BadOutput):
            return cause
        if isinstance(error, sdk.APIConnectionError):
            return Unavailable(f"cannot reach {who}: {type(cause).__name__}")
        if not isinstance(error, sdk.APIStatusError):
            return BadOutput(f"{who} sent a reply that is not in its provider's format")
        status = error.status_code
        if status in (401, 403):
            # The body is left out: providers quote a part of the key there.
            advice = "check its key" if has_key else "no key was sent; name one with key_env"
            return Unavailable(f"{who} answered HTTP {status}: {advice}")
        kind = BadOutput if status in _ITEM_AT_FAULT else Unavailable
        return kind(f"{who} answered HTTP {status}: {storable(redact(error.message))[:300]}")


class _Deadline:
    """Hooks for the HTTP client that hold it to the time left."""

    def reset(self, seconds: float) -> None:
        """The clock starts with the first request, after the SDK's lazy imports."""
        self._seconds = seconds
        self._at: float | None = None

    def left(self) -> float:
        self._at = self._at or time.monotonic() + self._seconds
        left = self._at - time.monotonic()
        if left <= 0:
            raise httpx2.ReadTimeout("deadline passed")
        return left

    def on_request(self, request: httpx2.Request) -> None:
        left = self.left()
        timeout = httpx2.Timeout(left, connect=min(left, _CONNECT_SECONDS))
        request.extensions["timeout"] = timeout.as_dict()

    def on_response(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _BoundedStream(response.stream, self)


class _BoundedStream(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, deadline: _Deadline) -> None:
        self._stream, self._deadline = stream, deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            self._deadline.left()
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise BadOutput(f"the model's reply is over {MAX_REPLY_BYTES >> 20} MB")
            yield chunk

    def close(self) -> None:
        self._stream.close()


@lru_cache(maxsize=4)
def _client(
    sdk: ModuleType, provider: str, base_url: str | None, key: str | None
) -> tuple[Any, _Deadline]:
    deadline = _Deadline()
    http_client = sdk.DefaultHttpxClient(
        follow_redirects=False,  # A redirect would carry the key header to another host.
        event_hooks={"request": [deadline.on_request], "response": [deadline.on_response]},
    )
    client_class = sdk.Anthropic if provider == "anthropic" else sdk.OpenAI
    # With no key given, an SDK would look for one in the environment by itself.
    client = client_class(
        api_key=key or "none", base_url=base_url, max_retries=0, http_client=http_client
    )
    return client, deadline


def _is_transient(sdk: ModuleType, error: BaseException) -> bool:
    if isinstance(error, sdk.APIStatusError):
        return bool(error.status_code in _TRANSIENT or error.status_code >= 500)
    is_final = isinstance(error.__cause__, httpx2.ReadTimeout | BadOutput)
    return isinstance(error, sdk.APIConnectionError) and not is_final


def _pause(state: tenacity.RetryCallState) -> float:
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    asked = "" if response is None else response.headers.get("retry-after", "")
    return float(asked) if asked.isdecimal() else _FIRST_PAUSE_SECONDS * state.attempt_number**2
