"""What the schema alone shows to be wrong with an expression that is allowed."""

import re
from collections.abc import Iterator

import pyarrow as pa

from tfmeta.columns import Kind
from tfmeta.findings import Severity
from tfmeta.schema.feature_times import holds_times
from tfmeta.schema.model import CompiledSchema
from tfmeta.sql.binding import complaint_about, first_line, null_batches
from tfmeta.sql.connection import load_duckdb
from tfmeta.sql.expression import Expression
from tfmeta.sql.inputs import Inputs
from tfmeta.sql.sessions import borrowed_session
from tfmeta.sql.syntax import Node, children, descendants, tree_of

_OFFSET_TIME = r"\d{4}-\d\d-\d\d[T ][\d:.]+ ?[+-](?![0:]+$)[\d:]+"
_COMPARING = ("COMPARISON", "BETWEEN", "COMPARE_IN", "COMPARE_NOT_IN")


def type_faults(expression: Expression, schema: CompiledSchema) -> Iterator[tuple[Severity, str]]:
    """Why an expression is not boolean in any data, or is likely to be refused or to fail in all."""
    inputs = Inputs(pa.record_batch({}), schema)
    choices = tuple((alias, _real_types(inputs.possible_types(name))) for name, alias in expression.columns)
    rows = [row for _, row in null_batches(choices, 1)]
    fitting = [row for row in rows if complaint_about(expression, row, must_be_boolean=False) is None]
    if fitting and all(complaint_about(expression, row, must_be_boolean=True) for row in fitting):
        yield "ERROR", str(complaint_about(expression, fitting[0], must_be_boolean=True))
        return
    features = [schema.by_path[name,] for name, _ in expression.columns]
    # Any other may be stored in a type that was not guessed, such as a duration or a map.
    if all(each.kind in (Kind.BYTES, Kind.FLOAT) or holds_times(each) for each in features):
        if not fitting:
            yield "WARNING", str(complaint_about(expression, rows[0], must_be_boolean=False))
        elif all(_failure(expression, row) for row in fitting):
            yield "WARNING", f"{expression.owner} fails even on a row of nulls: {_failure(expression, fitting[0])}"


def _real_types(possible: tuple[pa.DataType, ...]) -> tuple[pa.DataType, ...]:
    """Without Arrow's null type, which suits any SQL, unless the feature has no type."""
    return (possible[0], *(each for each in possible[1:] if each != pa.null()))


def _failure(expression: Expression, row: pa.RecordBatch) -> str | None:
    try:
        with borrowed_session() as session:
            session.select_array(expression.sql, row)
    except load_duckdb().Error as error:
        return first_line(error)
    return None


def dropped_offsets(expression: Expression, schema: CompiledSchema) -> Iterator[str]:
    """Where a time with an offset is compared with a TIMESTAMP, for which DuckDB silently takes it to be in UTC."""
    times = {path[-1].lower() for path in expression.reads if holds_times(schema.by_path[path])}
    for node in descendants(tree_of(expression.sql)) if times else ():
        if node["class"] in _COMPARING or node["type"] in _COMPARING:
            operands = list(children(node))
            if any(each["class"] == "COLUMN_REF" and each["column_names"][-1].lower() in times for each in operands):
                for text in filter(None, map(_time_with_offset, operands)):
                    yield f"{expression.owner} ignores the offset in '{text}'; write TIMESTAMPTZ '{text}'"


def _time_with_offset(node: Node) -> str | None:
    if node["class"] == "CAST" and node.get("type_expr", {}).get("type_name", "").upper() == "TIMESTAMP":
        node = node["child"]
    text = str(node.get("literal", {}).get("text", ""))
    return text if re.fullmatch(_OFFSET_TIME, text) else None
