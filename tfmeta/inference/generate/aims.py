"""Features narrowed so that their values also meet keys, freshness and bounds on statistics.

A narrowing that would leave no value is not made. What the rows then break is said in a notice.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tfmeta.columns import Kind
from tfmeta.columns.instants import iso_time_text, parse_duration, parse_iso_time
from tfmeta.paths import FeaturePath
from tfmeta.schema.constraints import TimeLimits
from tfmeta.schema.domains import FloatValues, IntValues, StringValues, TimeValues
from tfmeta.schema.model import Bounds, CompiledFeature, CompiledSchema

Features = Mapping[FeaturePath, CompiledFeature]

_EARLIEST = -62_135_596_800 * 10**9  # The year 1.


def aimed(features: Features, schema: CompiledSchema, rows: int, now: int) -> dict[FeaturePath, CompiledFeature]:
    narrowed = {path: _as_of(_within_statistics(feature, rows), now) for path, feature in features.items()}
    for key in schema.unique_keys:
        parts = [narrowed[name,] for name in key.columns if (name,) in narrowed]
        if (roomy := next((part for part in parts if _has_room(part, rows)), None)) is not None:
            narrowed[roomy.path] = replace(roomy, unique_constraints=Bounds(rows, None))
    return narrowed


def _has_room(feature: CompiledFeature, rows: int) -> bool:
    """Whether every row can have a value of its own."""
    domain, unique = feature.domain, feature.unique_constraints or Bounds()
    if unique.max is not None and unique.max < rows:
        return False
    if isinstance(domain, IntValues):
        return domain.min is None or domain.max is None or domain.max - domain.min + 1 >= rows
    if isinstance(domain, StringValues):
        return len(set(domain.values)) >= rows
    return domain is None or isinstance(domain, TimeValues)


def _as_of(feature: CompiledFeature, now: int) -> CompiledFeature:
    """The feature with only a `min` and a `max` on its times. If they must be fresh, all are."""
    limits = feature.time_constraints
    if limits is None or not limits.uses_now:
        return feature
    first, last = (None if text is None else parse_iso_time(text) for text in (limits.min, limits.max))
    latest = now if last is None else min(last, now)
    earliest = _EARLIEST if first is None else first
    if earliest > latest:
        return feature
    if limits.max_age is not None and (oldest := now - (parse_duration(limits.max_age) or 0)) <= latest:
        earliest = max(earliest, oldest)
    start = None if earliest == _EARLIEST else iso_time_text(earliest)
    return replace(feature, time_constraints=TimeLimits(start, iso_time_text(latest)))


def _within_statistics(feature: CompiledFeature, rows: int) -> CompiledFeature:
    """A mean or a quantile lies between the least value and the greatest, so bounds on all values bound it."""
    domain = feature.domain or (FloatValues() if feature.kind is Kind.FLOAT else IntValues())
    if not feature.statistic_constraints or not isinstance(domain, IntValues | FloatValues):
        return feature
    least = -math.inf if domain.min is None else domain.min
    most = math.inf if domain.max is None else domain.max
    # Those that all values must meet come first.
    for limits in sorted(feature.statistic_constraints, key=lambda each: each.statistic not in ("MIN", "MAX")):
        low, high = -math.inf if limits.min is None else limits.min, math.inf if limits.max is None else limits.max
        if limits.statistic == "SUM":
            low, high = low / rows, high / rows
        elif limits.statistic == "MIN":
            low, high = min(high, most) if low == least == -math.inf and high < 0 else low, math.inf
        elif limits.statistic == "MAX":
            low, high = -math.inf, max(low, least) if high == most == math.inf and low > 0 else high
        low, high = _inward(max(least, low), min(most, high), isinstance(domain, IntValues))
        if limits.statistic != "STD_DEV" and low <= high:
            least, most = low, high
    ends = {name: end for name, end in (("min", least), ("max", most)) if abs(end) < 2**63}
    if isinstance(domain, FloatValues):
        domain = replace(domain, disallow_inf=True)
    return replace(feature, domain=replace(domain, **ends))  # type: ignore[arg-type]


def _inward(low: float, high: float, integers: bool) -> tuple[float, float]:
    """The ends, moved to the nearest integer or float32 that lies between them."""

    def moved(end: float, toward: float) -> float:
        if not abs(end) < 2**63:
            return end
        if integers:
            return math.ceil(end) if toward > 0 else math.floor(end)
        near = np.float32(end)
        is_inside = float(near) == end or (float(near) > end) == (toward > 0)
        return float(near if is_inside else np.nextafter(near, np.float32(toward)))

    return moved(low, math.inf), moved(high, -math.inf)
