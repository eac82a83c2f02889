"""pyarrow Datasets, read a file at a time.

A dataset's own scan runs far ahead of its consumer, and drops the columns that its first file lacks.
"""

import copy
import dataclasses
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from tfmeta import storage
from tfmeta.errors import Notice, ReadError
from tfmeta.io.files import InputFile, reading
from tfmeta.io.formats.pandas_index import named_range_index
from tfmeta.io.formats.parquet.footer import Footer
from tfmeta.io.options import ReadOptions
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema, no_rows
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.dataset_keys import TypedKeys
from tfmeta.io.sources.files import source_of
from tfmeta.io.sources.inventory import Inventory
from tfmeta.io.sources.listing import check_named_files
from tfmeta.io.sources.memory import ORIGIN, StreamSplit, batch_split, numbered
from tfmeta.io.sources.partitions import Partition, typed_by_schema
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.sources.where import PartitionColumn, parse_as
from tfmeta.io.split import Split
from tfmeta.schema.sensitivity import concealing_errors

_SCAN: dict[str, Any] = {"batch_readahead": 0, "fragment_readahead": 0, "use_threads": False}


def open_dataset(dataset: Any, request: ReadRequest, infer_types: bool) -> Source:
    with concealing_errors(request.sensitivity):
        return _opened(dataset, request)


def _opened(dataset: Any, request: ReadRequest) -> Source:
    with reading(ORIGIN):
        is_filtered = _is_filtered(dataset)
        fragments = _fragments_after_filter(dataset) if is_filtered else list(dataset.get_fragments())
        own_schema = _has_schema_of_its_own(dataset, fragments)
        if not is_filtered and not own_schema and fragments and all(map(_is_whole_typed_file, fragments)):
            return _as_files(dataset, fragments, request)
        for fragment in fragments:
            _refuse_wrapping_times(fragment, dataset.schema if own_schema else None, request)
        if fragments and not own_schema:
            _note_lost_index(fragments[0], request)
    scans = [_FragmentScan(fragment, dataset.schema, own_schema) for fragment in fragments]
    return (_FilteredSource if is_filtered else _DatasetSource)(dataset, scans, request)


def _is_filtered(dataset: Any) -> bool:
    """pyarrow does not give out the filter of a dataset, but refuses to list the fragments of one that has any."""
    try:
        dataset.get_fragments()
    except ValueError:
        return True
    return False


def _fragments_after_filter(dataset: Any) -> list[Any]:
    """The files that the filter does not rule out unread, found by a scan of only the columns that it names."""
    if not isinstance(dataset, ds.FileSystemDataset | ds.UnionDataset):
        return []
    seen = (fragment for _, fragment in dataset.scanner(columns=[], **_SCAN).scan_batches())
    return list({fragment.path: fragment for fragment in seen if isinstance(fragment, ds.FileFragment)}.values())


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
        return (
            not _is_subset(fragment)
            and fragment.format.equals(ds.ParquetFileFormat())
            and _has_no_keys(fragment.format)
        )
    return isinstance(fragment.format, ds.IpcFileFormat)


def _is_subset(fragment: Any) -> bool:
    """Whether the fragment is only some row groups of its file."""
    if not isinstance(fragment, ds.ParquetFileFragment):
        return False
    with reading(fragment.path):
        return [group.id for group in fragment.row_groups] != list(range(fragment.metadata.num_row_groups))


def _has_no_keys(parquet_format: Any) -> bool:
    options = parquet_format.default_fragment_scan_options
    return not any(getattr(options, name, None) for name in ("parquet_decryption_config", "decryption_properties"))


def _refuse_wrapping_times(fragment: Any, own_schema: pa.Schema | None, request: ReadRequest) -> None:
    """pyarrow's own scan counts INT96 times in nanoseconds, where the year 9999 becomes 1816."""
    if not isinstance(fragment, ds.ParquetFileFragment) or not _has_no_keys(fragment.format):
        return
    if fragment.format.read_options.coerce_int96_timestamp_unit != "ns":
        return
    with reading(fragment.path):
        if all(column.physical_type != "INT96" for column in fragment.metadata.schema):
            return
        with fragment.open() as source:
            file = InputFile(storage.locate(fragment.path, fragment.filesystem), source.size())
            far_columns = Footer(file, source, request).far_columns
    for name in far_columns:
        if own_schema is None or name in own_schema.names:
            raise ReadError(
                f"{fragment.path}: column {name!r} has INT96 times outside 1677 to 2262, which this dataset's scan "
                "would change; pass its files, or open it with "
                'format=pyarrow.dataset.ParquetFileFormat(coerce_int96_timestamp_unit="us")'
            )


def _note_lost_index(fragment: Any, request: ReadRequest) -> None:
    """pyarrow's own scan does not say which rows of a file it gives, and a RangeIndex follows from that alone."""
    if (index := named_range_index(fragment.physical_schema, request)) is not None:
        message = f"this dataset's scan leaves out {index.name!r}, a pandas RangeIndex"
        warnings.warn(f"{message}; pass its files, or write them with index=True", Notice, stacklevel=2)


def _as_files(dataset: Any, fragments: list[Any], request: ReadRequest) -> Source:
    store = dataset.filesystem
    infos = store.get_file_info([fragment.path for fragment in fragments])
    files = [
        InputFile(storage.locate(info.path, None if store.type_name == "local" else store), info.size or 0)
        for info in infos
    ]
    check_named_files([file.location for file in files], request)
    wholes = []
    columns: dict[str, PartitionColumn] = {}
    partitions = typed_by_schema(_partitions(dataset, fragments, request), request)
    for file, fragment, added in zip(files, fragments, partitions, strict=True):
        keys = ds.get_partition_keys(fragment.partition_expression)
        types = {name: _plain(dataset.schema.field(name).type) for name in keys if name in dataset.schema.names}
        wholes.append(FileSplit(file, added, partition_values={name: keys[name] for name in types}))
        columns |= {name: PartitionColumn(name, partial(parse_as, own), name) for name, own in types.items()}
    return source_of(Inventory(wholes, columns), replace(request, options=ReadOptions()))


def _partitions(dataset: Any, fragments: list[Any], request: ReadRequest) -> list[tuple[Partition, ...]]:
    """The partition columns of each fragment, in the dataset's types."""
    return [
        tuple(
            Partition(name, pa.array([value], _plain(dataset.schema.field(name).type)))
            for name, value in ds.get_partition_keys(fragment.partition_expression).items()
            if request.wants(name) and name in dataset.schema.names
        )
        for fragment in fragments
    ]


def _plain(arrow_type: pa.DataType) -> pa.DataType:
    return arrow_type.value_type if isinstance(arrow_type, pa.DictionaryType) else arrow_type


@dataclass(frozen=True, slots=True)
class _FragmentScan:
    """A fragment as pyarrow reads it, with the format's options and the user's schema."""

    fragment: Any
    dataset_schema: pa.Schema
    own_schema: bool
    process: int = dataclasses.field(default_factory=os.getpid)

    def __reduce__(self) -> tuple[Any, ...]:
        return _FragmentScan, (self.fragment, self.dataset_schema, self.own_schema)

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
                for data in piece.to_batches(schema=schema, **_SCAN):
                    data.validate(full=True)
                    yield data


def _typed_batches(
    scan: Callable[[], Iterator[pa.RecordBatch]], keys: TypedKeys, request: ReadRequest
) -> Iterator[pa.RecordBatch]:
    with concealing_errors(request.sensitivity):
        yield from keys.batches(scan)


class _DatasetSource(Source):
    def __init__(self, dataset: Any, scans: list[_FragmentScan], request: ReadRequest) -> None:
        self._dataset, self._scans, self._schema, self.request = dataset, scans, dataset.schema, request
        self._keys = TypedKeys.of(_partitions(dataset, [scan.fragment for scan in scans], request), request)
        self.files = [
            InputFile(storage.locate(scan.name, scan.fragment.filesystem), 0)
            for scan in scans
            if scan.name and scan.fragment.filesystem is not None
        ]
        # deltalake's own datasets, which are right, come through a file system of its own.
        check_named_files(
            [file.location for file in self.files if "delta" not in file.location.filesystem.type_name.lower()],
            request,
        )

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        if self.files and not any(_is_subset(scan.fragment) for scan in self._scans):
            return (
                StreamSplit(partial(_typed_batches, scan, self._keys, self.request), scan.name) for scan in self._scans
            )
        return map(batch_split, numbered(_typed_batches(self._all_batches, self._keys, self.request), self.request))

    def _all_batches(self) -> Iterator[pa.RecordBatch]:
        yield no_rows(self._schema)
        for scan in self._scans:
            yield from scan()

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        with concealing_errors(self.request.sensitivity):
            schemas = [self._schema, *(scan.schema() for scan in self._scans)]
        for schema in schemas:
            typed = self._keys.apply(no_rows(schema)).schema
            yield chosen_schema(typed, chosen_columns(typed, self.request, ORIGIN))


class _FilteredSource(_DatasetSource):
    """Only the dataset's own scan knows its filter. The rows that pass have no number in their file, but one in all."""

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        return map(batch_split, numbered(_typed_batches(self._all_batches, self._keys, self.request), self.request))

    def _all_batches(self) -> Iterator[pa.RecordBatch]:
        schemas = {scan.name: scan.schema() for scan in self._scans}
        yield from map(no_rows, [self._schema, *schemas.values()])
        dataset, options = self._dataset, dict(_SCAN)
        if isinstance(getattr(dataset, "format", None), ds.ParquetFileFormat) and _has_no_keys(dataset.format):
            options["fragment_scan_options"] = copy.copy(dataset.format.default_fragment_scan_options)
            options["fragment_scan_options"].pre_buffer = False  # It would keep all that was read of a file.
        with reading(ORIGIN):
            widest = pa.unify_schemas([self._schema, *schemas.values()], promote_options="permissive")
            if not widest.equals(self._schema):
                dataset = dataset.replace_schema(widest)
            for data, fragment in dataset.scanner(**options).scan_batches():
                data.validate(full=True)
                own = schemas.get(getattr(fragment, "path", None), self._schema)
                yield data if own.equals(widest) else data.select(own.names).cast(own)
