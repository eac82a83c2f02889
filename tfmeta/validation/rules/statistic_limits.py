"""statistic_constraints. Every state is exact, so no verdict depends on how the data was cut up."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns import Kind
from tfmeta.columns.samples import plain_number
from tfmeta.columns.sums import decimal_sums, exact_sums
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.schema.constraints import StatisticLimits, as_written
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.rules.environments import left_out
from tfmeta.validation.violations import CUSTOM
from tfmeta.wording import between, counted, number, percent

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_FIELD = "statistic_constraints"
_NOUNS = {"MEAN": "mean", "STD_DEV": "standard deviation", "SUM": "sum", "MIN": "least value", "MAX": "greatest value"}
_SUMMED = ("values", "total", "squares", "too_low", "too_high")
_STORED_ERROR = 1e-9  # Of the largest value: more than rounding can have moved a stored mean or deviation.


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule | Unchecked]:
    if feature.kind is Kind.INT or feature.kind is Kind.FLOAT:
        for limits in feature.statistic_constraints:
            if (limits.min, limits.max) != (None, None):
                yield left_out(feature, context, _FIELD) or StatisticBounds(feature.path, limits, feature.kind)


class NumbersSeen(NamedTuple):
    """What is known of the values that are not NaN. A rule fills in only what its statistic needs.

    `total` and `squares` are of the finite values. `too_low` and `too_high` count those beyond a quantile's bounds.
    """

    values: int = 0
    least: float = math.inf
    greatest: float = -math.inf
    total: Fraction = Fraction(0)
    squares: Fraction = Fraction(0)
    too_low: int = 0
    too_high: int = 0
    has_other_type: bool = False

    def merge(self, other: NumbersSeen) -> NumbersSeen:
        return NumbersSeen(
            self.values + other.values,
            min(self.least, other.least),
            max(self.greatest, other.greatest),
            self.total + other.total,
            self.squares + other.squares,
            self.too_low + other.too_low,
            self.too_high + other.too_high,
            self.has_other_type or other.has_other_type,
        )


@dataclass(frozen=True)
class StatisticBounds(FeatureRule):
    """One statistic of a feature's values lies within bounds."""

    name = _FIELD
    marks_rows = False
    reads_values = False  # It is also listed as unchecked where there is no column.
    limits: StatisticLimits
    kind: Kind

    def empty(self) -> NumbersSeen:
        return NumbersSeen()

    def scan(self, batch: RuleBatch) -> Scanned:
        if not batch.column(self.feature).value_count:
            return None, ()
        if (column := batch.typed(self.feature)) is None:
            return NumbersSeen(has_other_type=True), ()
        if self.limits.statistic in ("SUM", "MEAN", "STD_DEV") and pa.types.is_decimal(column.exact_values.type):
            total, squares = decimal_sums(column.exact_values)  # As doubles, 0.10 and 0.20 would exceed 0.3.
            return NumbersSeen(column.value_count, total=total, squares=squares), ()
        return self._seen_in(column.valid_numbers), ()

    def _seen_in(self, numbers: NDArray[Any]) -> NumbersSeen:
        if numbers.dtype == np.bool_:
            numbers = numbers.view(np.uint8)
        elif numbers.dtype.kind == "f" and np.isnan(numbers.min()):
            numbers = numbers[~np.isnan(numbers)]
        if not len(numbers):
            return NumbersSeen()
        limits, seen = self.limits, NumbersSeen(len(numbers), plain_number(numbers.min()), plain_number(numbers.max()))
        if limits.statistic == "QUANTILE":
            too_low = 0 if limits.min is None else _count_beyond(numbers, limits.min, above=False)
            too_high = 0 if limits.max is None else _count_beyond(numbers, limits.max, above=True)
            return seen._replace(too_low=too_low, too_high=too_high)
        if limits.statistic in ("MIN", "MAX") or _has_infinity(seen):
            return seen
        total, squares = exact_sums(numbers, with_squares=limits.statistic == "STD_DEV")
        return seen._replace(total=total, squares=squares)

    def merge(self, earlier: NumbersSeen, later: NumbersSeen, rows_before: int) -> NumbersSeen:
        return earlier.merge(later)

    def judge(self, state: NumbersSeen, totals: Totals) -> Iterator[Finding]:
        return self._judge(state)

    def _judge(self, seen: NumbersSeen) -> Iterator[Finding]:
        statistic = self.limits.statistic
        if seen.has_other_type:
            yield self._unchecked("its column is not of the feature's type")
        elif not seen.values:
            yield self._unchecked("it has no values")
        elif statistic == "QUANTILE":
            yield from self._judge_quantile(seen)
        elif statistic in ("MIN", "MAX"):
            yield from self._judge_value(seen.least if statistic == "MIN" else seen.greatest)
        elif _has_infinity(seen):
            infinity = sum(end for end in (seen.least, seen.greatest) if math.isinf(end))
            yield from self._judge_value(math.nan if statistic == "STD_DEV" else infinity)
        elif statistic == "STD_DEV":
            yield from self._judge_value(_square_root(seen.squares / seen.values - (seen.total / seen.values) ** 2))
        else:
            exact = seen.total if statistic == "SUM" else seen.total / seen.values
            is_integer = self.kind is Kind.INT and exact.denominator == 1
            yield from self._judge_value(int(exact) if is_integer else _nearest_double(exact))

    def _holds(self, value: float) -> bool:
        least, most = self.limits.min, self.limits.max
        return (least is None or value >= least) and (most is None or value <= most)

    def _judge_value(self, value: float) -> Iterator[Anomaly]:
        if not self._holds(value):
            noun = _NOUNS[str(self.limits.statistic)]
            found = "undefined, since it has infinite values" if math.isnan(value) else number(value)
            yield self._anomaly(f"its {noun} is {found}", f"a {noun} {between(self.limits.min, self.limits.max)}")

    def _judge_quantile(self, seen: NumbersSeen) -> Iterator[Anomaly]:
        share, values = as_written(self.limits.quantile or 0), counted(seen.values, "value")
        noun = "median" if self.limits.quantile == 0.5 else f"{percent(float(share))} quantile"
        for beyond, needed, fault, side, bound in (
            (seen.too_low, 1 - share, "low", "below", self.limits.min),
            (seen.too_high, share, "high", "above", self.limits.max),
        ):
            if seen.values - beyond < needed * seen.values:
                place = f"{side} {number(bound)}"
                found = f"{beyond:,} of {values} ({percent(beyond / seen.values)}) {place}"
                extremes = f"from {number(seen.least)} to {number(seen.greatest)}"
                message = f"its {noun} is too {fault}, with {found}; the values go {extremes}"
                yield self._anomaly(message, f"at most {percent(float(1 - needed))} of the values {place}")

    def _anomaly(self, message: str, expected: str) -> Anomaly:
        hint = f"look for what moved the values, or change {_FIELD} in the schema"
        return Anomaly(self.feature, CUSTOM, message, expected=expected, hint=hint, rule=self.limits.name)

    def _unchecked(self, reason: str) -> Unchecked:
        return Unchecked(self.feature, _FIELD, f"its {self.limits.name} is not known: {reason}")

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        stored = dataset.features.get(self.feature)
        if stored is None or stored.value_count <= stored.nan_count * (not stored.weighted):
            return self._judge(NumbersSeen())
        if stored.kind is not self.kind or stored.other_types:
            return self._judge(NumbersSeen(has_other_type=True))
        return self.judge_stored(stored, dataset)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.counts_are_complete and not stored.weighted:
            yield from self._judge(self._seen_in_counts(stored))
        elif stored.range is None or not stored.range_is_exact or stored.weighted:
            yield self._unchecked("the statistics do not hold it exactly")
        elif self.limits.statistic in ("MIN", "MAX"):
            yield from self._judge_extreme(stored.range[self.limits.statistic == "MAX"])
        elif self.limits.statistic == "QUANTILE":
            yield from self._judge_quantile_by_range(*stored.range, round(stored.value_count) - stored.nan_count)
        elif stored.proto.HasField("num_stats") and all(map(math.isfinite, stored.range)):
            yield from self._judge_moment(stored, max(map(abs, stored.range)))
        else:
            yield self._unchecked("the statistics do not hold it")

    def _seen_in_counts(self, stored: StoredFeature) -> NumbersSeen:
        """For a categorical feature, whose statistics list each value with its count."""
        seen = NumbersSeen()
        for label, frequency in stored.counts.items():
            one, count = self._seen_in(np.array([(int if self.kind is Kind.INT else float)(label)])), round(frequency)
            seen = seen.merge(one._replace(**{name: getattr(one, name) * count for name in _SUMMED}))
        return seen

    def _judge_extreme(self, value: float) -> Iterator[Finding]:
        """Statistics do not say whether a number was a float32, which rows are judged by as the decimal it prints."""
        with np.errstate(over="ignore"):
            narrow = np.float32(value)
        if self.kind is Kind.FLOAT and float(narrow) == value and self._holds(plain_number(narrow)):
            return
        yield from self._judge_value(value)

    def _judge_quantile_by_range(self, least: float, greatest: float, count: int) -> Iterator[Finding]:
        """The histograms are estimates, so only a bound that all values meet, or that none does, is settled."""
        low, high = self.limits.min, self.limits.max
        certain = NumbersSeen(
            count,
            least,
            greatest,
            too_low=count * (low is not None and greatest < low),
            too_high=count * (high is not None and least > high),
        )
        if anomalies := list(self._judge_quantile(certain)):
            yield from anomalies
        elif not (self._holds(least) and self._holds(greatest)):
            yield self._unchecked("the statistics hold only estimates of quantiles")

    def _judge_moment(self, stored: StoredFeature, largest: float) -> Iterator[Finding]:
        numbers, error = stored.proto.num_stats, largest * _STORED_ERROR
        value = numbers.std_dev if self.limits.statistic == "STD_DEV" else numbers.mean
        if self.limits.statistic == "SUM":
            count = round(stored.value_count) - stored.nan_count
            value, error = value * count, error * count
            if self.kind is Kind.INT and error < 0.5:
                value, error = round(value), 0
        bounds = [bound for bound in (self.limits.min, self.limits.max) if bound is not None]
        if any(0 < abs(value - bound) <= error for bound in bounds):
            yield self._unchecked("the statistics round it, and it is too near a bound to tell")
        else:
            yield from self._judge_value(value)


def _has_infinity(seen: NumbersSeen) -> bool:
    return seen.least == -math.inf or seen.greatest == math.inf


def _count_beyond(numbers: NDArray[Any], bound: float, above: bool) -> int:
    """Integers are compared exactly, and a narrow float as the decimal that it prints, as a text file would hold it."""
    nearest: Any = bound
    if numbers.dtype.kind == "f":
        with np.errstate(over="ignore"):
            nearest = numbers.dtype.type(bound)
    elif math.isfinite(bound):
        nearest = math.floor(bound)
    count = np.count_nonzero(numbers > nearest if above else numbers < nearest)
    value = plain_number(nearest) if isinstance(nearest, np.floating) else nearest
    if value > bound if above else value < bound:
        count += np.count_nonzero(numbers == nearest)
    return int(count)


def _nearest_double(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _square_root(square: Fraction) -> float:
    """Through integers, since the square may lie beyond the range of doubles."""
    spare_bits = 128
    root = math.isqrt(square.numerator * square.denominator << 2 * spare_bits)
    return _nearest_double(Fraction(root, square.denominator << spare_bits))
