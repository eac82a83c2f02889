"""Sums, means, products, norms and extremes along axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.standard.common import Flag, Ints, replaceable, standard, widened
from tfmeta.ops.operands import FLOATS, REALS, axes_of, dense, whole_numbers
from tfmeta.tensors.arrays import Array


def _reduced_axes(data: Array, axes: Array | Ints | None, noop_with_empty_axes: int) -> tuple[int, ...]:
    named = axes_of("axes", [] if axes is None else whole_numbers("axes", axes), data.ndim, repeats=True)
    return named if named or noop_with_empty_axes else tuple(range(data.ndim))


@standard("ReduceSum", since=13)
def reduce_sum(
    data: Array, axes: Array | Ints | None = None, *, keepdims: Flag = 1, noop_with_empty_axes: Flag = 0
) -> Array:
    data = dense("data", data, REALS)
    total = widened(data).sum(_reduced_axes(data, axes, noop_with_empty_axes), keepdims=bool(keepdims))
    return np.asarray(total).astype(data.dtype, copy=False)


@standard("ReduceSum")
def reduce_sum_by_attribute(data: Array, *, axes: Ints | None = None, keepdims: Flag = 1) -> Array:
    return reduce_sum(data, axes, keepdims=keepdims)


@standard("ReduceMean", since=18)
def reduce_mean(
    data: Array, axes: Array | Ints | None = None, *, keepdims: Flag = 1, noop_with_empty_axes: Flag = 0
) -> Array:
    data = dense("data", data, REALS)
    chosen = _reduced_axes(data, axes, noop_with_empty_axes)
    count = math.prod(data.shape[axis] for axis in chosen)
    if data.dtype.kind in FLOATS:
        return np.asarray(widened(data).sum(chosen, keepdims=bool(keepdims)) / count, data.dtype)
    largest = max(int(data.max(initial=0)), -int(data.min(initial=0)))
    exact = np.dtype(np.int64 if largest * count < 2**63 else object)
    total = np.asarray(data.sum(chosen, exact, keepdims=bool(keepdims)), exact)
    if total.size and not count:
        raise OpError(f"data has shape {list(data.shape)}, and no integers have no mean")
    flat = total.reshape(-1)
    return (np.sign(flat) * (abs(flat) // count)).astype(data.dtype).reshape(total.shape)  # Toward zero, like Div.


@standard("ReduceMean")
def reduce_mean_by_attribute(data: Array, *, axes: Ints | None = None, keepdims: Flag = 1) -> Array:
    return reduce_mean(data, axes, keepdims=keepdims)


def _largest(data: Array, **along: Any) -> Any:
    return data.max(initial=_limits(data)[0], **along)


def _smallest(data: Array, **along: Any) -> Any:
    return data.min(initial=_limits(data)[1], **along)


def _limits(data: Array) -> tuple[Any, Any]:
    """What the maximum and the minimum of no values are."""
    if data.dtype.kind in "iu":
        return np.iinfo(data.dtype).min, np.iinfo(data.dtype).max
    return (False, True) if data.dtype.kind == "b" else (-np.inf, np.inf)


def _euclidean_norm(data: Array, **along: Any) -> Any:
    return np.sqrt(np.square(data if data.dtype.kind in FLOATS else data.astype(np.float64)).sum(**along))


def _register_reduction(op: str, reduce: Callable[..., Any], kinds: str = REALS) -> None:
    @replaceable(op, since=18)
    def by_input(
        data: Array, axes: Array | Ints | None = None, *, keepdims: Flag = 1, noop_with_empty_axes: Flag = 0
    ) -> Array:
        data = dense("data", data, kinds)
        chosen = _reduced_axes(data, axes, noop_with_empty_axes)
        return np.asarray(reduce(widened(data), axis=chosen, keepdims=bool(keepdims))).astype(data.dtype, copy=False)

    @replaceable(op)
    def by_attribute(data: Array, *, axes: Ints | None = None, keepdims: Flag = 1) -> Array:
        return by_input(data, axes, keepdims=keepdims)


_register_reduction("ReduceMax", _largest, "b" + REALS)
_register_reduction("ReduceMin", _smallest, "b" + REALS)
_register_reduction("ReduceProd", np.prod)
_register_reduction("ReduceL2", _euclidean_norm)
