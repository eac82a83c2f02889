"""Statistics as a job that any engine can run."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, ColumnType, column_type, to_arrow
from tfmeta.columns.decimals import PAST_INT64, as_integers
from tfmeta.errors import Notice, UsageError
from tfmeta.io.batch import Batch
from tfmeta.io.request import Expected, each_expected
from tfmeta.io.sizing import joined
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath, dotted
from tfmeta.proto import DatasetFeatureStatistics, DatasetFeatureStatisticsList, Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.model import CompiledSchema
from tfmeta.statistics import custom
from tfmeta.statistics.concealing import conceal_dataset
from tfmeta.statistics.reconciling import rows_by_unit, unit_clash
from tfmeta.statistics.slices import check_slice_count, numbers_in_order, slice_label, slices
from tfmeta.statistics.stored import CountsOnDemand, StoredDataset, read_dataset
from tfmeta.statistics.strips import Strip
from tfmeta.statistics.summary import MeasurePlan, Summary, merge_by_key
from tfmeta.statistics.writing import Declared, write_dataset
from tfmeta.wording import counted, suggestion

# Measuring a column costs about as much for one row as for thousands, so small batches wait and are joined.
_SMALL_ROWS, _SMALL_BYTES = 4096, 1 << 20
_ENOUGH_ROWS, _ENOUGH_BYTES, _ENOUGH_BATCHES = 1 << 16, 16 << 20, 256


@dataclass(slots=True)
class StatisticsState:
    """`waiting` are small batches of one Arrow schema. They come after all that is measured."""

    whole: Summary = field(default_factory=Summary)
    slices: dict[bytes, Summary] = field(default_factory=dict)
    waiting: list[pa.RecordBatch] = field(default_factory=list)
    waiting_rows: int = 0
    waiting_bytes: int = 0


class StatisticsJob:
    """Measures every column, or only `features`. The schema says which are categorical, sparse and so on.

    With `stores_state`, the finished statistics hold what it takes to merge them. With `tells_strings`, they tell
    strings from binary; by default the same text has the same statistics in both.
    """

    def __init__(
        self,
        schema: CompiledSchema | None = None,
        *,
        features: Collection[FeaturePath] | None = None,
        slice_by: str | None = None,
        stores_state: bool = True,
        tells_strings: bool = False,
    ) -> None:
        compiled = compile_schema(Schema()) if schema is None else schema
        self._plan, self._sensitivity = MeasurePlan(compiled, features, tells_strings), compiled.sensitivity
        if slice_by is not None and any(map(self._sensitivity.covers, [(slice_by,), tuple(slice_by.split("."))])):
            raise UsageError(f"cannot slice by {slice_by!r}: the feature is sensitive, and each slice names a value")
        self._slice_by = slice_by
        self._stores_state = stores_state
        self._decimal_columns: tuple[pa.Schema, list[int]] = (pa.schema([]), [])

    @property
    def takes_strips(self) -> bool:
        """Whether no measure needs two columns of a row."""
        return self._slice_by is None and not self._plan.composites

    def empty(self) -> StatisticsState:
        return StatisticsState()

    def scan(self, batch: Batch) -> StatisticsState:
        batch = _with_sequence_column(batch)
        data = batch.data
        is_whole = not (isinstance(batch, Strip) or batch.scattered)
        small = data.num_rows < _SMALL_ROWS and data.num_columns and not batch.failures and is_whole
        if small and (size := data.get_total_buffer_size()) < _SMALL_BYTES and not self._outgrows_int64(data):
            return StatisticsState(waiting=[data], waiting_rows=data.num_rows, waiting_bytes=size)
        return self._measure(batch)

    def merge(self, earlier: StatisticsState, later: StatisticsState) -> StatisticsState:
        measured = later.whole.rows or later.whole.features
        if measured or (earlier.waiting and later.waiting and earlier.waiting[0].schema != later.waiting[0].schema):
            self._absorb(self._settle(earlier), later)
        earlier.waiting += later.waiting
        earlier.waiting_rows += later.waiting_rows
        earlier.waiting_bytes += later.waiting_bytes
        full = earlier.waiting_rows >= _ENOUGH_ROWS or earlier.waiting_bytes >= _ENOUGH_BYTES
        return self._settle(earlier) if full or len(earlier.waiting) >= _ENOUGH_BATCHES else earlier

    def finish(
        self, state: StatisticsState, types: Mapping[str, Expected] | None = None
    ) -> DatasetFeatureStatisticsList:
        """One data set or, with `slice_by`, "All Examples" and then one for each value. `types` are the reader's.

        These are for users, so they have only the counts of sensitive features.
        """
        statistics = self._datasets(state, types)
        for dataset in statistics.datasets if self._sensitivity else ():
            conceal_dataset(dataset, self._sensitivity)
        return statistics

    def _datasets(self, state: StatisticsState, types: Mapping[str, Expected] | None) -> DatasetFeatureStatisticsList:
        statistics = DatasetFeatureStatisticsList()
        self._write(self._settle(state).whole, types, statistics.datasets.add())
        if self._slice_by is None:
            return statistics
        names = [dotted(path) for path in state.whole.features]
        if self._slice_by not in names:
            raise UsageError(
                f"the data has no feature {self._slice_by!r} to slice by{suggestion(self._slice_by, names)}"
            )
        for path, feature in state.whole.features.items():
            if dotted(path) == self._slice_by and len(units := rows_by_unit(feature)) > 1:
                raise unit_clash(path, units, "so one time would be in several slices")
        statistics.datasets[0].name = custom.ALL_EXAMPLES
        declared = {dotted(path): expected.logical for path, expected in each_expected(types or {})}
        for value in sorted(state.slices, key=numbers_in_order):
            name = f"{self._slice_by}_{slice_label(value, declared.get(self._slice_by))}"
            self._write(state.slices[value], types, statistics.datasets.add(name=name), state.whole)
        return statistics

    def facts(self, state: StatisticsState, types: Mapping[str, Expected] | None = None) -> StoredDataset:
        """The whole data set, with the counts of all values wherever they are exact."""
        dataset = DatasetFeatureStatistics()
        return read_dataset(dataset, self._write(self._settle(state).whole, types, dataset))

    def summary(self, state: StatisticsState) -> Summary:
        """The measures of the whole data set."""
        return self._settle(state).whole

    def _write(
        self,
        summary: Summary,
        types: Mapping[str, Expected] | None,
        dataset: DatasetFeatureStatistics,
        whole: Summary | None = None,
    ) -> dict[FeaturePath, CountsOnDemand]:
        declared = Declared(self._plan.kinds, self._plan.derived, self._plan.composites, types or {})
        return write_dataset(summary, declared, dataset, whole, state=self._stores_state)

    def warn_of_failures(self, state: StatisticsState) -> None:
        """For a caller that does not report the readers' faults itself."""
        summary = state.whole
        for path, first in sorted(summary.first_failures.items()):
            if path:
                left_out = (
                    f"{dotted(path)!r} could not be typed in {counted(summary.features[path].unreadable_rows, 'row')}"
                )
            else:
                left_out = f"{counted(summary.malformed_rows, 'row')} could not be parsed"
            warnings.warn(f"{left_out}, which the statistics leave out; the first, {first}", Notice, stacklevel=2)
        for path, place in sorted(summary.first_past_int64.items()):
            message = f"{dotted(path)!r} is measured as FLOAT, with its values rounded: {place} holds {PAST_INT64}"
            warnings.warn(message, Notice, stacklevel=2)

    def _outgrows_int64(self, data: pa.RecordBatch) -> bool:
        """Whether a whole decimal is past int64. A notice gives its place, which a batch that waits would forget."""
        schema, positions = self._decimal_columns
        if not schema.equals(data.schema):
            positions = [at for at, own in enumerate(data.schema.types) if _has_whole_decimals(column_type(own))]
            self._decimal_columns = data.schema, positions
        return any(_is_past_int64(Column(data.column(position))) for position in positions)

    def _measure(self, batch: Batch) -> StatisticsState:
        parts = () if self._slice_by is None else slices(batch, self._slice_by)
        return StatisticsState(self._plan.scan(batch), {value: self._plan.scan(part) for value, part in parts})

    def _absorb(self, state: StatisticsState, later: StatisticsState) -> None:
        state.whole = state.whole.merge(later.whole)
        merge_by_key(state.slices, later.slices)
        check_slice_count(len(state.slices), self._slice_by or "")

    def _settle(self, state: StatisticsState) -> StatisticsState:
        waiting, state.waiting, state.waiting_rows, state.waiting_bytes = state.waiting, [], 0, 0
        for data in joined(waiting):
            self._absorb(state, self._measure(Batch(data)))
        return state


def _has_whole_decimals(described: ColumnType) -> bool:
    return described.whole_decimals or any(map(_has_whole_decimals, described.children.values()))


def _is_past_int64(column: Column) -> bool:
    if column.type.whole_decimals:
        return bool(as_integers(column.exact_values)[1].any())
    return any(map(_is_past_int64, column.children.values()))


def _with_sequence_column(batch: Batch) -> Batch:
    """Every TFRecord record has the struct of its feature lists, but a reader with no schema omits an empty one."""
    data = batch.data
    if not batch.has_only_lists or SEQUENCE_COLUMN in data.schema.names:
        return batch
    parsed = np.ones(data.num_rows, np.bool_)
    for failure in batch.failures:
        if not failure.feature:
            parsed[failure.rows] = False
    structs = pa.Array.from_buffers(pa.struct([]), data.num_rows, [to_arrow(parsed).buffers()[1]])
    return replace(batch, data=data.append_column(SEQUENCE_COLUMN, structs))
