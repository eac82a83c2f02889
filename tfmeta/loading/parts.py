"""Runs of checked rows, in the compact form in which they wait to be shuffled."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tfmeta.columns import Columns, Mask, to_arrow
from tfmeta.columns.strings import as_binary
from tfmeta.io.batch import Batch
from tfmeta.jobs.materialize.feed import rows_for
from tfmeta.loading.batches import BatchMaker
from tfmeta.tensors.arrays import Array
from tfmeta.tensors.arrow import column_of, in_fixed_lists, in_lists
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.plans import DensePlan, RaggedPlan


@dataclass(frozen=True)
class Part:
    """The plain tensors of some rows as `arrays`, and the others as Arrow `columns`, where no string is an object.

    The rows that are `invalid`, which is None if none is, hold zeros and nulls.
    """

    rows: int
    arrays: dict[str, Array]
    columns: dict[str, pa.Array]
    invalid: Mask | None

    def between(self, start: int, stop: int) -> "Part":
        """The columns are copied, since a pickled slice would take its whole buffer along."""
        arrays = {name: array[start:stop] for name, array in self.arrays.items()}
        columns = {name: pa.concat_arrays([column[start:stop]]) for name, column in self.columns.items()}
        return Part(stop - start, arrays, columns, None if self.invalid is None else self.invalid[start:stop])


class PartMaker:
    """Checks and converts batches into parts."""

    def __init__(self, maker: BatchMaker) -> None:
        builders = maker.conversion.builders.values()
        self._maker, self._strings = maker, [each for each in builders if each.spec.dtype.kind == "O"]
        self._numbers = Conversion(each for each in builders if each.spec.dtype.kind != "O")

    def parts(self, batch: Batch) -> Iterator[Part]:
        data, invalid = self._maker.checked(batch)
        step = self._maker.rows_at_once
        for start in range(0, data.num_rows, step):
            rows, own = data.slice(start, step), None if invalid is None else invalid[start : start + step]
            if own is None or not own.any():
                yield self._part(rows)
            else:
                yield _with_gaps(self._part(rows_for(self._maker.conversion, rows, np.flatnonzero(~own))), own)

    def _part(self, valid: pa.RecordBatch) -> Part:
        tensors = self._numbers.convert(valid)
        arrays = {name: tensor for name, tensor in tensors.items() if isinstance(tensor, np.ndarray)}
        columns = {name: column_of(tensor, large=True) for name, tensor in tensors.items() if name not in arrays}
        columns |= {builder.name: _string_column(builder, Columns(valid)) for builder in self._strings}
        return Part(valid.num_rows, arrays, columns, None)


def _string_column(builder: Builder, columns: Columns) -> pa.Array:
    """Where the tensor has its feature's strings as they stand, they never become objects."""
    lists, _ = builder.read(columns)
    plan, own = builder.plan, lists[0]
    is_full = isinstance(plan, DensePlan) and (own.present[0] is None or own.present[0].all())
    is_lists = isinstance(plan, RaggedPlan) and not (plan.partitions or plan.inner_shape)
    if own.column is None or not own.column.value_count or not (is_full or is_lists):
        return column_of(builder.build(lists), large=True)
    strings = as_binary(own.column.words).cast(pa.large_binary())
    if own.column.codes is not None:
        strings = strings.take(to_arrow(own.column.codes))
    if own.kept is not None:
        strings = strings.filter(to_arrow(own.kept))
    if isinstance(plan, DensePlan):
        return in_fixed_lists(strings, (own.rows, *plan.shape))
    return in_lists(strings, own.splits, large=True)


def _with_gaps(valid: Part, invalid: Mask) -> Part:
    arrays = {name: np.zeros((len(invalid), *own.shape[1:]), own.dtype) for name, own in valid.arrays.items()}
    for name, array in arrays.items():
        array[~invalid] = valid.arrays[name]
    places = to_arrow(np.cumsum(~invalid) - 1, ~invalid)
    return Part(len(invalid), arrays, {name: own.take(places) for name, own in valid.columns.items()}, invalid)
