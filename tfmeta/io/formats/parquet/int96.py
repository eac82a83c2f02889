"""INT96, the timestamps of Spark, Hive and Impala: a day, and nanoseconds into it.

Arrow gives them as 64 bits of nanoseconds, which wrap outside the years 1677 to 2262. Its milliseconds never wrap,
so the two readings together give the exact time. A column with a time outside those years is counted in microseconds.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, LogicalType, Mask, to_arrow, to_mask, to_numpy
from tfmeta.columns.buffers import sums_between
from tfmeta.columns.times import LARGEST_BOUND_IN_MICROSECONDS
from tfmeta.errors import Notice
from tfmeta.io.batch import ParseFailure
from tfmeta.io.formats.parquet.layout import Layout
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.selection import no_rows
from tfmeta.paths import FeaturePath, dotted

_LAST_MS_IN_NANOSECONDS = 2**63 // 10**6
_LAST_MS_IN_MICROSECONDS = 2**63 // 10**3
# pyarrow 21, for one, writes the nanoseconds of a time before 1970 as negative, which Arrow reads as 2**64 more.
_SHIFT_MICROSECONDS, _SHIFT_DIGITS = divmod(2**64, 1000)
_LIST_TYPES = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
}


class FarLeaf(NamedTuple):
    """An INT96 column that holds a time outside 1677 to 2262 or, if it `is_near`, that only needs a zone.

    `expected` is its feature, if it has one. `by_arrow` says that Arrow's own writer made the file.
    """

    path: FeaturePath
    expected: Expected | None
    by_arrow: bool
    is_near: bool = False

    @property
    def logical(self) -> LogicalType | None:
        """The feature's logical type, if it is one of timestamps. INT96 does not say which it holds, so both fit."""
        logical = None if self.expected is None else self.expected.logical
        return logical if logical in (LogicalType.TIMESTAMP, LogicalType.LOCAL_TIMESTAMP) else None

    def zone(self, stored: pa.DataType) -> str | None:
        if self.logical is None:
            return str(stored.tz) if stored.tz else None
        return (stored.tz or "UTC") if self.logical is LogicalType.TIMESTAMP else None

    @property
    def unit(self) -> str:
        """Nanoseconds only where the feature counts in them. Its far times are then parse failures."""
        if self.expected is None or self.logical is not None:
            return "us"
        large_bound = any(abs(bound or 0) > LARGEST_BOUND_IN_MICROSECONDS for bound in self.expected.bounds)
        return "ns" if large_bound or self.expected.unit == "ns" else "us"


# For each column with a FarLeaf, an entry for each of its leaves.
FarColumns = Mapping[str, list[FarLeaf | None]]
# Gives all of one leaf, in pieces, with its times in a unit.
_Decoder = Callable[[int, str], Iterable[pa.Array]]


class _Times(NamedTuple):
    """Exact times. `digits` are the nanoseconds beyond the microseconds. Null slots are 0 throughout."""

    milliseconds: Indices
    microseconds: Indices
    digits: Indices
    is_far: Mask


def far_columns(layout: Layout, metadata: Any, request: ReadRequest, decode: _Decoder) -> FarColumns:
    """Look through the chosen INT96 columns of a file, of which Parquet keeps no least and greatest value."""
    numbers = [number for number in layout.nanosecond_leaves if metadata.schema.column(number).physical_type == "INT96"]
    by_arrow = bool(numbers) and (metadata.created_by or "").startswith("parquet-cpp")
    if not (is_far := {number: _is_far(partial(decode, number), by_arrow) for number in numbers}):
        return {}

    def to_correct(number: int, path: FeaturePath, expected: Expected | None) -> FarLeaf | None:
        if number not in is_far:
            return None
        leaf = FarLeaf(path, expected, by_arrow, is_near=not is_far[number])
        return leaf if is_far[number] or leaf.logical is not None else None

    found = {}
    for field, span in zip(layout.schema, layout.spans, strict=True):
        if not is_far.keys().isdisjoint(span):
            features = zip(span, _leaf_features(field.type, (field.name,), request.types.get(field.name)), strict=True)
            if any(leaves := [to_correct(number, *feature) for number, feature in features]):
                found[field.name] = leaves
    return found


def _is_far(decode: Callable[[str], Iterable[pa.Array]], by_arrow: bool) -> bool:
    if all((np.abs(_integers(_leaf_of(piece))) < _LAST_MS_IN_NANOSECONDS).all() for piece in decode("ms")):
        return False
    found = False
    for nanoseconds, milliseconds in zip(decode("ns"), decode("ms"), strict=True):
        pair = _leaf_of(nanoseconds), _leaf_of(milliseconds)
        if by_arrow and not np.isin(_times(*pair, by_arrow=False).digits, (0, _SHIFT_DIGITS)).all():
            return False  # Arrow wrote it from nanoseconds, so it fits them.
        found = found or bool(_times(*pair, by_arrow=by_arrow).is_far.any())
        if found and not by_arrow:
            break
    return found


def _leaf_features(
    arrow_type: pa.DataType, path: FeaturePath, expected: Expected | None
) -> Iterator[tuple[FeaturePath, Expected | None]]:
    """The path and the feature of each of Parquet's columns for a type."""
    if isinstance(arrow_type, pa.BaseExtensionType):
        yield from _leaf_features(arrow_type.storage_type, path, expected)
    elif isinstance(arrow_type, pa.StructType):
        features = {} if expected is None else expected.children
        for child in arrow_type:
            yield from _leaf_features(child.type, (*path, child.name), features.get(child.name))
    elif arrow_type.num_fields:
        yield from _leaf_features(arrow_type.field(0).type, path, expected)
    else:
        yield path, expected


def exact_schema(schema: pa.Schema, far: FarColumns) -> pa.Schema:
    """The schema of the batches that `with_exact_times` gives."""
    empty = no_rows(schema)
    return with_exact_times(empty, empty.select(list(far)), far, "")[0].schema


def _leaf_of(array: pa.Array) -> pa.Array:
    while children := _children(array):
        (array,) = children
    return array


def _children(array: pa.Array) -> list[pa.Array]:
    if isinstance(array, pa.ExtensionArray):
        return [array.storage]
    if isinstance(array, pa.StructArray):
        return [array.field(index) for index in range(array.type.num_fields)]
    return [array.values] if array.type.num_fields else []


def _integers(times: pa.Array) -> Indices:
    return np.where(to_mask(times.is_valid()), to_numpy(times), 0) if times.null_count else to_numpy(times)


def _times(nanoseconds: pa.Array, milliseconds: pa.Array, *, by_arrow: bool) -> _Times:
    wrapped, coarse = _integers(nanoseconds), _integers(milliseconds)
    fine, digits = np.divmod(wrapped - coarse * 10**6, 1000)  # Both terms wrap alike.
    microseconds = coarse * 1000 + fine
    if by_arrow:  # It wrote this column from microseconds or a coarser unit, so any digits come from the shift.
        microseconds = microseconds - _SHIFT_MICROSECONDS * (digits != 0)
        digits = np.zeros_like(digits)
    beyond = np.abs(coarse) >= _LAST_MS_IN_MICROSECONDS
    coarse = np.where(beyond, coarse, microseconds // 1000)
    return _Times(coarse, microseconds, digits, beyond | (wrapped // 1000 != microseconds))


def with_exact_times(
    wrapped: pa.RecordBatch, milliseconds: pa.RecordBatch, leaves: FarColumns, file: str
) -> tuple[pa.RecordBatch, tuple[ParseFailure, ...]]:
    """The batch with its far columns corrected. `milliseconds` has the same rows of just those columns."""
    failures = []
    for name in milliseconds.schema.names:
        position = wrapped.schema.get_field_index(name)
        array, lost = _corrected(wrapped.column(position), milliseconds[name], iter(leaves[name]), file)
        if (rows := np.flatnonzero(lost)).size:
            array = array.take(to_arrow(np.arange(len(array)), lost == 0))
            failures += _failures(name, leaves[name], rows, lost[rows])
        wrapped = wrapped.set_column(position, wrapped.schema.field(position).with_type(array.type), array)
    return wrapped, tuple(failures)


def _corrected(
    wrapped: pa.Array, milliseconds: pa.Array, leaves: Iterator[FarLeaf | None], file: str
) -> tuple[pa.Array, Indices]:
    """The corrected array, and for each slot 0 or the milliseconds of a time in it that its unit cannot count."""
    if isinstance(milliseconds, pa.ExtensionArray):
        milliseconds = milliseconds.storage
    if isinstance(wrapped, pa.ExtensionArray):
        storage, lost = _corrected(wrapped.storage, milliseconds, leaves, file)
        return wrapped if storage.type == wrapped.storage.type else storage, lost
    if not (children := _children(wrapped)):
        leaf = next(leaves)
        if leaf is None:
            return wrapped, np.zeros(len(wrapped), np.int64)
        return _corrected_leaf(wrapped, milliseconds, leaf, file)
    pairs = zip(children, _children(milliseconds), strict=True)
    arrays, losses = zip(*(_corrected(*pair, leaves, file) for pair in pairs), strict=True)
    if isinstance(wrapped, pa.StructArray):
        lost = reduce(lambda first, second: np.where(first, first, second), losses)
    else:
        lost = _first_in_each_list(wrapped, losses[0])
    buffers = wrapped.buffers()[: wrapped.type.num_buffers]
    arrow_type = _with_children(wrapped.type, [array.type for array in arrays])
    rebuilt = pa.Array.from_buffers(arrow_type, len(wrapped), buffers, children=list(arrays))
    return rebuilt, lost * to_mask(wrapped.is_valid())


def _corrected_leaf(wrapped: pa.Array, milliseconds: pa.Array, leaf: FarLeaf, file: str) -> tuple[pa.Array, Indices]:
    if leaf.is_near:
        return wrapped.view(pa.timestamp("ns", leaf.zone(wrapped.type))), np.zeros(len(wrapped), np.int64)
    times = _times(wrapped, milliseconds, by_arrow=leaf.by_arrow)
    if leaf.unit == "ns":
        return wrapped, times.milliseconds * times.is_far
    switch = f"{file}: column {dotted(leaf.path)!r} has INT96 times outside 1677 to 2262, so it counts microseconds"
    if times.digits.any():
        warnings.warn(f"{switch}, and the finer digits of some of its times are dropped", Notice, stacklevel=2)
    if len(wrapped) and leaf.expected is not None and leaf.logical is None and any(leaf.expected.bounds):
        warnings.warn(f"{switch}, and so do the bounds of its feature", Notice, stacklevel=2)
    buffers = [wrapped.buffers()[0], pa.py_buffer(times.microseconds)]
    array = pa.Array.from_buffers(pa.timestamp("us", leaf.zone(wrapped.type)), len(wrapped), buffers)
    return array, times.milliseconds * (np.abs(times.milliseconds) >= _LAST_MS_IN_MICROSECONDS)


def _first_in_each_list(lists: pa.Array, items: Indices) -> Indices:
    """The first item of each list that is not 0, or else 0."""
    marked, firsts = np.flatnonzero(items), np.zeros(len(lists), np.int64)
    if not marked.size:
        return firsts
    if isinstance(lists, pa.FixedSizeListArray):
        splits = np.arange(len(lists) + 1) * lists.type.list_size
    else:
        splits = np.append(to_numpy(lists.offsets)[: len(lists)], len(items))
    holders = sums_between(items != 0, splits) > 0
    firsts[holders] = items[marked[marked.searchsorted(splits[:-1][holders])]]
    return firsts


def _with_children(arrow_type: pa.DataType, types: list[pa.DataType]) -> pa.DataType:
    fields = [arrow_type.field(index).with_type(child) for index, child in enumerate(types)]
    if isinstance(arrow_type, pa.StructType):
        return pa.struct(fields)
    if isinstance(arrow_type, pa.MapType):
        return pa.map_(*types[0], arrow_type.keys_sorted)
    if isinstance(arrow_type, pa.FixedSizeListType):
        return pa.list_(fields[0], arrow_type.list_size)
    return _LIST_TYPES[type(arrow_type)](fields[0])


def _failures(name: str, leaves: list[FarLeaf | None], rows: Indices, milliseconds: Indices) -> list[ParseFailure]:
    """A time that cannot be counted is surely past a bound on its side, and is reported as that."""
    far = [leaf for leaf in leaves if leaf is not None]
    least, most = far[0].expected.bounds if far[0].expected is not None and far[0].path == (name,) else (None, None)
    if any(leaf.unit == "ns" for leaf in far):
        cause = "a time outside 1677 to 2262, which nanoseconds cannot count"
        hint = "to accept such times, write the feature's bounds or time_domain in microseconds"
    else:
        cause, hint = "a time more than 290,000 years from now", None
    sides = [(milliseconds > 0, most, "INT_TYPE_BIG_INT"), (milliseconds < 0, least, "INT_TYPE_SMALL_INT")]
    failures = []
    for chosen, bound, anomaly in sides:
        if chosen.any():
            raw = pa.array(np.datetime_as_string(milliseconds[chosen].view("M8[ms]")), pa.string())
            kind = "UNEXPECTED_DATA_TYPE" if bound is None else anomaly
            failures.append(ParseFailure((name,), rows[chosen], raw, cause, hint, kind))
    return failures
