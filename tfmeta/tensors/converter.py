"""From record batches to tensors."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from tfmeta.columns import ColumnType, Kind
from tfmeta.concurrency import thread_count
from tfmeta.errors import SchemaError, UsageError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import TensorRepresentation
from tfmeta.tensors.arrays import MAX_BYTES, positive
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.forms import column_types, form_at
from tfmeta.tensors.plans import DensePlan, MisfitError, Plan, plan_of
from tfmeta.tensors.spec import Tensor, TensorSpec
from tfmeta.wording import suggestion

_ROWS_WORTH_THREADS = 4096


class TensorConverter:
    """Turns record batches into tensors, with every row checked. It is thread-safe, and it pickles.

    `representations` maps each tensor's name to its TensorRepresentation, as `tensor_representations` gives them.
    Where one cannot fit the types of `arrow_schema`, that is a SchemaError. `max_bytes` limits each dense tensor
    that has a default, since those can be far larger than their data.
    """

    def __init__(
        self, arrow_schema: pa.Schema, representations: Mapping[str, Any], *, max_bytes: int = MAX_BYTES
    ) -> None:
        if not hasattr(arrow_schema, "__arrow_c_schema__") or isinstance(arrow_schema, pa.DataType | pa.Field):
            raise UsageError(f"arrow_schema must be a pyarrow.Schema, not {type(arrow_schema).__name__}")
        if not isinstance(representations, Mapping):
            raise UsageError("representations must map names to representations, as tensor_representations gives them")
        self._max_bytes = positive("max_bytes", max_bytes)
        arrow_schema = pa.schema(arrow_schema)
        self._conversion = Conversion(_bind(name, entry, arrow_schema) for name, entry in representations.items())

    @property
    def specs(self) -> dict[str, TensorSpec]:
        """The kind, dtype and shape that each tensor has in every batch."""
        return dict(self._conversion.specs)

    def convert(self, record_batch: pa.RecordBatch | pa.Table) -> dict[str, Tensor]:
        """The tensors of a record batch or a table, or a DataError that names the first row that does not fit.

        Arrays that share Arrow's memory are read-only. A table of several chunks is copied.
        """
        conversion = self._conversion
        if isinstance(record_batch, pa.RecordBatch):
            conversion.check_size(rows := record_batch.num_rows, self._max_bytes)
            return conversion.convert(record_batch, insist=True, threads=_threads_for(rows))
        if not hasattr(record_batch, "__arrow_c_stream__") or isinstance(record_batch, pa.ChunkedArray):
            raise UsageError(f"convert takes a RecordBatch or a Table, not {type(record_batch).__name__}")
        table = record_batch if isinstance(record_batch, pa.Table) else pa.table(record_batch)
        conversion.check_size(table.num_rows, self._max_bytes)
        parts, row = [], 0
        for batch in table.to_batches() or [_without_rows(table)]:
            parts.append(conversion.convert(batch, row, insist=True, threads=_threads_for(batch.num_rows)))
            row += batch.num_rows
        return conversion.join(parts)

    def __repr__(self) -> str:
        specs = ", ".join(f"{name!r}: {spec}" for name, spec in self._conversion.specs.items())
        return f"TensorConverter({specs})"


def _threads_for(rows: int) -> int:
    return thread_count() if rows >= _ROWS_WORTH_THREADS else 1


def _without_rows(empty: pa.Table) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([column.combine_chunks() for column in empty.columns], schema=empty.schema)


def _bind(name: str, representation: Any, arrow_schema: pa.Schema) -> Builder:
    if not isinstance(representation, TensorRepresentation):
        from tfmeta.schema.messages import adopt

        representation = adopt(representation, TensorRepresentation)
    try:
        plan = plan_of(representation)
        return _builder_for(name, plan, _types_of(plan, arrow_schema))
    except MisfitError as error:
        raise SchemaError(f"tensor {name!r} {error}") from None


def _types_of(plan: Plan, arrow_schema: pa.Schema) -> dict[str, ColumnType]:
    for name, *_ in plan.paths:
        if not (positions := arrow_schema.get_all_field_indices(name)):
            raise MisfitError(f"reads column {name!r}, which the data lacks{suggestion(name, arrow_schema.names)}")
        if len(positions) > 1:
            raise MisfitError(f"reads column {name!r}, but the data has {len(positions)} of that name")
    return column_types(arrow_schema, {path[0] for path in plan.paths})


def _builder_for(name: str, plan: Plan, types: Mapping[str, ColumnType]) -> Builder:
    for path in plan.paths:
        _check_path(path, types)
    form = form_at(types, plan.paths[0])
    has_float_default = isinstance(plan, DensePlan) and isinstance(plan.default, float)
    builder = Builder(name, plan, form if has_float_default else form.as_integers())
    for position, path in enumerate(plan.paths):
        if unmet := builder.needs(position, found := form_at(types, path)):
            raise MisfitError(f"needs {unmet[1]} in {dotted(path)!r}, which holds {found}")
    return builder


def _check_path(path: FeaturePath, types: Mapping[str, ColumnType]) -> None:
    found = types[path[0]]
    for length, step in enumerate(path[1:], 1):
        if step not in found.children:
            lack = f"has no field {step!r}{suggestion(step, found.children)}"
            raise MisfitError(f"reads {dotted(path)!r}, but {dotted(path[:length])!r} {lack}")
        found = found.children[step]
    if found.kind is Kind.NULL:
        raise MisfitError(f"reads {dotted(path)!r}, whose null type has no dtype; cast the column to a real type")
