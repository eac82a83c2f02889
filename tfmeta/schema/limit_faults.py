"""Mistakes in a feature's string_constraints, time_constraints and statistic_constraints."""

import math
from collections.abc import Iterator

from tfmeta.columns import Kind
from tfmeta.columns.instants import parse_duration, parse_iso_time
from tfmeta.columns.patterns import pattern_error
from tfmeta.findings import Anomaly
from tfmeta.schema.constraints import StatisticLimits, StringLimits, TimeLimits
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.model import CompiledFeature

_INVALID = "INVALID_SCHEMA_SPECIFICATION"

# A message, and what to do about it.
_Faults = Iterator[tuple[str, str]]


def limit_faults(feature: CompiledFeature) -> _Faults:
    """The constraints that cannot be read, or that say nothing of a feature of this type."""
    if feature.string_constraints is not None:
        yield from _misplaced(feature, "string_constraints", Kind.BYTES)
        yield from _of_strings(feature.string_constraints)
    if feature.time_constraints is not None:
        yield from _misplaced(feature, "time_constraints", Kind.INT, Kind.BYTES)
        yield from _of_times(feature.time_constraints)
        if isinstance(feature.domain, TimeValues) and feature.domain.is_time_of_day:
            yield "it has time_constraints, but a time of day has no date", "bound it with a rule"
    if feature.statistic_constraints:
        yield from _misplaced(feature, "statistic_constraints", Kind.INT, Kind.FLOAT)
    for limits in feature.statistic_constraints:
        yield from _of_statistic(limits)


def empty_ranges(feature: CompiledFeature) -> Iterator[Anomaly]:
    """For lint: the bounds that no value could meet. Validation takes them as they stand."""
    ends: list[tuple[str, float | None, float | None]] = []
    if (strings := feature.string_constraints) is not None:
        ends.append(("length", strings.min_length, strings.max_length))
    if (times := feature.time_constraints) is not None:
        ends.append(("times", parse_iso_time(times.min or ""), parse_iso_time(times.max or "")))
    ends += [(each.name, each.min, each.max) for each in feature.statistic_constraints if each.statistic != "QUANTILE"]
    for name, least, most in ends:
        if least is not None and most is not None and least > most:
            message = f"the lower bound on its {name} is above the upper one"
            yield Anomaly(feature.path, _INVALID, message, hint="swap the two, or correct one")
    for limits in feature.statistic_constraints:
        if limits.min is None and limits.max is None:
            message = f"the constraint on its {limits.name} has no bound, and so checks nothing"
            yield Anomaly(feature.path, _INVALID, message, "WARNING", hint="give it a min or a max")


def _misplaced(feature: CompiledFeature, field: str, *kinds: Kind) -> _Faults:
    if feature.kind not in kinds:
        has = "no type" if feature.kind is None else f"type {feature.kind.name}"
        needed = " or ".join(kind.name for kind in kinds)
        yield f"it has {has}, but {field} need {needed}", "change the type, or remove them"


def _of_strings(limits: StringLimits) -> _Faults:
    if limits.pattern is not None and (error := pattern_error(limits.pattern)) is not None:
        yield f"its pattern does not compile: {error}", "write it in RE2, which has no lookaround or backreferences"
    for field, length in (("min_length", limits.min_length), ("max_length", limits.max_length)):
        if length is not None and length < 0:
            yield f"its {field} is {length}", "give a length of 0 or more"


def _of_times(limits: TimeLimits) -> _Faults:
    for field, text in (("min", limits.min), ("max", limits.max)):
        if text is not None and parse_iso_time(text) is None:
            yield f"its time_constraints.{field}, {text!r}, is no time", "write it like 2026-03-01 or 2026-03-01T06:00Z"
    for field, text in (("max_ahead", limits.max_ahead), ("max_age", limits.max_age)):
        if text is not None and parse_duration(text) is None:
            yield f"its {field}, {text!r}, is no duration", "write a whole number and one of s, m, h and d, like 36h"


def _of_statistic(limits: StatisticLimits) -> _Faults:
    if limits.statistic is None:
        yield "one of its statistic_constraints names no statistic", "set MEAN, STD_DEV, SUM, MIN, MAX or QUANTILE"
    elif limits.statistic != "QUANTILE" and limits.quantile is not None:
        yield f"the constraint on its {limits.name} has a quantile", "remove that, or make the statistic QUANTILE"
    elif limits.statistic == "QUANTILE" and (limits.quantile is None or not 0 <= limits.quantile <= 1):
        yield "its QUANTILE constraint has no quantile from 0 to 1", "set one, such as quantile: 0.99"
    if any(bound is not None and math.isnan(bound) for bound in (limits.min, limits.max)):
        yield f"a bound on its {limits.name} is NaN", "give a number, or leave the bound out"
