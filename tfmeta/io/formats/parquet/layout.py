"""How the chosen columns of a schema lie in Parquet's own columns, the leaves, and what they take in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from tfmeta.columns import Kind, column_type
from tfmeta.columns.types import PLAIN_TEXT
from tfmeta.io.formats.parquet.fillers import may_have_fillers
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema

CODE_BYTES = 4
_NUMBER_WIDTHS = {own.id: own.byte_width for own in (pa.int32(), pa.int64(), pa.float32(), pa.float64())}


class _Leaf(NamedTuple):
    """One of Parquet's columns.

    Attributes:
        width: Its bytes for a value in memory, beyond any text.
        slots: How many values the fixed-size lists around it take in memory, even when they are null.
        is_codable: It can be read as a dictionary.
        is_dictionary: It is one anyway.
        has_uncounted_slots: Those lists are inside other lists, so the footer does not tell how many there are.
    """

    number: int
    width: int
    is_text: bool
    is_codable: bool
    is_dictionary: bool
    counts_nanoseconds: bool
    slots: int = 1
    has_uncounted_slots: bool = False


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
    nanosecond_leaves: list[int]
    with_fillers: list[str]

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


_last_layout: tuple[pa.Schema, ReadRequest, Layout] | None = None


def layout_of(schema: pa.Schema, request: ReadRequest, origin: str) -> Layout:
    """Remembers the last answer, since thousands of small files mostly share one schema."""
    global _last_layout
    last = _last_layout
    if last is None or last[1] is not request or not last[0].equals(schema):
        last = _last_layout = (schema, request, _work_out_layout(schema, request, origin))
    return last[2]


def _work_out_layout(schema: pa.Schema, request: ReadRequest, origin: str) -> Layout:
    chosen = chosen_columns(schema, request, origin)
    wanted = range(len(schema)) if chosen is None else set(chosen)
    spans, uneven, to_check, nanosecond_leaves = [], [], [], []
    row_bytes = count = place = 0
    for position, arrow_type in enumerate(schema.types):
        if (
            width := _NUMBER_WIDTHS.get(arrow_type.id)
        ) is not None:  # Most columns of a wide table are spared the rest.
            count += 1
            if position in wanted:
                spans.append(range(count - 1, count))
                row_bytes, place = row_bytes + width, place + 1
            continue
        own = [leaf._replace(number=number) for number, leaf in enumerate(_leaves(arrow_type), count)]
        count += len(own)
        if position not in wanted:
            continue
        spans.append(range(count - len(own), count))
        if column_type(arrow_type).kind in (Kind.INT, Kind.FLOAT) and type(arrow_type) is pa.DataType:
            row_bytes += own[0].width
        else:
            uneven += own
            to_check.append(place)
        nanosecond_leaves += [leaf.number for leaf in own if leaf.counts_nanoseconds]
        place += 1
    kept, leaves = chosen_schema(schema, chosen), None if chosen is None else list(chain.from_iterable(spans))
    with_fillers = [field.name for field in map(kept.field, to_check) if may_have_fillers(field)]
    return Layout(kept, kept.names, spans, leaves, row_bytes, uneven, to_check, nanosecond_leaves, with_fillers)


def _leaves(arrow_type: pa.DataType) -> Iterator[_Leaf]:
    """Parquet's columns for a type, in order and not yet numbered."""
    if isinstance(arrow_type, pa.BaseExtensionType):
        yield from (leaf._replace(is_codable=False) for leaf in _leaves(arrow_type.storage_type))
    elif isinstance(arrow_type, pa.StructType):
        yield from chain.from_iterable(_leaves(child.type) for child in arrow_type)
    elif isinstance(arrow_type, pa.FixedSizeListType):
        yield from (leaf._replace(slots=leaf.slots * arrow_type.list_size) for leaf in _leaves(arrow_type.value_type))
    elif arrow_type.num_fields:
        for leaf in _leaves(arrow_type.field(0).type):
            yield leaf._replace(slots=1, has_uncounted_slots=leaf.has_uncounted_slots or leaf.slots > 1)
    else:
        yield _Leaf(
            number=0,
            width=width_of(arrow_type),
            is_text=_is_text(arrow_type),
            is_codable=arrow_type.id in PLAIN_TEXT,
            is_dictionary=isinstance(arrow_type, pa.DictionaryType),
            counts_nanoseconds=isinstance(arrow_type, pa.TimestampType) and arrow_type.unit == "ns",
        )


def _is_text(arrow_type: pa.DataType) -> bool:
    return column_type(arrow_type).kind is Kind.BYTES and not isinstance(arrow_type, pa.FixedSizeBinaryType)


def width_of(arrow_type: pa.DataType) -> int:
    if _is_text(arrow_type):
        return CODE_BYTES
    return 1 if pa.types.is_null(arrow_type) else max(int(arrow_type.bit_width) // 8, 1)
