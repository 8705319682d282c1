"""The check that an adapter was given the kind of client that it calls."""

from pymem_shim import AsyncMemory, Memory


def require_client(adapter: str, client: object, needed: type[Memory | AsyncMemory]) -> None:
    if not isinstance(client, needed):
        raise TypeError(
            f"{adapter} needs an instance of pymem_shim.{needed.__name__}: "
            f"got {client if isinstance(client, type) else type(client).__name__}"
        )
