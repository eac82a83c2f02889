"""What ONNX's operations share. Their operands carry ONNX's names in errors, and are never written to."""

import functools
from typing import Literal

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.registry import register, register_default
from tfmeta.ops import operands
from tfmeta.tensors.arrays import Array

FIRST_OPSET, LATEST_OPSET = 9, 29

Flag = Literal[0, 1]
Ints = tuple[int, ...]

standard = functools.partial(register, since=FIRST_OPSET, foldable=True)
# For an op that programs may be registering themselves, in which case their definition holds.
replaceable = functools.partial(register_default, since=FIRST_OPSET)


def check_shapes(**arrays: Array) -> None:
    try:
        np.broadcast_shapes(*(array.shape for array in arrays.values()))
    except ValueError:
        shapes = " and ".join(f"{name} {list(array.shape)}" for name, array in arrays.items())
        raise OpError(f"the shapes of {shapes} do not broadcast") from None


def pair(a: Array, b: Array, kinds: str = operands.REALS) -> tuple[Array, Array]:
    """The inputs A and B, which have one dtype and shapes that broadcast."""
    a, b = operands.dense("A", a, kinds), operands.dense("B", b, kinds)
    operands.same_dtype(A=a, B=b)
    check_shapes(A=a, B=b)
    return a, b


def widened(array: Array) -> Array:
    """Half precision as single, in which sums are both accurate and fast."""
    return array.astype(np.float32) if array.dtype == np.float16 else array


def axis_of(axis: int, array: Array) -> int:
    return operands.axes_of("axis", [axis], array.ndim)[0]


def check_broadcasts(name: str, array: Array, shape: tuple[int, ...]) -> None:
    pairs = zip(reversed(array.shape), reversed(shape), strict=False)
    if array.ndim > len(shape) or any(size not in (1, wanted) for size, wanted in pairs):
        raise OpError(f"{name} has shape {list(array.shape)}, which does not broadcast to {list(shape)}")
