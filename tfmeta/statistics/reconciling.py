"""Makes one set of measures from those of shards that store a feature's numbers in different ways."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind
from tfmeta.columns.strings import byte_lengths
from tfmeta.columns.times import UNIT_NAMES, finest, ticks_in
from tfmeta.errors import DataError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.statistics.distinct import Counts, Distinct
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.summary import FeatureSummary, Measured, merge_by_key
from tfmeta.wording import listed

_UNIT_GAP = 100  # Units of time differ by 1,000 times or more.


def rows_by_unit(feature: FeatureSummary) -> Counter[str]:
    """The entries in each unit of time. A shard with no values has no say."""
    rows = Counter[str]()
    for layout, lists in feature.lists.items():
        if layout.unit is not None and lists.values:
            rows[layout.unit] += lists.present
    return rows


def common_unit(feature: FeatureSummary) -> str | None:
    """The finest unit. A stored state may hold its values in a finer one than any of its rows had."""
    if not (units := [layout.unit for layout, lists in feature.lists.items() if layout.unit and lists.values]):
        return None
    measured = [key.unit for key, each in feature.values.items() if key.unit and key.measure is Numbers and each.range]
    return finest([*units, *measured])


def lie_apart(*ranges: tuple[float, float] | None) -> bool:
    """Whether the sizes of the numbers in two ranges differ as much as units of time make them."""
    smaller, larger = sorted(max(map(abs, ends or (0,))) for ends in ranges)
    return larger > _UNIT_GAP * smaller


def unit_clash(path: FeaturePath, units: Iterable[str], consequence: str) -> DataError:
    names = listed([UNIT_NAMES[unit] for unit in units])
    return DataError(
        f"{dotted(path)!r} counts in {names} in different parts of the data, {consequence}; "
        "give the feature a time_domain whose integer_format names one unit"
    )


def reconciled(path: FeaturePath, feature: FeatureSummary, unit: str | None) -> FeatureSummary:
    """The feature with all its times in `unit`, and with its whole decimals as floats if other shards hold floats."""
    if not any(layout.unit or layout.whole_decimals for layout in feature.lists):
        return feature
    filled = [layout for layout, lists in feature.lists.items() if lists.present]
    integers = [layout for layout in filled if layout.kind is Kind.INT]
    are_decimals = bool(integers) and all(layout.whole_decimals for layout in integers)
    as_floats = are_decimals and any(layout.kind is Kind.FLOAT for layout in filled)
    result = replace(feature, lists={}, values={})
    for layout, lists in feature.lists.items():
        floats = layout._replace(kind=Kind.FLOAT, dtype=np.dtype(np.float64), whole_decimals=False)
        merge_by_key(result.lists, {floats if as_floats and layout.whole_decimals else layout: lists})
    for key, measure in feature.values.items():
        if key.unit is not None and unit is not None and key.unit != unit:
            measure = _scaled(path, measure, key.unit, unit)
        kind = Kind.FLOAT if as_floats and key.kind is Kind.INT and key.measure is Numbers else key.kind
        merge_by_key(result.values, {Measured(kind, key.measure, None): measure})
    return result


def _scaled(path: FeaturePath, measure: Any, own: str, unit: str) -> Any:
    if isinstance(measure, Numbers):
        return measure.scaled(ticks_in(own, unit)) if measure.range else measure
    counts = measure.distinct.settled() if isinstance(measure, Strings) else None
    if not isinstance(counts, Counts):
        raise unit_clash(path, [own, unit], "so its values cannot be counted one by one")
    factor = ticks_in(own, unit)
    words = pa.array([b"%d" % (int(word) * factor) for word in counts.words.to_pylist()], pa.large_binary())
    total_bytes = int((byte_lengths(words) * counts.counts).sum())
    return Strings(measure.count, total_bytes, 0, Distinct.of(Counts(words, counts.counts)))
