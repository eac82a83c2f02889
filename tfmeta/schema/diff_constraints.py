"""How two schemas differ in their rules and keys, and in a feature's bounds on statistics."""

import math
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from tfmeta.proto import Schema
from tfmeta.schema.constraints import StatisticLimits
from tfmeta.schema.features import by_name
from tfmeta.schema.field_changes import Difference, differences
from tfmeta.wording import between


def named_differences(old: Schema, new: Schema) -> Iterator[Difference]:
    """Rules and keys are matched by name."""
    for field in ("rule", "unique_key", "foreign_key"):
        before, after = by_name(getattr(old, field)), by_name(getattr(new, field))
        for name in {**before, **after}:
            label = f"{field} {name!r}"
            if name not in after:
                yield Difference(field, f"{label} is removed")
            elif name not in before:
                yield Difference(field, f"{label} is added", True)
            else:
                harmless = _harmless_fields(field, before[name], after[name])
                for found in differences(before[name], after[name]):
                    tightens = found.tightens and found.field not in harmless
                    yield Difference(f"{field}.{found.field}", f"{label}: {found.message}", tightens)


def _harmless_fields(field: str, old: Any, new: Any) -> set[str]:
    """The fields of a key whose change, though it looks like another key, fails no data that passed."""
    if field == "unique_key" and _widens(old, new):
        return {"column"}
    if field == "foreign_key" and _column_pairs(old) == _column_pairs(new):
        return {"column", "reference_column"}
    return set()


def _column_pairs(key: Any) -> set[tuple[str, str]]:
    return set(zip_longest(key.column, key.reference_column or key.column))


def _widens(old: Any, new: Any) -> bool:
    """Rows that are unique in some columns are unique in more. A share may still fall, as more rows are skipped."""
    before, after = set(old.column), set(new.column)
    return before == after or (before < after and old.min_fraction == 1)


def statistic_differences(old: Sequence[StatisticLimits], new: Sequence[StatisticLimits]) -> Iterator[Difference]:
    before, after = _ranges(old), _ranges(new)
    field = "statistic_constraints"
    for name in {**before, **after}:
        if name not in after:
            yield Difference(field, f"the bounds on its {name} are removed")
        elif name not in before:
            yield Difference(field, f"its {name} must now be a number {_range_text(after[name])}".rstrip(), True)
        elif before[name] != after[name]:
            tightens = not (after[name][0] <= before[name][0] and after[name][1] >= before[name][1])
            was, now = (_range_text(ends[name]) or "of any size" for ends in (before, after))
            yield Difference(field, f"its {name} must be a number {now}, not one {was}", tightens)
    if before == after and repr(old) != repr(new):
        yield Difference(field, f"{field} are written another way, with the same bounds")


def _ranges(constraints: Sequence[StatisticLimits]) -> dict[str, tuple[float, float]]:
    """What all the constraints on each statistic leave of its range."""
    ranges: dict[str, tuple[float, float]] = {}
    for limits in constraints:
        least, most = ranges.get(limits.name, (-math.inf, math.inf))
        ranges[limits.name] = (
            least if limits.min is None else max(limits.min, least),
            most if limits.max is None else min(limits.max, most),
        )
    return ranges


def _range_text(ends: tuple[float, float]) -> str:
    return between(None if ends[0] == -math.inf else ends[0], None if ends[1] == math.inf else ends[1])
