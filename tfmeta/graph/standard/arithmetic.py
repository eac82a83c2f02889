"""Operations on each value by itself, with numpy's broadcasting."""

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.standard.casts import converted
from tfmeta.graph.standard.common import check_shapes, pair, replaceable, standard, widened
from tfmeta.ops.operands import FLOATS, INTEGERS, REALS, dense
from tfmeta.tensors.arrays import Array


@standard("Add")
def add(a: Array, b: Array) -> Array:
    return np.asarray(np.add(*pair(a, b)))


@standard("Sub")
def subtract(a: Array, b: Array) -> Array:
    return np.asarray(np.subtract(*pair(a, b)))


@standard("Mul")
def multiply(a: Array, b: Array) -> Array:
    return np.asarray(np.multiply(*pair(a, b)))


@standard("Div")
def divide(a: Array, b: Array) -> Array:
    a, b = pair(a, b)
    if a.dtype.kind in FLOATS:
        return np.asarray(a / b)
    if a.size and not b.all():
        raise OpError("B holds a zero, by which integers cannot be divided")
    return np.asarray((a - np.fmod(a, b)) // b)  # Toward zero, where numpy rounds down.


@standard("Pow")
def power(x: Array, y: Array) -> Array:
    x, y = dense("X", x, REALS), dense("Y", y, REALS)
    check_shapes(X=x, Y=y)
    if x.dtype.kind in INTEGERS and y.dtype.kind in INTEGERS:
        return _integer_power(x, y)
    wide = x.dtype if x.dtype == y.dtype else np.float64
    return converted("X to the power Y", np.asarray(x.astype(wide, copy=False) ** y.astype(wide, copy=False)), x.dtype)


def _integer_power(x: Array, y: Array) -> Array:
    """Exact but for wrapping. A negative exponent gives the fraction's whole part."""
    if ((x == 0) & (y < 0)).any():
        raise OpError("X holds a zero where Y is negative, which is a division by zero")
    wrapped = np.power(x.astype(np.uint64), y.astype(np.uint64))  # For 1 and -1 only the exponent's parity counts.
    return np.where((y < 0) & (x != 1) & (x != -1), 0, wrapped).astype(x.dtype)


@replaceable("Abs")
def absolute(x: Array) -> Array:
    return np.asarray(np.abs(dense("X", x, REALS)))


@replaceable("Neg")
def negative(x: Array) -> Array:
    return np.asarray(np.negative(dense("X", x, REALS)))


@replaceable("Reciprocal")
def reciprocal(x: Array) -> Array:
    return np.asarray(np.reciprocal(dense("X", x, FLOATS)))


@standard("Exp")
def exp(x: Array) -> Array:
    return np.asarray(np.exp(dense("input", x, FLOATS)))


@standard("Log")
def log(x: Array) -> Array:
    return np.asarray(np.log(dense("input", x, FLOATS)))


@standard("Sqrt")
def sqrt(x: Array) -> Array:
    return np.asarray(np.sqrt(dense("X", x, FLOATS)))


@standard("Relu")
def relu(x: Array) -> Array:
    return rectified(dense("X", x, REALS))


def rectified(x: Array, out: Array | None = None) -> Array:
    # With both bounds, numpy takes a loop that is several times as fast as that of `maximum`.
    return np.asarray(x.clip(0, np.inf if x.dtype.kind in FLOATS else np.iinfo(x.dtype).max, out=out))


@standard("LeakyRelu")
def leaky_relu(x: Array, *, alpha: float = float(np.float32(0.01))) -> Array:
    x = dense("X", x, FLOATS)
    return np.where(x < 0, widened(x) * float(alpha), x).astype(x.dtype, copy=False)


@standard("Sigmoid")
def sigmoid(x: Array) -> Array:
    x = dense("X", x, FLOATS)
    return np.asarray(1 / (1 + np.exp(-widened(x))), x.dtype)
