"""From a feature's measures to its stored state, which is kept to about 100 KB."""

import numpy as np

from tfmeta.columns import Indices, Kind
from tfmeta.columns.buffers import text_offsets
from tfmeta.proto.statistics_state_pb2 import (
    EstimateState,
    FeatureState,
    ImagesState,
    LanguageState,
    LengthsState,
    ListsState,
    NumbersState,
    StringsState,
)
from tfmeta.statistics.distinct import Counts, Estimate
from tfmeta.statistics.labels import Listing
from tfmeta.statistics.lists import Lengths, ListCounts
from tfmeta.statistics.media import Images, LanguageCounts
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.stand_ins import hashes_of, with_stand_ins
from tfmeta.statistics.state.envelope import sealed
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.summary import ColumnLayout, FeatureSummary

_HASHES = 6144  # The standard error of the number of distinct values is 1 / sqrt(this), or 1.3%.
_UNLISTED_BYTES = 56 << 10  # For the values that the rank histogram does not name.
_MOST_UNLISTED = 4096
_RUNS, _MINOR_RUNS = 5, 2  # A run takes up to 14 KB. Lengths of lists, and numbers that are labels, get fewer.


def encode(feature: FeatureSummary, kind: Kind, unit: str | None, listing: Listing | None) -> str:
    """The state of a feature whose times are all in `unit`. `listing` is the rank histogram of its values of `kind`."""
    state = FeatureState(unit=unit, unreadable_rows=feature.unreadable_rows, excused=feature.excused)
    for layout, lists in feature.lists.items():
        _fill_lists(layout, lists, state.lists.add())
    for key, measure in feature.values.items():
        values = state.values.add(kind=key.kind.name)
        if isinstance(measure, Numbers):
            _fill_numbers(measure, _RUNS if len(feature.values) == 1 else _MINOR_RUNS, values.numbers)
        elif isinstance(measure, Strings):
            _fill_strings(measure, listing if key.kind is kind else None, values.strings)
        elif isinstance(measure, Images):
            _fill_images(measure, values.images)
        else:
            _fill_language(measure, values.language)
    return sealed(state)


def _fill_lists(layout: ColumnLayout, lists: ListCounts, state: ListsState) -> None:
    state.kind, state.list_levels = layout.kind.name, layout.levels
    state.whole_decimals, state.is_recovered = layout.whole_decimals, layout.is_recovered
    if layout.dtype is not None:
        state.dtype = layout.dtype.str
    if layout.unit is not None:
        state.unit = layout.unit
    if layout.logical is not None:
        state.logical_type = layout.logical.name
    if layout.shape is not None:
        state.is_tensor = True
        state.tensor_shape.extend(layout.shape)
    for level in lists.levels:
        _fill_lengths(level, state.levels.add())
    if lists.sizes is not None:
        _fill_numbers(lists.sizes, _MINOR_RUNS, state.sizes)
    state.values, state.null_values = lists.values, lists.null_values


def _fill_lengths(lengths: Lengths, state: LengthsState) -> None:
    state.lists, state.items = lengths.lists, lengths.items
    state.shortest, state.longest = lengths.shortest, lengths.longest


def _fill_numbers(numbers: Numbers, most_runs: int, state: NumbersState) -> None:
    moments = numbers.moments
    state.count, state.low, state.high = moments.count, repr(numbers.low), repr(numbers.high)
    state.origin, state.offset, state.deviation = str(moments.origin), moments.offset, moments.deviation
    state.zeros, state.nans, state.is_recovered = numbers.zeros, numbers.nans, numbers.is_recovered
    state.negative_infinities, state.positive_infinities = numbers.negative_infinities, numbers.positive_infinities
    for run in numbers.quantiles.compacted(most_runs).runs:
        values = run.values.astype(f"<f{run.values.itemsize}", copy=False).tobytes()
        state.runs.add(length=len(run.values), values=values, weights=_narrowed(run.weights), error=run.error)


def _fill_strings(strings: Strings, listing: Listing | None, state: StringsState) -> None:
    state.count, state.total_bytes, state.invalid_utf8 = strings.count, strings.total_bytes, strings.invalid_utf8
    settled, listing = strings.distinct.settled(), listing or Listing.empty()
    known = settled if isinstance(settled, Counts) else settled.frequent
    if settled is known and len(listing.named) == len(known.counts):
        if strings.distinct.size <= _UNLISTED_BYTES:  # A copy is many times quicker to read than the rank histogram.
            _fill_unlisted(known, state)
        else:
            state.listed = len(listing.named)
        return
    state.listed = len(listing.named)
    if settled is known and len(known.counts) - state.listed <= _MOST_UNLISTED:
        unlisted = _unnamed(known, np.delete(np.arange(len(known.counts)), listing.named))
        if unlisted.size <= _UNLISTED_BYTES:
            _fill_unlisted(unlisted, state)
            return
    _fill_unlisted(_unnamed(known, listing.unnamed), state)
    left_out = np.delete(known.counts, np.concatenate([listing.named, listing.unnamed]))
    _fill_estimate(settled, int(left_out.max(initial=0)), state.estimate)


def _unnamed(known: Counts, places: Indices) -> Counts:
    chosen = known.take(places)
    return Counts(with_stand_ins(chosen.words), chosen.counts)


def _fill_unlisted(unlisted: Counts, state: StringsState) -> None:
    if not len(unlisted.counts):
        return
    offsets, content = text_offsets(unlisted.words), unlisted.words.buffers()[2] or b""
    state.unlisted, state.words = len(unlisted.counts), bytes(memoryview(content)[offsets[0] : offsets[-1]])
    state.lengths, state.counts = _narrowed(offsets[1:] - offsets[:-1]), _narrowed(unlisted.counts)


def _fill_estimate(settled: Counts | Estimate, greatest_left_out: int, state: EstimateState) -> None:
    if isinstance(settled, Estimate):
        hashes, state.capacity = settled.hashes, min(settled.capacity, _HASHES)
        state.error, state.least_unique = settled.error + greatest_left_out, settled.least_unique
    else:
        hashes, state.capacity = hashes_of(settled.words), _HASHES
        hashes = np.sort(np.partition(hashes, _HASHES)[:_HASHES] if len(hashes) > _HASHES else hashes)
        state.error, state.least_unique = greatest_left_out, len(settled.counts)
    state.hashes = hashes[: state.capacity].astype("<u8", copy=False).tobytes()


def _fill_images(images: Images, state: ImagesState) -> None:
    _fill_lengths(images.sizes, state.sizes)
    state.formats.extend(images.formats)
    state.counts.extend(images.formats.values())


def _fill_language(language: LanguageCounts, state: LanguageState) -> None:
    state.tokens, state.known, state.characters = language.tokens, language.known, language.characters
    _fill_lengths(language.lengths, state.lengths)
    for token, use in language.uses.items():
        written = state.uses.add(sequences=use.sequences)
        setattr(written, "string_token" if isinstance(token, str) else "int_token", token)
        _fill_lengths(use.counts, written.counts)


def _narrowed(counts: Indices) -> bytes:
    bits = int(np.maximum.reduce(counts)).bit_length()
    return counts.astype("u1" if bits <= 8 else "<u2" if bits <= 16 else "<u4" if bits <= 32 else "<u8").tobytes()
