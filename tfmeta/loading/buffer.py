"""The rows of one window in memory, from which any can be gathered."""

import threading
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, to_arrow
from tfmeta.loading.parts import Part, Tensors, is_plain
from tfmeta.tensors import Tensor, TensorSpec
from tfmeta.tensors.arrays import Array
from tfmeta.tensors.arrow import column_of, tensor_of


class RowBuffer:
    """Several threads fill it, each a stretch of its own, and then several gather from it.

    Plain tensors are written into one array each. The others stay one Arrow column for each stretch, since joining
    those would hold them twice.

    Attributes:
        invalid: The places of the rows that are invalid, and that must not be gathered.
    """

    def __init__(self, specs: Mapping[str, TensorSpec], rows: int) -> None:
        self._specs, self._lock = specs, threading.Lock()
        self._arrays: dict[str, Array] = {
            name: np.empty((rows, *(size or 0 for size in spec.shape[1:])), spec.dtype)
            for name, spec in specs.items()
            if is_plain(spec)
        }
        self._stretches: dict[int, dict[str, pa.Array]] = {}
        self.invalid: Indices = np.empty(0, np.int64)

    def fill(self, start: int, parts: Iterable[Part]) -> None:
        columns: dict[str, list[pa.Array]] = {name: [] for name in self._specs if name not in self._arrays}
        place = start
        for part in parts:
            valid = slice(None) if part.invalid is None else ~part.invalid
            for name, array in self._arrays.items():
                array[place : place + part.rows][valid] = part.tensors[name]
            for name, pieces in columns.items():
                pieces.append(_with_gaps(column_of(part.tensors[name], large=True), part))
            if part.invalid is not None:
                with self._lock:
                    self.invalid = np.concatenate([self.invalid, place + np.flatnonzero(part.invalid)])
            place += part.rows
        if place > start:
            # Joining also copies, which lets go of the larger batches that the columns may be slices of.
            self._stretches[start] = {name: pa.concat_arrays(pieces) for name, pieces in columns.items()}

    def gather(self, places: Indices) -> Tensors:
        tensors: dict[str, Tensor] = {name: array.take(places, axis=0) for name, array in self._arrays.items()}
        if len(tensors) < len(self._specs):
            tensors |= self._gather_columns(places)
        return {name: tensors[name] for name in self._specs}

    def _gather_columns(self, places: Indices) -> Tensors:
        """Each stretch gives its rows in its own order, and these are then put in the order that was asked for."""
        starts = sorted(self._stretches)
        rising = np.argsort(places)
        asked_order = np.empty_like(rising)
        asked_order[rising] = np.arange(len(places))
        sorted_places = places[rising]
        by_stretch = np.split(sorted_places, sorted_places.searchsorted(starts[1:]))
        picks = {start: to_arrow(own - start) for start, own in zip(starts, by_stretch, strict=True) if len(own)}
        tensors = {}
        for name in self._specs.keys() - self._arrays.keys():
            picked = pa.concat_arrays([self._stretches[start][name].take(own) for start, own in picks.items()])
            tensors[name] = tensor_of(picked.take(to_arrow(asked_order)), self._specs[name])
        return tensors


def _with_gaps(column: pa.Array, part: Part) -> pa.Array:
    """The column of a part's valid rows, with a null in the place of each invalid one."""
    if part.invalid is None:
        return column
    return column.take(to_arrow(np.cumsum(~part.invalid) - 1, ~part.invalid))
