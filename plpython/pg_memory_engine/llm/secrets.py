"""API keys: which one an endpoint gets, and keeping them out of everything else."""

import os
from urllib.parse import urlsplit

from pg_memory_engine.errors import Unavailable

KEY_SUFFIX = "_API_KEY"
_SHORTEST_SECRET = 8  # Anything shorter is a placeholder, and may well be an ordinary word.
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def key_for(provider: str, base_url: str | None, key_env: str | None) -> str | None:
    """The key to send, from the server's environment, or None for an endpoint that gets none.

    The provider's usual variable goes to the provider, to this machine, or to where the same
    environment points the SDK. Any other host gets only a key that `key_env` names.
    """
    usual = provider.upper() + KEY_SUFFIX
    if key_env is not None:
        return _required(key_env)
    host = urlsplit(base_url).hostname if base_url else None
    is_redirected = host is None and f"{provider.upper()}_BASE_URL" in os.environ
    if is_redirected or host in _LOOPBACK:
        return _read(usual) or None
    return _required(usual) if host in (None, f"api.{provider}.com") else None


def redact(text: str) -> str:
    """Blank out every key of the environment. Do it before cutting a text short."""
    for name in os.environ:
        if name.endswith(KEY_SUFFIX) and len(key := _read(name)) >= _SHORTEST_SECRET:
            text = text.replace(key, "[redacted]")
    return text


def _read(name: str) -> str:
    return os.environ.get(name, "").strip()


def _required(name: str) -> str:
    if key := _read(name):
        return key
    raise Unavailable(f"{name} is not set in the database server's environment")
