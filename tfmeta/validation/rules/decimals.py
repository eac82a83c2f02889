"""decimal_constraints: exact bounds on numbers, and on their digits after the point."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns import Column, Kind, Mask, to_arrow, to_mask, to_numpy
from tfmeta.columns.decimals import possible_values, unscaled
from tfmeta.findings import Finding
from tfmeta.lazy import lazy
from tfmeta.schema.constraints import exact_number
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext
from tfmeta.validation.violations import CUSTOM, Cause, Violation, violation
from tfmeta.wording import counted

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_LAST_EXACT_POWER_OF_TEN = 22  # In a double.
_FLOAT_PARTS = r"^-?[0-9]+\.?(?P<fraction>[0-9]*)(?:e\+?(?P<exponent>-?[0-9]+))?$"


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if (limits := feature.decimal_constraints) is None:
        return
    for text, is_max in ((limits.min, False), (limits.max, True)):
        if text is not None and (bound := exact_number(text)) is not None:
            yield DecimalBound(feature.path, text, bound, is_max, feature.kind is Kind.INT)
    if limits.scale is not None and feature.kind is Kind.FLOAT:
        yield DecimalScale(feature.path, limits.scale)


@dataclass(frozen=True)
class DecimalBound(FeatureRule):
    """No value lies beyond `bound`, which the schema spells as `text`. A float counts as its shortest spelling."""

    text: str
    bound: Fraction
    is_max: bool
    of_integers: bool

    @property
    def name(self) -> str:
        return "decimal_max" if self.is_max else "decimal_min"

    @lazy
    def cause(self) -> Cause:
        side, end = ("above", "at most") if self.is_max else ("below", "at least")
        hint = "correct the values, or widen the feature's decimal_constraints"
        return Cause(self.feature, CUSTOM, f"values {side} {self.text}", f"{end} {self.text}", hint, rule=self.name)

    def violations(self, column: Column) -> Iterable[Violation]:
        if pa.types.is_decimal(column.exact_values.type):
            beyond = self._decimals_beyond(column.exact_values)
        else:
            numbers = column.numbers.view(np.uint8) if column.numbers.dtype == np.bool_ else column.numbers
            last = self._last_integer(0) if column.kind is Kind.INT else self._last_float(numbers.dtype)
            beyond = numbers > last if self.is_max else numbers < last
        return violation(self.cause, column, column.among_valid(beyond))

    def _last_integer(self, scale: int) -> int:
        """The furthest value allowed among those with this many digits after the point, without its point."""
        shifted = self.bound * Fraction(10) ** scale
        return math.floor(shifted) if self.is_max else math.ceil(shifted)

    def _decimals_beyond(self, decimals: pa.Array) -> Mask:
        import pyarrow.compute as pc

        digits, last = unscaled(decimals), self._last_integer(decimals.type.scale)
        if abs(last) >= 10**digits.type.precision:
            return np.full(len(digits), (last < 0) == self.is_max)
        return to_mask((pc.greater if self.is_max else pc.less)(digits, pa.scalar(Decimal(last), digits.type)))

    def _last_float(self, dtype: np.dtype[Any]) -> Any:
        """The furthest float allowed. Shortest spellings rise with their floats, so it is next to the nearest one."""
        largest = np.finfo(dtype).max
        outward = dtype.type(math.inf if self.is_max else -math.inf)
        nearest = dtype.type(float(min(max(self.bound, -Fraction(float(largest))), Fraction(float(largest)))))
        with np.errstate(over="ignore"):
            near = [np.nextafter(nearest, outward), nearest, np.nextafter(nearest, -outward)]
        allowed = (each for each in near if np.isfinite(each) and not self._is_beyond(Fraction(str(each))))
        return next(allowed, -outward)

    def _is_beyond(self, number: Fraction) -> bool:
        return number > self.bound if self.is_max else number < self.bound

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.range is None:
            if stored.value_count > stored.nan_count:
                yield self.cause.unsettled(self.name, "have no least and greatest value")
            return
        end = stored.range[self.is_max]
        if stored.kind is Kind.INT and stored.range_is_exact:
            verdicts = {self._is_beyond(Fraction(end))}
        elif math.isinf(end):
            verdicts = {(end > 0) == self.is_max}
        else:
            verdicts = {self._is_beyond(possible) for possible in possible_values(end)}
        if verdicts == {True}:
            yield self.cause.in_statistics(f"one is {end}")
        elif True in verdicts:
            yield self.cause.unsettled(self.name, f"round the extreme to {end}")

    def narrow(self, screen: Screen) -> bool:
        if self.of_integers:
            last = self._last_integer(0)
            screen.limit_integers(*((None, last) if self.is_max else (last, None)))
        return self.of_integers and abs(self.bound) < 2**63 - 1


@dataclass(frozen=True)
class DecimalScale(FeatureRule):
    """No value has more than `scale` digits after its point, trailing zeros aside."""

    name = "decimal_scale"
    scale: int

    @lazy
    def cause(self) -> Cause:
        digits = f"{counted(self.scale, 'digit')} after the point"
        hint = "round the values, or raise the scale of the feature's decimal_constraints"
        return Cause(self.feature, CUSTOM, f"values with more than {digits}", f"at most {digits}", hint, rule=self.name)

    def violations(self, column: Column) -> Iterable[Violation]:
        exact = column.exact_values
        finer = self._finer_decimals(exact) if pa.types.is_decimal(exact.type) else self._finer_floats(column.numbers)
        return violation(self.cause, column, column.among_valid(finer))

    def _finer_decimals(self, decimals: pa.Array) -> Mask:
        import pyarrow.compute as pc

        digits, spare = unscaled(decimals), decimals.type.scale - self.scale
        if spare <= 0:
            return np.zeros(len(decimals), np.bool_)
        if spare >= digits.type.precision:
            return to_mask(pc.not_equal(digits, pa.scalar(Decimal(0), digits.type)))
        decimal = pa.decimal256 if pa.types.is_decimal256(digits.type) else pa.decimal128
        rounded = digits.cast(decimal(digits.type.precision, -spare), safe=False).cast(digits.type, safe=False)
        return to_mask(pc.not_equal(digits, rounded))

    def _finer_floats(self, numbers: NDArray[Any]) -> Mask:
        """Most floats are cleared by arithmetic, and only the others are spelled out."""
        with np.errstate(over="ignore", invalid="ignore"):
            if numbers.dtype == np.float16:
                numbers = numbers.astype(str).astype(np.float64)
            finer: Mask = np.isfinite(numbers)
            power = 10.0 ** min(self.scale, _LAST_EXACT_POWER_OF_TEN)
            finer &= (np.rint(numbers.astype(np.float64) * power) / power).astype(numbers.dtype) != numbers
        if finer.any():
            finer[finer] = _places(numbers[finer]) > self.scale
        return finer

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.kind is Kind.FLOAT and stored.value_count:
            yield self.cause.unsettled(self.name, "do not count digits")


def _places(floats: NDArray[Any]) -> NDArray[np.int64]:
    """How many digits follow the point in the shortest spelling of each finite float. Negative for 1e+30."""
    import pyarrow.compute as pc

    fraction, exponent = pc.extract_regex(to_arrow(floats).cast(pa.string()), _FLOAT_PARTS).flatten()
    return to_numpy(pc.subtract(pc.binary_length(fraction), pc.ascii_lpad(exponent, 1, "0").cast(pa.int64())))
