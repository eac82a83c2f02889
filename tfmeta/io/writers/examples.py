"""Rows as serialized tf.Examples and tf.SequenceExamples, encoded a column at a time."""

import warnings
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native.crc import Bytes, masked_crcs
from tfmeta.columns import Column, Indices, Kind, Mask, to_arrow, to_numpy
from tfmeta.columns.buffers import splits_of, text_offsets
from tfmeta.columns.strings import byte_lengths
from tfmeta.errors import Notice
from tfmeta.io.byte_pieces import (
    Piece,
    Unwritable,
    choose,
    content,
    filled,
    from_offsets,
    grouped,
    join,
    large,
    refuse_any,
    repeated,
)
from tfmeta.paths import SEQUENCE_COLUMN, dotted

# The number of each kind of list within a Feature.
_LIST_FIELDS = {Kind.BYTES: 1, Kind.FLOAT: 2, Kind.INT: 3}


class _Message:
    """Some bytes for each row, kept in pieces so that wrapping them in fields copies nothing."""

    def __init__(self, *pieces: Piece) -> None:
        self.pieces = pieces

    def as_field(self, number: int) -> "_Message":
        sizes = sum(len(piece) if isinstance(piece, bytes) else byte_lengths(piece) for piece in self.pieces)
        return _Message(_varints(np.asarray(sizes), tag=number << 3 | 2), *self.pieces)

    def joined(self, present: Mask | None = None) -> pa.Array:
        """Rows that are not `present` hold nothing."""
        return choose(present, join(*self.pieces), b"")


def serialized(batch: pa.RecordBatch) -> pa.Array:
    """Each row as an Example or, if there is a column of feature lists, as a SequenceExample."""
    context, lists = [repeated(b"", batch.num_rows)], []
    for name, array in zip(batch.schema.names, batch.columns, strict=True):
        column = Column(array, (name,))
        if name == SEQUENCE_COLUMN and column.kind is Kind.STRUCT and not column.levels:
            lists = [_feature_list_entries(child) for child in column.children.values()]
        else:
            context.append(_context_entries(column))
    record = _Message(*context).as_field(1).pieces
    return join(*record, *(_Message(*lists).as_field(2).pieces if lists else ()))


def framed(records: pa.Array) -> Bytes:
    """The bytes of a TFRecord file, or of a part of one, that holds these records."""
    lengths = _fixed_width(byte_lengths(records).astype("<u8"))
    return content(join(lengths, _checksums(lengths), records, _checksums(records)))


def _checksums(pieces: pa.Array) -> pa.Array:
    offsets = text_offsets(pieces) - text_offsets(pieces)[0]
    return _fixed_width(masked_crcs(content(pieces), offsets[:-1], offsets[1:]).astype("<u4"))


def _fixed_width(numbers: NDArray[Any]) -> pa.Array:
    return from_offsets(numbers.view(np.uint8), np.arange(len(numbers) + 1) * numbers.itemsize)


def _context_entries(column: Column) -> pa.Array:
    if len(column.levels) > 1:
        raise Unwritable(column.path, f"lists of lists outside a struct named {SEQUENCE_COLUMN}")
    return _entry(column.path[-1], _features(column)).joined()


def _feature_list_entries(column: Column) -> pa.Array:
    """Lists of lists are steps of values, and a plain list has one value in each step."""
    if column.kind is Kind.NULL and not column.levels:
        return repeated(b"", column.size)
    if len(column.levels) not in (1, 2):
        raise Unwritable(column.path, "values that are not lists of steps")
    steps = _Message(_features(column, outer_levels=1)).as_field(1).joined()
    return _entry(column.path[-1], grouped(steps, column.levels[0].splits)).joined(column.levels[0].present)


def _entry(name: str, values: pa.Array) -> _Message:
    key = _Message(repeated(name.encode(), 1)).as_field(1).joined()[0].as_py()
    return _Message(key, *_Message(values).as_field(2).pieces).as_field(1)


def _features(column: Column, outer_levels: int = 0) -> pa.Array:
    """A Feature for each innermost list, or for each value. A null is one without a kind, as TFX writes it."""
    level = column.levels[-1] if len(column.levels) > outer_levels else None
    if level is not None and column.valid is not None:
        refuse_any(column, ~column.valid, "a null inside a list")
    if column.kind is Kind.NULL:
        if level is None:
            return repeated(b"", len(column.values))
        return choose(np.ones(len(level.lengths), np.bool_) if level.present is None else level.present, b"\n\0", b"")
    if column.kind not in _LIST_FIELDS:
        raise Unwritable(column.path, f"values of type {column.values.type}")
    values = _encoded_values(column)
    lists = _Message(values if level is None else grouped(values, level.splits))
    if column.kind is not Kind.BYTES:
        lists = lists.as_field(1)  # Numbers are packed.
    return lists.as_field(_LIST_FIELDS[column.kind]).joined(column.valid if level is None else level.present)


def _encoded_values(column: Column) -> pa.Array:
    if column.kind is Kind.BYTES:
        words = filled(_Message(large(column.words)).as_field(1).joined(), b"")
        return words if column.codes is None else words.take(to_arrow(column.codes))
    numbers = column.numbers if column.valid is None else np.where(column.valid, column.numbers, False)
    if column.kind is Kind.FLOAT:
        return _fixed_width(_as_float32(column, numbers))
    if numbers.dtype == np.uint64:
        refuse_any(column, numbers >= 2**63, "an integer that does not fit in int64")
    return _varints(numbers.astype(np.int64))


def _as_float32(column: Column, numbers: NDArray[Any]) -> NDArray[np.float32]:
    """An Example has no doubles. One that prints the same as a float32, such as 0.1, is not counted as rounded."""
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = numbers.astype(np.float32)
    changed = (narrow != numbers) & ~np.isnan(numbers)
    if changed.any():
        refuse_any(column, changed & (np.isinf(narrow) | (narrow == 0)), "a number outside the range of float32")
        printed = to_arrow(narrow[changed]).cast(pa.large_string()).cast(pa.float64())
        if (to_numpy(printed) != numbers[changed]).any():
            text = f"column {dotted(column.path)!r} is rounded to float32, the only float that TFRecord has"
            warnings.warn(f"{text}; any other format keeps every digit", Notice, stacklevel=2)
    return narrow


def _varints(numbers: Indices, tag: int | None = None) -> pa.Array:
    """Each number in groups of seven bits, after the tag if there is one."""
    unsigned: NDArray[Any] = numbers.view(np.uint64)
    width, start = max(1, -(-int(unsigned.max(initial=0)).bit_length() // 7)), int(tag is not None)
    grid = np.full((len(numbers), start + width), tag or 0, np.uint8)
    sizes = np.full(len(numbers), start + 1)
    for group in range(start, start + width):
        more = unsigned > 127
        grid[:, group] = unsigned.astype(np.uint8) | more.view(np.uint8) << 7
        sizes += more
        unsigned = unsigned >> 7
    return from_offsets(
        grid.ravel() if width == 1 else grid[np.arange(start + width) < sizes[:, None]], splits_of(sizes)
    )
