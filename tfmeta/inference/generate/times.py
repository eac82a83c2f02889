"""Values of time and time-of-day domains."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow
from tfmeta.columns.strings import parse_integers
from tfmeta.inference.generate import pools
from tfmeta.inference.generate.pools import Pool
from tfmeta.schema.bounds import Multiples
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.time_formats import TimeFormat

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_USUAL_YEARS, _ALL_YEARS = (2020, 2025), (1000, 9999)
# A leap day, and the two sides of a midnight that ends a year.
_EDGES = [
    datetime(2024, 2, 29, 12, tzinfo=UTC),
    datetime(2023, 12, 31, 23, 59, 59, 999_999, UTC),
    datetime(2024, 1, 1, tzinfo=UTC),
]

# What strftime lacks on some systems, or spells by the locale.
_SPELLINGS: dict[str, Callable[[datetime], str]] = {
    "%e": lambda time: f"{time.day:2}",
    "%k": lambda time: f"{time.hour:2}",
    "%l": lambda time: f"{(time.hour + 11) % 12 + 1:2}",
    "%s": lambda time: str((time - _EPOCH) // timedelta(seconds=1)),
    "%p": lambda time: "AM" if time.hour < 12 else "PM",
    "%E*S": lambda time: f"{time:%S.%f}",
    **{f"%E{digits}S": lambda time, end=3 + digits: f"{time:%S.%f}000"[:end] for digits in range(1, 10)},
    **dict.fromkeys(("%Ez", "%:z"), lambda _: "+00:00"),
    **dict.fromkeys(("%b", "%h"), lambda time: time.ctime()[4:7]),
    "%a": lambda time: time.ctime()[:3],
}


def time_pool(domain: TimeValues, as_text: bool, count: int, random: np.random.Generator) -> Pool | None:
    """At least `count` distinct times, if they can be found. None if the domain names no format."""
    if domain.string_format is not None:
        return _formatted(TimeFormat(domain.string_format), as_text, count, random)
    if not domain.integer_format:
        return None
    if not domain.is_time_of_day:
        in_a_day = domain.units_in_a_day
        first, end = ((_new_year(year) - _EPOCH).days * in_a_day for year in (_USUAL_YEARS[0], _USUAL_YEARS[1] + 1))
        pool = pools.integers(Multiples(first, max(end, first + count) - 1))
    else:
        day = 86_400 * 10**9
        nanoseconds = np.array([0, day - 1, *random.choice(day - 2, max(count, pools.USUAL_SIZE), replace=False) + 1])
        seconds, fraction = np.divmod(nanoseconds, 10**9)
        packed = seconds // 3600 << 42 | seconds // 60 % 60 << 36 | seconds % 60 << 30 | fraction
        pool = pools.listed(to_arrow(packed))
    return pool.as_text() if as_text else pool


def _new_year(year: int) -> datetime:
    return datetime(year, 1, 1, tzinfo=UTC)


def _formatted(form: TimeFormat, as_text: bool, count: int, random: np.random.Generator) -> Pool:
    found: dict[str, None] = {}
    for years, tries in ((_USUAL_YEARS, max(2 * count, pools.USUAL_SIZE)), (_ALL_YEARS, 12 * count)):
        start, width = _new_year(years[0]), (_new_year(years[1]) - _new_year(years[0])).days + 365
        offsets = random.integers(width * 86_400 * 10**6, size=tries).tolist()
        times = [*_EDGES, *(start + timedelta(microseconds=offset) for offset in offsets)]
        spelled = pools.texts(["".join(_spelled(piece, time) for piece in form.pieces) for time in times])
        found.update(dict.fromkeys((spelled if as_text else _as_digits(spelled, form)).to_pylist()))
        if len(found) >= max(count, 1):
            break
    values = pools.texts(list(found))
    return pools.listed(values if as_text else values.cast(pa.int64()))._replace(edges=min(len(found), len(_EDGES)))


def formatted_within(
    text: str, window: Multiples, as_text: bool, count: int, random: np.random.Generator
) -> Pool | None:
    """Times in a format that read back as microseconds within the window, the latest first. None if none does."""
    form = TimeFormat(text)
    if not form.gives_instants:
        return None
    offsets = random.integers(window.least, window.most, max(2 * count, pools.USUAL_SIZE), endpoint=True).tolist()
    times = [_EPOCH + timedelta(microseconds=offset) for offset in (window.most, window.least, *offsets)]
    spelled = pools.texts(["".join(_spelled(piece, time) for piece in form.pieces) for time in times]).unique()
    spelled = spelled if as_text else _as_digits(spelled, form)
    microseconds, valid, _ = form.instants(spelled)
    values = spelled.filter(to_arrow(valid & (microseconds >= window.least) & (microseconds <= window.most)))
    return pools.listed(values if as_text else values.cast(pa.int64()))._replace(edges=1) if len(values) else None


def _spelled(piece: str, time: datetime) -> str:
    if piece in _SPELLINGS:
        return _SPELLINGS[piece](time)
    return time.strftime(piece) if piece[0] == "%" else piece


def _as_digits(spelled: pa.Array, form: TimeFormat) -> pa.Array:
    """The times that still fit the format when stored as integers, which drop leading zeros."""
    numbers, parsed = parse_integers(spelled)
    digits = to_arrow(numbers[parsed]).cast(pa.string())
    return digits if form.unknown_directives else digits.filter(to_arrow(form.fits(digits)))
