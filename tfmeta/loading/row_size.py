"""How many bytes a row takes, from a sample. The order depends on it, so it counts values and not their layout."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np

from tfmeta.columns import Column, Kind
from tfmeta.columns.strings import byte_lengths
from tfmeta.concurrency import ordered_map
from tfmeta.jobs.materialize.feed import Feed
from tfmeta.loading.batches import BatchMaker
from tfmeta.loading.catalog import Catalog
from tfmeta.loading.reader import RowReader
from tfmeta.tensors.spec import is_plain, record_bytes

_SAMPLES, _SAMPLE_ROWS = 8, 256
_OFFSET_BYTES, _ORDER_BYTES = 4, 8
_SLACK_BYTES = 8 << 20  # Less than one batch of a reader, so it is no memory beyond that of `materialize`.


@dataclass(frozen=True)
class RowSize:
    """The mean bytes of a row: `decoded` as Arrow columns, and `held` as tensors with their place in an order."""

    decoded: int
    held: int

    def fits(self, rows: int, buffer_bytes: int) -> bool:
        """Such data needs no second window, which leaves room for the sample to be off."""
        return 4 * rows * self.decoded <= 5 * buffer_bytes and rows * self.held <= 2 * (buffer_bytes + _SLACK_BYTES)

    def window_rows(self, buffer_bytes: int) -> int:
        """The most rows in a window. Two are held at a time, beside the pieces that are being read."""
        return min(3 * buffer_bytes // (4 * self.decoded), (7 * buffer_bytes // 8 + _SLACK_BYTES) // self.held)


def measure_rows(feed: Feed, catalog: Catalog, maker: BatchMaker) -> RowSize:
    reader = RowReader(feed, catalog, maker, _SAMPLE_ROWS)
    middles = (catalog.rows * (2 * number + 1) // (2 * _SAMPLES) for number in range(_SAMPLES))
    samples = dict.fromkeys(catalog.sample_at(row, _SAMPLE_ROWS) for row in middles)
    with closing(reader), closing(ordered_map(lambda rows: _measured(reader, rows), samples)) as results:
        rows, decoded, uneven = np.sum(list(results), axis=0).tolist()
    return RowSize(max(decoded // rows, 1), record_bytes(maker.specs) + uneven // rows + _ORDER_BYTES)


def _measured(reader: RowReader, rows: range) -> tuple[int, int, int]:
    """The number of rows, their decoded bytes, and the bytes of their tensors that are not plain."""
    decoded = uneven = 0
    has_uneven = not all(map(is_plain, reader.maker.specs.values()))
    for read in reader.catalog.reads([rows], _SAMPLE_ROWS):
        for batch in reader.batches(read):
            decoded += sum(_bytes_of(Column(array)) for array in batch.data.columns)
            for part in reader.part_maker.parts(batch) if has_uneven else ():
                uneven += sum(_bytes_of(Column(column)) for column in part.columns.values())
    return len(rows), decoded, uneven


def _bytes_of(column: Column) -> int:
    """Dictionaries count as spelled out, and nulls as nothing."""
    size = _OFFSET_BYTES * column.present_count if column.levels else 0
    if column.kind is Kind.BYTES and column.value_count:
        lengths = column.per_value(byte_lengths(column.words))
        text = lengths.sum() if column.valid is None else lengths[column.valid].sum()
        return size + int(text) + _OFFSET_BYTES * column.value_count
    if column.kind is Kind.STRUCT:
        return size + sum(map(_bytes_of, column.children.values()))
    return size + (0 if column.type.dtype is None else column.value_count * column.type.dtype.itemsize)
