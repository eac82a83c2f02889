"""Comparisons, masks, and choosing between values, with numpy's broadcasting."""

from functools import reduce

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.standard.common import check_shapes, pair, replaceable
from tfmeta.ops.operands import ANYTHING, FLOATS, REALS, dense, same_dtype
from tfmeta.tensors.arrays import Array

_BOOLEANS = "b"


@replaceable("Equal")
def equal(a: Array, b: Array) -> Array:
    return np.asarray(np.equal(*pair(a, b, ANYTHING)))


@replaceable("Greater")
def greater(a: Array, b: Array) -> Array:
    return np.asarray(np.greater(*pair(a, b)))


@replaceable("GreaterOrEqual")
def greater_or_equal(a: Array, b: Array) -> Array:
    return np.asarray(np.greater_equal(*pair(a, b)))


@replaceable("Less")
def less(a: Array, b: Array) -> Array:
    return np.asarray(np.less(*pair(a, b)))


@replaceable("LessOrEqual")
def less_or_equal(a: Array, b: Array) -> Array:
    return np.asarray(np.less_equal(*pair(a, b)))


@replaceable("IsNaN")
def is_nan(x: Array) -> Array:
    return np.asarray(np.isnan(dense("X", x, FLOATS)))


@replaceable("Not", since=1)
def not_(x: Array) -> Array:
    return np.asarray(np.logical_not(dense("X", x, _BOOLEANS)))


@replaceable("And", since=7)
def and_(a: Array, b: Array) -> Array:
    return np.asarray(np.logical_and(*pair(a, b, _BOOLEANS)))


@replaceable("Or", since=7)
def or_(a: Array, b: Array) -> Array:
    return np.asarray(np.logical_or(*pair(a, b, _BOOLEANS)))


@replaceable("Where")
def where(condition: Array, x: Array, y: Array) -> Array:
    condition, x, y = dense("condition", condition, _BOOLEANS), dense("X", x), dense("Y", y)
    same_dtype(X=x, Y=y)
    check_shapes(condition=condition, X=x, Y=y)
    return np.where(condition, x, y)


def _alike(*inputs: Array) -> list[Array]:
    named = {f"input {number}": dense(f"input {number}", each, REALS) for number, each in enumerate(inputs)}
    same_dtype(**named)
    check_shapes(**named)
    return list(named.values())


@replaceable("Max")
def maximum(first: Array, *others: Array) -> Array:
    return np.asarray(reduce(np.maximum, _alike(first, *others)))


@replaceable("Min")
def minimum(first: Array, *others: Array) -> Array:
    return np.asarray(reduce(np.minimum, _alike(first, *others)))


@replaceable("Clip", since=11)
def clip(x: Array, low: Array | None = None, high: Array | None = None) -> Array:
    """Where `low` exceeds `high`, every value becomes `high`."""
    x = dense("input", x, REALS)
    for name, bound, apply in (("min", low, np.maximum), ("max", high, np.minimum)):
        if bound is not None:
            bound = dense(name, bound, REALS)
            same_dtype(input=x, **{name: bound})
            if bound.size != 1:
                raise OpError(f"{name} has shape {list(bound.shape)}, but must be one number")
            x = np.asarray(apply(x, bound.reshape(())))
    return x


@replaceable("Clip")
def clip_by_attributes(x: Array, *, min: float | None = None, max: float | None = None) -> Array:
    x = dense("input", x, FLOATS)
    return clip(x, *(None if bound is None else np.array(bound, x.dtype) for bound in (min, max)))
