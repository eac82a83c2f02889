"""A column chunk from the native encoder's pages. The numbers are those of the fields in parquet.thrift."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from tfmeta._native.writing import Leaf, RowEncoder, Statistics, page_checksum
from tfmeta.io.writers.parquet import thrift
from tfmeta.io.writers.parquet.row_groups import DATA_OFFSET, DICTIONARY_OFFSET, PLAIN_SIZE, STORED_SIZE, Chunk
from tfmeta.io.writers.parquet.thrift import BINARY, I32, I64, LIST, STRUCT, TRUE, Struct

_PLAIN, _RUNS, _CODES = 0, 3, 8  # Encoding
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2  # PageType
_REQUIRED = 0  # FieldRepetitionType
_SNAPPY = 1  # CompressionCodec


class LeafColumn(NamedTuple):
    """`path` has the name at each level of the file's schema."""

    path: list[bytes]
    leaf: Leaf


def leaf_columns(footer: Struct) -> list[list[LeafColumn]]:
    """Those of each top-level column. A footer lists the tree of its schema depth first."""
    elements = iter(thrift.items(footer, 2))

    def below(parents: list[Struct]) -> Iterator[LeafColumn]:
        line = [*parents, element := next(elements)]
        if 1 in element:  # Only a leaf has a type.
            may_lack = [each[3][1] != _REQUIRED for each in line]
            yield LeafColumn([each[4][1] for each in line], Leaf(element[1][1], may_lack[0], sum(may_lack)))
        else:
            for _ in range(element[5][1]):
                yield from below(line)

    return [list(below([])) for _ in range(next(elements)[5][1])]


def native_chunk(encoder: RowEncoder, array: pa.Array, column: LeafColumn) -> Chunk | None:
    pages = _Pages()
    statistics = encoder.encode(array, column.leaf, pages.take)
    return None if statistics is None else Chunk(pages.pieces, pages.description(column, statistics))


class _Pages:
    """Compresses each page, and gives it a header with its checksum."""

    def __init__(self) -> None:
        self.pieces: list[bytes | pa.Buffer] = []
        self._encoding = _PLAIN
        self._levels = self._data_pages = self._plain_size = self._stored_size = self._data_offset = 0

    def take(self, is_dictionary: bool, count: int, content: pa.Buffer) -> None:
        stored = pa.compress(content, "snappy")
        checksum = (page_checksum(stored) ^ 1 << 31) - (1 << 31)  # Thrift's integers are signed.
        kind = _DICTIONARY_PAGE if is_dictionary else _DATA_PAGE
        fields = _integers(kind, len(content), len(stored), checksum)
        if is_dictionary:
            header = thrift.encode(fields | {7: (STRUCT, _integers(count, _PLAIN))})
            self._encoding, self._data_offset = _CODES, len(header) + len(stored)
        else:
            header = thrift.encode(fields | {5: (STRUCT, _integers(count, self._encoding, _RUNS, _RUNS))})
            self._levels, self._data_pages = self._levels + count, self._data_pages + 1
        self.pieces += [header, stored]
        self._plain_size += len(header) + len(content)
        self._stored_size += len(header) + len(stored)

    def description(self, column: LeafColumn, statistics: Statistics) -> Struct:
        is_coded = self._encoding == _CODES
        page_counts = [_integers(_DICTIONARY_PAGE, _PLAIN, 1)] if is_coded else []
        page_counts.append(_integers(_DATA_PAGE, self._encoding, self._data_pages))
        description: Struct = {
            1: (I32, column.leaf.type),
            2: (LIST, (I32, sorted({_PLAIN, _RUNS, self._encoding}))),
            3: (LIST, (BINARY, column.path)),
            4: (I32, _SNAPPY),
            5: (I64, self._levels),  # num_values
            PLAIN_SIZE: (I64, self._plain_size),
            STORED_SIZE: (I64, self._stored_size),
            DATA_OFFSET: (I64, self._data_offset),
            12: (STRUCT, _stored_statistics(statistics)),
            13: (LIST, (STRUCT, page_counts)),  # encoding_stats
        }
        if is_coded:
            description[DICTIONARY_OFFSET] = I64, 0
        return description


def _integers(*values: int) -> Struct:
    """A struct whose first fields are these."""
    return {number: (I32, value) for number, value in enumerate(values, 1)}


def _stored_statistics(statistics: Statistics) -> Struct:
    stored: Struct = {3: (I64, statistics.nulls)}
    if statistics.least is not None:  # max_value and min_value, and that each is exact.
        stored |= {5: (BINARY, statistics.greatest), 6: (BINARY, statistics.least), 7: (TRUE, None), 8: (TRUE, None)}
    return stored
