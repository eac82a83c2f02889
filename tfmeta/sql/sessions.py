"""Connections that evaluate expressions on batches, and the pool from which threads borrow them."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.sql.connection import connect
from tfmeta.sql.growth import limit_functions

_STATEMENTS_KEPT = 64


class _CurrentBatch:
    """A table that has the rows of whichever batch is being evaluated, since registering each one takes long."""

    def __init__(self, schema: pa.Schema) -> None:
        self.schema = schema
        self.batch: pa.RecordBatch | None = None

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        batches = [] if self.batch is None else [self.batch]
        return pa.Table.from_batches(batches, self.schema).__arrow_c_stream__()

    @contextmanager
    def holding(self, batch: pa.RecordBatch) -> Iterator[None]:
        self.batch = batch
        try:
            yield
        finally:
            self.batch = None


class _PreparedQuery:
    """A query over batches of one schema that is planned once, which is most of the time of a small batch."""

    def __init__(self, connection: Any, name: str, selected: Sequence[str], schema: pa.Schema) -> None:
        self._connection, self._name, self._table = connection, name, _CurrentBatch(schema)
        connection.register(name, self._table)
        connection.execute(f"PREPARE {name} AS {_query(selected, name)}").fetchall()
        (self._statement,) = connection.extract_statements(f"EXECUTE {name}")

    def numbers(self, batch: pa.RecordBatch) -> list[NDArray[Any]]:
        with self._table.holding(batch):
            return list(self._connection.execute(self._statement).fetchnumpy().values())

    def close(self) -> None:
        self._connection.execute(f"DEALLOCATE {self._name}").fetchall()
        self._connection.unregister(self._name)


class Session:
    """A connection for one thread at a time. Its methods take SQL expressions over the columns of a batch."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self._table: _CurrentBatch | None = None
        self._prepared: dict[tuple[tuple[str, ...], bytes], _PreparedQuery] = {}
        self._names = (f"batch_{number}" for number in count())

    def type_of(self, sql: str, batch: pa.RecordBatch) -> str:
        """The name of an expression's type. Nothing is evaluated."""
        with self._reading(batch):
            return str(self.connection.sql(_query([sql])).types[0])

    def select_array(self, sql: str, batch: pa.RecordBatch) -> pa.Array:
        with self._reading(batch):
            (column,) = self.connection.sql(_query([sql])).to_arrow_table(max(batch.num_rows, 1)).columns
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()

    def select_numbers(self, selected: tuple[str, ...], batch: pa.RecordBatch) -> list[NDArray[Any]]:
        """For numbers that are never null. On a small batch it is many times as fast as `select_array`."""
        key = selected, batch.schema.serialize().to_pybytes()  # Hashing the schema itself takes far longer.
        if (query := self._prepared.get(key)) is None:
            if len(self._prepared) == _STATEMENTS_KEPT:
                self._prepared.pop(next(iter(self._prepared))).close()
            query = self._prepared[key] = _PreparedQuery(self.connection, next(self._names), selected, batch.schema)
        return query.numbers(batch)

    def _reading(self, batch: pa.RecordBatch) -> AbstractContextManager[None]:
        if (table := self._table) is None or table.schema != batch.schema:
            table = _CurrentBatch(batch.schema)
            self._table = None
            self.connection.register("batch", table)
            self._table = table
        return table.holding(batch)


def _query(selected: Sequence[str], table: str = "batch") -> str:
    return "SELECT " + ", ".join(f'{sql} AS "#{place}"' for place, sql in enumerate(selected)) + f" FROM {table}"


class _SessionPool:
    """The database that evaluates expressions, and those of its sessions that no thread is using."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._database: Any = None
        self._idle: list[Session] = []

    def take(self) -> Session:
        with self._lock:
            if self._database is None:
                # The optimizer rewrites `a + 1 > 4` to `a > 3`, and the like, which changes the rows that fail.
                database = connect(setup=["SET GLOBAL enable_optimizer = false"])
                limit_functions(database)
                self._database = database
            return self._idle.pop() if self._idle else Session(self._database.cursor())

    def give_back(self, session: Session) -> None:
        self._idle.append(session)


# By process id. A forked child makes its own, and never closes its parent's, whose locks may be held.
_POOLS: dict[int, _SessionPool] = {}


@contextmanager
def borrowed_session() -> Iterator[Session]:
    """A session that no other thread has until the block ends. After an error it is dropped: a query may be open."""
    pool = _POOLS.get(os.getpid()) or _POOLS.setdefault(os.getpid(), _SessionPool())
    session = pool.take()
    yield session
    pool.give_back(session)
