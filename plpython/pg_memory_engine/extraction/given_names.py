"""What people are commonly called, from Faker's lists, which are read when first needed."""

from functools import cache
from importlib import import_module

from ..keys import entity_key

_LOCALES = ("en_US", "en_GB", "en_IN", "de_DE", "es_ES", "fr_FR", "it_IT", "nl_NL", "pt_BR")


def is_given_name(word: str) -> bool:
    """Tell whether people are commonly called this."""
    return entity_key(word) in _given_names()


@cache
def _given_names() -> frozenset[str]:
    providers = (import_module(f"faker.providers.person.{name}").Provider for name in _LOCALES)
    return frozenset(entity_key(name) for provider in providers for name in provider.first_names)
