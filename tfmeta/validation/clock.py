"""The moment that time constraints count from, in nanoseconds since 1970."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, TypeGuard

from tfmeta.columns.instants import iso_time_text, parse_iso_time
from tfmeta.errors import UsageError
from tfmeta.findings import Anomaly, Unchecked
from tfmeta.validation.compiled import FeaturePlan, Rules
from tfmeta.validation.rule import Rule

if TYPE_CHECKING:
    from tfmeta.validation.rules.time_limits import TimeBounds

NowLike = date | str | None

_TIME_BOUNDS = "time_constraints"  # The name of that rule, whose module most schemas do not need.


def _bounds_times(rule: Rule) -> TypeGuard[TimeBounds]:
    return rule.name == _TIME_BOUNDS


def parse_now(now: NowLike) -> int | None:
    """A time with no zone is UTC, as in data."""
    if now is None:
        return None
    text = now.isoformat() if isinstance(now, date) else now
    if not isinstance(text, str) or (parsed := parse_iso_time(text)) is None:
        raise UsageError(f"now is {now!r}; it must be a datetime, or a time in ISO 8601 such as 2026-03-01T06:00Z")
    return parsed


def clock_rules(rules: Rules) -> list[TimeBounds]:
    """The rules whose verdict depends on the moment."""
    return [rule for rule in rules.feature_rules if _bounds_times(rule) and rule.limits.uses_now]


def now_used(rules: Rules, anomalies: Iterable[Anomaly], unchecked: Iterable[Unchecked]) -> str | None:
    """The moment in ISO 8601, unless every rule that depends on it went unchecked."""
    idle = {found.feature for found in unchecked if found.constraint == _TIME_BOUNDS}
    idle -= {anomaly.feature for anomaly in anomalies if anomaly.rule in ("max_ahead", "max_age")}
    return next((iso_time_text(rule.now) for rule in clock_rules(rules) if rule.feature not in idle), None)


def as_of(rules: Rules, now: int | None) -> Rules:
    """The rules as they stand at a moment, by default the present one."""
    moment = time.time_ns() // 1000 * 1000 if now is None else now
    later = replace(rules, plans=_plans_as_of(rules.plans, moment))
    vars(later)["prefilter"] = rules.prefilter  # It is slow to build, and takes no part in time constraints.
    return later


def _plans_as_of(plans: Mapping[str, FeaturePlan | None], now: int) -> dict[str, FeaturePlan | None]:
    moved = dict(plans)
    for name, plan in plans.items():
        if plan is not None and (plan.children or any(_bounds_times(rule) for rule in plan.rules)):
            rules = tuple(replace(rule, now=now) if _bounds_times(rule) else rule for rule in plan.rules)
            moved[name] = replace(plan, rules=rules, children=_plans_as_of(plan.children, now))
    return moved
