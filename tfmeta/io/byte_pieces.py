"""Putting bytes together for many rows at once. A piece is a large_binary array, or bytes that every row shares."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfmeta._native.crc import Bytes
from tfmeta.columns import Column, Indices, Mask, to_arrow, to_numpy
from tfmeta.columns.buffers import splits_of, text_offsets, view
from tfmeta.columns.strings import as_binary
from tfmeta.paths import FeaturePath, dotted

Piece: TypeAlias = pa.Array | bytes


class Unwritable(Exception):
    """A column holds something that the format cannot. Whoever knows the file turns this into a WriteError.

    `rows` are those at fault, or None if it is the column's type.
    """

    def __init__(self, path: FeaturePath, what: str, rows: Mask | None = None) -> None:
        super().__init__(path, what, rows)
        self.column, self.cause, self.rows = path[0], f"column {dotted(path)!r} holds {what}", rows


def refuse_any(column: Column, marked: Mask, what: str) -> None:
    """Refuse the column if any of its values is marked."""
    if marked.any():
        raise Unwritable(column.path, what, column.rows_holding(marked))


def from_offsets(data: Bytes, offsets: Indices) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(offsets, np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def content(pieces: pa.Array) -> Bytes:
    """The bytes of all rows, end to end."""
    offsets = text_offsets(pieces)
    return view(pieces.buffers()[2], np.uint8, int(offsets[0]), int(offsets[-1] - offsets[0]))


def grouped(pieces: pa.Array, splits: Indices) -> pa.Array:
    """Each `pieces[splits[i]:splits[i + 1]]` run together, with no copy. No piece may be null."""
    offsets = text_offsets(pieces)
    return from_offsets(content(pieces), offsets[splits] - offsets[0])


def repeated(piece: bytes, rows: int) -> pa.Array:
    return from_offsets(np.frombuffer(piece * rows, np.uint8), np.arange(rows + 1) * len(piece))


def texts(items: Sequence[str]) -> pa.Array:
    """As large_string. What is not Unicode, as a file's name may not be, is shown in escapes."""
    encoded = [item.encode(errors="backslashreplace") for item in items]
    offsets = splits_of(np.array([*map(len, encoded)], np.int64))
    return from_offsets(np.frombuffer(b"".join(encoded), np.uint8), offsets).view(pa.large_string())


def large(strings: pa.Array) -> pa.Array:
    return as_binary(strings).cast(pa.large_binary())


def join(*pieces: Piece, separator: bytes = b"") -> pa.Array:
    """Row by row, the pieces one after another. Null where any is."""
    return pc.binary_join_element_wise(*map(_operand, (*pieces, separator)))


def join_lists(items: pa.Array, splits: Indices, separator: bytes) -> pa.Array:
    return pc.binary_join(pa.LargeListArray.from_arrays(to_arrow(splits), items), _operand(separator))


def choose(mask: Mask | None, where_true: Piece, where_false: Piece | None) -> pa.Array:
    """A mask that is None is true everywhere, and a piece that is None is null."""
    if mask is None:
        return where_true
    otherwise = pa.nulls(1, pa.large_binary())[0] if where_false is None else _operand(where_false)
    return pc.if_else(to_arrow(mask), _operand(where_true), otherwise)


def filled(pieces: pa.Array, filler: bytes) -> pa.Array:
    return pc.coalesce(pieces, _operand(filler)) if pieces.null_count else pieces


def holding(pieces: pa.Array, characters: bytes) -> Mask:
    """Which rows hold any of these bytes."""
    data, offsets, rows = content(pieces), text_offsets(pieces), np.zeros(len(pieces), np.bool_)
    for character in set(characters):
        rows[np.searchsorted(offsets, np.flatnonzero(data == character) + offsets[0], "right") - 1] = True
    return rows


def number_text(numbers: pa.Array) -> pa.Array:
    """Booleans as words, times as integers, and floats in the fewest digits that give them back, never as "1"."""
    if pa.types.is_temporal(numbers.type):
        numbers = numbers.view(pa.int32() if numbers.type.bit_width == 32 else pa.int64())
    if pa.types.is_float16(numbers.type):
        numbers = numbers.cast(pa.float32())
    text = large(numbers.cast(pa.large_string()))
    if not pa.types.is_floating(numbers.type):
        return text
    floats = to_numpy(numbers)
    with np.errstate(invalid="ignore"):
        whole = np.isfinite(floats) & (floats == np.floor(floats))
    return join(text, choose(whole & ~holding(text, b"e"), b".0", b"")) if whole.any() else text


def _operand(piece: Piece) -> pa.Array | pa.Scalar:
    # `pa.scalar` would import pandas.
    return repeated(piece, 1)[0] if isinstance(piece, bytes) else piece
