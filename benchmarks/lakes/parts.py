"""What a lake is, and the pieces that its days and faults are made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

Random = np.random.Generator
Fault = Callable[[pa.Table, pa.Table, Random], pa.Table]  # From today's and yesterday's rows.

FIRST_DAY = date(2025, 9, 3)
SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class Lake:
    """`day` makes the rows of day n. Its first argument is the lake's seed, for what lasts from day to day."""

    name: str
    day: Callable[[int, int, Random], pa.Table]
    faults: Mapping[str, Fault]

    def days(self, seed: int, count: int) -> dict[date, pa.Table]:
        return {FIRST_DAY + timedelta(n): self.day(seed, n, np.random.default_rng([seed, n])) for n in range(count)}


def is_weekend(n: int) -> bool:
    return (FIRST_DAY + timedelta(n)).weekday() > 4


def moments(n: int, seconds: Any, missing: Any = None) -> pa.Array:
    """Timestamps, so many seconds after the midnight of day n."""
    start = ((FIRST_DAY - date(1970, 1, 1)).days + n) * SECONDS_A_DAY
    return pa.array(((start + seconds) * 1000).astype(np.int64), pa.timestamp("ms", "UTC"), mask=missing)


def labels(random: Random, rows: int, names: Sequence[Any], decay: float = 1.0, sway: float = 0.05) -> Any:
    """Names at random. Their shares fall by a power law, and sway from day to day."""
    weights = np.arange(1.0, len(names) + 1) ** -decay * random.lognormal(0, sway, len(names))
    return np.asarray(names)[random.choice(len(names), rows, p=weights / weights.sum())]


def walk(seed: int, n: int, step: float) -> float:
    """Where a random walk is on day n."""
    return float(np.random.default_rng([seed, 10_000]).normal(0, step, n + 1).sum())


def changed(column: str, change: Callable[[Any], Any], share: float = 1.0) -> Fault:
    """A share of a column's values, one at least, are changed."""

    def fault(today: pa.Table, yesterday: pa.Table, random: Random) -> pa.Table:
        values = today[column].to_pylist()
        places = [place for place, value in enumerate(values) if value is not None]
        for place in random.choice(places, max(round(share * len(places)), 1), replace=False):
            values[place] = change(values[place])
        return today.set_column(today.column_names.index(column), column, pa.array(values, today[column].type))

    return fault


def cast(column: str, arrow_type: pa.DataType) -> Fault:
    def fault(today: pa.Table, yesterday: pa.Table, random: Random) -> pa.Table:
        return today.set_column(today.column_names.index(column), column, today[column].cast(arrow_type, safe=False))

    return fault


def exchanged(first: str, second: str) -> Fault:
    names = {first: second, second: first}
    return lambda today, yesterday, random: today.rename_columns([names.get(own, own) for own in today.column_names])


def lost(column: str, value: Any) -> Fault:
    return lambda today, yesterday, random: today.filter([own != value for own in today[column].to_pylist()])


def _some(rows: pa.Table, share: float, random: Random) -> pa.Table:
    return rows.take(random.choice(len(rows), max(round(share * len(rows)), 1), replace=False))


LOADING: dict[str, Fault] = {
    "retried rows": lambda today, yesterday, random: pa.concat_tables([today, _some(today, 0.03, random)]),
    "loaded twice": lambda today, yesterday, random: pa.concat_tables([today, today]),
    "stopped halfway": lambda today, yesterday, random: today.slice(0, len(today) // 2),
    "stragglers": lambda today, yesterday, random: pa.concat_tables([today, _some(yesterday, 0.05, random)]),
    "stale file": lambda today, yesterday, random: yesterday,
}
