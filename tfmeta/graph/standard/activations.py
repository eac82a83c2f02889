"""Smooth functions of each value by itself."""

import math
from typing import Literal

import numpy as np

from tfmeta.graph.standard.common import replaceable, widened
from tfmeta.ops.operands import FLOATS, dense
from tfmeta.tensors.arrays import Array

_STEPS_IN_A_UNIT = 64
_ERF_IS_ONE_FROM = 6
_ERF_AT_STEPS = np.array([math.erf(n / _STEPS_IN_A_UNIT) for n in range(_ERF_IS_ONE_FROM * _STEPS_IN_A_UNIT + 1)])
_TAYLOR_TERMS = 8


@replaceable("Tanh")
def tanh(x: Array) -> Array:
    return np.asarray(np.tanh(dense("input", x, FLOATS)))


@replaceable("Softplus")
def softplus(x: Array) -> Array:
    x = dense("X", x, FLOATS)
    return np.asarray(np.logaddexp(widened(x), 0), x.dtype)


@replaceable("Erf")
def erf(x: Array) -> Array:
    x = dense("input", x, FLOATS)
    return np.asarray(_erf(x.astype(np.float64)), x.dtype)


@replaceable("Gelu", since=20)
def gelu(x: Array, *, approximate: Literal["none", "tanh"] = "none") -> Array:
    x = dense("X", x, FLOATS)
    if approximate == "tanh":
        wide = widened(x)
        curve = np.tanh(math.sqrt(2 / math.pi) * (wide + 0.044715 * wide**3))
    else:
        wide = x.astype(np.float64)
        curve = _erf(wide / math.sqrt(2))
    return np.asarray(wide / 2 * (1 + curve), x.dtype)


def _erf(x: Array) -> Array:
    """numpy has no erf. This is Taylor's series about the nearest entry of a table, which reaches double precision."""
    size = np.minimum(np.abs(x), _ERF_IS_ONE_FROM)
    step = np.rint(np.nan_to_num(size) * _STEPS_IN_A_UNIT).astype(np.intp)
    near = step / _STEPS_IN_A_UNIT
    gap = size - near
    # The derivatives of erf are Hermite's polynomials, times the first one.
    earlier, hermite = np.zeros_like(near), np.ones_like(near)
    power, series = gap, gap
    for order in range(1, _TAYLOR_TERMS):
        earlier, hermite = hermite, -2 * (near * hermite + (order - 1) * earlier)
        power = power * gap / (order + 1)
        series = series + hermite * power
    slope = 2 / math.sqrt(math.pi) * np.exp(-near * near)
    return np.asarray(np.copysign(_ERF_AT_STEPS[step] + slope * series, x))
