"""Partition columns as keys to choose files by, and the conditions of `--where` on them."""

import operator
import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask
from tfmeta.errors import UsageError
from tfmeta.io.unify import item_type
from tfmeta.schema.sensitivity import Sensitivity
from tfmeta.wording import listed, suggestion

_OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_EXPRESSION = r"(?s)\s*(?P<column>[^=!<>]*[^=!<>\s])\s*(?P<sign>!=|<=|>=|=|<|>)\s*(?P<value>[^=!<>\s].*?)\s*"
_TRUTH = {"true": True, "false": False, "1": True, "0": False}


class PartitionColumn(NamedTuple):
    """A column by which data is laid out in files. Its values are Python's: numbers, text, dates, or None.

    Attributes:
        parse: The value that some text stands for. It raises a ValueError that names the type wanted.
        source: The column of the data that holds the value, for files that are older than the partitioning.
        derive: For an Iceberg field such as day(ts), what turns the cells of `source` into its values.
    """

    name: str
    parse: Callable[[str], Any]
    source: str
    derive: Callable[[pa.Array], pa.Array] | None = None

    def values_in(self, data: pa.RecordBatch) -> tuple[list[Any], Indices]:
        """The distinct values in these rows, and each row's position among them."""
        if self.source not in data.schema.names:
            return [None], np.zeros(data.num_rows, np.int64)
        cells = single_values(data[self.source])
        coded = (cells if self.derive is None else self.derive(cells)).dictionary_encode("encode")
        return [self.value_of(cell) for cell in coded.dictionary.to_pylist()], coded.indices.to_numpy()

    def value_of(self, cell: Any) -> Any:
        """By way of text, since a file may store as a date what a folder's name gives as text."""
        try:
            return None if cell is None else self.parse(cell.decode() if isinstance(cell, bytes) else str(cell))
        except ValueError:
            return None


def column_named(name: str, columns: Mapping[str, PartitionColumn]) -> PartitionColumn:
    if name in columns:
        return columns[name]
    if not columns:
        raise UsageError(f"{name!r} is no partition column: the data has no key=value folders or partitioned table")
    known = listed([repr(each) for each in columns], 10)
    raise UsageError(f"{name!r} is no partition column; the data is partitioned by {known}{suggestion(name, columns)}")


def single_values(cells: pa.Array) -> pa.Array:
    """Plain values. TFRecord holds each in a list of one."""
    import pyarrow.compute as pc

    if item_type(cells.type) is not None:
        cells = pc.list_element(pc.if_else(pc.equal(pc.list_value_length(cells), 1), cells, None), 0)
    if isinstance(cells, pa.DictionaryArray):
        cells = cells.dictionary_decode()
    if isinstance(cells, pa.ExtensionArray):
        return pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()], pa.string())
    return pa.nulls(len(cells), pa.string()) if cells.type.num_fields or pa.types.is_null(cells.type) else cells


class PartitionFilter(NamedTuple):
    """A comparison of a partition column with a value. Null meets none but the `sign` "is", which users lack."""

    column: PartitionColumn
    sign: str
    value: Any

    def holds(self, found: Any) -> bool:
        if self.sign == "is":
            return bool(found == self.value or (found != found and self.value != self.value))  # NaN is NaN.
        return found is not None and bool(_OPERATORS[self.sign](found, self.value))

    def rows_in(self, data: pa.RecordBatch) -> Mask:
        values, positions = self.column.values_in(data)
        return np.array([self.holds(value) for value in values], np.bool_)[positions]


def sensitive_keys(columns: Mapping[str, PartitionColumn], sensitivity: Sensitivity) -> list[str]:
    """The partition columns that are sensitive, or that a table derives from a sensitive column."""
    sources = {name: {(name,), (column.source,), tuple(column.source.split("."))} for name, column in columns.items()}
    return [name for name, paths in sources.items() if any(map(sensitivity.covers, paths))]


def condition_in(expression: str, columns: Mapping[str, PartitionColumn]) -> PartitionFilter:
    match = re.fullmatch(_EXPRESSION, expression)
    if match is None:
        raise UsageError(
            f"--where {expression!r} must be a column, one of = != < <= > >=, and a value, as in 'day>=2026-03-01'; "
            "a shell needs those quotes"
        )
    column, value = column_named(match["column"], columns), match["value"]
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    try:
        return PartitionFilter(column, match["sign"], column.parse(value[1:-1] if is_quoted else value))
    except ValueError as error:
        raise UsageError(f"--where compares the column {column.name!r} with {value!r}, which is no {error}") from None


def parse_as(arrow_type: pa.DataType, text: str) -> Any:
    """The value of a type that some text spells. A ValueError says what was wanted."""
    noun, parse = _parser(arrow_type)
    try:
        return parse(text)
    except (ValueError, KeyError, ArithmeticError):
        raise ValueError(noun) from None


def _parser(arrow_type: pa.DataType) -> tuple[str, Callable[[str], Any]]:
    if pa.types.is_boolean(arrow_type):
        return "boolean, true or false", lambda text: _TRUTH[text.lower()]
    if pa.types.is_integer(arrow_type):
        return "integer", int
    if pa.types.is_floating(arrow_type):  # Rounded as the column's values are, so that 0.1 equals 0.1.
        return "number", lambda text: pa.scalar(float(text), arrow_type).as_py()
    if pa.types.is_decimal(arrow_type):
        return "number", _finite_decimal
    if pa.types.is_date(arrow_type):
        return "date such as 2026-03-01", date.fromisoformat
    if pa.types.is_timestamp(arrow_type) and arrow_type.tz:
        return "time such as 2026-03-01T12:00:00Z", _zoned_time
    if pa.types.is_timestamp(arrow_type):
        return "time without a zone, such as 2026-03-01T12:00:00", _local_time
    if pa.types.is_time(arrow_type):
        return "time of day such as 12:00:00", lambda text: time.fromisoformat(text).replace(tzinfo=None)
    if isinstance(arrow_type, pa.UuidType):
        return "UUID", UUID
    return "text", str if arrow_type in (pa.string(), pa.large_string()) else str.encode


def _finite_decimal(text: str) -> Decimal:
    if not (number := Decimal(text)).is_finite():
        raise ValueError
    return number


def _zoned_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _local_time(text: str) -> datetime:
    if (moment := datetime.fromisoformat(text)).tzinfo:
        raise ValueError
    return moment
