"""The files that some data consists of, and what their folders or their table say of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.sources.where import PartitionColumn


@dataclass(frozen=True)
class Inventory:
    """Files in data order, each as a split that has all of it.

    Attributes:
        snapshot: The version that was read, if the files are those of one table.
        schema: That table's columns, which it has even without files.
    """

    wholes: Sequence[FileSplit]
    partition_columns: Mapping[str, PartitionColumn] = field(default_factory=dict)
    snapshot: str | None = None
    schema: pa.Schema | None = None


def combined(parts: Sequence[Inventory]) -> Inventory:
    """Tables and loose files as one. A partition column that several have takes its type from the first table."""
    if len(parts) == 1:
        return parts[0]
    tables = [part for part in parts if part.schema is not None]
    columns: dict[str, PartitionColumn] = {}
    for part in (*tables, *parts):
        columns |= {name: column for name, column in part.partition_columns.items() if name not in columns}

    def retyped(whole: FileSplit) -> FileSplit:
        values = {name: columns[name].value_of(value) for name, value in whole.partition_values.items()}
        return replace(whole, partition_values=values)

    wholes = [retyped(whole) for part in parts for whole in part.wholes]
    return (
        replace(tables[0], wholes=wholes, partition_columns=columns) if len(tables) == 1 else Inventory(wholes, columns)
    )
