"""pyarrow Datasets, read a file at a time.

A dataset's own scan runs far ahead of its consumer, and drops the columns that its first file lacks.
"""

import dataclasses
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from tfmeta import storage
from tfmeta.io.batch import Shard
from tfmeta.io.files import InputFile, reading
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema, no_rows
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.files import FileSource
from tfmeta.io.sources.memory import ORIGIN, BatchShard, StreamShard, numbered
from tfmeta.io.sources.partitions import Partition

_SCAN: dict[str, Any] = {"batch_readahead": 0, "fragment_readahead": 0, "use_threads": False}


def open_dataset(dataset: Any, request: ReadRequest) -> Source:
    with reading(ORIGIN):
        condition = dataset._scan_options.get("filter")  # What Dataset.filter set. pyarrow has no public way to it.
        fragments = list(dataset._get_fragments(condition))
        own_schema = _has_schema_of_its_own(dataset, fragments)
        if condition is None and not own_schema and fragments and all(map(_is_whole_typed_file, fragments)):
            return _as_files(dataset, fragments, request)
    return _DatasetSource(
        [_Scan(fragment, dataset.schema, condition, own_schema) for fragment in fragments], dataset.schema, request
    )


def _has_schema_of_its_own(dataset: Any, fragments: list[Any]) -> bool:
    """Whether the user chose the columns and types, rather than pyarrow taking them from the first file."""
    if not isinstance(dataset, ds.FileSystemDataset) or not dataset.files:
        return True
    first = dataset.format.make_fragment(dataset.files[0], dataset.filesystem).physical_schema
    keys = set() if dataset.partitioning is None else set(dataset.partitioning.schema.names) - set(first.names)
    keys.update(
        key
        for fragment in fragments[:1]
        for key in ds.get_partition_keys(fragment.partition_expression)
        if key not in first.names
    )
    return not pa.schema([field for field in dataset.schema if field.name not in keys]).equals(first)


def _is_whole_typed_file(fragment: Any) -> bool:
    if not isinstance(fragment, ds.FileFragment) or fragment.filesystem is None:
        return False
    if isinstance(fragment, ds.ParquetFileFragment):
        return not _is_subset(fragment) and fragment.format.equals(ds.ParquetFileFormat()) and _has_no_keys(fragment)
    return isinstance(fragment.format, ds.IpcFileFormat)


def _is_subset(fragment: Any) -> bool:
    """Whether the fragment is only some row groups of its file."""
    if not isinstance(fragment, ds.ParquetFileFragment):
        return False
    with reading(fragment.path):
        return [group.id for group in fragment.row_groups] != list(range(fragment.metadata.num_row_groups))


def _has_no_keys(fragment: Any) -> bool:
    options = fragment.format.default_fragment_scan_options
    return not any(getattr(options, name, None) for name in ("parquet_decryption_config", "decryption_properties"))


def _as_files(dataset: Any, fragments: list[Any], request: ReadRequest) -> Source:
    store = dataset.filesystem
    infos = store.get_file_info([fragment.path for fragment in fragments])
    files = [
        InputFile(storage.locate(info.path, None if store.type_name == "local" else store), info.size or 0)
        for info in infos
    ]
    partitions = [
        tuple(
            Partition(name, pa.array([value], _plain(dataset.schema.field(name).type)))
            for name, value in ds.get_partition_keys(fragment.partition_expression).items()
            if request.wants(name) and name in dataset.schema.names
        )
        for fragment in fragments
    ]
    return FileSource(files, partitions, ReadRequest(types=request.types, keep_others=request.keep_others))


def _plain(arrow_type: pa.DataType) -> pa.DataType:
    return arrow_type.value_type if isinstance(arrow_type, pa.DictionaryType) else arrow_type


@dataclass(frozen=True, slots=True)
class _Scan:
    """A fragment as pyarrow reads it, with the format's options and the user's schema and filter."""

    fragment: Any
    dataset_schema: pa.Schema
    condition: Any
    own_schema: bool
    process: int = dataclasses.field(default_factory=os.getpid)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Scan, (self.fragment, self.dataset_schema, self.condition, self.own_schema)

    @property
    def name(self) -> str | None:
        return getattr(self.fragment, "path", None)

    def schema(self) -> pa.Schema:
        if self.own_schema:
            return self.dataset_schema
        with reading(self.name or ORIGIN):
            physical = self.fragment.physical_schema
        late = [field for field in physical if field.name not in self.dataset_schema.names]
        return pa.schema([*self.dataset_schema, *late])

    def __call__(self) -> Iterator[pa.RecordBatch]:
        fragment = storage.for_this_process(self.fragment, self.process) if self.name else self.fragment
        return replace(self, fragment=fragment)._batches()

    def _batches(self) -> Iterator[pa.RecordBatch]:
        schema = self.schema()
        yield no_rows(schema)
        with reading(self.name or ORIGIN):
            is_parquet = isinstance(self.fragment, ds.ParquetFileFragment)
            for piece in self.fragment.split_by_row_group() if is_parquet else [self.fragment]:
                for data in piece.to_batches(schema=schema, filter=self.condition, **_SCAN):
                    data.validate(full=True)
                    yield data


class _DatasetSource(Source):
    def __init__(self, scans: list[_Scan], schema: pa.Schema, request: ReadRequest) -> None:
        self._scans, self._schema, self.request = scans, schema, request
        self.files = [
            InputFile(storage.locate(scan.name, scan.fragment.filesystem), 0)
            for scan in scans
            if scan.name and scan.fragment.filesystem is not None
        ]

    def shards(self, *, finest: bool = False) -> Iterator[Shard]:
        if self.files and all(scan.condition is None and not _is_subset(scan.fragment) for scan in self._scans):
            return (StreamShard(scan, self.request, scan.name) for scan in self._scans)
        # Rows that a filter let through have no number in their file, so they count as one stream.
        return map(BatchShard, numbered(self._all_batches(), self.request))

    def _all_batches(self) -> Iterator[pa.RecordBatch]:
        yield no_rows(self._schema)
        for scan in self._scans:
            yield from scan()

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        for schema in [self._schema, *(scan.schema() for scan in self._scans)]:
            yield chosen_schema(schema, chosen_columns(schema, self.request, ORIGIN))
