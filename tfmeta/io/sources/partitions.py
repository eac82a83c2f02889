"""Hive partition columns: directories named key=value, whose value holds for every row below them."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind, LogicalType, Mask, to_arrow
from tfmeta.columns.decimals import from_digits
from tfmeta.columns.times import UNIT_NAMES
from tfmeta.errors import Notice, ReadError
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.sources.partition_times import as_array, common_type, parse_time, unit_of_bounds
from tfmeta.storage import Entry

_NULL = "__HIVE_DEFAULT_PARTITION__"
_MARK = {b"tfmeta.partition": b""}
_PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,17}"
_TRUTH = {"true": "1", "false": "0"}


class Partition(NamedTuple):
    """One column's value for one file, as an array of one. It is null if `unreadable` text stood for it."""

    name: str
    value: pa.Array
    unreadable: bytes | None = None
    cause: str = ""

    @property
    def field(self) -> pa.Field:
        return pa.field(self.name, self.value.type, metadata=_MARK)


def is_partition(field: pa.Field) -> bool:
    """Whether a column of a batch came from its file's path, and so is not in the file's records."""
    return bool(field.metadata == _MARK)


class FolderValues(NamedTuple):
    """The key=value directories above some files.

    Attributes:
        pairs: For each file, its keys and their text.
        typed: For each key, the value of each text.
        added: The keys that become columns.
    """

    pairs: list[dict[str, bytes | None]]
    typed: dict[str, Mapping[bytes | None, Partition]]
    added: set[str]


def folder_values(entries: Sequence[Entry], request: ReadRequest) -> FolderValues:
    """A directory that a listing or a wildcard found always adds a column.

    One that the user spelled out, and so might be any ancestor, does if the schema has the feature or the files
    differ in it, as after a shell's glob.
    """
    if not any("=" in entry.location.name for entry in entries):
        return FolderValues([{}] * len(entries), {}, set())
    pairs = [keys_in(_as_file(entry.location.name, entry)) for entry in entries]
    found = {key for entry in entries if entry.depth for key in keys_in(_as_file(_found_part(entry), entry))}
    values: dict[str, set[bytes | None]] = defaultdict(set)
    for own in pairs:
        for key, value in own.items():
            values[key].add(value)
    typed = {key: _typed(key, seen, request.types.get(key)) for key, seen in values.items()}
    added = {
        key
        for key, seen in values.items()
        if key in request.types or (request.keep_others and (key in found or len(seen) > 1))
    }
    return FolderValues(pairs, typed, added)


def _as_file(name: str, entry: Entry) -> str:
    """The root of a table may be a partition's directory itself."""
    return f"{name}/" if entry.is_folder else name


def _steps(name: str) -> list[str]:
    return name.replace(os.sep, "/").split("/")


def _found_part(entry: Entry) -> str:
    return "/".join(_steps(entry.location.name)[-entry.depth :])


def keys_in(name: str) -> dict[str, bytes | None]:
    """The key=value directories in a file's path, with their escapes decoded."""
    from urllib.parse import unquote, unquote_to_bytes

    pairs: dict[str, bytes | None] = {}
    for key, equals, value in (step.partition("=") for step in _steps(name)[:-1]):
        if key and equals:
            own = None if value == _NULL else unquote_to_bytes(os.fsencode(value))
            if pairs.setdefault(unquote(os.fsencode(key)), own) != own:
                raise ReadError(f"{name}: the path gives the partition column {key!r} two values")
    return pairs


def _typed(key: str, values: set[bytes | None], expected: Expected | None) -> Mapping[bytes | None, Partition]:
    if expected is not None and expected.logical not in (None, LogicalType.STRING):
        return _of_logical_type(key, values, expected)
    kind = None if expected is None else expected.kind
    if kind is None:
        plain = all(re.fullmatch(_PLAIN_INTEGER, value.decode("latin-1")) for value in values if value is not None)
        kind = Kind.INT if plain and values != {None} else Kind.BYTES
    if kind is Kind.INT and (times := _times(key, values, expected)) is not None:
        return times
    if kind in (Kind.INT, Kind.FLOAT):
        return {value: _number(key, value, kind) for value in values}
    return {value: _text(key, value) for value in values}


def _of_logical_type(key: str, values: set[bytes | None], expected: Expected) -> Mapping[bytes | None, Partition]:
    texts = list(values)
    typed, failed = as_logical_type(
        key, pa.array([text.decode(errors="replace") if text else None for text in texts], pa.string()), expected
    )
    cause = unreadable_name(expected)
    return {
        text: Partition(key, typed[at : at + 1], text if failed[at] else None, cause) for at, text in enumerate(texts)
    }


def as_logical_type(key: str, names: pa.Array, expected: Expected) -> tuple[pa.Array, Mask]:
    """Partition values, read as the cells of a CSV file are, and which of them are null because they cannot be."""
    from tfmeta.io.formats.text.json_tokens import cell_tokens
    from tfmeta.io.formats.text.numbers import POINT
    from tfmeta.io.formats.text.scalars import scalars

    typed, failed = scalars(cell_tokens(names, brackets=False), expected, POINT, (key,))
    if expected.logical is LogicalType.DECIMAL:
        typed = from_digits(typed)
    return typed, np.zeros(len(names), np.bool_) if failed is None else failed


def unreadable_name(expected: Expected) -> str:
    assert expected.logical is not None
    return f"a partition's value that is no {expected.logical.noun}"


def _times(key: str, values: set[bytes | None], expected: Expected | None) -> Mapping[bytes | None, Partition] | None:
    """The values of an INT feature as dates or timestamps. None if there are none, or more that are integers."""
    times = {value: time for value in values if value and (time := parse_time(value)) is not None}
    if not times or len(times) < sum(not _number(key, value, Kind.INT).value.null_count for value in values - {*times}):
        return None
    time_type, partitions = common_type(times.values()), {}
    if expected is not None and isinstance(time_type, pa.TimestampType):
        unit = unit_of_bounds(expected.bounds, times.values(), time_type.unit)
        if unit != time_type.unit:
            time_type = pa.timestamp(unit, time_type.tz)
            message = f"the partition column {key!r} is counted in {UNIT_NAMES[unit]}, as its bounds seem to be"
            warnings.warn(f"{message}; time_constraints give bounds that need no unit", Notice, 2)
    for value in values:
        array = as_array(times[value], time_type) if value and value in times else None
        if array is None:
            cause = "a partition directory's name that is no date or time"
            partitions[value] = Partition(key, pa.nulls(1, time_type), value or None, cause)
        else:
            partitions[value] = Partition(key, array)
    return partitions


def typed_by_schema(files: Sequence[Sequence[Partition]], request: ReadRequest) -> list[tuple[Partition, ...]]:
    """Partition values that another library left as text, typed as the names of directories are."""
    numeric = {name for name, expected in request.types.items() if expected.kind in (Kind.INT, Kind.FLOAT)}

    def is_untyped(partition: Partition) -> bool:
        return partition.name in numeric and partition.value.type in (pa.string(), pa.large_string())

    def text_of(partition: Partition) -> bytes | None:
        return None if partition.value.null_count else partition.value[0].as_py().encode()

    values: dict[str, set[bytes | None]] = defaultdict(set)
    for partition in filter(is_untyped, chain.from_iterable(files)):
        values[partition.name].add(text_of(partition))
    typed = {key: _typed(key, seen, request.types[key]) for key, seen in values.items()}
    return [tuple(typed[each.name][text_of(each)] if is_untyped(each) else each for each in own) for own in files]


def _strings(value: bytes, arrow_type: pa.DataType) -> pa.Array:
    offsets = np.array([0, len(value)], np.int32)
    return pa.Array.from_buffers(arrow_type, 1, [None, pa.py_buffer(offsets), pa.py_buffer(value)])


def _text(key: str, value: bytes | None) -> Partition:
    if value is None:
        return Partition(key, pa.nulls(1, pa.string()))
    is_text = value.decode(errors="ignore").encode() == value
    return Partition(key, _strings(value, pa.string() if is_text else pa.binary()))


def _number(key: str, value: bytes | None, kind: Kind) -> Partition:
    from tfmeta.columns.strings import parse_floats, parse_integers

    nothing = pa.nulls(1, pa.int64() if kind is Kind.INT else pa.float64())
    if not value:
        return Partition(key, nothing)
    if kind is Kind.INT and re.fullmatch(_PLAIN_INTEGER, value.decode("latin-1")):  # Far quicker, for one value.
        return Partition(key, to_arrow(np.array([int(value)], np.int64)))
    if kind is Kind.INT:
        text = value.decode("latin-1").lower()
        spelled = re.sub(r"(?<=[0-9])\.0*$", "", _TRUTH.get(text, text)).encode()
        integers, parsed = parse_integers(_strings(spelled, pa.binary()))
        numbers, noun = to_arrow(integers), "integer"
    else:
        floats, parsed = parse_floats(_strings(value, pa.binary()))
        numbers, noun = to_arrow(floats), "number"
    if parsed[0]:
        return Partition(key, numbers)
    return Partition(key, nothing, value, f"a partition directory's name that is no {noun}")


def with_partitions(batch: Batch, partitions: Sequence[Partition]) -> Batch:
    """The batch with those of the columns that the file does not have itself."""
    data, failures, rows = batch.data, list(batch.failures), batch.data.num_rows
    malformed = [failure.rows for failure in failures if not failure.feature]
    sound = ~np.isin(np.arange(rows), np.concatenate(malformed)) if malformed else None
    codes = to_arrow(np.zeros(rows, np.int32), sound)
    for partition in partitions:
        if not batch.lacks(partition.name):
            continue
        column = _repeated(partition.value, codes)
        data = data.append_column(partition.field.with_type(column.type), column)
        if partition.unreadable is not None and rows:
            blamed = np.arange(rows) if sound is None else np.flatnonzero(sound)
            raw = _text(partition.name, partition.unreadable).value.take(codes.drop_null())
            failures.append(ParseFailure((partition.name,), blamed, raw, partition.cause))
    return replace(batch, data=data, failures=tuple(failures))


def _repeated(value: pa.Array, codes: pa.Array) -> pa.Array:
    if value.null_count:
        return pa.nulls(len(codes), value.type)
    if value.type in (pa.string(), pa.binary()):
        return pa.DictionaryArray.from_arrays(codes, value, safe=False)
    return value.take(codes) if codes.null_count else pa.repeat(value[0], len(codes))
