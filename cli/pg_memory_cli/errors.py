"""Failures that the user can act on."""


class CommandError(Exception):
    """Printed as one message, without a traceback. The command exits with status 1."""
