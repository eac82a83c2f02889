"""What a Parquet file's footer says, and how each row group is best read."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import Any, NamedTuple

import pyarrow as pa

# pyarrow.parquet exports this same class, but imports every cloud client on the way.
from pyarrow._parquet import ParquetReader

from tfmeta.columns import Kind, column_type
from tfmeta.columns.types import PLAIN_TEXT
from tfmeta.errors import ReadError
from tfmeta.io.files import InputFile
from tfmeta.io.limits import check_column_count
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema

_CODE_BYTES = 4
_FRAME_BYTES = 12  # The two magic numbers and the footer's length.


class _Leaf(NamedTuple):
    """One of Parquet's columns. `width` is its bytes for a value in memory, beyond any text."""

    number: int
    width: int
    is_text: bool
    is_codable: bool


@dataclass(frozen=True, slots=True)
class Group:
    """A row group. `stored` and `decoded` are its sizes on disk and, roughly, in memory."""

    index: int
    first_row: int
    rows: int
    stored: int
    decoded: int
    dictionaries: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Layout:
    """The chosen columns of a schema, and the leaves of each. `to_check` are those that can be unsafe when damaged."""

    schema: pa.Schema
    names: list[str]
    spans: list[range]
    leaves: list[int] | None
    row_bytes: int
    uneven: list[_Leaf]
    to_check: list[int]

    def only(self, positions: list[int]) -> "Layout":
        """The layout for reading fewer columns, in batches as long as before."""
        unsafe, spans = set(self.to_check), [self.spans[position] for position in positions]
        return replace(
            self,
            schema=chosen_schema(self.schema, positions),
            names=[self.names[position] for position in positions],
            spans=spans,
            leaves=list(chain.from_iterable(spans)),
            to_check=[place for place, position in enumerate(positions) if position in unsafe],
        )


def open_reader(source: Any, **options: Any) -> Any:
    reader = ParquetReader()
    options = {"pre_buffer": False, **options}
    reader.open(source, page_checksum_verification=True, arrow_extensions_enabled=True, **options)
    return reader


class Footer:
    def __init__(self, file: InputFile, source: Any, request: ReadRequest) -> None:
        self.file = file
        with file.reading(f"the Parquet footer, which should end at byte {file.size:,},"):
            reader = open_reader(source)
            self.metadata = reader.metadata
            check_column_count(self.metadata.num_columns, file.name)
            self.layout = _layout(reader.schema_arrow, request, file.name)

    def only(self, positions: list[int]) -> "Footer":
        narrowed = copy.copy(self)
        narrowed.layout = self.layout.only(positions)
        return narrowed

    def strip(self, positions: list[int], groups: Sequence[Group]) -> tuple["Footer", list[Group]]:
        """Like `only`, but with the groups sized for these columns alone, so that their batches are longer."""
        narrow, share = self.only(positions), len(positions) / len(self.layout.names)
        layout, leaves, unsafe = narrow.layout, set(narrow.layout.leaves or ()), set(narrow.layout.to_check)
        widths = [_leaf(0, own, False).width for place, own in enumerate(layout.schema.types) if place not in unsafe]
        uneven = [leaf for leaf in layout.uneven if leaf.number in leaves]
        narrow.layout = replace(layout, row_bytes=sum(widths), uneven=uneven)
        return narrow, [
            replace(narrow._group(old.index, old.first_row), stored=round(old.stored * share)) for old in groups
        ]

    def groups(self, part: int, parts: int) -> list[Group]:
        """One of `parts` equal runs of the row groups, without those that have no rows."""
        with self.file.reading("the Parquet footer"):
            rows = [self.metadata.row_group(index).num_rows for index in range(self.metadata.num_row_groups)]
            if sum(rows) != self.metadata.num_rows or min(rows, default=0) < 0:
                raise ReadError(
                    f"{self.file.name}: the Parquet footer is damaged: it counts {self.metadata.num_rows:,} rows, "
                    f"but its row groups hold {sum(rows):,}"
                )
            starts = [0, *accumulate(rows)]
            run = range(len(rows) * part // parts, len(rows) * (part + 1) // parts)
            filled = [index for index in run if rows[index]]
            if filled and self.metadata.serialized_size + _FRAME_BYTES == self.file.size:
                raise ReadError(f"{self.file.name}: this only sums up other Parquet files; name those instead")
            if filled and self.layout.uneven:
                self._check_chunks(filled)
            return [self._group(index, starts[index]) for index in filled]

    def _check_chunks(self, groups: list[int]) -> None:
        """Raise if the description of a chunk is damaged. Asking pyarrow for such a one aborts the process.

        Planning a pre-buffered read looks at the same descriptions under a guard. The file is closed by then, so
        that the read goes no further.
        """
        with self.file.open() as source:
            reader = open_reader(source, metadata=self.metadata, pre_buffer=True)
        try:
            next(reader.iter_batches(1, groups, [leaf.number for leaf in self.layout.uneven], False))
        except (OSError, ValueError) as error:
            if "closed" not in str(error):
                raise

    def _group(self, index: int, first_row: int) -> Group:
        group = self.metadata.row_group(index)
        rows = group.num_rows
        decoded, dictionaries = rows * self.layout.row_bytes, []
        for leaf in self.layout.uneven:
            chunk = group.column(leaf.number)
            decoded += chunk.num_values * leaf.width + (chunk.total_uncompressed_size if leaf.is_text else 0)
            if leaf.is_codable and _holds_codes(chunk):
                dictionaries.append(leaf.number)
        stored = self.file.size * rows // max(self.metadata.num_rows, 1)
        return Group(index, first_row, rows, stored, decoded, tuple(dictionaries))


def _holds_codes(chunk: Any) -> bool:
    """Whether a chunk is mostly dictionary codes. Arrow would hash every string of one that gave its dictionary up."""
    if not chunk.has_dictionary_page:  # Some writers leave its offset out.
        return any(encoding.endswith("_DICTIONARY") for encoding in chunk.encodings)
    data_pages = chunk.total_compressed_size - (chunk.data_page_offset - chunk.dictionary_page_offset)
    return bool(data_pages <= _CODE_BYTES * chunk.num_values + 1024)


_last_layout: tuple[pa.Schema, ReadRequest, Layout] | None = None


def _layout(schema: pa.Schema, request: ReadRequest, origin: str) -> Layout:
    """Remembers the last answer, since thousands of small files mostly share one schema."""
    global _last_layout
    last = _last_layout
    if last is None or last[1] is not request or not last[0].equals(schema):
        last = _last_layout = (schema, request, _work_out_layout(schema, request, origin))
    return last[2]


def _work_out_layout(schema: pa.Schema, request: ReadRequest, origin: str) -> Layout:
    chosen = chosen_columns(schema, request, origin)
    wanted = range(len(schema)) if chosen is None else set(chosen)
    spans, uneven, to_check = [], [], []
    row_bytes = count = place = 0
    for position, arrow_type in enumerate(schema.types):
        own = [_leaf(count + offset, *found) for offset, found in enumerate(_leaf_types(arrow_type, True))]
        count += len(own)
        if position not in wanted:
            continue
        spans.append(range(count - len(own), count))
        if column_type(arrow_type).kind in (Kind.INT, Kind.FLOAT) and type(arrow_type) is pa.DataType:
            row_bytes += own[0].width
        else:
            uneven += own
            to_check.append(place)
        place += 1
    kept, leaves = chosen_schema(schema, chosen), None if chosen is None else list(chain.from_iterable(spans))
    return Layout(kept, kept.names, spans, leaves, row_bytes, uneven, to_check)


def _leaf_types(arrow_type: pa.DataType, may_change: bool) -> Iterator[tuple[pa.DataType, bool]]:
    """The types of Parquet's columns in order, each with whether it may be read as another type."""
    if isinstance(arrow_type, pa.BaseExtensionType):
        yield from _leaf_types(arrow_type.storage_type, False)
    elif arrow_type.num_fields:
        for index in range(arrow_type.num_fields):
            yield from _leaf_types(arrow_type.field(index).type, may_change)
    else:
        yield arrow_type, may_change


def _leaf(index: int, arrow_type: pa.DataType, may_change: bool) -> _Leaf:
    if column_type(arrow_type).kind is Kind.BYTES and not isinstance(arrow_type, pa.FixedSizeBinaryType):
        return _Leaf(index, _CODE_BYTES, True, may_change and arrow_type.id in PLAIN_TEXT)
    return _Leaf(index, 1 if pa.types.is_null(arrow_type) else max(arrow_type.bit_width // 8, 1), False, False)
