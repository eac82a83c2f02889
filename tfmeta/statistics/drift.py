"""One distance between two features' statistics, with what moved and what the number should not be taken for."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from tfmeta.columns import Kind
from tfmeta.columns.times import UNIT_NAMES, finest, ticks_in
from tfmeta.findings import Shift
from tfmeta.paths import FeaturePath
from tfmeta.proto import Histogram
from tfmeta.schema.model import Comparator
from tfmeta.statistics import custom, numeric_drift
from tfmeta.statistics.converting import in_unit
from tfmeta.statistics.distances import (
    Distance,
    Incomparable,
    Paired,
    paired,
    pieces,
    range_label,
    range_shifts,
    with_whole_tails,
)
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.reconciling import lie_apart
from tfmeta.statistics.state.decoding import measures_of
from tfmeta.statistics.state.recovering import recovered_numbers
from tfmeta.statistics.stored import StoredDataset, StoredFeature
from tfmeta.wording import listed, percent

_USE_QUANTILES = "set source { type: QUANTILES } in jensen_shannon_divergence"
_FEW_SHARE, _FEW_COUNT = 0.01, 3  # What counts as a few outliers.
_NOTICEABLE = 0.05  # A smaller divergence needs no explaining, unless it is over its threshold.
_OF_NUMBERS = {
    "kolmogorov_smirnov": numeric_drift.kolmogorov_smirnov,
    "population_stability": numeric_drift.population_stability,
    "mean_change": numeric_drift.mean_change,
}


def measure(field: str, comparator: Comparator, current: StoredFeature, control: StoredFeature) -> Distance:
    """The distance that a field of the comparator names. Both features have values."""
    units = [side.unit for side in (current, control) if side.unit]
    by_values = field == "population_stability" and (current.is_categorical or control.is_categorical)
    if field in _OF_NUMBERS and not by_values:
        distance = _OF_NUMBERS[field](*_in_one_unit(numbers_of(current), numbers_of(control)))
    elif len(units) == 2:
        distance = _measure(field, comparator, in_unit(current, finest(units)), in_unit(control, finest(units)))
    else:
        distance = _measure(field, comparator, current, control)
    if len(units) != 1 or not lie_apart(current.range, control.range):
        return distance
    return distance._replace(
        note=f"one side counts in {UNIT_NAMES[units[0]]}, and the other does not say its unit; "
        "if that is another, compute its statistics again from columns of times"
    )


def numbers_of(feature: StoredFeature) -> tuple[Numbers, str | None]:
    """The measure of a numeric feature, from its state if it has one, and what it counts if it is of times."""
    if feature.kind not in (Kind.INT, Kind.FLOAT):
        raise Incomparable(f"it compares numbers, and the column of one side is {feature.kind.name}")
    if feature.weighted and not feature.is_categorical:
        return recovered_numbers(feature), feature.unit
    kind = Kind.INT if custom.WHOLE_DECIMALS in feature.custom and custom.STATE in feature.custom else feature.kind
    for key, numbers in measures_of(feature).values.items():
        if isinstance(numbers, Numbers) and key.kind is kind and not feature.weighted:
            return numbers, key.unit
    raise Incomparable("the statistics of one side hold its numbers only as labels; compute them again")


def _in_one_unit(*sides: tuple[Numbers, str | None]) -> tuple[Numbers, Numbers, str]:
    """Both measures in the finer of their units, and the words to put after a number."""
    units = [unit for _, unit in sides if unit]
    mine, theirs = (numbers.scaled(ticks_in(unit, finest(units))) if unit else numbers for numbers, unit in sides)
    return mine, theirs, f" {UNIT_NAMES[finest(units)]}" if units else ""


def missing_share(path: FeaturePath, current: StoredDataset, control: StoredDataset) -> Distance:
    """The difference between the shares that lack the feature. A data set without the column lacks it everywhere."""
    now, before = (_share_missing(side, path) for side in (current, control))
    holders = "rows" if len(path) == 1 else "structs"
    found = f"the feature is missing from {percent(float(now))} of the {holders}, against {percent(float(before))}"
    shifts = (Shift("missing", float(before), float(now)),) if now != before else ()
    return Distance(float(abs(now - before)), shifts, None, found)


def _share_missing(dataset: StoredDataset, path: FeaturePath) -> Fraction:
    """A fraction, so that 4/10 - 3/10 is 0.1 and meets that threshold."""
    feature = dataset.features.get(path)
    if feature is None or not feature.present + feature.unreadable_rows:
        return Fraction(1)
    holders = max(round(dataset.expected_count(path)), 10**6)  # Weighted counts need a fine denominator too.
    return 1 - Fraction(dataset.share_present(feature)).limit_denominator(holders)


def _measure(field: str, comparator: Comparator, current: StoredFeature, control: StoredFeature) -> Distance:
    if (current.kind is Kind.BYTES) != (control.kind is Kind.BYTES):
        raise Incomparable(f"the column is {current.kind.name} here, and {control.kind.name} in the other data")
    if current.is_categorical or control.is_categorical:
        return _between_values(field, current, control)
    if not (current.proto.HasField("num_stats") and control.proto.HasField("num_stats")):
        raise Incomparable("statistics hold no distribution of structs or images; compare a struct's children")
    if field != "jensen_shannon_divergence":
        raise Incomparable(
            "it compares the counts of single values, which the statistics hold only for categorical features; "
            "use jensen_shannon_divergence, or set is_categorical and compute the statistics with the schema"
        )
    return _between_numbers(current, control, comparator.uses_quantiles, comparator.thresholds[field])


def _between_values(field: str, current: StoredFeature, control: StoredFeature) -> Distance:
    # All values on one side against the most frequent on the other would show drift between equal data.
    complete = all(side.counts_are_complete or not side.is_categorical for side in (current, control))
    counts, control_counts = (_value_counts(side, complete) for side in (current, control))
    notes = []
    if not complete:
        covered = min(sum(counts.values()) / current.value_count, sum(control_counts.values()) / control.value_count)
        estimated = " estimated counts of" * (current.unique_is_estimate or control.unique_is_estimate)
        notes.append(f"this rests on{estimated} the most frequent values only, {percent(min(covered, 1))} of all")
    pairs = Paired.of(counts, control_counts)
    if lumps := {custom.NOT_UTF8, custom.TOO_LONG}.intersection(pairs.labels):
        if len(lumps) == len(pairs.labels):
            raise Incomparable("no value is listed by name, since all are very long or not UTF-8")
        notes.append(f"values that are very long or not UTF-8 are counted together, as {listed(sorted(lumps))}")
    if field == "normalized_abs_difference":
        if (total := pairs.counts.sum()) != (control_total := pairs.control.sum()):
            notes.append(f"this compares counts, not shares, and the totals are {control_total:,.0f} and {total:,.0f}")
        return Distance(pairs.normalized_difference(), pairs.shifts(by_count=True), "; ".join(notes) or None)
    if field == "population_stability":
        pairs = pairs if complete else _with_unlisted(pairs, current, control)
        return Distance(pairs.population_stability(), pairs.shifts(), "; ".join(notes) or None)
    value = pairs.l_infinity() if field == "infinity_norm" else pairs.jensen_shannon()
    return Distance(value, pairs.shifts(), "; ".join(notes) or None)


def _with_unlisted(pairs: Paired, *sides: StoredFeature) -> Paired:
    """The pairs as shares of all values, with one more for those that neither side lists.

    A value that a cut list lacks may be as frequent as the last that it has. Taking it for absent would show drift.
    """
    shares = [counts / side.value_count for counts, side in zip((pairs.counts, pairs.control), sides, strict=True)]
    filled = []
    for mine, theirs, side in zip(shares, shares[::-1], sides, strict=True):
        guesses = np.where(mine > 0, 0, np.minimum(theirs, mine[mine > 0].min()))
        room = 0 if side.list_is_complete else max(1 - mine.sum(), 0)
        known = mine + guesses * (room / guesses.sum() if guesses.sum() > room else 1)
        filled.append(np.append(known, max(1 - known.sum(), 0)))
    return Paired([*pairs.labels, "(all others)"], *filled)


def _value_counts(feature: StoredFeature, complete: bool) -> Mapping[str, float]:
    counts = feature.counts if complete else feature.listed_counts
    if sum(counts.values()) > 0:
        return counts
    # Statistics from before a schema had its bool_domain still tell how many of the integers are 0.
    zeros, total = feature.proto.num_stats.num_zeros, feature.common.tot_num_values
    if feature.kind is Kind.INT and feature.range in ((0, 0), (0, 1), (1, 1)) and total and not feature.weighted:
        return {"0": zeros, "1": total - zeros}
    raise Incomparable("the statistics of one side do not count single values; compute both with this schema")


def _between_numbers(
    current: StoredFeature, control: StoredFeature, uses_quantiles: bool, threshold: float
) -> Distance:
    standard, deciles = (_histograms(current, control, kind) for kind in (Histogram.STANDARD, Histogram.QUANTILES))
    chosen = deciles if uses_quantiles else standard
    if chosen is None:
        raise Incomparable("the statistics of one side lack the histogram")
    found = pieces(*chosen)
    value = paired(found).jensen_shannon()
    if standard is None or deciles is None:
        return Distance(value, range_shifts(found), None)
    # Sharing a stretched bucket by width would place values where there are none, so other pieces say what moved.
    if stretched := any(map(_is_stretched, standard)):
        found = with_whole_tails(*deciles)
    elif any(math.isinf(end) for side in (current, control) for end in side.range or ()):
        found = pieces(*standard)
    robust, note = paired(found).jensen_shannon(), None
    if chosen is standard and stretched:
        note = _note_on_widths(value, robust, paired(pieces(*deciles)).jensen_shannon(), threshold)
    elif chosen is deciles and _is_inflated(value, robust, threshold) and _few_lie_apart(*standard):
        note = (
            "a few outliers stretch a first or last decile, and cause most of this divergence; "
            f"apart from that it is {robust:.3g}: a threshold of 0.25 leaves room for them"
        )
    return Distance(value, range_shifts(found), note and _reach(current, control) + note)


def _histograms(current: StoredFeature, control: StoredFeature, kind: int) -> tuple[Histogram, Histogram] | None:
    mine, theirs = current.histogram(kind), control.histogram(kind)
    if mine is None or theirs is None:
        return None
    filled = all(side.num_nan or any(bucket.sample_count for bucket in side.buckets) for side in (mine, theirs))
    return (mine, theirs) if filled else None


def _note_on_widths(value: float, robust: float, by_deciles: float, threshold: float) -> str | None:
    """Ten equal widths reach from the least number to the greatest, so one far number stretches them all."""
    if _is_inflated(value, by_deciles, threshold):
        return (
            "a few outliers stretch the equal-width histogram, and cause most of this divergence; "
            f"by deciles it is {by_deciles:.3g}: {_USE_QUANTILES}"
        )
    if value <= threshold < robust and value < robust / 2:
        return (
            "a few outliers stretch the equal-width histogram, which hides a shift among the other values; "
            f"by deciles the divergence is {by_deciles:.3g}: {_USE_QUANTILES}"
        )
    return None


def _is_inflated(value: float, robust: float, threshold: float) -> bool:
    return value > min(threshold, _NOTICEABLE) and robust < value / 2


def _reach(current: StoredFeature, control: StoredFeature) -> str:
    if current.range is None or control.range is None:
        return ""
    return f"the values span {range_label(*current.range)}, against {range_label(*control.range)}; "


def _is_stretched(histogram: Histogram) -> bool:
    """Whether all but a few of the values lie within seven tenths of the range."""
    counts = [bucket.sample_count for bucket in histogram.buckets if bucket.low_value < bucket.high_value]
    total, width = sum(counts), len(counts) * 7 // 10
    return any(total - sum(counts[start : start + width]) <= _few(total) for start in range(len(counts)))


def _few_lie_apart(*sides: Histogram) -> bool:
    """Whether each side has no more than a few values in buckets that the other side's numbers do not reach."""
    for mine, theirs in (sides, sides[::-1]):
        low = min((bucket.low_value for bucket in theirs.buckets), default=math.inf)
        high = max((bucket.high_value for bucket in theirs.buckets), default=-math.inf)
        apart = sum(each.sample_count for each in mine.buckets if each.high_value < low or each.low_value > high)
        if apart > _few(sum(bucket.sample_count for bucket in mine.buckets)):
            return False
    return True


def _few(total: float) -> float:
    return max(_FEW_SHARE * total, min(_FEW_COUNT, total / 8))
