"""A source of files."""

import os
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from typing import Any

import pyarrow as pa

from tfmeta.columns import LogicalType
from tfmeta.concurrency import ordered_map
from tfmeta.errors import UsageError
from tfmeta.io.files import InputFile
from tfmeta.io.formats.detection import format_named
from tfmeta.io.progress import Meter
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema
from tfmeta.io.sources.base import ShardMap, Source
from tfmeta.io.sources.choosing import by_value, matching
from tfmeta.io.sources.concealing import with_concealed_folders
from tfmeta.io.sources.file_groups import goes_in_a_group, grouped_shards
from tfmeta.io.sources.inventory import Inventory
from tfmeta.io.sources.listing import take_inventory
from tfmeta.io.sources.shards import FileSplit, sized
from tfmeta.io.sources.where import PartitionFilter, column_named
from tfmeta.io.split import Split
from tfmeta.schema.sensitivity import concealing_errors
from tfmeta.storage.filetypes import Format


class FileSource(Source):
    """Files, each given as a split that has all of it."""

    def __init__(self, inventory: Inventory, request: ReadRequest, infer_types: bool = False) -> None:
        self._inventory, self._wholes, self.request = inventory, inventory.wholes, request
        self.files = [whole.file for whole in self._wholes]
        self.size = sum(file.size for file in self.files)
        self.portable = not any(file.spooled for file in self.files)
        self.partitioned = any(whole.partitions for whole in self._wholes)
        self.partition_columns, self.snapshot = inventory.partition_columns, inventory.snapshot
        self._typed: Source | None = None if infer_types else self

    def _of(self, wholes: Sequence[FileSplit], *, infer_types: bool) -> "FileSource":
        return FileSource(replace(self._inventory, wholes=wholes), self.request, infer_types)

    def where(self, conditions: Sequence[PartitionFilter]) -> Source:
        return self._of(list(matching(self._wholes, conditions)), infer_types=self._typed is not self)

    def partitions(self, name: str) -> list[tuple[Any, Source]]:
        groups = by_value(self._wholes, column_named(name, self.partition_columns), self.request)
        typed = self.with_inferred_types()  # Once, so that a column of text has one type in all of them.
        assert isinstance(typed, FileSource)
        return [(value, typed._of(wholes, infer_types=False)) for value, wholes in groups]

    def concealing(self, keys: Collection[str]) -> Source:
        return self._of(with_concealed_folders(self._wholes, keys), infer_types=self._typed is not self)

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        if self.request.file_group_reader is not None and not finest:
            return grouped_shards(self._wholes, self.request)
        return (shard for whole in self._wholes for shard in whole.shards(self.request, finest=finest))

    @property
    def has_small_blocks(self) -> bool:
        small = [whole for whole in self._wholes if whole.one_of_many and not whole.file.is_remote]
        if self.request.file_group_reader is not None:
            small = [whole for whole in small if not goes_in_a_group(self.request, whole)]
        return 2 * len(small) > len(self._wholes)

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        if not self._wholes and (schema := self._inventory.schema) is not None:
            return iter([chosen_schema(schema, chosen_columns(schema, self.request, "the table"))])
        are_small = self.has_small_blocks
        return ordered_map(lambda whole: whole.stored_schema(self.request), self._wholes, may_be_quick=are_small)

    def with_request(self, request: ReadRequest) -> Source:
        return FileSource(self._inventory, request, infer_types=self._typed is not self)

    def holds_only(self, file_format: Format) -> bool:
        return bool(self._wholes) and all(
            whole.format_in(whole.file.fresh(), self.request) is file_format for whole in self._wholes
        )

    def only(self, names: Container[str | None]) -> "FileSource":
        return self._of([whole for whole in self._wholes if whole.file.name in names], infer_types=False)

    def with_inferred_types(self, shard_map: ShardMap | None = None) -> Source:
        if self._typed is None:
            # Files that are named as typed are not opened just to find that out. Text in one is typed as it comes.
            text = self.only({file.name for file in self.files if self._may_be_text(file)})
            seen = shard_map(partial(_types_in, self.request), text) if shard_map and text.files else text._seen_types()
            self._typed = FileSource(self._inventory, _settled(self.request, _merged(seen)))
        return self._typed

    def _may_be_text(self, file: InputFile) -> bool:
        named = format_named(file, self.request.options)
        return named is None or named.is_text

    def _seen_types(self) -> Iterator[Any]:
        """What each file shows of its types. Blocks are merged file by file, as on a cluster."""
        if not self._wholes:
            return
        meter = Meter(self.size)
        tasks = (
            (index, task) for index, whole in enumerate(self._wholes) for task in whole.inference_tasks(self.request)
        )
        results = ordered_map(lambda numbered: (numbered[0], numbered[1]()), tasks, may_be_quick=self.has_small_blocks)
        for index, found in groupby(results, lambda numbered: numbered[0]):
            yield _merged(seen for _, seen in found)
            meter.add(self.files[index].size)


def _types_in(request: ReadRequest, shard: Any) -> Any:
    return _merged(task() for task in shard.inference_tasks(request))


def _merged(parts: Iterable[Any]) -> Any:
    """None stands for no text, so that the readers of text load only when there is some."""
    found = (seen for seen in parts if seen is not None)
    if (first := next(found, None)) is None:
        return None
    from tfmeta.io.formats.text import type_inference

    return reduce(type_inference.merge, found, first)


def _settled(request: ReadRequest, found: Any) -> ReadRequest:
    if found is None:
        return request
    from tfmeta.io.formats.text import type_inference

    return type_inference.settle(request, found)


def open_files(data: Any, request: ReadRequest, infer_types: bool) -> FileSource:
    """The files that a path, or a list, tuple or set of paths, stands for."""
    paths = [data] if isinstance(data, str | os.PathLike) else list(data)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError("the data is a list of both paths and other things; pass either paths or record batches")
    if isinstance(data, set | frozenset):
        paths.sort(key=os.fspath)
    if sum(path == "-" for path in paths) > 1:
        raise UsageError("standard input (-) is named twice, but has its data only once")
    with concealing_errors(request.sensitivity):
        return source_of(take_inventory(paths, request), request, infer_types)


def source_of(inventory: Inventory, request: ReadRequest, infer_types: bool = False) -> FileSource:
    if request.options.filesystem is not None:  # Each file has it now, so the request need not carry it to workers.
        request = replace(request, options=replace(request.options, filesystem=None))
    keys = {name: request.types[name] for name in inventory.partition_columns if name in request.types}
    if keys := {name: own for name, own in keys.items() if own.logical not in (None, LogicalType.STRING)}:
        from tfmeta.io.sources.tables.splits import with_string_keys

        inventory = with_string_keys(inventory, keys)
    return FileSource(replace(inventory, wholes=sized(inventory.wholes)), request, infer_types)
