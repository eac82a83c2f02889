"""Several tensors of one batch: natively where the columns are plain, and by their builders otherwise."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Columns
from tfmeta.errors import DataError
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.parts import concatenate
from tfmeta.tensors.plans import UnmetPrecondition
from tfmeta.tensors.shortcut import Shortcut
from tfmeta.tensors.spec import Tensor


class Conversion:
    """Builders run over batches, in which an absent column is null in every row."""

    def __init__(self, builders: Iterable[Builder]) -> None:
        self.builders = {builder.name: builder for builder in builders}
        self.specs = {name: builder.spec for name, builder in self.builders.items()}
        self.columns = sorted({path[0] for builder in self.builders.values() for path in builder.plan.paths})
        self.filled_bytes = max((builder.filled_bytes for builder in self.builders.values()), default=0)
        self._shortcut = Shortcut(list(self.builders.values()), self.columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self.builders.values()),)

    def check_size(self, rows: int, max_bytes: int) -> None:
        if rows * self.filled_bytes > max_bytes:
            for builder in self.builders.values():
                builder.check_size(rows, max_bytes)

    def is_plain(self, batch: pa.RecordBatch) -> bool:
        """Whether native code sees at a glance that no row breaks a precondition."""
        return not self._shortcut.in_doubt(batch)

    def unmet_preconditions(self, columns: Columns) -> Iterator[tuple[Builder, UnmetPrecondition]]:
        """Every precondition that rows break. `convert` fails exactly where there is one."""
        for builder in map(self.builders.__getitem__, self._shortcut.in_doubt(columns.batch)):
            yield from ((builder, precondition) for precondition in builder.read(columns)[1])

    def convert(
        self, batch: pa.RecordBatch, first_row: int = 0, *, insist: bool = False, threads: int = 1
    ) -> dict[str, Tensor]:
        """The batch's tensors, or a DataError for its first unfit row. With `insist`, every column must exist."""
        tensors, declined = self._shortcut.convert(batch, threads)
        if not declined:
            return tensors
        builders, columns = [self.builders[name] for name in declined], Columns(batch)
        for builder in builders if insist else ():
            _check_columns(builder, batch.schema)
        reads = [builder.read(columns) for builder in builders]
        faults = [
            (int(np.argmax(precondition.rows)), builder.explain(precondition))
            for builder, (_, unmet_preconditions) in zip(builders, reads, strict=True)
            for precondition in unmet_preconditions
        ]
        if faults:
            row, cause = min(faults, key=lambda fault: fault[0])
            raise DataError(f"row {first_row + row}: {cause}")
        for builder, (lists, _) in zip(builders, reads, strict=True):
            tensors[builder.name] = builder.build(lists)
        return tensors

    def join(self, parts: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        """The tensors of several batches as those of one."""
        if len(parts) == 1:
            return parts[0]
        return {name: concatenate([part[name] for part in parts], spec) for name, spec in self.specs.items()}


def _check_columns(builder: Builder, arrow_schema: pa.Schema) -> None:
    for name, *_ in builder.plan.paths:
        if (count := len(arrow_schema.get_all_field_indices(name))) != 1:
            raise DataError(f"tensor {builder.name!r} reads one column {name!r}, but this batch has {count or 'none'}")
