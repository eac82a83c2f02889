"""The one place where the prefilter reaches the readers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tfmeta._native import core
from tfmeta.io.batch import Batch
from tfmeta.io.files import InputFile
from tfmeta.io.recast import Features
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.shards import FileSplit
from tfmeta.validation.prefilter.screens import PageScreens
from tfmeta.validation.rule import Rule


def prefiltered(source: Source, screens: PageScreens, rules: Iterable[Rule], *, may_stop: bool) -> Source:
    """The same data, of which Parquet files come as Prefiltered batches where that saves decoding.

    TFRecord files with sparse keys come with scattered columns.
    A job that `may_stop` after any block gets blocks of the same rows as it would from `source`.
    """
    if screens.screener.compiled is None:
        return source
    opener = partial(_open, screens, source.request.types, may_stop)
    read_group = partial(_read_group, all(rule.joins_files for rule in rules))
    groups_files = os.name == "posix" and not may_stop
    request = replace(source.request, row_group_reader=opener, file_group_reader=read_group if groups_files else None)
    return source.with_request(request if may_stop else replace(request, scatterable=screens.scatterable.__contains__))


def _read_group(joins_rows: bool, wholes: Sequence[FileSplit], request: ReadRequest) -> Iterator[Batch]:
    from tfmeta.validation.prefilter.small_files import read_group  # Only once there are many files.

    if core is None:  # A worker may lack the native module that its driver has.
        return (batch for whole in wholes for batch in whole.batches(request))
    return read_group(wholes, request, joins_rows=joins_rows)


def _open(screens: PageScreens, features: Features, may_stop: bool, file: InputFile, request: ReadRequest) -> Any:
    from tfmeta.io.formats.parquet import RowGroupReader  # Only once there is a Parquet file.
    from tfmeta.validation.prefilter.pages import PagePrefilter

    if core is None:  # As in `_read_group`.
        return RowGroupReader(file, request)
    kind = PagePrefilter
    if may_stop:
        from tfmeta.validation.prefilter.fail_fast import StepwisePrefilter

        kind = StepwisePrefilter
    open_at_hand = partial(kind.opened, screens, features, request=request)
    if not file.is_remote:
        return open_at_hand(file)
    from tfmeta.io.formats.parquet.fetching import FetchingReader

    return FetchingReader(file, request, open_at_hand, kind.stretches)
