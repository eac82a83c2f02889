"""Expressions evaluated on a batch. A row on which one fails is marked, and stops nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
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
from tfmeta.sql.binding import batch_of, columns_for
from tfmeta.sql.connection import MEMORY_LIMIT, load_duckdb
from tfmeta.sql.expression import Expression, parse_expression
from tfmeta.sql.growth import take_refusal
from tfmeta.sql.inputs import Inputs
from tfmeta.sql.sessions import borrowed_session

_FALSE, _OUT_OF_SCOPE, _FAILED = 0, 2, 3  # The codes of rows. One that passes has 1.
_MAX_UNCAUGHT_FAILURES = 1000  # In one batch. Each takes a few queries to find.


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
    columns = columns_for((expression,), inputs, must_be_boolean=False)
    boxed = _run(f"TRY({{'value': {expression.sql}}})", batch_of(columns, inputs.rows), expression.owner)
    return boxed.flatten()[0], to_mask(boxed.is_null())


def verdicts_of(conditions: Sequence[Condition], inputs: Inputs) -> list[Verdicts]:
    """The verdicts of each condition. It raises as `evaluate` does, and also for an expression that is not boolean."""
    needed = [columns_for(condition.expressions, inputs, must_be_boolean=True) for condition in conditions]
    shared = {name: array for columns in needed for name, array in columns.items()}
    codes = None
    if conditions and all(array.type == shared[name].type for each in needed for name, array in each.items()):
        codes = _together(conditions, batch_of(shared, inputs.rows))
    if codes is None:
        codes = [
            to_numpy(_run(condition.outcome, batch_of(columns, inputs.rows), condition.sql.owner).fill_null(_FAILED))
            for condition, columns in zip(conditions, needed, strict=True)
        ]
    return [Verdicts(each != _OUT_OF_SCOPE, each == _FALSE, each == _FAILED) for each in codes]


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
