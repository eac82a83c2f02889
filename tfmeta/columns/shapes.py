"""Whether the values of a fixed-shape tensor column may be given another shape."""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import mul

RESHAPE_HINT = "transpose the tensors, or give the schema their shape"


def shapes_clash(stored: Sequence[int] | None, wanted: Sequence[int]) -> bool:
    """Whether tensors stored in one shape would be scrambled as the innermost dimensions of another.

    Neighbouring dimensions may be joined, or else split: [4, 4, 3] goes with [48], [16, 3] and [2, 2, 4, 3], but
    not with [3, 4, 4] or [3, 16]. A column that states no shape goes with any.
    """
    if stored is None:
        return False
    size = math.prod(stored)
    if len(stored) == len(wanted) and size == math.prod(wanted):
        return tuple(stored) != tuple(wanted)
    own, other = _strides(stored, size), _strides(wanted, size)
    return not (own <= other or other <= own)


def _strides(shape: Sequence[int], size: int) -> set[int]:
    """The lengths of the runs into which a shape cuts `size` values."""
    return {stride for stride in accumulate(reversed(shape), mul) if 1 < stride < size}
