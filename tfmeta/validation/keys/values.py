"""The keys of rows as one flat array, in which two keys are equal exactly where all their parts are equal by value.

Keys of one integer are int64. Any others are large_binary, with each part but the last after its length in 4 bytes.
There an integer takes 8 bytes, or 9 if it is past int64, and a time is its seconds and nanoseconds in 8 bytes each.
A decimal is its digits, with no zero at the end of a fraction, so that its scale does not count.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns import Column, Indices, Kind, LogicalType, Mask, to_arrow, to_numpy
from tfmeta.columns.buffers import splits_of
from tfmeta.columns.instants import iso_time_text
from tfmeta.columns.samples import plain_text
from tfmeta.columns.spelling import decimal_texts
from tfmeta.columns.strings import as_binary, byte_lengths
from tfmeta.columns.times import ticks_in
from tfmeta.io.request import Expected

Keys: TypeAlias = pa.Array
NO_KEYS = to_arrow(np.zeros(0, np.int64))

_DAY_SECONDS = 86_400
_INSTANT_BYTES, _DURATION_BYTES = 16, 17


@dataclass(frozen=True, slots=True)
class KeyPart:
    """One feature of a key. `counts_microseconds` says that plain integers in it are times, as read from text."""

    name: str
    expected: Expected
    counts_microseconds: bool

    def misfit(self, column: Column) -> str | None:
        """What the column holds, if that cannot be this part of a key."""
        if not column.value_count:
            return None
        if column.kind is not self.expected.kind:
            return f"values of type {column.kind.name}"
        if (logical := self.expected.logical) is not None and not column.type.fits(logical):
            return f"values that are no {logical.name}"
        return "lists of lists" if len(column.levels) > 1 else None

    def has_several(self, column: Column) -> bool:
        """Whether some row holds a list of several values. It has no key, while a list of one is that value."""
        return bool(column.levels) and bool((column.levels[0].lengths > 1).any())

    def time_unit(self, column: Column) -> str | None:
        """The unit of a column whose values are compared as times. Under a time_domain, readers give plain counts."""
        if self.expected.logical is not None:
            return column.type.unit
        if self.expected.kind is not Kind.INT or self.expected.unit is not None:
            return None
        return column.type.unit or ("us" if self.counts_microseconds else None)


class BatchKeys:
    """The keys of a batch whose columns fit. `rows` lists the rows that have all parts, and is None if all do."""

    def __init__(self, parts: Sequence[KeyPart], columns: Sequence[Column]) -> None:
        self.parts, self.columns = parts, columns
        masks = [mask for mask in map(_holding_one_value, columns) if mask is not None]
        self.rows: Indices | None = np.flatnonzero(np.logical_and.reduce(masks)) if masks else None
        self.count = columns[0].size if self.rows is None else len(self.rows)

    @property
    def are_times(self) -> tuple[bool, ...]:
        """For each part, whether it is compared as a time. No time equals a plain integer."""
        return tuple(part.time_unit(column) is not None for part, column in zip(self.parts, self.columns, strict=True))

    def keys(self) -> Keys:
        return self._keys_of(self.rows) if self.count else NO_KEYS

    def coded(self) -> tuple[Keys, NDArray[Any] | None]:
        """The words of a dictionary and each row's place among them, if those are fewer. Else `keys()` and None."""
        column = self.columns[0]
        if len(self.columns) > 1 or column.codes is None or len(column.words) > self.count:
            return self.keys(), None
        slots = _slots(column, self.rows)
        return _as_keys(column.words), column.codes if slots is None else column.codes[slots]

    def value_at(self, row: int) -> dict[str, object]:
        return key_value(self.parts, self._keys_of(np.array([row]))[0].as_py())

    def _keys_of(self, rows: Indices | None) -> Keys:
        encoded = [_encoded(part, column, rows) for part, column in zip(self.parts, self.columns, strict=True)]
        if len(encoded) == 1:
            return encoded[0]
        import pyarrow.compute as pc

        pieces = []
        for part in map(as_bytes, encoded[:-1]):
            pieces += [_fixed_width(byte_lengths(part).astype("<u4")), part]
        nothing = _fixed_width(np.zeros((1, 0), np.uint8))[0]
        return pc.binary_join_element_wise(*pieces, as_bytes(encoded[-1]), nothing)


def as_bytes(keys: Keys) -> pa.LargeBinaryArray:
    return _fixed_width(to_numpy(keys).astype("<i8", copy=False)) if keys.type == pa.int64() else keys


def joined_keys(arrays: Sequence[Keys]) -> Keys:
    arrays = [keys for keys in arrays if len(keys)] or [NO_KEYS]
    if len(arrays) == 1:
        return arrays[0]
    return pa.concat_arrays(arrays if len({keys.type for keys in arrays}) == 1 else list(map(as_bytes, arrays)))


def key_value(parts: Sequence[KeyPart], key: int | bytes) -> dict[str, object]:
    """One key as a report shows it."""
    rest = key.to_bytes(8, "little", signed=True) if isinstance(key, int) else key
    value: dict[str, object] = {}
    for part in parts[:-1]:
        end = 4 + int.from_bytes(rest[:4], "little")
        value[part.name], rest = _decoded(part, rest[4:end]), rest[end:]
    return value | {parts[-1].name: _decoded(parts[-1], rest)}


def _decoded(part: KeyPart, content: bytes) -> object:
    if part.expected.kind is Kind.BYTES or part.expected.logical is LogicalType.DECIMAL:
        return plain_text(content)
    number = int.from_bytes(content[:8], "little", signed=len(content) != 9)
    if len(content) < _INSTANT_BYTES:
        is_boolean = part.expected.bool_words is not None or part.expected.logical is LogicalType.BOOLEAN
        return bool(number) if is_boolean and number in (0, 1) else number
    if part.expected.logical is LogicalType.DATE:
        return str(np.datetime64(number // _DAY_SECONDS, "D"))
    nanoseconds = number * 10**9 + int.from_bytes(content[8:16], "little")
    return iso_time_text(nanoseconds) if len(content) == _INSTANT_BYTES else f"{nanoseconds / 10**9} s"


def _holding_one_value(column: Column) -> Mask | None:
    if not column.value_count:
        return np.zeros(column.size, np.bool_)
    if not column.levels:
        return column.valid
    single: Mask = (column.levels[0].lengths == 1) & (column.lengths() == 1)
    return single


def _slots(column: Column, rows: Indices | None) -> Indices | None:
    """Where the values of these rows are. None stands for all, of either."""
    return column.levels[0].splits[rows] if column.levels else rows


def _encoded(part: KeyPart, column: Column, rows: Indices | None) -> Keys:
    slots = _slots(column, rows)
    if column.kind is Kind.BYTES:
        if column.codes is not None:
            slots = column.codes if slots is None else column.codes[slots]
        words = _as_keys(column.words)
        return words if slots is None else words.take(to_arrow(slots))
    if part.expected.logical is LogicalType.DECIMAL:
        return _decimals(column.exact_values if slots is None else column.exact_values.take(to_arrow(slots)))
    numbers = column.numbers if slots is None else column.numbers[slots]
    if (unit := part.time_unit(column)) is not None:
        is_duration = pa.types.is_duration(column.values.type) or pa.types.is_time(column.values.type)
        return _times(numbers, unit, _DURATION_BYTES if is_duration else _INSTANT_BYTES)
    if numbers.dtype == np.uint64 and numbers.max() >= 2**63:
        return _huge_integers(numbers)
    return to_arrow(numbers.astype(np.int64, copy=False))


def _as_keys(words: pa.Array) -> Keys:
    binary = as_binary(words)
    return binary if binary.type == pa.large_binary() else binary.cast(pa.large_binary())


def _decimals(values: pa.Array) -> Keys:
    import pyarrow.compute as pc

    digits = decimal_texts(values)
    return _as_keys(pc.ascii_rtrim(pc.ascii_rtrim(digits, "0"), ".") if values.type.scale > 0 else digits)


def _times(counts: NDArray[Any], unit: str, width: int) -> Keys:
    if counts.dtype != np.uint64:
        counts = counts.astype(np.int64, copy=False)
    pairs = np.zeros((len(counts), 3), "<i8")
    if unit == "day":
        pairs[:, 0] = counts * _DAY_SECONDS
    else:
        pairs[:, 0], pairs[:, 1] = np.divmod(counts, ticks_in("s", unit))
        pairs[:, 1] *= ticks_in(unit, "ns")
    return _fixed_width(pairs.view(np.uint8)[:, :width])


def _huge_integers(numbers: NDArray[np.uint64]) -> Keys:
    """A ninth byte keeps those past int64 apart from the negative ones that have the same bits."""
    content = np.zeros((len(numbers), 9), np.uint8)
    content[:, :8] = numbers.astype("<u8").view(np.uint8).reshape(-1, 8)
    widths = 8 + (numbers >= 2**63)
    return binary_keys(splits_of(widths), content[np.arange(9) < widths[:, None]])


def _fixed_width(items: NDArray[Any]) -> pa.LargeBinaryArray:
    """The bytes of each item, or of each row of a matrix, as a string."""
    width = items.nbytes // max(len(items), 1)
    return binary_keys(np.arange(len(items) + 1, dtype=np.int64) * width, np.ascontiguousarray(items))


def binary_keys(offsets: Indices, content: Any) -> pa.LargeBinaryArray:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
