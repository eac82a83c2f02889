"""The one place where the prefilter reaches the readers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tfmeta._native.screen import Screener
from tfmeta.io.batch import Batch
from tfmeta.io.files import InputFile
from tfmeta.io.recast import Features
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.shards import FileSplit
from tfmeta.validation.prefilter.screens import Prefilter
from tfmeta.validation.prefilter.stored_types import StoredTypes
from tfmeta.validation.rule import Rule


def prefiltered(source: Source, prefilter: Prefilter, rules: Iterable[Rule]) -> Source:
    """The same data, of which Parquet files come as Prefiltered batches where that saves decoding."""
    screener = prefilter.for_pages
    if screener.compiled is None:
        return source
    opener = partial(_open, screener, prefilter.stored_types, source.request.types)
    joins_files = os.name == "posix" and all(rule.joins_files for rule in rules)
    request = replace(source.request, row_group_reader=opener, file_group_reader=_read_group if joins_files else None)
    return source.with_request(request)


def _read_group(wholes: Sequence[FileSplit], request: ReadRequest) -> Iterator[Batch]:
    from tfmeta.validation.prefilter.small_files import read_group  # Only once there are many files.

    return read_group(wholes, request)


def _open(screener: Screener, types: StoredTypes, features: Features, file: InputFile, request: ReadRequest) -> Any:
    from tfmeta.validation.prefilter.pages import open_prefiltered  # Only once there is a Parquet file.

    return open_prefiltered(screener, types, features, file, request)
