"""The geometry of a history's charts. Positions are percentages of the plot."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from tfmeta.report.history import figure_texts, share_of_range
from tfmeta.report.scales import NUMBERS, Scale

_MOST_DOTS = 45
# 2026-03-14, 20260314, 2026/03/14 and year=2026/month=3/day=14, each perhaps with an hour.
_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)"
    r"(?:[-_./](?:month=)?(\d\d?)[-_./](?:day=)?(\d\d?)|(\d\d)(\d\d))"
    r"(?:(?:[-_T ]|/hour=)?([01]\d|2[0-3])(?:[-:]?[0-5]\d){0,2})?(?!\d)"
)


@dataclass(frozen=True, slots=True)
class RunAxis:
    """Where each run lies, what it is called, and which runs have their name on the axis."""

    places: list[float]
    labels: list[str]
    ticks: list[int]


@dataclass(frozen=True, slots=True)
class Trend:
    """`line` and `dots` are SVG paths, and `texts` the value of each run."""

    figure: str
    line: str
    dots: str
    low: str
    high: str
    texts: list[str]


def run_axis(files: Sequence[str]) -> RunAxis:
    """Dates where every name holds one. If they ascend, they set the distances too, so a missing day shows."""
    times = [time for file in files if (time := _time_in(file)) is not None]
    steps: Sequence[float] = range(len(files))
    if len(times) == len(files):
        share_days = len({time.date() for time in times}) < len(set(times))
        labels = [time.strftime("%Y-%m-%d %Hh" if share_days else "%Y-%m-%d") for time in times]
        if all(earlier < later for earlier, later in pairwise(times)):
            steps = [(time - times[0]).total_seconds() for time in times]
    else:
        names = [file.rpartition("/")[2] for file in files]
        labels = names if len(set(names)) == len(set(files)) else list(files)
    places = [round(100 * step / steps[-1], 2) for step in steps] if len(files) > 1 else [50.0]
    return RunAxis(places, labels, _ticks(places))


def _time_in(file: str) -> datetime | None:
    for match in reversed(list(_DATE.finditer(file))):
        with suppress(ValueError):
            return datetime(int(match[1]), int(match[2] or match[4]), int(match[3] or match[5]), int(match[6] or 0))
    return None


def _ticks(places: list[float]) -> list[int]:
    """The first and the last run, and the one nearest the middle if it leaves room for their labels."""
    middle = min(range(len(places)), key=lambda run: abs(places[run] - 50))
    return sorted({0, len(places) - 1, *[middle] * (abs(places[middle] - 50) <= 10)})


def trend(figure: str, values: Sequence[float | None], axis: RunAxis, scale: Scale = NUMBERS) -> Trend:
    """A run without the figure breaks the line."""
    known = {run: value for run, value in enumerate(values) if value is not None}
    least, most = min(known, key=known.__getitem__), max(known, key=known.__getitem__)
    low, high = known[least], known[most]
    line, dots = [], []
    for run, value in known.items():
        height = share_of_range(value, low, high) if low < high else 0.5
        point = f"{axis.places[run]:g} {100 * (1 - height):.3g}"
        line.append(("L" if run - 1 in known else "M") + point)
        if len(values) <= _MOST_DOTS or not (run - 1 in known or run + 1 in known):
            dots.append(f"M{point}h0")
    texts = figure_texts(figure, values, scale)
    return Trend(figure, "".join(line), "".join(dots), texts[least], texts[most], texts)
