"""The rows of one window in memory, from which any can be gathered."""

import math
import threading
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from tfmeta._native.records import gather_records, pack_records
from tfmeta.columns import Indices, to_arrow
from tfmeta.loading.parts import Part, Tensors, is_plain
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.arrays import Array
from tfmeta.tensors.arrow import column_of, tensor_of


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
        self._records = np.empty((rows, record_bytes(specs)), np.uint8)
        self._stretches: dict[int, dict[str, pa.Array]] = {}
        self.invalid: Indices = np.empty(0, np.int64)

    def fill(self, start: int, parts: Iterable[Part]) -> None:
        columns: dict[str, list[pa.Array]] = {name: [] for name in self._specs if name not in self._plain}
        place = start
        for part in parts:
            self._pack(self._records[place : place + part.rows], part)
            for name, pieces in columns.items():
                pieces.append(_with_gaps(column_of(part.tensors[name], large=True), part))
            if part.invalid is not None:
                with self._lock:
                    self.invalid = np.concatenate([self.invalid, place + np.flatnonzero(part.invalid)])
            place += part.rows
        if place > start:
            # Joining also copies, which lets go of the larger batches that the columns may be slices of.
            self._stretches[start] = {name: pa.concat_arrays(pieces) for name, pieces in columns.items()}

    def _pack(self, records: Array, part: Part) -> None:
        arrays = [np.asarray(part.tensors[name]) for name in self._plain]
        if part.invalid is None:
            pack_records(records, arrays)
        else:
            valid = records[~part.invalid]
            pack_records(valid, arrays)
            records[~part.invalid] = valid

    def gather(self, places: Indices) -> Tensors:
        arrays = {name: np.empty((len(places), *_row_shape(spec)), spec.dtype) for name, spec in self._plain.items()}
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


def _row_shape(plain: TensorSpec) -> list[int]:
    return [size for size in plain.shape if size is not None]


def record_bytes(specs: Mapping[str, TensorSpec]) -> int:
    """What the plain tensors take for each row."""
    return sum(math.prod(_row_shape(spec)) * spec.dtype.itemsize for spec in specs.values() if is_plain(spec))


def _with_gaps(column: pa.Array, part: Part) -> pa.Array:
    """The column of a part's valid rows, with a null in the place of each invalid one."""
    if part.invalid is None:
        return column
    return column.take(to_arrow(np.cumsum(~part.invalid) - 1, ~part.invalid))
