"""What the schema leaves open of a feature: the depth of its lists, and whether its integers are times.

The first block that has values decides.
"""

import threading
from collections.abc import Mapping

import pyarrow as pa

from tfmeta.columns.layouts import unnest
from tfmeta.io.request import Expected
from tfmeta.paths import FeaturePath

_TIMES = -1  # In the place of a level of lists.


class Depths:
    """The list depths that a file has shown so far, for one of its blocks, which must `finish` it even if it fails.

    A block settles an open depth only after all earlier blocks are done, so the result does not depend on threads.
    """

    def __init__(self, earlier: "Depths | None" = None) -> None:
        self._known: dict[tuple[FeaturePath, int], bool] = {} if earlier is None else earlier._known
        self._earlier, self._done = earlier, threading.Event()

    def finish(self) -> None:
        if not self._done.is_set():
            self._pass_earlier(wait=False)  # So that the chain of blocks does not grow with the file.
            self._done.set()

    def _pass_earlier(self, wait: bool) -> None:
        while self._earlier is not None and self._earlier._done.wait(None if wait else 0):
            self._earlier = self._earlier._earlier

    def is_flat(self, path: FeaturePath) -> bool:
        """Whether the feature is known to have at most one level of lists."""
        return self._known.get((path, 1)) is False

    def has_lists(self, path: FeaturePath, level: int, here: bool | None) -> bool:
        """Whether the feature's items are lists inside `level` lists. `here` is what this block shows, if anything."""
        return self._settled(path, level, here)

    def holds_times(self, path: FeaturePath, here: bool | None) -> bool:
        """Whether the feature is written in ISO 8601. `here` is what this block shows, if anything."""
        return self._settled(path, _TIMES, here)

    def _settled(self, path: FeaturePath, level: int, here: bool | None) -> bool:
        if (path, level) not in self._known:
            self._pass_earlier(wait=True)
        return self._known.get((path, level), False) if here is None else self._known.setdefault((path, level), here)

    def allow(self, columns: Mapping[str, pa.Array], types: Mapping[str, Expected], parent: FeaturePath = ()) -> bool:
        """Whether columns that were typed without regard to the earlier blocks are as deep as those."""
        return all(self._allows(columns[name], types[name], (*parent, name)) for name in columns if name in types)

    def _allows(self, array: pa.Array, expected: Expected, path: FeaturePath) -> bool:
        if not array.type.num_fields:
            return expected.levels is not None or array.null_count == len(array) or not self.has_lists(path, 1, False)
        levels, values = unnest(array)
        filled = [len(level.splits) > 1 and (level.present is None or level.present.any()) for level in levels[1:]]
        for level, is_filled in enumerate([*filled, values.null_count < len(values)], 1):
            here = level < len(levels)
            if is_filled and expected.levels is None and self.has_lists(path, level, here) != here:
                return False
        if levels and expected.levels is None and self.has_lists(path, len(levels), None):
            return False  # Empty lists were typed as less deep than the file's.
        if not pa.types.is_struct(values.type):
            return True
        return self.allow(dict(zip(values.type.names, values.flatten(), strict=True)), expected.children, path)
