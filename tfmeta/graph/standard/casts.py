"""ONNX's dtypes, and conversions among them."""

from typing import Any, Literal

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.standard.common import Flag, replaceable, standard
from tfmeta.ops.operands import dense
from tfmeta.tensors.arrays import Array

# By their numbers in TensorProto.DataType, from 1.
_NAMES = "float32 uint8 int8 uint16 int16 int32 int64 object bool float16 float64 uint32 uint64 complex64 complex128"
DTYPES: dict[int, np.dtype[Any]] = dict(enumerate(map(np.dtype, _NAMES.split()), start=1))

_SPELLINGS = {"nan": "NaN", "inf": "INF", "-inf": "-INF", "True": "1", "False": "0"}


@standard("Cast")
def cast(
    x: Array, *, to: Literal[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13], saturate: Flag = 1, round_mode: str = "up"
) -> Array:
    """`saturate` and `round_mode` concern only 8-bit floats, which numpy lacks."""
    x, dtype = dense("input", x), DTYPES[to]
    if x.dtype.kind in "cMm":
        raise OpError(f"input has dtype {x.dtype}, which cannot be cast")
    if x.dtype.kind in "OSUT":
        return x.astype(object) if dtype.kind == "O" else _parsed(x, dtype)
    if dtype.kind == "O":
        return np.array([_SPELLINGS.get(text, text) for text in map(str, x.flat)], object).reshape(x.shape)
    return converted("input", x, dtype)


@replaceable("CastLike", since=15)
def cast_like(x: Array, target: Array, *, saturate: Flag = 1, round_mode: str = "up") -> Array:
    dtype = dense("target_type", target).dtype
    if dtype.kind not in "biufO":
        raise OpError(f"target_type has dtype {dtype}, to which nothing can be cast")
    to: Any = next(number for number, known in DTYPES.items() if known == dtype)
    return cast(x, to=to)


def converted(name: str, numbers: Array, dtype: np.dtype[Any]) -> Array:
    """The numbers in another dtype. ONNX gives no meaning to a float that is past an integer type's range."""
    if numbers.dtype.kind == "f" and dtype.kind in "iu" and numbers.size:
        limits = np.iinfo(dtype)
        for extreme in (float(numbers.min()), float(numbers.max())):
            if not limits.min - 1 < extreme < limits.max + 1:
                raise OpError(f"{name} holds {extreme}, which {dtype} cannot hold")
    return numbers.astype(dtype, copy=False)


def _parsed(strings: Array, dtype: np.dtype[Any]) -> Array:
    def number(text: Any) -> float:
        try:
            return int(text) if dtype.kind in "iu" else float(text)
        except (ValueError, TypeError):
            raise OpError(f"input holds {text!r}, which does not spell a value of {dtype}") from None

    try:
        return np.array(list(map(number, strings.flat)), dtype).reshape(strings.shape)
    except OverflowError:
        raise OpError(f"input holds a number that {dtype} cannot hold") from None
