"""Arrow IPC files and streams."""

from typing import BinaryIO

import pyarrow as pa

from tfmeta.io.writers.types import fitted, holds, plain_type, portable_type, retyped


class ArrowSink:
    """An IPC file has one dictionary for all its batches, so there dictionary columns are written as their values."""

    def __init__(self, file: BinaryIO, schema: pa.Schema, stream: bool) -> None:
        self._schema = retyped(schema, portable_type if stream else _without_dictionaries)
        self._writer = (pa.ipc.new_stream if stream else pa.ipc.new_file)(file, self._schema)

    def append(self, batch: pa.RecordBatch) -> None:
        pairs = zip(batch.columns, self._schema, strict=True)
        arrays = [fitted(array, field.type, field.name) for array, field in pairs]
        self._writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=self._schema) if arrays else batch)

    def finish(self) -> None:
        self._writer.close()


def _without_dictionaries(arrow_type: pa.DataType) -> pa.DataType:
    return plain_type(arrow_type) if holds(arrow_type, pa.types.is_dictionary) else arrow_type
