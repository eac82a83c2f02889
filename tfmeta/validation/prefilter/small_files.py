"""Screens many small Parquet files as one, since opening a file takes Python far longer than checking it.

Whatever goes wrong here, the files are read again one by one. So every error is that of a single file.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate, chain

import numpy as np
import pyarrow as pa

from tfmeta.errors import ReadError
from tfmeta.io.batch import Batch
from tfmeta.io.formats.parquet.joining import JoinedFile, runs_alike
from tfmeta.io.recast import recast
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.shards import FileSplit
from tfmeta.validation.prefilter.joined_batch import JoinedBatch, Run
from tfmeta.validation.prefilter.pages import PagePrefilter

_DECODED_BYTES = 64 << 20  # The batches of a run are held until the last has been read.


def read_group(wholes: Sequence[FileSplit], request: ReadRequest, *, joins_rows: bool) -> Iterator[Batch]:
    """The rows of some small files. Neighbours that are alike share their batches, if the job `joins_rows`."""
    for numbers, joined in runs_alike([whole.file for whole in wholes], list(map(_label, wholes))):
        alike = wholes[numbers.start : numbers.stop]
        try:
            batches = None if joined is None else _joined_batches(joined, alike, request)
        except ReadError:
            batches = None
        if batches is None:
            yield from (batch for whole in alike for batch in whole.batches(request))
        else:
            pieces = batches if joins_rows else chain.from_iterable(batch.by_file() for batch in batches)
            yield from (recast(batch, request.types) for batch in pieces)


def _label(whole: FileSplit) -> Hashable:
    """The same for files whose batches are completed alike, but for the values of their added columns."""
    if (added := whole.added_values()) is None:
        return None
    return whole.family, tuple((name, value.type) for name, value in added.items())


def _joined_batches(joined: JoinedFile, wholes: Sequence[FileSplit], request: ReadRequest) -> list[JoinedBatch] | None:
    rows = list(map(sum, joined.group_rows))
    if not all(whole.may_hold(own) for whole, own in zip(wholes, rows, strict=True)):
        return None
    if (opened := wholes[0].open_as_is(joined.file, request)) is None:
        return None
    reader, completed = opened
    if not joined.reads_as_its_parts(reader.footer):
        return None
    if isinstance(reader, PagePrefilter):
        groups = reader.footer.unmeasured_groups()
        blocks, first_filled = reader.blocks_at_once(groups), cache(partial(reader.first_filled, groups))
    else:
        blocks, first_filled = reader.blocks(reader.footer.groups(0, None)), None
    run = Run([whole.file.name for whole in wholes], np.array([0, *accumulate(rows)]), first_filled)
    added = _added_values(wholes, reader.footer.layout.names)
    batches: list[JoinedBatch] = []
    decoded = 0
    for stored in (batch for block in blocks for batch in block()):
        if (decoded := decoded + stored.data.get_total_buffer_size()) > _DECODED_BYTES:
            return None
        batch = completed(JoinedBatch.of(stored, run, 0 if batches else sum(whole.file.size for whole in wholes)))
        assert isinstance(batch, JoinedBatch)
        batches.append(batch.with_values_by_file(added) if added else batch)
    return batches


def _added_values(wholes: Sequence[FileSplit], stored: Sequence[str]) -> dict[str, pa.Array]:
    """For each column that is added to the files' own, its value in each file."""
    added = [whole.added_values() or {} for whole in wholes]
    return {name: pa.concat_arrays([own[name] for own in added]) for name in added[0] if name not in stored}
