"""The one type that each column of a Parquet or Arrow output gets, when its rows came in several."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa

from tfmeta.columns import Column, ColumnType, Kind, column_type
from tfmeta.errors import DataError
from tfmeta.io.byte_pieces import Unwritable
from tfmeta.io.request import Expected
from tfmeta.io.unify import filled_type, shown_type, unify
from tfmeta.io.writers import csv
from tfmeta.io.writers.types import (
    as_parquet_stores,
    fitted,
    plain_type,
    portable_type,
    with_cast_leaves,
    with_integer_times,
)
from tfmeta.wording import listed

AS_TEXT = {b"tfmeta": b"mixed types as text"}
_AS_INTEGERS = {b"tfmeta": b"times as integers"}


@dataclass(frozen=True)
class Chooser:
    """Chooses the field of one column. Only where its types leave a choice are its rows looked at.

    Attributes:
        types: Every type that the column had in the input.
        declared: Its field in the first shard, if that stores one.
        expected: What the schema says of it.
        arrays: Reads its rows in this output, a part at a time.
        passes: Whether the rules take an array in its place.
    """

    name: str
    types: list[pa.DataType]
    declared: pa.Field | None
    expected: Expected | None
    for_parquet: bool
    arrays: Callable[[], Iterator[pa.Array]]
    passes: Callable[[pa.Array], bool]

    def choose(self) -> tuple[pa.Field, str | None]:
        """The field, and what the user should be told of it."""
        types = _distinct(self.types)
        if len(types) > 1:
            return self._choose_among_mixed()
        field = self._as_declared(types[0], self.types)
        has_times = with_integer_times(types[0]) != types[0]
        if not (has_times and self._is_stored_otherwise(field.type)) or self._holds_all(field):
            return field, None
        return self._as_integers(field.type), (
            f"column {self.name!r} is written as integers, since Parquet would count its {types[0]} in another unit; "
            "write .arrow to keep the type"
        )

    def _choose_among_mixed(self) -> tuple[pa.Field, str | None]:
        """Rows without values have no say, so the nulls of a shard whose type was rejected change nothing."""
        shown: list[pa.DataType] = []
        with_values: list[pa.DataType] = []
        for array in self.arrays():
            if (evident := _shown(fitted(array, plain_type(array.type), self.name))) not in shown:
                shown.append(evident)
            if not pa.types.is_null(evident) and array.type not in with_values:
                with_values.append(array.type)
        types = _distinct(with_values)
        named = listed([str(arrow_type) for arrow_type in types])
        for field in self._candidates(shown, with_values):
            if self._holds_all(field):
                said = f"column {self.name!r} is {named}, which no one type of time holds, so it is written as integers"
                return field, said if field.metadata == _AS_INTEGERS else None
        text = pa.field(self.name, pa.large_string(), metadata=AS_TEXT)
        return text, f"column {self.name!r} is {named} in different rows, so it is written as text"

    def _candidates(self, shown: list[pa.DataType], with_values: list[pa.DataType]) -> Iterator[pa.Field]:
        """Fields that may hold every row, the most faithful first."""
        types = _distinct(with_values)
        guesses = sorted(types + _distinct(self.types), key=lambda guess: not _suits(column_type(guess), self.expected))
        with suppress(DataError):
            yield self._as_declared(reduce(filled_type, guesses, _common(shown)), with_values)
        with suppress(DataError):
            yield pa.field(self.name, _common(types))
        if all(column_type(one).kind in (Kind.INT, Kind.FLOAT) for one in types):
            # No type holds both uint64 and int64, or both int64 and double, but one of them may hold these rows.
            yield from (pa.field(self.name, one) for one in types if _are_alike(one, types))
        if any(with_integer_times(one) != one for one in types):
            with suppress(DataError):
                yield self._as_integers(_common([with_integer_times(one) for one in types]))

    def _as_declared(self, common: pa.DataType, seen: list[pa.DataType]) -> pa.Field:
        """Readers may choose a layout of their own, so the input's declared one is restored if it holds the rows."""
        declared = self.declared
        if declared is not None and column_type(declared.type) == column_type(common):
            if all(arrow_type == declared.type for arrow_type in seen):
                return declared.with_type(portable_type(declared.type))
            with suppress(DataError):
                if _common([plain_declared := plain_type(declared.type), common]) == plain_declared:
                    return declared.with_type(plain_declared)
        if len(seen) == 1 and isinstance(seen[0], pa.BaseExtensionType) and plain_type(seen[0]) == common:
            return pa.field(self.name, portable_type(seen[0]))
        return pa.field(self.name, common)

    def _as_integers(self, arrow_type: pa.DataType) -> pa.Field:
        return pa.field(self.name, with_integer_times(plain_type(arrow_type)), metadata=_AS_INTEGERS)

    def _is_stored_otherwise(self, arrow_type: pa.DataType) -> bool:
        return self.for_parquet and as_parquet_stores(plain_type(arrow_type)) != plain_type(arrow_type)

    def _holds_all(self, field: pa.Field) -> bool:
        """Whether every row can be stored so, and then passes the rules that it passed."""
        stored = as_parquet_stores(plain_type(field.type)) if self._is_stored_otherwise(field.type) else field.type
        try:
            return all(self.passes(fitted(converted(array, field), stored, self.name)) for array in self.arrays())
        except Unwritable:
            return False


def converted(array: pa.Array, field: pa.Field) -> pa.Array:
    """The rows in the field that was chosen for them."""
    if field.metadata == AS_TEXT:
        return csv.cells(array, field.name).view(pa.large_string())
    if field.metadata == _AS_INTEGERS:
        array = with_cast_leaves(array, field.name, with_integer_times)
    return fitted(array, field.type, field.name)


def _distinct(types: list[pa.DataType]) -> list[pa.DataType]:
    """Without those that differ only in their encoding. Types may not be hashable."""
    distinct: list[pa.DataType] = []
    for arrow_type in map(plain_type, types):
        if arrow_type not in distinct:
            distinct.append(arrow_type)
    return distinct


def _common(types: list[pa.DataType]) -> pa.DataType:
    return reduce(unify, (pa.schema([("", arrow_type)]) for arrow_type in [pa.null(), *types])).types[0]


def _shown(array: pa.Array) -> pa.DataType:
    """The type as far as the values show it."""
    is_hollow_map = isinstance(array.type, pa.MapType) and not Column(array).value_count
    return pa.null() if is_hollow_map else shown_type(array)


def _are_alike(one: pa.DataType, types: list[pa.DataType]) -> bool:
    """Whether all are plain numbers under as many lists as `one` is, so that `one` could take their values."""
    own = column_type(one)
    return own.dtype != bool and all(column_type(other).depth <= own.depth for other in types)


def _suits(found: ColumnType, expected: Expected | None) -> bool:
    if expected is None or expected.kind is None:
        return True
    children = (_suits(child, expected.children.get(name)) for name, child in found.children.items())
    return found.kind is expected.kind and expected.levels in (None, max(found.depth, 1)) and all(children)
