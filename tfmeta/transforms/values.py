"""What steps work on: the values of one input in one batch, and what is known of them before any data."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native.words import Words
from tfmeta.columns import Level, Mask, to_arrow
from tfmeta.errors import SchemaError
from tfmeta.tensors.arrays import Array, dtype_name

STRINGS, INT64, UINT64 = np.dtype(object), np.dtype(np.int64), np.dtype(np.uint64)
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class UnsuitedError(SchemaError):
    """A step or an input makes no sense, by itself or for a type. The message follows the name of either."""


@dataclass(frozen=True, slots=True)
class ValueType:
    """The type of an input, or of what a step makes of it.

    Attributes:
        dtype: What a tensor of the values would have, `object` for strings.
        depth: The levels of lists, 0 for a flat column.
        shape: The shape of every row, if it is fixed. The values are then in one list a row.
        unit: What the integers count, if they are times.
        num_ids: One more than the largest id, if the values are ids.
        constants: Numbers that steps have put among the values, and that the dtype must therefore hold.
        time_kind: One of `sql_columns.TIME_KINDS`, if a feature holds times. SQL tells them apart.
        scale: The digits after the point, if a feature holds decimals.
    """

    dtype: np.dtype[Any]
    depth: int = 0
    shape: tuple[int, ...] | None = None
    unit: str | None = None
    num_ids: int | None = None
    constants: tuple[float, ...] = ()
    time_kind: str | None = None
    scale: int | None = None

    def __str__(self) -> str:
        values = "strings" if self.dtype == STRINGS else f"{dtype_name(self.dtype)} values"
        return f"{'lists of ' * self.depth}{values}"

    def holding(self, dtype: np.dtype[Any], num_ids: int | None = None) -> "ValueType":
        """The same lists around new values."""
        return ValueType(dtype, self.depth, self.shape, num_ids=num_ids)


class Refusal(NamedTuple):
    """Rows that a transform cannot take. `type` is the nearest name from AnomalyInfo.Type.

    `found` completes "3 rows hold ...", and `needed` completes "expected ...".
    """

    rows: Mask
    type: str
    found: str
    needed: str
    hint: str | None = None


@dataclass(slots=True)
class Values:
    """Flat `items` under `levels` of lists. Steps never write into its arrays, which may be Arrow's.

    Attributes:
        items: int64, uint64 or float64 whatever the tensor's dtype, so that they are rounded only once. With
            `words`, they are places in those. A null or refused slot holds anything of that kind.
        valid: Which items are not null. None if all are.
        words: Plain Arrow strings, which may repeat or go unused.
        refused: Which items a step has refused. None if none is.
        refusals: The rows that hold those, or held them before a list was cut.
        are_the_words: Whether each item is known to be the word at its own place, so that `items` need not be read.
    """

    items: Array
    valid: Mask | None = None
    levels: tuple[Level, ...] = ()
    words: pa.Array | None = None
    refused: Mask | None = None
    refusals: tuple[Refusal, ...] = ()
    are_the_words: bool = False

    def with_items(self, items: Array, valid: Mask | None, words: pa.Array | None = None) -> "Values":
        """The same lists around new values."""
        return Values(items, valid, self.levels, words, self.refused, self.refusals)

    def doubles(self) -> Array:
        return self.items.astype(FLOAT64, copy=False)

    def missing(self) -> Mask | None:
        """Which items are null or NaN. None if none can be."""
        if self.items.dtype != FLOAT64:
            return None if self.valid is None else ~self.valid
        missing: Mask = np.isnan(self.items)
        return missing if self.valid is None else missing | ~self.valid

    def usable(self) -> Mask | None:
        """Which items are neither null nor refused. None if all are."""
        if self.refused is None:
            return self.valid
        return ~self.refused if self.valid is None else self.valid & ~self.refused

    def with_word(self, word: bytes) -> tuple[pa.Array, int]:
        """`words` with one more, and its place."""
        assert self.words is not None
        added = pa.array([word], pa.large_binary())
        return pa.concat_arrays([self.words.cast(added.type), added]), len(self.words)

    def as_words(self) -> tuple[Words, Array | None]:
        """The strings or integers to look up, and the place of each item among them unless that is its own."""
        if self.words is None:
            return self.items, None
        if self.are_the_words:
            return self.words, None
        if len(self.items) < len(self.words) // 2:  # A small slice need not pay for a whole dictionary.
            return self.words.take(to_arrow(self.items)), None
        return self.words, self.items

    def refusing(self, marked: Mask, anomaly_type: str, found: str, needed: str, hint: str | None = None) -> "Values":
        """The same values, with the rows that hold a marked one made invalid. Nulls are never refused."""
        if not marked.any():
            return self
        if (usable := self.usable()) is not None and not (marked := marked & usable).any():
            return self
        refusal = Refusal(self.rows_holding(marked), anomaly_type, found, needed, hint)
        refused = marked if self.refused is None else marked | self.refused
        return Values(self.items, self.valid, self.levels, self.words, refused, (*self.refusals, refusal))

    def rows_holding(self, marked: Mask) -> Mask:
        if not self.levels:
            return marked
        places = np.flatnonzero(marked)
        for level in reversed(self.levels):
            places = np.searchsorted(level.splits, places, "right") - 1
        rows = np.zeros(len(self.levels[0].splits) - 1, np.bool_)
        rows[places] = True
        return rows

    def items_in(self, rows: Mask) -> Mask:
        """Which items are in the marked rows."""
        for level in self.levels:
            rows = np.repeat(rows, level.lengths)
        return rows


def working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in which steps work on numbers of this one."""
    return FLOAT64 if dtype.kind == "f" else UINT64 if dtype == UINT64 else INT64


def integer_range(dtype: np.dtype[Any]) -> tuple[int, int]:
    if dtype.kind == "b":
        return 0, 1
    bits = 8 * dtype.itemsize
    return (0, 2**bits - 1) if dtype.kind == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def holds(dtype: np.dtype[Any], number: float) -> bool:
    """Whether an integer type holds the number exactly, or a float type without making it infinite."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return bool(np.isinf(dtype.type(number)) == np.isinf(number))
    least, most = integer_range(dtype)
    return float(number).is_integer() and least <= number <= most


def narrowed(values: Values, dtype: np.dtype[Any], hint: str | None = None) -> Values:
    """Numbers in a dtype. One that an integer type cannot hold exactly, or that becomes infinite, is refused."""
    items = values.items
    if items.dtype == dtype:
        return values
    result = items.astype(dtype)
    if dtype.kind == "f":
        changed, found = np.isinf(result) & np.isfinite(items), f"a value that is too large for {dtype}"
    else:
        least, most = integer_range(dtype)
        if items.dtype == FLOAT64:  # As a double, `most` may round up, but the power of two after it is exact.
            changed = ~((items >= least) & (items < float(most + 1)) & (items == np.floor(items)))
        else:
            changed = (items < least) | (items > most)
        found = f"a value that {dtype} cannot hold exactly"
    values = values.refusing(changed, "UNEXPECTED_DATA_TYPE", found, f"values that fit in {dtype}", hint)
    return values.with_items(result, values.valid)
