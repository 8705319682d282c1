"""Exceptions, by SQLSTATE.

Those that the database raises are psycopg's own classes under names that say what they mean here.
Nothing is translated, so `sqlstate`, `diag` and an application's psycopg handlers keep working.
"""

import psycopg
from psycopg import errors

Error = psycopg.Error
InvalidArgument = psycopg.DataError  # 22004, 22023 and the rest of class 22
LimitExceeded = errors.ProgramLimitExceeded  # 54000
EventConflict = errors.UniqueViolation  # 23505
AccessDenied = errors.InsufficientPrivilege  # 42501
NotFound = errors.NoDataFound  # P0002
NotConfigured = errors.ObjectNotInPrerequisiteState  # 55000
ModelUnavailable = errors.SystemError  # 58000
ModelFailed = errors.ExternalRoutineException  # 38000


class SchemaMismatch(psycopg.ProgrammingError):
    """The database has no pg_memory, or a version of it that this client does not know."""


class AutocommitRequired(psycopg.ProgrammingError):
    """A cell was called on a connection that is, or would be, inside a transaction."""
