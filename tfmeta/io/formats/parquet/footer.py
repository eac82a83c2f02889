"""What a Parquet file's footer says, and how each row group is best read."""

import copy
import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tfmeta.errors import ReadError
from tfmeta.io.files import InputFile
from tfmeta.io.formats.pandas_index import named_range_index
from tfmeta.io.formats.parquet.dictionaries import gave_up_short_words, holds_codes, may_repeat_words
from tfmeta.io.formats.parquet.int96 import exact_schema, far_columns
from tfmeta.io.formats.parquet.layout import layout_of, width_of
from tfmeta.io.limits import MAX_NESTING, check_column_count
from tfmeta.io.request import ReadRequest

_FRAME_BYTES = 12  # The two magic numbers and the footer's length.
_SCANNED_ROWS = 1 << 15
_ENDS = (b"PAR1", b"PARE")
_OPTIONS: dict[str, Any] = {"pre_buffer": False, "page_checksum_verification": True, "arrow_extensions_enabled": True}
if "schema_depth_limit" in inspect.signature(pq.ParquetFile).parameters:  # Older versions have no limit.
    _OPTIONS["schema_depth_limit"] = 4 * MAX_NESTING  # A list takes two levels, and our own limit should speak first.


@dataclass(frozen=True, slots=True)
class Group:
    """A row group. `stored` and `decoded` are its sizes on disk and, roughly, in memory.

    If it `may_swell`, it can decode to any multiple of that, and only decoding tells.
    `partly_coded` are the leaves of strings that are decoded as plain ones, though some repeat under codes.
    """

    index: int
    first_row: int
    rows: int
    stored: int
    decoded: int
    dictionaries: tuple[int, ...]
    may_swell: bool
    partly_coded: tuple[int, ...]


def open_reader(source: Any, **options: Any) -> Any:
    """The reader under `ParquetFile`, which picks columns by their dotted names and so takes "a.b" for a's child."""
    reader = pq.ParquetReader()
    reader.open(source, **(_OPTIONS | options))
    return reader


class Footer:
    def __init__(self, file: InputFile, source: Any, request: ReadRequest) -> None:
        self.file = file
        with file.reading(f"the Parquet footer, which should end at byte {file.size:,},"):
            try:
                reader = open_reader(source)
            except (OSError, pa.ArrowException):
                file.check_end(_ENDS, "Parquet")
                raise
            self.metadata = reader.metadata
            check_column_count(self.metadata.num_columns, file.name)
            self.schema = schema = reader.schema_arrow
            self.layout = layout_of(schema, request, file.name)
            self.far_columns = far_columns(self.layout, self.metadata, request, partial(self._times_of, source))
        if self.far_columns:
            self.layout = replace(self.layout, schema=exact_schema(self.layout.schema, self.far_columns))
        index = named_range_index(schema, request)
        self.index = index if index is not None and len(index.values) == self.metadata.num_rows else None

    def _times_of(self, source: Any, leaf: int, unit: str) -> Iterator[pa.Array]:
        """All the rows of one INT96 column."""
        with self.file.reading(f"column {self.metadata.schema.column(leaf).path!r}"):
            reader = open_reader(source, metadata=self.metadata, buffer_size=1 << 22, coerce_int96_timestamp_unit=unit)
            for data in reader.iter_batches(_SCANNED_ROWS, range(self.metadata.num_row_groups), [leaf], False):
                yield data.column(0)

    def only(self, positions: list[int]) -> "Footer":
        narrowed = copy.copy(self)
        narrowed.layout = self.layout.only(positions)
        return narrowed

    def strip(self, positions: list[int], groups: Sequence[Group]) -> tuple["Footer", list[Group]]:
        """Like `only`, but with the groups sized for these columns alone, so that their batches are longer."""
        narrow, share = self.only(positions), len(positions) / len(self.layout.names)
        layout, leaves, unsafe = narrow.layout, set(narrow.layout.leaves or ()), set(narrow.layout.to_check)
        widths = [width_of(own) for place, own in enumerate(layout.schema.types) if place not in unsafe]
        uneven = [leaf for leaf in layout.uneven if leaf.number in leaves]
        narrow.layout = replace(layout, row_bytes=sum(widths), uneven=uneven)
        return narrow, [
            replace(narrow._group(old.index, old.first_row), stored=round(old.stored * share)) for old in groups
        ]

    def group_rows(self) -> list[int]:
        """The number of rows in each row group."""
        with self.file.reading("the Parquet footer"):
            rows = [self.metadata.row_group(index).num_rows for index in range(self.metadata.num_row_groups)]
            if sum(rows) != self.metadata.num_rows or min(rows, default=0) < 0:
                raise ReadError(
                    f"{self.file.name}: the Parquet footer is damaged: it counts {self.metadata.num_rows:,} rows, "
                    f"but its row groups hold {sum(rows):,}"
                )
            return rows

    def groups(self, start: int, stop: int | None) -> list[Group]:
        """A run of the row groups, without those that have no rows."""
        rows = self.group_rows()
        starts = [0, *accumulate(rows)]
        filled = [index for index in range(len(rows))[start:stop] if rows[index]]
        with self.file.reading("the Parquet footer"):
            if filled and self.metadata.serialized_size + _FRAME_BYTES == self.file.size:
                raise ReadError(f"{self.file.name}: this only sums up other Parquet files; name those instead")
            if filled and self.layout.uneven:
                self._check_chunks(filled, [leaf.number for leaf in self.layout.uneven])
            return [self._group(index, starts[index]) for index in filled]

    def unmeasured_groups(self) -> list[Group]:
        """All row groups, at a small part of the cost of `groups`. They can be decoded only after `strip`."""
        rows = self.group_rows()
        if self.layout.uneven:
            with self.file.reading("the Parquet footer"):
                self._check_chunks(list(range(len(rows))), [leaf.number for leaf in self.layout.uneven])
        places = enumerate(zip(accumulate(rows, initial=0), rows, strict=False))
        return [Group(index, first_row, own, 0, 0, (), False, ()) for index, (first_row, own) in places]

    def _check_chunks(self, groups: list[int], leaves: list[int]) -> None:
        """Raise if the description of a chunk is damaged. Asking pyarrow for such a one aborts the process.

        Planning a pre-buffered read looks at the same descriptions, and raises an OSError for a damaged one. The
        file is closed by then, so that the read goes no further: that is the ArrowInvalid.
        """
        with self.file.open() as source:
            reader = open_reader(source, metadata=self.metadata, pre_buffer=True)
        with suppress(pa.ArrowInvalid):
            next(reader.iter_batches(1, groups, leaves, False))

    def chunks(self, group: int) -> list[Any]:
        """pyarrow's descriptions of the chosen columns of a row group."""
        leaves = list(chain.from_iterable(self.layout.spans))
        self._check_chunks([group], leaves)
        return list(map(self.metadata.row_group(group).column, leaves))

    def _group(self, index: int, first_row: int) -> Group:
        group = self.metadata.row_group(index)
        rows = group.num_rows
        decoded, dictionaries, may_swell = rows * self.layout.row_bytes, [], False
        partly_coded = []
        for leaf in self.layout.uneven:
            chunk = group.column(leaf.number)
            decoded += max(chunk.num_values, rows * leaf.slots) * leaf.width
            may_swell |= leaf.has_uncounted_slots
            if not leaf.is_text:
                continue
            decoded += chunk.total_uncompressed_size
            if "DELTA_BYTE_ARRAY" in chunk.encodings:  # A string is stored without what it shares with the last.
                may_swell = True
            elif leaf.is_codable and holds_codes(chunk):
                if not gave_up_short_words(chunk, self.file):
                    dictionaries.append(leaf.number)
            elif not leaf.is_codable and not leaf.is_dictionary:
                may_swell |= holds_codes(chunk)
            is_spelled_out = not leaf.is_dictionary and leaf.number not in dictionaries[-1:]
            if is_spelled_out and may_repeat_words(chunk, self.file):
                partly_coded.append(leaf.number)
        stored = self.file.size * rows // max(self.metadata.num_rows, 1)
        # Every batch would copy a whole dictionary, and those of a group that may swell are short.
        as_codes = () if may_swell else tuple(dictionaries)
        return Group(index, first_row, rows, stored, decoded, as_codes, may_swell, tuple(partly_coded))
