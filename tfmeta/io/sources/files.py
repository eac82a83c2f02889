"""A source of files."""

import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import Any

import pyarrow as pa

from tfmeta import storage
from tfmeta.concurrency import ordered_map
from tfmeta.errors import UsageError
from tfmeta.io.batch import Shard
from tfmeta.io.files import InputFile, file_of, standard_input
from tfmeta.io.formats import detection
from tfmeta.io.progress import Meter
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import ShardMap, Source
from tfmeta.io.sources.listing import STANDARD_INPUT, list_data
from tfmeta.io.sources.partitions import Partition, partitions_of
from tfmeta.io.sources.shards import SMALL_FILE_BYTES, FileShard

_MANY_FILES = 8


class FileSource(Source):
    def __init__(
        self,
        files: Sequence[InputFile],
        partitions: Sequence[tuple[Partition, ...]],
        request: ReadRequest,
        infer_types: bool = False,
    ) -> None:
        self.files, self.request = files, request
        self.size = sum(file.size for file in files)
        self.portable = not any(file.spooled for file in files)
        self._partitions, self.partitioned = partitions, any(partitions)
        self._typed: Source | None = None if infer_types else self

    def _whole_files(self) -> Iterator[FileShard]:
        many = len(self.files) >= _MANY_FILES
        for file, partitions in zip(self.files, self._partitions, strict=True):
            yield FileShard(file, self.request, partitions, many and file.size <= SMALL_FILE_BYTES)

    def shards(self, *, finest: bool = False) -> Iterator[Shard]:
        for whole in self._whole_files():
            yield from whole.split(finest=finest)

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        return ordered_map(FileShard.stored_schema, self._whole_files())

    def with_request(self, request: ReadRequest) -> Source:
        return FileSource(self.files, self._partitions, request, infer_types=self._typed is not self)

    def holds_only(self, format_name: str) -> bool:
        return all(detection.format_of(file.fresh(), self.request.options) == format_name for file in self.files)

    def only(self, names: Container[str | None]) -> "FileSource":
        kept = [index for index, file in enumerate(self.files) if file.name in names]
        return FileSource([self.files[i] for i in kept], [self._partitions[i] for i in kept], self.request)

    def with_inferred_types(self, shard_map: ShardMap | None = None) -> Source:
        if self._typed is None:
            # Files that are named as typed are not opened just to find that out. Text in one is typed as it comes.
            text = self.only({file.name for file in self.files if self._may_be_text(file)})
            found = _merged(shard_map(_types_in, text) if shard_map else text._seen_types()) if text.files else None
            self._typed = FileSource(self.files, self._partitions, _settled(self.request, found))
        return self._typed

    def _may_be_text(self, file: InputFile) -> bool:
        return (self.request.options.format or detection.format_named(file)) not in (
            *detection.TYPED_FORMATS,
            "tfrecord",
        )

    def _seen_types(self) -> Iterator[Any]:
        """Folded by file, as on a cluster."""
        meter = Meter(self.size)
        tasks = ((index, task) for index, shard in enumerate(self._whole_files()) for task in shard.inference_tasks())
        for index, found in groupby(ordered_map(lambda task: (task[0], task[1]()), tasks), lambda result: result[0]):
            yield _merged(seen for _, seen in found)
            meter.add(self.files[index].size)


def _types_in(shard: Any) -> Any:
    return _merged(task() for task in shard.inference_tasks())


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


def open_files(paths: Sequence[storage.PathLike], request: ReadRequest, infer_types: bool) -> FileSource:
    if sum(path == "-" for path in paths) > 1:
        raise UsageError("standard input (-) is named twice, but has its data only once")
    entries = list_data(paths, request.options.filesystem)
    files = [standard_input(sys.stdin) if entry is STANDARD_INPUT else file_of(entry) for entry in entries]
    if request.options.filesystem is not None:  # Each file has it now, so the request need not carry it to workers.
        request = replace(request, options=replace(request.options, filesystem=None))
    return FileSource(files, partitions_of(entries, request), request, infer_types)
