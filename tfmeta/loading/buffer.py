"""The rows of one window in memory, from which any can be gathered."""

import mmap
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa

from tfmeta._native.records import gather_records, pack_records
from tfmeta.columns import Indices, to_arrow
from tfmeta.loading.batches import Tensors
from tfmeta.loading.parts import Part
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.arrays import Array
from tfmeta.tensors.arrow import tensor_of
from tfmeta.tensors.spec import is_plain, record_bytes, row_shape

_LEAST_MAPPED_BYTES = 4 << 20


class RowBuffer:
    """Several threads fill it, each a stretch of its own, and then several gather from it.

    Plain tensors are packed into a record for each row. The others stay one Arrow column for each stretch, since
    joining those would hold them twice.

    Attributes:
        invalid: The places of the rows that are invalid, and that must not be gathered.
    """

    def __init__(self, specs: Mapping[str, TensorSpec], rows: int) -> None:
        self._specs, self._lock = specs, threading.Lock()
        self._plain = {name: spec for name, spec in specs.items() if is_plain(spec)}
        self._records = _own_memory(rows, record_bytes(specs))
        self._stretches: dict[int, dict[str, pa.Array]] = {}
        self.invalid: Indices = np.empty(0, np.int64)

    def fill(self, start: int, parts: Iterable[Part]) -> None:
        columns: dict[str, list[pa.Array]] = {name: [] for name in self._specs if name not in self._plain}
        place = start
        for part in parts:
            pack_records(self._records[place : place + part.rows], [part.arrays[name] for name in self._plain])
            for name, pieces in columns.items():
                pieces.append(part.columns[name])
            if part.invalid is not None:
                with self._lock:
                    self.invalid = np.concatenate([self.invalid, place + np.flatnonzero(part.invalid)])
            place += part.rows
        if place > start:
            # Joining also copies, which lets go of the larger batches that the columns may be slices of.
            self._stretches[start] = {name: pa.concat_arrays(pieces) for name, pieces in columns.items()}

    def gather(self, places: Indices) -> Tensors:
        arrays = {name: np.empty((len(places), *row_shape(spec)), spec.dtype) for name, spec in self._plain.items()}
        gather_records(self._records, places, list(arrays.values()))
        tensors: Tensors = dict(arrays)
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
        for name in self._specs.keys() - self._plain.keys():
            picked = pa.concat_arrays([self._stretches[start][name].take(own) for start, own in picks.items()])
            tensors[name] = tensor_of(picked.take(to_arrow(asked_order)), self._specs[name])
        return tensors


def _own_memory(rows: int, width: int) -> Array:
    """Bytes that go back to the system with their window. malloc would keep a window's worth for each thread."""
    if rows * width < _LEAST_MAPPED_BYTES:
        return np.empty((rows, width), np.uint8)
    memory = mmap.mmap(-1, rows * width, access=mmap.ACCESS_COPY)
    if hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):  # The kernel may be built without huge pages.
            memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.uint8).reshape(rows, width)
