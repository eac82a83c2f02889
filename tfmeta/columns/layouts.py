"""Takes any Arrow layout apart into list levels and one flat array of values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native.exporting import lacks_a_buffer
from tfmeta.columns.buffers import Indices, Mask, nulls_of, splits_of, to_arrow, to_numpy, validity, view
from tfmeta.columns.types import FOR_VIEWS, Kind, column_type, without_views


class Level(NamedTuple):
    """One level of lists. List `i` holds the items `splits[i]:splits[i + 1]` of the next level, or of the values.

    `splits` starts at 0 and ends at the number of those items. A null list holds none.
    `present` is None where no list is null.
    """

    splits: Indices
    present: Mask | None

    @property
    def lengths(self) -> Indices:
        return self.splits[1:] - self.splits[:-1]


_PLAINER = FOR_VIEWS | {pa.binary(1).id: pa.large_binary()}


def unnest(array: pa.Array) -> tuple[tuple[Level, ...], pa.Array]:
    """The list levels of an array, outermost first, and the values under them."""
    levels: list[Level] = []
    while True:
        array = _plain(array)
        if not column_type(array.type).depth:
            return tuple(levels), array
        level, array = _open_lists(array)
        levels.append(level)


def _plain(array: pa.Array) -> pa.Array:
    """The array without the encodings that nothing above needs to know of."""
    arrow_type = array.type
    if plainer := _PLAINER.get(arrow_type.id):
        return array.cast(plainer)
    if isinstance(arrow_type, pa.DictionaryType):
        return _plain_dictionary(array)
    if isinstance(arrow_type, pa.FixedShapeTensorType):
        return row_major(array)
    if isinstance(arrow_type, pa.BaseExtensionType):
        return _plain(array.storage)
    if isinstance(arrow_type, pa.RunEndEncodedType):
        return _plain(array.values).take(_run_numbers(array))
    return array


def in_lists(levels: Sequence[Level], values: pa.Array) -> pa.Array:
    """The values under those levels, as one array."""
    for level in reversed(levels):
        values = pa.LargeListArray.from_arrays(to_arrow(level.splits), values, mask=nulls_of(level.present))
    return values


def fields_of(structs: pa.StructArray) -> list[pa.Array]:
    """The children of a struct array, null wherever it is. Arrow's own `flatten` cannot do that to runs."""
    children = structs.flatten()
    for index, child in enumerate(structs.type if structs.null_count else ()):
        if isinstance(child.type, pa.RunEndEncodedType):
            children[index] = takeable(structs.field(index)).take(to_arrow(np.arange(len(structs)), validity(structs)))
    return list(children)


def _run_numbers(runs: pa.RunEndEncodedArray) -> pa.Array:
    """The run that each slot is in."""
    slots = np.arange(runs.offset, runs.offset + len(runs))
    return to_arrow(np.searchsorted(to_numpy(runs.run_ends), slots, "right"))


def _plain_dictionary(array: pa.DictionaryArray) -> pa.Array:
    """Strings keep their codes, with every null among the codes. Anything else is decoded."""
    words = _plain(array.dictionary)
    entry = column_type(words.type)
    if entry.kind is not Kind.BYTES or entry.depth or not len(words) or isinstance(words, pa.DictionaryArray):
        return takeable(words).take(array.indices)
    if words.null_count:
        known = validity(words)
        assert known is not None
        renumbered = to_arrow(np.cumsum(known) - 1, known).take(array.indices)
        return _plain_dictionary(pa.DictionaryArray.from_arrays(renumbered, words.drop_null(), safe=False))
    if words.type == array.type.value_type:
        return array
    return pa.DictionaryArray.from_arrays(array.indices, words, safe=False)


def row_major(array: pa.ExtensionArray) -> pa.Array:
    """A fixed-shape tensor column as fixed-size lists, in the order of its logical dimensions."""
    storage, permutation = array.storage, array.type.permutation
    if not permutation or list(permutation) == sorted(permutation):
        return storage
    size = storage.type.list_size
    within_row = np.arange(size).reshape(array.type.shape).transpose(permutation).ravel()
    starts = np.arange(storage.offset, storage.offset + len(storage)) * size
    values = _plain(storage.values).take(to_arrow((starts[:, None] + within_row).ravel()))
    return pa.FixedSizeListArray.from_arrays(values, size, mask=storage.is_null())


def _open_lists(array: pa.Array) -> tuple[Level, pa.Array]:
    arrow_type, rows, present = array.type, len(array), validity(array)
    if rows == 0:
        return Level(np.zeros(1, np.int64), None), array.values.slice(0, 0)
    if isinstance(arrow_type, pa.ListViewType | pa.LargeListViewType):
        return _gather(array.values, to_numpy(array.offsets), to_numpy(array.sizes), present)
    if isinstance(arrow_type, pa.FixedSizeListType):
        offsets = np.arange(array.offset, array.offset + rows + 1) * arrow_type.list_size
    else:
        width = np.int64 if isinstance(arrow_type, pa.LargeListType) else np.int32
        offsets = view(array.buffers()[1], width, array.offset, rows + 1).astype(np.int64, copy=False)
    if present is not None:
        lengths = offsets[1:] - offsets[:-1]
        if lengths[~present].any():
            return _gather(array.values, offsets[:-1], lengths, present)
    first, last = int(offsets[0]), int(offsets[-1])
    return Level(offsets - first if first else offsets, present), array.values.slice(first, last - first)


def _gather(values: pa.Array, starts: Indices, lengths: Indices, present: Mask | None) -> tuple[Level, pa.Array]:
    """Lists that overlap, are out of order or hide values behind nulls, laid end to end."""
    if present is not None:
        lengths = np.where(present, lengths, 0)
    splits = splits_of(lengths)
    positions = np.repeat(starts - splits[:-1], lengths) + np.arange(splits[-1])
    return Level(splits, present), takeable(values).take(to_arrow(positions))


def taken(array: pa.Array | pa.ChunkedArray, rows: Indices) -> pa.Array | pa.ChunkedArray:
    """These rows, which ascend, of an array of any type, in that same type."""
    try:
        return array.take(to_arrow(rows))
    except pa.ArrowNotImplementedError:
        if not _defies_casts(array.type):
            return without_null_buffers(takeable(array).take(to_arrow(rows)).cast(array.type))
    stretches = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    pieces = [array.slice(int(stretch[0]) if len(stretch) else 0, len(stretch)) for stretch in stretches]
    if isinstance(array, pa.ChunkedArray):
        return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], array.type)
    return pa.concat_arrays(pieces)


def without_null_buffers(cast: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The result of a cast to views. Before pyarrow 25 it may have a null data buffer, on which Arrow crashes."""
    if isinstance(cast, pa.ChunkedArray):
        return pa.chunked_array(map(without_null_buffers, cast.chunks), cast.type)
    if not lacks_a_buffer(cast):
        return cast
    if isinstance(cast, pa.DictionaryArray):
        return pa.DictionaryArray.from_arrays(
            cast.indices, without_null_buffers(cast.dictionary), ordered=cast.type.ordered
        )
    if isinstance(cast, pa.StructArray):
        children = [cast.field(place) for place in range(cast.type.num_fields)]
    else:
        children = [cast.values] if cast.type.num_fields else []
    buffers = cast.buffers()[: cast.type.num_buffers]  # Views that need no data buffer are left with none.
    mended = list(map(without_null_buffers, children))
    return pa.Array.from_buffers(cast.type, len(cast), buffers, cast.null_count, cast.offset, mended)


def takeable(array: pa.Array) -> pa.Array:
    """The array in a type that Arrow's `take` and `filter` accept: they lack kernels for string views and runs."""
    if isinstance(array.type, pa.RunEndEncodedType):
        return takeable(array.values).take(_run_numbers(array))
    if _defies_casts(array.type):
        return _rebuilt(array)
    wanted = without_views(array.type)
    return array if wanted == array.type else array.cast(wanted)


def _defies_casts(arrow_type: pa.DataType) -> bool:
    """Whether the type holds runs, or views under an extension type."""
    if isinstance(arrow_type, pa.BaseExtensionType):
        storage = arrow_type.storage_type
        return _defies_casts(storage) or without_views(storage) != storage
    fields = (arrow_type.field(index).type for index in range(arrow_type.num_fields))
    return isinstance(arrow_type, pa.RunEndEncodedType) or any(map(_defies_casts, fields))


def _rebuilt(array: pa.Array) -> pa.Array:
    """The same values in plain structs and lists."""
    if isinstance(array.type, pa.BaseExtensionType):
        return takeable(array.storage)
    if isinstance(array.type, pa.StructType):
        children = [takeable(array.field(index)) for index in range(array.type.num_fields)]
        return pa.StructArray.from_arrays(children, [child.name for child in array.type], mask=array.is_null())
    level, values = _open_lists(array)
    return pa.LargeListArray.from_arrays(to_arrow(level.splits), takeable(values), mask=array.is_null())
