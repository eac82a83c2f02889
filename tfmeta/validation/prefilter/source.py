"""The one place where the prefilter reaches the readers."""

from dataclasses import replace
from functools import partial
from typing import Any

from tfmeta._native.screen import Screener
from tfmeta.io.files import InputFile
from tfmeta.io.recast import Features
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import Source
from tfmeta.validation.prefilter.stored_types import StoredTypes


def prefiltered(source: Source, screener: Screener, types: StoredTypes) -> Source:
    """The same data, of which Parquet files come as Prefiltered batches where that saves decoding."""
    if screener.compiled is None:
        return source
    opener = partial(_open, screener, types, source.request.types)
    return source.with_request(replace(source.request, row_group_reader=opener))


def _open(screener: Screener, types: StoredTypes, features: Features, file: InputFile, request: ReadRequest) -> Any:
    from tfmeta.validation.prefilter.pages import open_prefiltered  # Only once there is a Parquet file.

    return open_prefiltered(screener, types, features, file, request)
