"""Finding the records of a TFRecord file, and decoding Examples and SequenceExamples into Arrow columns."""

import struct
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core
from tfmeta._native.crc import Bytes, fallback_masked_crcs

Offsets = NDArray[np.int64]
# Whether it is a feature list, and its name.
Key = tuple[bool, str]

# A record is its length, the checksum of that, the payload, and the checksum of that.
HEADER = struct.Struct("<QI")
FRAME_BYTES = HEADER.size + 4

# A kind is an index into these: its field number in a Feature, or 0 for none.
KIND_NAMES = (None, "bytes_list", "float_list", "int64_list")
VALUE_TYPES = (pa.null(), pa.large_binary(), pa.float32(), pa.int64())
_LIST_TYPES = tuple(map(pa.large_list, VALUE_TYPES))
_STEP_TYPES = tuple(map(pa.large_list, (pa.null(), *_LIST_TYPES[1:])))
_MAX_ENTRIES = 1_000_000  # In one record, as in the native parser.


class Misfits(NamedTuple):
    """The rows in which a feature has one and the same wrong kind, and the list that each holds."""

    kind: int
    rows: Offsets
    lists: pa.Array


class Decoded(NamedTuple):
    """One feature. Without a kind it is Arrow's nulls or, as a feature list, lists of them.

    If it is scattered, `array` leaves out the rows in which it is null, and `rows` are the others.
    """

    kind: int
    array: pa.Array
    misfits: list[Misfits]
    rows: Offsets | None = None


class Scattering(NamedTuple):
    """Which features of the context to scatter: those of `names`, or else all but those."""

    names: Collection[str] = ()
    takes_names: bool = True

    def takes(self, key: Key) -> bool:
        return not key[0] and (key[1] in self.names) == self.takes_names


NO_SCATTERING = Scattering()


class Examples(NamedTuple):
    """The first `rows` records. `columns` is None if there are too many."""

    rows: int
    columns: dict[Key, Decoded] | None
    malformed: Offsets | None


def record_offsets(data: Bytes) -> Offsets:
    """Where each whole record starts, and where the last ends. It stops at a length whose checksum is wrong."""
    offsets: Offsets = fallback_record_offsets(data) if core is None else core.record_offsets(data)
    return offsets


def fallback_record_offsets(data: Bytes) -> Offsets:
    content, position, offsets, claimed = data.data, 0, [0], []
    while position + FRAME_BYTES <= len(content):
        length, checksum = HEADER.unpack_from(content, position)
        if (position := position + FRAME_BYTES + length) <= len(content):
            offsets.append(position)
            claimed.append(checksum)
    found = np.array(offsets, np.int64)
    wrong = np.flatnonzero(fallback_masked_crcs(data, found[:-1], found[:-1] + 8) != np.array(claimed, np.uint32))
    return found[: wrong[0] + 1] if len(wrong) else found


def count_intact(data: Bytes, offsets: Offsets) -> int:
    """How many records come before the first whose payload does not match its checksum."""
    return fallback_count_intact(data, offsets) if core is None else int(core.count_intact(data, offsets))


def fallback_count_intact(data: Bytes, offsets: Offsets) -> int:
    ends = offsets[1:] - 4
    claimed = data[ends[:, None] + np.arange(4)].view("<u4").ravel()
    wrong = np.flatnonzero(fallback_masked_crcs(data, offsets[:-1] + HEADER.size, ends) != claimed)
    return int(wrong[0]) if len(wrong) else len(ends)


def decode_examples(
    data: Bytes,
    offsets: Offsets,
    kinds: Mapping[Key, int],
    keep_others: bool,
    max_columns: int,
    max_cells: int,
    scattering: Scattering = NO_SCATTERING,
) -> Examples:
    """Decode records until rows times the columns that are not scattered reach `max_cells`, which bounds memory.

    A feature must have the kind that `kinds` gives it or, failing that, the first that it is seen with. In a row
    where it has another, it is null. Features that `kinds` does not name are dropped, unless `keep_others`.
    """
    if core is None:
        return fallback_decode_examples(data, offsets, kinds, keep_others, max_columns, max_cells, scattering)
    rows, exported, malformed = core.decode_examples(
        data, offsets, kinds, keep_others, max_columns, max_cells, *scattering
    )
    if exported is None:
        return Examples(rows, None, None)
    counting = pa.py_buffer(np.arange(max([rows, *(lists[1][0] for _, _, lists, _, _ in exported)]) + 1))
    columns = {}
    for name, steps, lists, misfits, present in exported:
        kind = lists[0]
        array = _import_lists(lists, counting) if kind else pa.nulls(lists[1][0])
        if steps is not None:
            array = _import_level(_STEP_TYPES[kind], steps, array, counting)
        others = [Misfits(found[0], blamed, _import_lists(found, counting)) for blamed, found in misfits]
        own_rows = None if present is None else np.frombuffer(present, np.int64)
        columns[steps is not None, name] = Decoded(kind, array, others, own_rows)
    return Examples(rows, columns, malformed)


def _import_lists(lists: tuple[Any, ...], counting: pa.Buffer) -> pa.Array:
    kind, level, count, string_offsets, data = lists
    buffers = [None, *([] if string_offsets is None else [pa.py_buffer(string_offsets)]), pa.py_buffer(data)]
    return _import_level(_LIST_TYPES[kind], level, pa.Array.from_buffers(VALUE_TYPES[kind], count, buffers), counting)


def _import_level(list_type: pa.DataType, level: tuple[Any, ...], items: pa.Array, counting: pa.Buffer) -> pa.Array:
    """A level without offsets has one item in each list, and all such levels share the offsets `counting`."""
    length, null_count, validity, offsets = level
    buffers = [pa.py_buffer(validity) if null_count else None, counting if offsets is None else pa.py_buffer(offsets)]
    return pa.Array.from_buffers(list_type, length, buffers, null_count, children=[items])


def fallback_decode_examples(
    data: Bytes,
    offsets: Offsets,
    kinds: Mapping[Key, int],
    keep_others: bool,
    max_columns: int,
    max_cells: int,
    scattering: Scattering = NO_SCATTERING,
) -> Examples:
    rows, whole_columns, malformed = 0, 0, []
    cells: dict[Key, _FeatureCells] = {}
    for record in _parsed(data, offsets):
        if record is None:
            malformed.append(rows)
        elif _overflows(record):
            return Examples(rows + 1, None, None)
        for key, steps in _steps_by_key(record).items():
            if key not in cells and (keep_others or key in kinds):
                if len(cells) == max_columns:
                    return Examples(rows + 1, None, None)
                cells[key] = _FeatureCells(kinds.get(key, 0))
                whole_columns += not scattering.takes(key)
            if key in cells:
                cells[key].add(rows, steps)
        rows += 1
        if rows * whole_columns >= max_cells:
            break
    columns = {
        key: column.scattered() if scattering.takes(key) else column.decoded(rows, sequence=key[0])
        for key, column in cells.items()
    }
    return Examples(rows, columns, np.array(malformed, np.int64))


def first_rows(data: Bytes, offsets: Offsets, max_keys: int) -> dict[Key, int]:
    """The row in which each key first appears, for the first `max_keys` of them. It makes no columns."""
    rows: dict[Key, int] = (fallback_first_rows if core is None else core.first_rows)(data, offsets, max_keys)
    return rows


def fallback_first_rows(data: Bytes, offsets: Offsets, max_keys: int) -> dict[Key, int]:
    rows: dict[Key, int] = {}
    for row, record in enumerate(_parsed(data, offsets)):
        for key in () if _overflows(record) else _steps_by_key(record):
            if len(rows) == max_keys:
                return rows
            rows.setdefault(key, row)
    return rows


def _parsed(data: Bytes, offsets: Offsets) -> Iterator[Any]:
    """Each record as a message, or None if it is malformed."""
    from google.protobuf.message import DecodeError

    from tfmeta.proto.example_pb2 import SequenceExample

    for start, end in pairwise(offsets.tolist()):
        try:
            yield SequenceExample.FromString(data[start + HEADER.size : end - 4].tobytes())
        except (DecodeError, UnicodeDecodeError):
            yield None


def _overflows(record: Any) -> bool:
    return record is not None and len(record.context.entry) + len(record.feature_lists.entry) > _MAX_ENTRIES


def _steps_by_key(record: Any) -> dict[Key, Any]:
    """Of equal keys the last wins. A feature of the context is one step."""
    if record is None:
        return {}
    context = {(False, entry.key): (entry.value,) for entry in record.context.entry}
    return context | {(True, entry.key): entry.value.step for entry in record.feature_lists.entry}


class _FeatureCells:
    """One feature as Python values."""

    def __init__(self, kind: int) -> None:
        self.kind = kind
        self.steps: dict[int, list[Any]] = {}
        self.misfits: dict[int, dict[int, list[Any]]] = {}

    def add(self, row: int, steps: Any) -> None:
        lists = []
        for step in steps:
            name = step.WhichOneof("kind")
            kind, values = KIND_NAMES.index(name), None if name is None else getattr(step, name).value[:]
            self.kind = self.kind or kind
            if kind not in (0, self.kind):
                self.misfits.setdefault(kind, {})[row] = values or []
                return
            lists.append(values)
        self.steps[row] = lists

    def decoded(self, rows: int, sequence: bool) -> Decoded:
        array = pa.array(
            [self.steps.get(row, None if sequence else [None]) for row in range(rows)], _STEP_TYPES[self.kind]
        )
        return Decoded(self.kind, array if sequence else array.values, self._misfits())

    def scattered(self) -> Decoded:
        lists = {row: values for row, (values,) in self.steps.items() if values is not None}
        array = pa.array(list(lists.values()), _STEP_TYPES[self.kind].value_type)
        return Decoded(self.kind, array, self._misfits(), np.array(list(lists), np.int64))

    def _misfits(self) -> list[Misfits]:
        return [
            Misfits(kind, np.array(list(found), np.int64), pa.array(list(found.values()), _LIST_TYPES[kind]))
            for kind, found in sorted(self.misfits.items())
        ]


def in_all_rows(column: Decoded, rows: int) -> pa.Array:
    """A column's array with its nulls, whether it is scattered or not."""
    if column.rows is None:
        return column.array
    if not column.kind:
        return pa.nulls(rows)
    present, splits = np.zeros(rows, np.bool_), np.zeros(rows + 1, np.int64)
    present[column.rows] = True
    splits[column.rows + 1] = np.diff(np.frombuffer(column.array.buffers()[1], np.int64, len(column.rows) + 1))
    buffers = [pa.py_buffer(np.packbits(present, bitorder="little")), pa.py_buffer(splits.cumsum())]
    return pa.Array.from_buffers(column.array.type, rows, buffers, children=[column.array.values])
