"""A history of runs as JSON, and as tables with sparklines."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import Any

from tfmeta.columns.times import UNIT_NAMES
from tfmeta.report.display import number_text
from tfmeta.report.scales import NUMBERS, Scale, scale_for
from tfmeta.statistics.history import History
from tfmeta.wording import listed, percent

FORMAT_VERSION = 1
BLOCKS, ASCII_BLOCKS = "▁▂▃▄▅▆▇█", "_.-~=+*#"
TREND_HEADINGS = ("feature", "figure", "trend", "first", "last", "least", "most")

_SPARKLINE_WIDTH = 30


def history_dict(history: History) -> dict[str, Any]:
    runs = [
        {
            "file": run.file,
            "rows": run.rows,
            "features": {name: run.figures_of(name)._asdict() for name in history.names},
        }
        for run in history.runs
    ]
    return {"format_version": FORMAT_VERSION, "runs": runs}


def trend_rows(history: History, blocks: str = BLOCKS) -> Iterator[list[str]]:
    """The cells under TREND_HEADINGS: a row for the number of rows, and one for each figure of each feature."""
    yield ["(data set)", *_trend_cells("rows", [run.rows for run in history.runs], blocks)]
    for name in history.names:
        for place, (figure, values) in enumerate(history.series(name).items()):
            yield ["" if place else name, *_trend_cells(figure, values, blocks, history_scale(history, name))]


def _trend_cells(figure: str, values: Sequence[float | None], blocks: str, scale: Scale = NUMBERS) -> list[str]:
    texts = figure_texts(figure, values, scale)
    known = [place for place, value in enumerate(values) if value is not None]
    least, most = (extreme(known, key=lambda place: values[place] or 0) for extreme in (min, max))
    return [figure, sparkline(values, blocks), texts[0], texts[-1], texts[least], texts[most]]


def figure_texts(figure: str, values: Sequence[float | None], scale: Scale) -> list[str]:
    """Each value of a series, with the digits that tell its least from its greatest. No value is "-"."""
    known = [value for value in values if value is not None]
    low, high = min(known), max(known)

    def text(value: float) -> str:
        if figure == "missing":
            return percent(value)
        if figure == "distinct":
            return number_text(value)
        if scale.text(low) != scale.text(high):
            return scale.text(value)
        return scale.told_apart(value, high if value - low < high - value else low)[0]

    return ["-" if value is None else text(value) for value in values]


def sparkline(values: Sequence[float | None], blocks: str = BLOCKS) -> str:
    """Where runs must share a character, it shows the one furthest from the usual, so that no spike is lost."""
    known = [value for value in values if value is not None]
    low, high, usual = min(known), max(known), median(known)
    width = min(len(values), _SPARKLINE_WIDTH)
    characters = []
    for start, stop in pairwise(place * len(values) // width for place in range(width + 1)):
        shared = [value for value in values[start:stop] if value is not None]
        shown = max(shared, key=lambda value: abs(value - usual), default=None)
        characters.append(" " if shown is None else blocks[round(share_of_range(shown, low, high) * (len(blocks) - 1))])
    return "".join(characters)


def share_of_range(value: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`, and 0 if those are equal."""
    if low == high:
        return 0
    if high - low == float("inf"):
        value, low, high = value / 2, low / 2, high / 2
    return (value - low) / (high - low)


def history_scale(history: History, name: str) -> Scale:
    """Dates or timestamps, if every run that has the feature's numbers counts them alike."""
    runs = [run for run in history.runs if run.figures_of(name).min is not None]
    scales = {scale_for(run.logical_types.get(name), run.units.get(name)) for run in runs}
    return scales.pop() if len(scales) == 1 else NUMBERS


def unit_text(history: History, name: str) -> str | None:
    """For a feature of times, what its numbers count. A change of unit looks like a leap, so it is told."""
    if history_scale(history, name) != NUMBERS:  # They are shown as times.
        return None
    units = [UNIT_NAMES[unit] for unit in dict.fromkeys(run.units[name] for run in history.runs if name in run.units)]
    return f"in {listed(units)}" + ", in different runs" * (len(units) > 1) if units else None
