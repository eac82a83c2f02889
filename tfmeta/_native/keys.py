"""The kernel for foreign keys."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core
from tfmeta._native.statistics import string_buffers


class StringIndex:
    """Strings to look others up in, left in their Arrow array: slower than a WordSet, but far smaller.

    The fallback hashes them all again at every call.
    """

    def __init__(self, members: pa.LargeBinaryArray) -> None:
        self._members = members
        self._compiled = None if core is None else core.StringIndex(*string_buffers(members))

    def contains(self, strings: pa.LargeBinaryArray) -> NDArray[np.bool_]:
        """What is said of a null means nothing."""
        if self._compiled is None:
            import pyarrow.compute as pc

            return np.array(pc.is_in(strings, self._members), np.bool_)
        found = np.empty(len(strings), np.bool_)
        self._compiled.mark_members(*string_buffers(strings), found)
        return found
