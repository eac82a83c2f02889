"""From a stored state back to a feature's measures."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Kind, LogicalType
from tfmeta.columns.times import UNIT_NAMES
from tfmeta.proto.statistics_state_pb2 import (
    LanguageState,
    LengthsState,
    ListsState,
    NumbersState,
    RunState,
    StringsState,
    ValuesState,
)
from tfmeta.statistics import custom
from tfmeta.statistics.distinct import Counts, Distinct, Estimate, summed
from tfmeta.statistics.labels import named_values
from tfmeta.statistics.lists import Lengths, ListCounts
from tfmeta.statistics.media import Images, LanguageCounts, TokenCounts
from tfmeta.statistics.numbers import Moments, Numbers
from tfmeta.statistics.quantiles import Quantiles, SortedValues
from tfmeta.statistics.state.envelope import damaged, opened
from tfmeta.statistics.state.recovering import recover
from tfmeta.statistics.stored import StoredFeature
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.summary import ColumnLayout, FeatureSummary, Measured


def measures_of(feature: StoredFeature) -> FeatureSummary:
    """New measures from the feature's state or, without one, from its finished statistics. Raises ReadError."""
    if custom.STATE not in feature.custom:
        return recover(feature)
    state = opened(feature.custom[custom.STATE], feature.path)
    try:
        summary = FeatureSummary(dict(map(_lists, state.lists)), {}, state.unreadable_rows, state.excused)
        for values in state.values:
            kind, measure = Kind[values.kind], _measure(values, feature)
            summary.values[Measured(kind, type(measure), _unit(state.unit) if kind is Kind.INT else None)] = measure
        _require(sum(lists.present for lists in summary.lists.values()) == feature.common.num_non_missing)
    except (KeyError, TypeError, ValueError):
        raise damaged(feature.path) from None
    return summary


def _require(condition: object) -> None:
    """The checksum covers the state alone, which may no longer fit statistics that were edited."""
    if not condition:
        raise ValueError("the state contradicts itself or its statistics")


def _unit(name: str) -> str | None:
    _require(not name or name in UNIT_NAMES)
    return name or None


def _lists(state: ListsState) -> tuple[ColumnLayout, ListCounts]:
    layout = ColumnLayout(
        Kind[state.kind],
        np.dtype(state.dtype) if state.dtype else None,
        state.list_levels,
        _unit(state.unit),
        state.whole_decimals,
        tuple(state.tensor_shape) if state.is_tensor else None,
        state.is_recovered,
        LogicalType[state.logical_type] if state.logical_type else None,
    )
    sizes = _numbers(state.sizes) if state.HasField("sizes") else None
    return layout, ListCounts(tuple(map(_lengths, state.levels)), sizes, state.values, state.null_values)


def _lengths(state: LengthsState) -> Lengths:
    return Lengths(state.lists, state.shortest, state.longest, state.items)


def _measure(state: ValuesState, feature: StoredFeature) -> Any:
    match state.WhichOneof("measure"):
        case "numbers":
            return _numbers(state.numbers)
        case "strings":
            return _strings(state.strings, feature)
        case "images":
            formats = dict(zip(state.images.formats, state.images.counts, strict=True))
            return Images(_lengths(state.images.sizes), Counter(formats))
        case "language":
            return _language(state.language)
    raise ValueError("the state holds an unknown measure")


def _numbers(state: NumbersState) -> Numbers:
    runs = tuple(map(_run, state.runs))
    _require(state.is_recovered or sum(run.count for run in runs) == state.count)
    return Numbers(
        _number(state.low),
        _number(state.high),
        state.zeros,
        Moments(state.count, int(state.origin), state.offset, state.deviation),
        Quantiles(runs),
        state.nans,
        state.negative_infinities,
        state.positive_infinities,
        state.is_recovered,
    )


def _number(text: str) -> float:
    return int(text) if text.removeprefix("-").isdigit() else float(text)


def _run(state: RunState) -> SortedValues:
    weights, values = _widened(state.weights, state.length), state.values
    _require(state.length and len(values) in (4 * state.length, 8 * state.length))
    return SortedValues(
        np.frombuffer(values, f"<f{len(values) // state.length}"), weights, int(weights.sum()), state.error
    )


def _strings(state: StringsState, feature: StoredFeature) -> Strings:
    parts = [_unlisted(state)] if state.unlisted else []
    if state.listed or not parts:
        parts.append(named_values(feature.proto.string_stats.rank_histogram.buckets if state.listed else ()))
        _require(len(parts[-1].counts) == state.listed)
    known = parts[0] if len(parts) == 1 else summed(parts)
    if state.HasField("estimate"):
        stored = state.estimate
        _require(stored.capacity > 1)
        hashes = np.frombuffer(stored.hashes, "<u8")
        distinct = Distinct(estimate=Estimate(hashes, known, stored.error, stored.capacity, stored.least_unique))
    else:
        _require(known.counts.sum() == state.count)
        distinct = Distinct.of(known)
    return Strings(state.count, state.total_bytes, state.invalid_utf8, distinct)


def _unlisted(state: StringsState) -> Counts:
    offsets, words = np.zeros(state.unlisted + 1, np.int64), state.words
    lengths = _widened(state.lengths, state.unlisted)
    _require(lengths.min() >= 0 and lengths.max() <= len(words) == lengths.cumsum(out=offsets[1:])[-1])
    array = pa.Array.from_buffers(pa.large_binary(), state.unlisted, [None, pa.py_buffer(offsets), pa.py_buffer(words)])
    return Counts(array, _widened(state.counts, state.unlisted))


def _language(state: LanguageState) -> LanguageCounts:
    uses = {
        getattr(use, use.WhichOneof("token") or "string_token"): TokenCounts(_lengths(use.counts), use.sequences)
        for use in state.uses
    }
    return LanguageCounts(state.tokens, state.known, state.characters, _lengths(state.lengths), uses)


def _widened(packed: bytes, length: int) -> Indices:
    _require(length and len(packed) % length == 0)
    return np.frombuffer(packed, f"<u{len(packed) // length}").astype(np.int64)
