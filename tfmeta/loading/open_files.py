"""Keeps the files of one pass open, since a piece is often smaller than the head and the footer of its file."""

import os
import threading
from dataclasses import replace
from functools import partial
from typing import Any

from tfmeta.io.files import InputFile
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.split import Split
from tfmeta.loading.catalog import changed_error

_MOST_FILES = 64


class _KeptFile(InputFile):
    """A file that remembers its head from one read to the next."""

    def fresh(self) -> InputFile:
        return self


def _has_other_size(file: InputFile) -> bool:
    """A store is spared the request."""
    if file.is_remote or file.content is not None:
        return False
    with file.reading():
        return os.stat(file.location.path).st_size != file.size


class OpenFiles:
    """The first files that a pass reads. It visits them at random, so the latest would be no likelier to come again."""

    def __init__(self, batch_rows: int | None) -> None:
        """With `batch_rows`, Parquet is decoded about that many rows at a time."""
        self._batch_rows = batch_rows
        self._lock = threading.Lock()
        self._files: dict[int, _KeptFile] = {}
        self._readers: dict[tuple[int, tuple[str, ...]], Any] = {}

    def reading(self, request: ReadRequest) -> ReadRequest:
        """The request with which to read the splits of `kept_open`."""
        return replace(request, row_group_reader=self._parquet_reader)

    def kept_open(self, split: Split) -> Split:
        if not isinstance(split, FileSplit):
            return split
        file = split.file
        if type(split) is FileSplit and _has_other_size(file):  # The files of a table never change.
            raise changed_error(split)
        with self._lock:
            if id(file) not in self._files and len(self._files) < _MOST_FILES:
                self._files[id(file)] = _KeptFile(file.location, file.size, file.spooled, file.content)
            return replace(split, file=self._files.get(id(file), file), one_of_many=False)

    def _parquet_reader(self, file: InputFile, request: ReadRequest) -> Any:
        from tfmeta.io.formats.parquet import RowGroupReader, ShortBatchReader

        rows = self._batch_rows
        opened = partial(RowGroupReader if rows is None else partial(ShortBatchReader, rows=rows), file, request)
        if not isinstance(file, _KeptFile):
            return opened()
        key = id(file), tuple(request.types)  # A table's file may be asked for other columns than the job named.
        if key not in self._readers:
            self._readers[key] = opened()
        return self._readers[key]

    def close(self) -> None:
        self._readers.clear()
        self._files.clear()
