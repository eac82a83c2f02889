"""The suspect rows that were copied out of Parquet's pages, as Arrow arrays for the rules to examine."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tfmeta._native.parquet import Excerpt, LeafExcerpt
from tfmeta.columns import Kind, column_type, to_arrow
from tfmeta.columns.buffers import bitmap_of, splits_of
from tfmeta.paths import FeaturePath


def path_of(excerpt: Excerpt, column: pa.Field) -> FeaturePath:
    path, own = [column.name], column_type(column.type)
    for place in excerpt.fields:
        path.append(list(own.children)[place])
        own = own.children[path[-1]]
    return tuple(path)


def array_of(excerpt: Excerpt, column: pa.Field) -> pa.Array:
    """The column in the excerpt's rows. The structs above its feature have only the field that leads there."""
    if not excerpt.leaves[0].definitions:
        return _values(excerpt.leaves[0], column.type)
    return _nested(column, excerpt.fields, deque(excerpt.leaves), 0, 0, 0)


def _nested(
    field: pa.Field, fields: Sequence[int], leaves: deque[LeafExcerpt], repetition: int, slot: int, above: int
) -> pa.Array:
    """The array of a field, which takes its own from the front of `leaves`.

    It has a slot for each level that repeats at most at `repetition`, and is defined at least to `slot`.
    `above` is the definition level of what holds the field.
    """
    own = _stored(field.type)
    if not own.num_fields:
        return _values(leaves.popleft(), own)
    repetitions, definitions = (np.frombuffer(levels, np.uint8) for levels in leaves[0][:2])
    starts = np.flatnonzero((repetitions <= repetition) & (definitions >= slot))
    present = above + field.nullable
    validity = bitmap_of(definitions[starts] >= present)
    if pa.types.is_struct(own):
        chosen = [own.field(fields[0])] if fields else list(own)
        children = [_nested(child, fields[1:], leaves, repetition, slot, present) for child in chosen]
        struct = pa.struct([(child.name, array.type) for child, array in zip(chosen, children, strict=True)])
        return pa.Array.from_buffers(struct, len(starts), [validity], children=children)
    items = _nested(own.field(0), fields, leaves, repetition + 1, present + 1, present + 1)
    if isinstance(field.type, pa.FixedShapeTensorType):  # Its values may be stored in another order than they mean.
        tensor = pa.fixed_shape_tensor(items.type, field.type.shape, permutation=field.type.permutation)
        return tensor.wrap_array(pa.FixedSizeListArray.from_arrays(items, type=tensor.storage_type))
    items_before = splits_of((repetitions <= repetition + 1) & (definitions > present))
    splits = pa.py_buffer(np.append(items_before[starts], items_before[-1]))
    return pa.Array.from_buffers(pa.large_list(items.type), len(starts), [validity, splits], children=[items])


def _stored(arrow_type: pa.DataType) -> pa.DataType:
    return _stored(arrow_type.storage_type) if isinstance(arrow_type, pa.BaseExtensionType) else arrow_type


def _values(leaf: LeafExcerpt, arrow_type: pa.DataType) -> pa.Array:
    valid = np.frombuffer(leaf.valid, np.bool_)
    described, mask = column_type(arrow_type), None if valid.all() else valid
    if described.kind is Kind.BYTES:
        buffers = [bitmap_of(mask), pa.py_buffer(leaf.offsets), pa.py_buffer(leaf.values)]
        return pa.Array.from_buffers(pa.large_binary(), len(valid), buffers)
    if len(leaf.values) == len(valid) * (dtype := np.dtype(described.dtype)).itemsize:
        numbers = to_arrow(np.frombuffer(leaf.values, dtype), mask)
        return numbers.view(_stored(arrow_type)) if described.unit else numbers
    return to_arrow(np.frombuffer(leaf.values, np.int32).astype(dtype), mask)  # Parquet has no narrower integers.
