"""Neighbouring small Parquet files as one split, for a job that can take the rows of several files in one batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from tfmeta.io.batch import Block
from tfmeta.io.extent import Extent
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.split import Split
from tfmeta.storage.filetypes import BY_NAME, PARQUET

_MOST_FILES = 256
_MOST_BYTES = 8 << 20
_FEWEST_GROUPS = 8  # So that a few hundred files still fill some threads.
_FEW_FILES = 8


@dataclass(frozen=True, slots=True)
class FileGroup(Split):
    """Whole local files, which `ReadRequest.file_group_reader` reads as one block."""

    wholes: Sequence[FileSplit]

    @property
    def file_count(self) -> int:
        return len(self.wholes)

    def blocks(self, request: ReadRequest) -> Iterator[Block]:
        assert request.file_group_reader is not None
        yield partial(request.file_group_reader, self.wholes, request)

    def inference_tasks(self, request: ReadRequest) -> Iterator[Callable[[], Any]]:
        return (task for whole in self.wholes for task in whole.inference_tasks(request))


def grouped_shards(wholes: Sequence[FileSplit], request: ReadRequest) -> Iterator[Split]:
    """The shards of the files, with small neighbours that may be Parquet in groups."""
    most = min(max(len(wholes) // _FEWEST_GROUPS, _FEW_FILES), _MOST_FILES)
    for are_small, run in groupby(wholes, partial(goes_in_a_group, request)):
        if are_small:
            yield from _groups(run, most)
        else:
            yield from (shard for whole in run for shard in whole.shards(request, finest=False))


def goes_in_a_group(request: ReadRequest, whole: FileSplit) -> bool:
    """Whether it is a small local file that may be Parquet. Hive and Trino give their files no extension."""
    if not whole.one_of_many or whole.drops_rows or whole.file.is_remote:
        return False
    if request.options.format:
        return BY_NAME[request.options.format] is PARQUET
    return whole.file.name.endswith(PARQUET.suffixes) or not whole.file.suffix


def _groups(wholes: Iterator[FileSplit], most: int) -> Iterator[FileGroup]:
    group: list[FileSplit] = []
    size = 0
    for whole in wholes:
        group.append(whole)
        size += whole.file.size
        if len(group) == most or size >= _MOST_BYTES:
            yield FileGroup(group, extent=Extent(size=size))
            group, size = [], 0
    if group:
        yield FileGroup(group, extent=Extent(size=size))
