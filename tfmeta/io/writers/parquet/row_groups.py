"""Encoded rows that can be put at any place in a file. The numbers are those of the fields in parquet.thrift."""

from typing import NamedTuple

import pyarrow as pa

from tfmeta.io.writers.parquet import thrift
from tfmeta.io.writers.parquet.thrift import I64, LIST, STRUCT, Struct

MAGIC = b"PAR1"
_TAIL_BYTES = 8  # The footer's length, and the magic again.
PLAIN_SIZE, STORED_SIZE, DATA_OFFSET, DICTIONARY_OFFSET = 6, 7, 9, 11


class Chunk(NamedTuple):
    """One leaf column of a row group. `description` is its ColumnMetaData, with offsets from the chunk's own start."""

    pieces: list[bytes | pa.Buffer]
    description: Struct

    @property
    def size(self) -> int:
        return int(self.description[STORED_SIZE][1])


class RowGroup(NamedTuple):
    rows: int
    chunks: list[Chunk]

    @property
    def size(self) -> int:
        return sum(chunk.size for chunk in self.chunks)

    def described_at(self, start: int) -> bytes:
        """Its entry in the footer of a file in which it starts at this byte."""
        columns, place = [], start
        for chunk in self.chunks:
            columns.append({2: (I64, 0), 3: (STRUCT, _moved(chunk.description, place))})  # file_offset, meta_data
            place += chunk.size
        return thrift.encode(
            {
                1: (LIST, (STRUCT, columns)),
                2: (I64, sum(chunk.description[PLAIN_SIZE][1] for chunk in self.chunks)),  # total_byte_size
                3: (I64, self.rows),
                5: (I64, start),  # file_offset
                6: (I64, place - start),  # total_compressed_size
            }
        )


def footer_of(file: pa.Buffer) -> Struct:
    length = int.from_bytes(file[-_TAIL_BYTES : -len(MAGIC)].to_pybytes(), "little")
    return thrift.decode(file[-_TAIL_BYTES - length : -_TAIL_BYTES].to_pybytes())


def file_ending(empty_footer: Struct, rows: int, described_groups: list[bytes]) -> bytes:
    """What follows the row groups, made from the footer of a file that has their schema and no rows."""
    footer = thrift.encode(empty_footer | {3: (I64, rows), 4: (LIST, (STRUCT, described_groups))})
    return footer + len(footer).to_bytes(4, "little") + MAGIC


def only_row_group(file: pa.Buffer) -> RowGroup:
    """That of a file which we or Arrow wrote, with no page index and no Bloom filter."""
    (group,) = thrift.items(footer_of(file), 4)
    chunks = []
    for column in thrift.items(group, 1):
        description = column[3][1]
        start = description.get(DICTIONARY_OFFSET, description[DATA_OFFSET])[1]
        chunks.append(Chunk([file.slice(start, description[STORED_SIZE][1])], _moved(description, -start)))
    return RowGroup(group[3][1], chunks)


def _moved(description: Struct, distance: int) -> Struct:
    offsets = description.keys() & (DATA_OFFSET, DICTIONARY_OFFSET)
    return description | {number: (I64, description[number][1] + distance) for number in offsets}
