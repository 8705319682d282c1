"""What people are commonly called, from Faker's lists."""

from importlib import import_module

from ..keys import entity_key
from .lookup import Lookup

_LOCALES = ("en_US", "en_GB", "en_IN", "de_DE", "es_ES", "fr_FR", "it_IT", "nl_NL", "pt_BR")


def _read_names() -> dict[str, bool]:
    providers = (import_module(f"faker.providers.person.{name}").Provider for name in _LOCALES)
    return {entity_key(name): True for provider in providers for name in provider.first_names}


_NAMES = Lookup("given-names", "faker", _read_names)


def is_given_name(word: str) -> bool:
    """Tell whether people are commonly called this."""
    return bool(_NAMES.get(entity_key(word)))
