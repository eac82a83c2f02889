"""DuckDB in this process, shut off from files, networks and extensions, and with its settings locked."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tfmeta.extras import require
from tfmeta.sql.growth import limit_functions

MEMORY_LIMIT = "1GB"

_SETTINGS = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,  # Otherwise a table's name could reach a Python variable.
    "temp_directory": "",
    "memory_limit": MEMORY_LIMIT,
    # A query runs on the thread that asks, since batches are already spread over the cores.
    "threads": 1,
    "async_threads": 0,
}


def load_duckdb(purpose: str = "SQL in a schema") -> Any:
    return require("duckdb", "sql", purpose)


def connect(settings: Mapping[str, object] | None = None, setup: Sequence[str] = ()) -> Any:
    """A new database in memory, in UTC. `settings` replace the defaults, and `setup` runs before they are locked."""
    connection = load_duckdb().connect(config={**_SETTINGS, **(settings or {})})
    for statement in ("SET GLOBAL TimeZone = 'UTC'", "SET GLOBAL Calendar = 'gregorian'", *setup):
        connection.execute(statement).fetchall()
    connection.execute("SET lock_configuration = true").fetchall()
    return connection


def quoted(name: str) -> str:
    """A name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


class _Pool:
    """The database that evaluates expressions, and those of its connections that no thread is using."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database: Any = None
        self._idle: list[Any] = []

    def take(self) -> Any:
        with self._lock:
            if self._database is None:
                # The optimizer rewrites `a + 1 > 4` to `a > 3`, and the like, which changes the rows that fail.
                database = connect(setup=["SET GLOBAL enable_optimizer = false"])
                limit_functions(database)
                self._database = database
            return self._idle.pop() if self._idle else self._database.cursor()

    def give_back(self, connection: Any) -> None:
        self._idle.append(connection)


# By process id. A forked child makes its own, and never closes its parent's, whose locks may be held.
_POOLS: dict[int, _Pool] = {}


@contextmanager
def borrowed_connection() -> Iterator[Any]:
    """A connection for evaluating expressions, which no other thread has until the block ends."""
    pool = _POOLS.get(os.getpid()) or _POOLS.setdefault(os.getpid(), _Pool())
    connection = pool.take()
    try:
        yield connection
    except KeyboardInterrupt:
        connection = None  # It may be in the middle of a query.
        raise
    finally:
        if connection is not None:
            pool.give_back(connection)
