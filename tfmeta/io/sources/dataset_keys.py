"""The partition columns that a pyarrow Dataset leaves as text, typed by the schema as directories' names are."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.partitions import Partition, typed_by_schema


@dataclass(frozen=True, slots=True)
class TypedKeys:
    """For each such column, its texts and the value that each stands for."""

    columns: Mapping[str, tuple[pa.Array, pa.Array]]

    @staticmethod
    def of(files: Sequence[Sequence[Partition]], request: ReadRequest) -> "TypedKeys":
        """A column with a value that cannot be typed, or that some file's path lacks, stays text."""
        found: dict[str, dict[str | None, Partition]] = {}
        for own, typed in zip(files, typed_by_schema(files, request), strict=True):
            for before, after in zip(own, typed, strict=True):
                if after is not before:
                    found.setdefault(before.name, {})[before.value[0].as_py()] = after
        return TypedKeys(
            {
                name: (pa.array(list(values), pa.string()), pa.concat_arrays([each.value for each in values.values()]))
                for name, values in found.items()
                if all(each.unreadable is None for each in values.values())
                and all(any(each.name == name for each in own) for own in files)
            }
        )

    def batches(self, scan: Callable[[], Iterator[pa.RecordBatch]]) -> Iterator[pa.RecordBatch]:
        return map(self.apply, scan())

    def apply(self, data: pa.RecordBatch) -> pa.RecordBatch:
        for name, (texts, values) in self.columns.items():
            if (position := data.schema.get_field_index(name)) >= 0:
                places = pc.index_in(data.column(position).cast(pa.string()), texts)
                data = data.set_column(position, name, values.take(places))
        return data
