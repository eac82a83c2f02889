"""Sums of numbers and of their squares with no rounding, so that no order of adding changes them."""

from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns.buffers import view

_ROWS = 1 << 16  # So many products of two 16-bit pieces add up within a double's 53 bits.
_MANTISSA_BITS = 53


def exact_sums(numbers: NDArray[Any], with_squares: bool) -> tuple[Fraction, Fraction]:
    """The sum of finite numbers, and that of their squares or 0."""
    total = squares = Fraction(0)
    sums_of = _float_sums if numbers.dtype.kind == "f" else _integer_sums
    for start in range(0, len(numbers), _ROWS):
        some_total, some_squares = sums_of(numbers[start : start + _ROWS], with_squares)
        total, squares = total + some_total, squares + some_squares
    return total, squares


def decimal_sums(decimals: pa.Array) -> tuple[Fraction, Fraction]:
    """The sum of the decimals that are not null, and that of their squares."""
    decimals, width = decimals.drop_null(), decimals.type.byte_width // 2
    stored = view(decimals.buffers()[1], np.uint16, decimals.offset * width, len(decimals) * width).reshape(-1, width)
    total = squares = 0
    for start in range(0, len(stored), _ROWS):
        pieces = stored[start : start + _ROWS].T.astype(np.float64, order="C")
        pieces[-1] -= (pieces[-1] >= 2**15) * 2**16  # The highest piece holds the sign.
        some_total, some_squares = _piece_sums(pieces)
        total, squares = total + some_total, squares + some_squares
    scale = Fraction(10) ** -int(decimals.type.scale)
    return total * scale, squares * scale**2


def _integer_sums(integers: NDArray[Any], with_squares: bool) -> tuple[int, int]:
    """Each integer is cut into four pieces of 16 bits, of which the highest keeps the sign."""
    wide = integers if integers.dtype == np.uint64 else integers.astype(np.int64, copy=False)
    if not with_squares:
        return (int((wide >> 32).sum()) << 32) + int((wide & 0xFFFFFFFF).sum()), 0
    return _piece_sums(np.array([wide & 0xFFFF, (wide >> 16) & 0xFFFF, (wide >> 32) & 0xFFFF, wide >> 48], np.float64))


def _piece_sums(pieces: NDArray[np.float64]) -> tuple[int, int]:
    """Of integers that are each a column of 16-bit pieces, the lowest first."""
    places = range(len(pieces))
    total = sum(int(piece) << 16 * place for place, piece in enumerate(pieces.sum(axis=1).tolist()))
    products = np.einsum("ik,jk->ij", pieces, pieces).tolist()
    return total, sum(int(products[i][j]) << 16 * (i + j) for i in places for j in places)


def _float_sums(floats: NDArray[Any], with_squares: bool) -> tuple[Fraction, Fraction]:
    """A double is an integer times a power of two, so those that share the power add up as integers."""
    fractions, exponents = np.frexp(floats.astype(np.float64, copy=False))
    order = np.argsort(exponents.astype(np.int16), kind="stable")
    integers, exponents = (fractions * 2.0**_MANTISSA_BITS).astype(np.int64)[order], exponents[order]
    starts = [0, *(np.flatnonzero(np.diff(exponents)) + 1).tolist(), len(floats)]
    lowest, total, squares = int(exponents[0]), 0, 0
    for start, stop in pairwise(starts):
        some_total, some_squares = _integer_sums(integers[start:stop], with_squares)
        shift = int(exponents[start]) - lowest
        total, squares = total + (some_total << shift), squares + (some_squares << 2 * shift)
    scale = Fraction(2) ** (lowest - _MANTISSA_BITS)
    return total * scale, squares * scale**2
