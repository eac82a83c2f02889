"""The quick way through a batch. It builds what the builders would, and leaves to them whatever is not plain."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta._native.tensors import PlainConverter, PlainTensor
from tfmeta.columns.shapes import shapes_clash
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.forms import column_types
from tfmeta.tensors.plans import DensePlan, RaggedPlan, SparsePlan
from tfmeta.tensors.uneven import RaggedTensor, SparseTensor


class Shortcut:
    def __init__(self, builders: Sequence[Builder], columns: list[str]) -> None:
        positions = {name: position for position, name in enumerate(columns)}
        self._columns = columns
        self._names = [builder.name for builder in builders]
        self._plain = PlainConverter([_describe(builder, positions) for builder in builders], columns)
        self._shaped = [builder for builder in builders if len(builder.plan.inner_shape) > 1]

    def convert(self, batch: pa.RecordBatch, threads: int) -> tuple[dict[str, Any], list[str]]:
        """Every tensor by name, and the names of those that are left to their builders."""
        tensors, declined = self._plain.convert(self._narrowed(batch), threads)
        if self._shaped:
            doubted = {*declined, *self._misshapen(batch)}
            declined = [name for name in self._names if name in doubted]
        return tensors, declined

    def in_doubt(self, batch: pa.RecordBatch) -> list[str]:
        """The tensors whose preconditions some row may break."""
        cleared = self._plain.clears(self._narrowed(batch))
        misshapen = self._misshapen(batch)
        return [name for name, is_clear in zip(self._names, cleared, strict=True) if not is_clear or name in misshapen]

    def _misshapen(self, batch: pa.RecordBatch) -> list[str]:
        """The tensors whose column states another shape. Native code sees only how many values a row has."""
        names = []
        for builder in self._shaped:
            column = builder.plan.paths[0][0]
            found = column_types(batch.schema, {column}).get(column)
            if found is not None and shapes_clash(found.shape, builder.plan.inner_shape):
                names.append(builder.name)
        return names

    def _narrowed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Other columns would take time to export, and would live as long as the tensors."""
        if batch.num_columns <= len(self._columns):
            return batch
        try:
            return batch.select(self._columns)
        except KeyError:  # One is absent, or there twice.
            return batch


def _describe(builder: Builder, positions: Mapping[str, int]) -> PlainTensor:
    plan, dtype = builder.plan, builder.spec.dtype
    columns = [positions[path[0]] for path in plan.paths]
    fields, form = list(plan.paths[0][1:]), builder.form
    tensor = PlainTensor(builder.name, "varlen", dtype, columns, fields, form.depth, form.unit or "")
    tensor = tensor._replace(holder=SparseTensor, attributes=("indices", "values", "dense_shape"))
    if isinstance(plan, DensePlan):
        fill = plan.default if plan.default is None or dtype.kind == "O" else np.array(plan.default, dtype).tobytes()
        return tensor._replace(kind="dense", depth=1, shape=plan.shape, fill=fill)
    if isinstance(plan, SparsePlan):
        return tensor._replace(kind="sparse", shape=plan.shape, already_sorted=plan.already_sorted)
    if isinstance(plan, RaggedPlan):
        if plan.partitions or plan.inner_shape:
            return tensor._replace(columns=[])  # With nothing to read, it is always declined.
        tensor = tensor._replace(holder=RaggedTensor, attributes=("flat_values", "nested_row_splits"))
        return tensor._replace(kind="ragged", narrow_splits=plan.splits_dtype == np.int32)
    return tensor
