"""The pools of features that have string_constraints or time_constraints."""

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind, Mask, to_arrow
from tfmeta.columns.instants import UTC_MICROSECONDS
from tfmeta.columns.patterns import string_faults
from tfmeta.columns.spelling import spelled
from tfmeta.inference.generate import pools
from tfmeta.inference.generate.logical import usual_times
from tfmeta.inference.generate.patterns import pattern_texts
from tfmeta.inference.generate.pools import Pool
from tfmeta.inference.generate.times import formatted_within
from tfmeta.schema.bounds import Multiples
from tfmeta.schema.constraints import StringLimits, TimeLimits
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.model import CompiledFeature

_MOST_TEXTS = 200_000  # Each is drawn in Python.
_MOST_CHARACTERS = 2_000_000


def bounded_times(feature: CompiledFeature, span: Multiples, count: int, random: np.random.Generator) -> Pool | None:
    """Times from the `min` to the `max` of its time constraints, with integers in the span. None if there are none."""
    limits = feature.time_constraints or TimeLimits()
    domain = feature.domain if isinstance(feature.domain, TimeValues) else TimeValues(False)
    as_text = feature.kind is Kind.BYTES
    if domain.string_format is not None:
        window = usual_times(Multiples(-(2**63), 2**63 - 1), limits, "us", count)
        return None if window.is_empty else formatted_within(domain.string_format, window, as_text, count, random)
    unit = domain.unit or ("s" if as_text else "us")
    if (window := usual_times(span, limits, unit, count)).is_empty:
        return None
    counts = pools.integers(window)
    if domain.unit is not None:
        return counts.as_text() if as_text else counts
    if as_text:
        return counts._replace(take=lambda at: spelled(counts.take(at).view(pa.timestamp(unit, "UTC"))))
    return counts._replace(take=lambda at: counts.take(at).view(UTC_MICROSECONDS))


def fitting_strings(pool: Pool, limits: StringLimits, is_free: bool, count: int, seed: int, is_csv: bool) -> Pool:
    """The pool's strings that meet the limits or, if the feature `is_free` to hold any, strings that are made to.

    Where none is found the pool stays as it is.
    """
    wanted = min(max(count, pools.USUAL_SIZE), _MOST_TEXTS)
    if _fit(first := pool.take(np.arange(min(pool.size, wanted), dtype=np.uint64)), limits, is_csv).all():
        return pool
    candidates = pools.texts(_drawn(limits, wanted, seed)) if is_free else first
    fitting = candidates.filter(to_arrow(_fit(candidates, limits, is_csv))).unique()
    if not len(fitting):
        return pool
    return pools.listed(fitting)._replace(edges=0 if is_free else min(pool.edges, len(fitting)))


def _fit(strings: pa.Array, limits: StringLimits, is_csv: bool) -> Mask:
    """In CSV, empty text is a null."""
    faults = [*string_faults(strings, limits.pattern, max(limits.min_length or 0, is_csv), limits.max_length).values()]
    fitting: Mask = ~np.logical_or.reduce([np.zeros(len(strings), np.bool_), *faults])
    return fitting


def _drawn(limits: StringLimits, count: int, seed: int) -> list[str]:
    shortest = limits.min_length or 1
    longest = shortest + 11 if limits.max_length is None else min(limits.max_length, shortest + 11)
    if shortest > _MOST_CHARACTERS:
        return []
    count = min(2 * count, max(_MOST_CHARACTERS // shortest, 1))
    if limits.pattern is None:
        return pattern_texts(f"[a-z0-9]{{{min(shortest, longest)},{longest}}}", count, 0, seed)
    reaches = dict.fromkeys([min(longest, 8), longest, longest // 3])
    return [text for reach in reaches for text in pattern_texts(limits.pattern, count, reach, seed)]
