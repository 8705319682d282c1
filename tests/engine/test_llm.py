import json
import socket
import traceback

import pytest

from pg_memory_engine.errors import BadOutput, BadSetting, Unavailable
from pg_memory_engine.llm.api import generate
from pg_memory_engine.llm.secrets import key_for
from tests.support.model_server import Failure, ModelServer, Raw, Stopped

KEY = "sk-made-up-0123456789"


@pytest.fixture
def endpoint():
    with ModelServer() as server:
        yield server


@pytest.fixture(params=["anthropic", "openai"])
def provider(request, monkeypatch):
    monkeypatch.setenv(f"{request.param.upper()}_API_KEY", KEY)
    monkeypatch.delenv(f"{request.param.upper()}_BASE_URL", raising=False)
    return request.param


@pytest.fixture
def ask(endpoint, provider):
    def ask(**options):
        spec = {"provider": provider, "model": "m", "base_url": endpoint.base_url(provider)}
        return generate(json.dumps(spec | options), "Say hello")

    return ask


def test_prompt_and_key_go_out_and_the_answer_comes_back(endpoint, ask):
    endpoint.script("Hello")
    assert ask() == "Hello"
    (request,) = endpoint.requests
    assert (request.prompt, request.key, request.body["model"]) == ("Say hello", KEY, "m")


def test_local_endpoint_needs_no_key(ask, provider, monkeypatch):
    monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    assert ask() == "ok"


def test_rate_limit_and_overload_are_retried(endpoint, ask):
    endpoint.script(Failure(429), Failure(529), "at last")
    assert ask() == "at last"


@pytest.mark.parametrize(
    ("failure", "error", "attempts"),
    [
        (Failure(429), Unavailable, 3),
        (Failure(429, headers={"retry-after": "3600"}), Unavailable, 1),
        (Failure(500), Unavailable, 3),
        (Failure(401), Unavailable, 1),
        (Failure(404), Unavailable, 1),
        (Failure(307, headers={"location": "/elsewhere"}), Unavailable, 1),
        (Failure(400), BadOutput, 1),
    ],
)
def test_http_failure_is_classed_and_its_retries_bounded(endpoint, ask, failure, error, attempts):
    endpoint.script(failure)
    with pytest.raises(error, match=f"HTTP {failure.status}"):
        ask()
    assert len(endpoint.requests) == attempts


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Stopped("Hel", "length"), "cut off"),
        (Stopped("No.", "refusal"), "refused"),
        (Raw(b"<html>"), "format"),
        (Raw(b"{}"), "format"),
        (Raw(b" " * (33 << 20)), "over 32 MB"),
    ],
    ids=["cut off", "refusal", "html", "empty", "huge"],
)
def test_unusable_reply_is_an_error(endpoint, ask, reply, message):
    endpoint.script(reply)
    with pytest.raises(BadOutput, match=message):
        ask()


@pytest.mark.parametrize("trickles", [False, True])
def test_timeout_covers_a_silent_and_a_trickling_endpoint(endpoint, ask, trickles):
    endpoint.respond = lambda request: Raw(b"", trickle=True) if trickles else endpoint.hang()
    with pytest.raises(BadOutput, match=r"did not answer within 0\.3 s"):
        ask(timeout=0.3)


def test_endpoint_that_is_down_is_an_outage(ask):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="cannot reach"):
            ask(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}", timeout=0.2)


@pytest.mark.parametrize("status", [400, 401, 500])
def test_echoed_key_reaches_no_error(endpoint, ask, status):
    endpoint.respond = lambda request: Failure(status, f"{'x' * 215} bad key {request.key}")
    with pytest.raises((Unavailable, BadOutput)) as caught:
        ask()
    assert KEY[:8] not in "".join(traceback.format_exception(caught.value))


def test_answer_holds_no_key_and_can_be_stored(endpoint, ask):
    endpoint.respond = lambda request: f"{request.key} \0 \ud800"
    assert ask() == "[redacted] \ufffd \ufffd"


def test_usual_key_goes_to_another_party_only_when_named(provider):
    usual = f"{provider.upper()}_API_KEY"
    assert key_for(provider, None, None) == KEY
    assert key_for(provider, f"https://api.{provider}.com/v1", None) == KEY
    assert key_for(provider, "https://gateway.example/v1", None) is None
    assert key_for(provider, "https://gateway.example/v1", usual) == KEY


def test_missing_key_is_named(ask):
    with pytest.raises(Unavailable, match="UNSET_API_KEY is not set"):
        ask(key_env="UNSET_API_KEY")


@pytest.mark.parametrize(
    "options", [{"key_env": "HOME"}, {"key_env": KEY}, {"timeout": 0}, {"model": ""}]
)
def test_bad_setting_is_refused_before_any_request(endpoint, ask, options):
    with pytest.raises(BadSetting, match=next(iter(options))) as caught:
        ask(**options)
    assert KEY not in str(caught.value)
    assert endpoint.requests == []


def test_base_url_may_hold_no_credentials(endpoint, ask):
    with pytest.raises(BadSetting, match="credentials") as caught:
        ask(base_url=endpoint.base_url().replace("//", "//ana:opensesame@"))
    assert "opensesame" not in str(caught.value)
