"""DuckDB in this process, shut off from files, networks and extensions, and with its settings locked."""

from collections.abc import Mapping, Sequence
from typing import Any

from tfmeta.extras import require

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
