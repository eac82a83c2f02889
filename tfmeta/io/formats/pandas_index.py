"""A pandas RangeIndex that has a name. pandas stores it in a file's metadata, as a start and a step."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow
from tfmeta.io.batch import Batch, Block
from tfmeta.io.request import ReadRequest

_UNNAMED = b'"index_columns": [{"kind": "range", "name": null'


class RangeIndex(NamedTuple):
    """It describes a file only if that has as many rows as it has `values`: a slice of a table keeps the metadata."""

    name: str
    values: range

    @property
    def field(self) -> pa.Field:
        return pa.field(self.name, pa.int64())

    def added_to(self, block: Block) -> Iterator[Batch]:
        for batch in block():
            if batch.lacks(self.name):
                rows = np.arange(batch.first_row, batch.first_row + batch.data.num_rows)
                column = to_arrow(self.values.start + rows * self.values.step)
                yield replace(batch, data=batch.data.append_column(self.field, column))
            else:
                yield batch


def may_name_range_index(metadata: Mapping[bytes, bytes]) -> bool:
    description = metadata.get(b"pandas", b"")
    return b'"range"' in description and _UNNAMED not in description


def named_range_index(schema: pa.Schema, request: ReadRequest) -> RangeIndex | None:
    """The index in the metadata of a file's whole schema, if the request wants it and no column has its name."""
    if not may_name_range_index(metadata := schema.metadata or {}):  # Most files are spared the parsing.
        return None
    try:
        (index,) = json.loads(metadata[b"pandas"])["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        np.array([values.start, values.step, len(values), *values[-1:]], np.int64)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):  # Any other index is stored as columns.
        return None
    if name is None or str(name) in schema.names or not request.wants(str(name)):
        return None
    return RangeIndex(str(name), values)
