"""Operations that make a tensor from their attributes, or from a few numbers."""

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.standard.common import Ints, replaceable, standard
from tfmeta.ops.operands import REALS, dense, same_dtype, whole_numbers
from tfmeta.tensors.arrays import Array


@standard("Constant")
def constant(
    *,
    value: Array | None = None,
    sparse_value: Array | None = None,
    value_float: float | None = None,
    value_floats: tuple[float, ...] | None = None,
    value_int: int | None = None,
    value_ints: Ints | None = None,
    value_string: str | None = None,
    value_strings: tuple[str, ...] | None = None,
) -> Array:
    by_dtype = {
        None: (value, sparse_value),
        "float32": (value_float, value_floats),
        "int64": (value_int, value_ints),
        "object": (value_string, value_strings),
    }
    given = [np.asarray(each, dtype) for dtype, forms in by_dtype.items() for each in forms if each is not None]
    if len(given) != 1:
        raise OpError(f"it must have exactly one attribute that gives its value, not {len(given)}")
    return given[0]


@standard("ConstantOfShape")
def constant_of_shape(shape: Array, *, value: Array | None = None) -> Array:
    sizes, value = whole_numbers("input", shape), np.zeros(1, np.float32) if value is None else value
    if min(sizes, default=0) < 0:
        raise OpError(f"input is {sizes}, but a size must be at least 0")
    if value.size != 1:
        raise OpError(f"the attribute value must hold one number, not {value.size}")
    return np.broadcast_to(value.reshape(()), sizes)  # A view, so that folding it takes no memory.


@replaceable("Range", since=11)
def range_(start: Array, limit: Array, delta: Array, *, stash_type: int = 1) -> Array:
    """`stash_type` is the precision for half floats, which are worked out in doubles like the others."""
    start, limit, delta = dense("start", start, REALS), dense("limit", limit, REALS), dense("delta", delta, REALS)
    same_dtype(start=start, limit=limit, delta=delta)
    if not delta.item():
        raise OpError("delta is 0")
    return np.arange(start.item(), limit.item(), delta.item()).astype(start.dtype, copy=False)
