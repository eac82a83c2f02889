"""The types in which an expression takes its columns. They are guessed for those that hold only nulls."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice, product

import pyarrow as pa

from tfmeta.errors import SchemaError
from tfmeta.sql.connection import load_duckdb
from tfmeta.sql.expression import Expression
from tfmeta.sql.inputs import Inputs
from tfmeta.sql.sessions import borrowed_session

_MAX_GUESSES = 256  # At the types of the columns that hold only nulls.
_LIKELIEST_TYPES = 4

# For each column of a query: its name there, and the types that it may have, of which the first is preferred.
_Choices = tuple[tuple[str, tuple[pa.DataType, ...]], ...]


def columns_for(expressions: tuple[Expression, ...], inputs: Inputs, must_be_boolean: bool) -> dict[str, pa.Array]:
    """The columns that the expressions read, by their names in SQL, in types that they accept."""
    inputs.require(path for expression in expressions for path in expression.reads)
    names = {alias: name for expression in expressions for name, alias in expression.columns}
    choices = tuple((alias, inputs.possible_types(name)) for alias, name in names.items())
    types = _accepted_types(expressions, choices, must_be_boolean)
    return {alias: inputs.column_as(name, kind) for (alias, name), kind in zip(names.items(), types, strict=True)}


@lru_cache(maxsize=4096)
def _accepted_types(
    expressions: tuple[Expression, ...], choices: _Choices, must_be_boolean: bool
) -> tuple[pa.DataType, ...]:
    """The first choice of types that DuckDB can bind the expressions to."""
    complaints = []
    for types, empty in null_batches(choices, 0):
        found = (complaint_about(expression, empty, must_be_boolean) for expression in expressions)
        if (complaint := next(filter(None, found), None)) is None:
            return types
        complaints.append(complaint)
    raise SchemaError(complaints[0])


def null_batches(choices: _Choices, rows: int) -> Iterator[tuple[tuple[pa.DataType, ...], pa.RecordBatch]]:
    """Each guess at the types, with a batch of nulls that has them."""
    for types in _guesses(choices):
        columns = {name: pa.nulls(rows, kind) for (name, _), kind in zip(choices, types, strict=True)}
        yield types, batch_of(columns, rows)


def _guesses(choices: _Choices) -> list[tuple[pa.DataType, ...]]:
    """Combinations of the likeliest types, and then those in which every column takes the same choice."""
    each = [possible for _, possible in choices]
    ranks = range(max(map(len, each), default=0))
    alike = [tuple(possible[min(rank, len(possible) - 1)] for possible in each) for rank in ranks]
    mixed = product(*(possible[:_LIKELIEST_TYPES] for possible in each))
    return list(dict.fromkeys([*islice(mixed, _MAX_GUESSES), *alike]))


def complaint_about(expression: Expression, empty: pa.RecordBatch, must_be_boolean: bool) -> str | None:
    try:
        with borrowed_session() as session:
            found = session.type_of(f"TRY({expression.sql})", empty)
    except load_duckdb().Error as error:
        return f"{expression.owner} does not fit its columns: {first_line(error)}"
    if must_be_boolean and found not in ("BOOLEAN", '"NULL"'):
        return f"{expression.owner} gives {found}, but must be true or false; compare it with something"
    return None


def batch_of(columns: Mapping[str, pa.Array], rows: int) -> pa.RecordBatch:
    """An expression that reads no column still needs one to count the rows by."""
    columns = columns or {"row": pa.nulls(rows)}
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def first_line(error: Exception) -> str:
    """DuckDB goes on to quote our whole query, and to list every overload."""
    line = str(error).partition("\n")[0]
    return line.split(" Error: ", 1)[-1].removesuffix(".")
