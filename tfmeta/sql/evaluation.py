"""Expressions evaluated on a batch. A row on which one fails is marked, and stops nothing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns import Mask, to_mask, to_numpy
from tfmeta.errors import DataError, SchemaError
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath
from tfmeta.schema.constraints import CompiledRule
from tfmeta.schema.model import CompiledSchema
from tfmeta.sql.connection import MEMORY_LIMIT, load_duckdb
from tfmeta.sql.expression import Expression, parse_expression
from tfmeta.sql.growth import take_refusal
from tfmeta.sql.inputs import Inputs
from tfmeta.sql.sessions import borrowed_session

_FALSE, _OUT_OF_SCOPE, _FAILED = 0, 2, 3  # The codes of rows. One that passes has 1.
_MAX_UNCAUGHT_FAILURES = 1000  # In one batch. Each takes a few queries to find.
_MAX_GUESSES = 256  # At the types of the columns that hold only nulls.
_LIKELIEST_TYPES = 4

# For each column of a query: its name there, and the types that it may have, of which the first is preferred.
_Choices = tuple[tuple[str, tuple[pa.DataType, ...]], ...]


@dataclass(frozen=True)
class Condition:
    """A boolean expression, and another that limits the rows on which it is judged."""

    sql: Expression
    where: Expression | None = None

    @lazy
    def expressions(self) -> tuple[Expression, ...]:
        return (self.sql,) if self.where is None else (self.where, self.sql)

    @lazy
    def reads(self) -> tuple[FeaturePath, ...]:
        return tuple(dict.fromkeys(path for expression in self.expressions for path in expression.reads))

    @lazy
    def code(self) -> str:
        """SQL for a code of each row, as a boolean or a TINYINT. It raises where an expression fails."""
        passes = f"({self.sql.sql} IS NOT FALSE)"
        if self.where is None:
            return passes
        # Before IS TRUE, both sides of AND and OR are evaluated. A bare WHEN would skip one for some rows.
        return f"CASE WHEN {self.where.sql} IS TRUE THEN {passes}::TINYINT ELSE {_OUT_OF_SCOPE}::TINYINT END"

    @lazy
    def outcome(self) -> str:
        """SQL for the code as a TINYINT, which is null where an expression fails."""
        return f"TRY({self.code}::TINYINT)"


def condition_of(rule: CompiledRule, schema: CompiledSchema) -> Condition:
    """Raises SchemaError, which names the rule, for all that can be seen to be wrong without data."""
    sql = parse_expression(rule.sql, schema, f"the sql of rule {rule.name!r}")
    if rule.where is None:
        return Condition(sql)
    return Condition(sql, parse_expression(rule.where, schema, f"the where of rule {rule.name!r}"))


class Verdicts(NamedTuple):
    """The rows of a batch that are in a condition's scope, and those among them where it is false or fails."""

    in_scope: Mask
    false: Mask
    failed: Mask


def evaluate(expression: Expression, inputs: Inputs) -> tuple[pa.Array, Mask]:
    """The value of an expression of any type in each row, and the rows on which it fails. It is null in those.

    Raises UnfitColumn if a column is not of its feature's type, and SchemaError if the types do not suit the SQL.
    """
    columns = _columns_for((expression,), inputs, must_be_boolean=False)
    boxed = _run(f"TRY({{'value': {expression.sql}}})", _batch_of(columns, inputs.rows), expression.owner)
    return boxed.flatten()[0], to_mask(boxed.is_null())


def verdicts_of(conditions: Sequence[Condition], inputs: Inputs) -> list[Verdicts]:
    """The verdicts of each condition. It raises as `evaluate` does, and also for an expression that is not boolean."""
    needed = [_columns_for(condition.expressions, inputs, must_be_boolean=True) for condition in conditions]
    shared = {name: array for columns in needed for name, array in columns.items()}
    codes = None
    if conditions and all(array.type == shared[name].type for each in needed for name, array in each.items()):
        codes = _together(conditions, _batch_of(shared, inputs.rows))
    if codes is None:
        codes = [
            to_numpy(_run(condition.outcome, _batch_of(columns, inputs.rows), condition.sql.owner).fill_null(_FAILED))
            for condition, columns in zip(conditions, needed, strict=True)
        ]
    return [Verdicts(each != _OUT_OF_SCOPE, each == _FALSE, each == _FAILED) for each in codes]


def _columns_for(expressions: tuple[Expression, ...], inputs: Inputs, must_be_boolean: bool) -> dict[str, pa.Array]:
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
    for types in _guesses(choices):
        empty = _batch_of({name: pa.nulls(0, kind) for (name, _), kind in zip(choices, types, strict=True)}, 0)
        found = (_complaint(expression, empty, must_be_boolean) for expression in expressions)
        if (complaint := next(filter(None, found), None)) is None:
            return types
        complaints.append(complaint)
    raise SchemaError(complaints[0])


def _guesses(choices: _Choices) -> list[tuple[pa.DataType, ...]]:
    """Combinations of the likeliest types, and then those in which every column takes the same choice."""
    each = [possible for _, possible in choices]
    ranks = range(max(map(len, each), default=0))
    alike = [tuple(possible[min(rank, len(possible) - 1)] for possible in each) for rank in ranks]
    mixed = product(*(possible[:_LIKELIEST_TYPES] for possible in each))
    return list(dict.fromkeys([*islice(mixed, _MAX_GUESSES), *alike]))


def never_boolean(expression: Expression, schema: CompiledSchema) -> str | None:
    """Why an expression is not boolean in any data, if the schema alone shows that."""
    inputs = Inputs(pa.record_batch({}), schema)
    try:
        columns = _columns_for((expression,), inputs, must_be_boolean=False)
    except SchemaError:  # The data may have types that were not guessed.
        return None
    try:
        _columns_for((expression,), inputs, must_be_boolean=True)
    except SchemaError:
        return _complaint(expression, _batch_of(columns, 0), must_be_boolean=True)
    return None


def _complaint(expression: Expression, empty: pa.RecordBatch, must_be_boolean: bool) -> str | None:
    try:
        with borrowed_session() as session:
            found = session.type_of(f"TRY({expression.sql})", empty)
    except load_duckdb().Error as error:
        return f"{expression.owner} does not fit its columns: {_first_line(error)}"
    if must_be_boolean and found not in ("BOOLEAN", '"NULL"'):
        return f"{expression.owner} gives {found}, but must be true or false; compare it with something"
    return None


def _batch_of(columns: Mapping[str, pa.Array], rows: int) -> pa.RecordBatch:
    """An expression that reads no column still needs one to count the rows by."""
    columns = columns or {"row": pa.nulls(rows)}
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _together(conditions: Sequence[Condition], batch: pa.RecordBatch) -> list[NDArray[np.int8]] | None:
    """The codes of all conditions from one query, the quick way. None if any has trouble, which `_run` then names."""
    unguarded = (condition.code for condition in conditions)  # It takes half the time, and few batches fail.
    guarded = (f"coalesce({condition.outcome}, {_FAILED}::TINYINT)" for condition in conditions)
    for selected in (unguarded, guarded):
        take_refusal()
        with suppress(load_duckdb().Error, MemoryError):
            with borrowed_session() as session:
                codes = session.select_numbers(tuple(selected), batch)
            return None if take_refusal() else [each.view(np.int8) for each in codes]
    return None


def _select(sql: str, batch: pa.RecordBatch) -> pa.Array:
    take_refusal()
    with borrowed_session() as session:
        return session.select_array(sql, batch)


def _run(sql: str, batch: pa.RecordBatch, owner: str) -> pa.Array:
    """The result of a TRY. Some failures pass through TRY, such as an unknown time zone: halving finds their rows."""
    duckdb = load_duckdb()
    pieces: list[pa.Array | None] = []
    failures = 0
    waiting = [batch]
    while waiting:
        rows = waiting.pop()
        try:
            pieces.append(_select(sql, rows))
        except (duckdb.OutOfMemoryException, MemoryError):
            raise _too_much(owner, f"it needs more than {MEMORY_LIMIT} of memory") from None
        except duckdb.Error as error:
            failures += rows.num_rows <= 1
            if failures > _MAX_UNCAUGHT_FAILURES or not _is_about_a_row(error):
                # DuckDB's message may quote a value, and the feature may be sensitive.
                cause = f"DuckDB keeps raising {type(error).__name__}, as it does for an unknown time zone"
                raise DataError(f"{owner} cannot be evaluated: {cause}; guard it with `where` or CASE") from error
            if rows.num_rows <= 1:
                pieces.append(None)
            else:
                waiting += rows.slice(rows.num_rows // 2), rows.slice(0, rows.num_rows // 2)
        if refusal := take_refusal():
            raise _too_much(owner, refusal)
    if not failures and len(pieces) == 1:
        return pieces[0]
    null = pa.nulls(1, _select(sql, batch.slice(0, 0)).type)
    return pa.concat_arrays([null if piece is None else piece for piece in pieces])


def _is_about_a_row(error: Exception) -> bool:
    duckdb = load_duckdb()
    return isinstance(error, duckdb.DataError | duckdb.NotSupportedError | duckdb.ProgrammingError)


def _too_much(owner: str, detail: str) -> SchemaError:
    return SchemaError(f"{owner} asks for too much: {detail}; make it smaller, or keep such rows out of its scope")


def _first_line(error: Exception) -> str:
    """DuckDB goes on to quote our whole query, and to list every overload."""
    line = str(error).partition("\n")[0]
    return line.split(" Error: ", 1)[-1].removesuffix(".")
