"""Operations that repeat, cut up or index a tensor."""

import math

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.standard.common import Flag, Ints, axis_of, replaceable
from tfmeta.ops.operands import dense, integers, whole_numbers
from tfmeta.tensors.arrays import Array

_MOST_PARTS = 2**31


@replaceable("Size")
def size_of(data: Array) -> Array:
    return np.array(dense("data", data).size, np.int64)


@replaceable("Expand")
def expand(x: Array, shape: Array) -> Array:
    x, sizes = dense("input", x), whole_numbers("shape", shape)
    try:
        return np.broadcast_to(x, np.broadcast_shapes(x.shape, sizes))
    except ValueError:
        raise OpError(f"input has shape {list(x.shape)}, which does not broadcast with {sizes}") from None


@replaceable("Tile")
def tile(x: Array, repeats: Array) -> Array:
    x, counts = dense("input", x), whole_numbers("repeats", repeats)
    if len(counts) != x.ndim or min(counts, default=0) < 0:
        raise OpError(f"repeats is {counts}, but must give a count for each of the {x.ndim} axes of input")
    return np.tile(x, counts)


@replaceable("Split", since=13, outputs=_MOST_PARTS)
def split(
    x: Array, sizes: Array | Ints | None = None, *, axis: int = 0, num_outputs: int | None = None, output_count: int
) -> tuple[Array, ...]:
    x = dense("input", x)
    along = axis_of(axis, x)
    length = x.shape[along]
    if sizes is None:
        parts = num_outputs or output_count
        each = math.ceil(length / parts)
        lengths = [each] * (parts - 1) + [length - each * (parts - 1)]
    else:
        lengths = whole_numbers("split", sizes)
    if sum(lengths) != length or min(lengths, default=0) < 0:
        raise OpError(f"axis {axis} of input has length {length}, which cannot be cut into {lengths}")
    return tuple(np.split(x, np.cumsum(lengths[:-1], dtype=np.int64), along))


@replaceable("Split", outputs=_MOST_PARTS)
def split_by_attribute(x: Array, *, axis: int = 0, output_count: int, **given: Ints) -> tuple[Array, ...]:
    return split(x, given.get("split"), axis=axis, output_count=output_count)


@replaceable("Trilu", since=14)
def triangle(x: Array, k: Array | None = None, *, upper: Flag = 1) -> Array:
    x = dense("input", x)
    if x.ndim < 2:
        raise OpError(f"input has shape {list(x.shape)}, but needs at least two axes")
    diagonal = 0 if k is None else int(integers("k", k).item())
    return np.asarray(np.triu(x, diagonal) if upper else np.tril(x, diagonal))


@replaceable("GatherElements", since=11)
def gather_elements(data: Array, indices: Array, *, axis: int = 0) -> Array:
    data, indices = dense("data", data), integers("indices", indices)
    if indices.ndim != data.ndim:
        raise OpError(f"indices has {indices.ndim} axes, but data has {data.ndim}")
    places: list[Array] = list(np.indices(indices.shape, sparse=True))
    places[axis_of(axis, data)] = indices
    return _at(data, places)


@replaceable("GatherND", since=11)
def gather_nd(data: Array, indices: Array, *, batch_dims: int = 0) -> Array:
    data, indices = dense("data", data), integers("indices", indices)
    shared = data.shape[:batch_dims]
    if not 0 <= batch_dims < indices.ndim or indices.shape[:batch_dims] != shared:
        raise OpError(f"indices {list(indices.shape)} and data {list(data.shape)} must share {batch_dims} axes")
    batches = np.indices(indices.shape[:-1], sparse=True)[:batch_dims]
    return _at(data, [*batches, *np.moveaxis(indices, -1, 0)])


def _at(data: Array, places: list[Array]) -> Array:
    try:
        return np.asarray(data[tuple(places)], data.dtype)
    except IndexError as error:
        raise OpError(f"indices does not fit data of shape {list(data.shape)}: {error}") from None
