"""Folders named key=value, as keys to choose files by."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from tfmeta.io.files import InputFile
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.inventory import Inventory
from tfmeta.io.sources.partitions import Partition, folder_values
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.sources.where import PartitionColumn, parse_as
from tfmeta.storage import Entry

_NUMBER = rb"-?[0-9]+(\.[0-9]+)?"
_TRUTH = {"true": "1", "false": "0"}


class Place(NamedTuple):
    """What the folders above a file or a table say: the columns to add to its rows, and the value of every key."""

    partitions: tuple[Partition, ...]
    values: Mapping[str, Any]

    def split_of(self, file: InputFile) -> FileSplit:
        return FileSplit(file, self.partitions, partition_values=self.values)

    def around(self, table: Inventory, columns: Mapping[str, PartitionColumn]) -> Inventory:
        """The table's files with these keys too, but for those that are columns of the table."""
        assert table.schema is not None
        values = {key: value for key, value in self.values.items() if key not in table.schema.names}
        if not values:
            return table
        wholes = [
            replace(whole, partitions=self.partitions, partition_values={**values, **whole.partition_values})
            for whole in table.wholes
        ]
        return replace(
            table, wholes=wholes, partition_columns={key: columns[key] for key in values} | {**table.partition_columns}
        )


def in_folders(entries: Sequence[Entry], request: ReadRequest) -> tuple[dict[str, PartitionColumn], list[Place]]:
    """The keys that occur in the entries' paths, and the place of each entry."""
    pairs, typed, added = folder_values(entries, request)
    columns, values = {}, {}
    for key, partitions in typed.items():
        columns[key], values[key] = _column(key, partitions, is_declared=key in request.types)
    return columns, [
        Place(
            tuple(typed[key][text] for key, text in own.items() if key in added),
            {key: values[key][text] for key, text in own.items()},
        )
        for own in pairs
    ]


def _column(
    key: str, partitions: Mapping[bytes | None, Partition], *, is_declared: bool
) -> tuple[PartitionColumn, dict[bytes | None, Any]]:
    """The column, and the value that each folder's name stands for."""
    arrow_type = next(iter(partitions.values())).value.type
    if arrow_type not in (pa.string(), pa.binary()):
        parse = _integer if pa.types.is_integer(arrow_type) else partial(parse_as, arrow_type)
        return PartitionColumn(key, parse, key), {text: own.value[0].as_py() for text, own in partitions.items()}
    texts = [text for text in partitions if text is not None]
    # hour=09 is read as text, which keeps its zero. Unless a schema says that it is text, it still comes before 10.
    are_numbers = bool(texts) and not is_declared and all(re.fullmatch(_NUMBER, text) for text in texts)
    are_numbers = are_numbers and len({Decimal(text.decode()) for text in texts}) == len(texts)
    parse = partial(parse_as, pa.decimal128(38) if are_numbers else pa.string())
    values: dict[bytes | None, Any] = {text: parse(text.decode(errors="surrogateescape")) for text in texts}
    return PartitionColumn(key, parse, key), {**values, None: None}


def _integer(text: str) -> Any:
    """Spelled as a folder's name may spell it."""
    return parse_as(pa.int64(), re.sub(r"(?<=[0-9])\.0*$", "", _TRUTH.get(text.lower(), text)))
