"""Products of stacks of matrices."""

import numpy as np

from tfmeta.errors import OpError
from tfmeta.graph.standard.common import replaceable, widened
from tfmeta.ops.operands import REALS, dense, same_dtype
from tfmeta.tensors.arrays import Array


@replaceable("MatMul")
def matmul(a: Array, b: Array) -> Array:
    a, b = dense("A", a, REALS), dense("B", b, REALS)
    same_dtype(A=a, B=b)
    try:
        return np.asarray(widened(a) @ widened(b), a.dtype)
    except ValueError:
        raise OpError(f"A {list(a.shape)} and B {list(b.shape)} cannot be multiplied as matrices") from None


@replaceable("Einsum", since=12)
def einsum(first: Array, *others: Array, equation: str) -> Array:
    named = {f"input {number}": dense(f"input {number}", each, REALS) for number, each in enumerate((first, *others))}
    same_dtype(**named)
    try:
        result = np.einsum(equation, *map(widened, named.values()), optimize=len(named) > 2)
    except ValueError as error:
        raise OpError(f"the equation {equation!r} does not suit its inputs: {error}") from None
    return np.asarray(result, named["input 0"].dtype)
