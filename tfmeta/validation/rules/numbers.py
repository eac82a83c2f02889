"""Int, float and bool domains on numbers, and on strings that spell numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns import Column, Kind, LogicalType, Mask
from tfmeta.columns.spelling import time_text
from tfmeta.columns.strings import parse_floats, parse_integers, strings_of
from tfmeta.findings import Finding
from tfmeta.lazy import lazy
from tfmeta.schema.domains import (
    BoolValues,
    FloatValues,
    IntValues,
    as_written,
    lower_bound,
    upper_bound,
)
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext
from tfmeta.validation.rules.strings import listed_words
from tfmeta.validation.violations import (
    Cause,
    Violation,
    violation,
)
from tfmeta.wording import between, number

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_Marks = Iterator[tuple[Cause, Mask]]


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    path, domain = feature.path, feature.domain
    # Strings must spell numbers even where the domain sets no bound.
    if isinstance(domain, IntValues):
        if feature.kind is Kind.BYTES or (domain.min, domain.max) != (None, None):
            yield IntRange(path, domain.min, domain.max, meaning=_as_times(domain, feature.logical_type))
    elif isinstance(domain, FloatValues):
        has_bound = (domain.min, domain.max) != (None, None)
        if feature.kind is Kind.BYTES or has_bound or domain.disallow_nan or domain.disallow_inf:
            yield FloatRange(path, domain.min, domain.max, not domain.disallow_nan, not domain.disallow_inf)
    elif isinstance(domain, BoolValues) and feature.kind is not Kind.BYTES:
        yield ZeroOrOne(path) if feature.kind is Kind.FLOAT else IntRange(path, 0, 1, "bool_domain", "0 or 1")


def _as_times(domain: IntValues, logical: LogicalType | None) -> str | None:
    """The bounds of a timestamp or date, written as its examples are."""
    if logical is None or (unit := logical.unit) is None:
        return None
    ends = (("from", domain.min), ("up to", domain.max))
    return " ".join(["times", *(f"{word} {time_text(end, unit, logical)}" for word, end in ends if end is not None)])


@dataclass(frozen=True)
class _Range(FeatureRule):
    """What int and float domains share: strings are parsed, and then held to the same tests as numbers."""

    def _parse(self, strings: pa.Array) -> tuple[NDArray[Any], Mask]:
        raise NotImplementedError

    def _unparsed(self) -> Cause:
        raise NotImplementedError

    def _marks(self, numbers: NDArray[Any]) -> _Marks:
        """The numbers that break each bound. A bound that a cheap test clears need not be yielded."""
        raise NotImplementedError

    def violations(self, column: Column) -> Iterator[Violation]:
        marks: _Marks
        if column.kind is Kind.BYTES:
            marks = ((cause, column.per_value(marked)) for cause, marked in self._string_marks(column.words))
        else:
            marks = self._marks(column.numbers)
        for cause, marked in marks:
            yield from violation(cause, column, column.among_valid(marked))

    def _string_marks(self, strings: pa.Array) -> _Marks:
        numbers, parsed = self._parse(strings)
        yield self._unparsed(), ~parsed
        yield from ((cause, marked & parsed) for cause, marked in self._marks(numbers))

    def _judge_words(self, stored: StoredFeature) -> Iterator[Finding]:
        words, complete = listed_words(stored)
        for cause, marked in self._string_marks(strings_of(words)) if words else ():
            if marked.any():
                yield cause.in_statistics(f"one is {words[marked.argmax()]!r}")
        if stored.invalid_utf8_count:
            yield self._unparsed().in_statistics("one is not UTF-8")
        if not complete:
            yield self._unparsed()._replace(found="values outside it").unsettled(self.name, "do not list every value")


@dataclass(frozen=True)
class IntRange(_Range):
    """Integers lie from `least` to `most`. `field` is what the schema calls the domain that says so."""

    least: int | None
    most: int | None
    field: str = "int_domain"
    meaning: str | None = None

    @property
    def name(self) -> str:
        return self.field

    @lazy
    def _causes(self) -> tuple[Cause, Cause]:
        family = "BOOL" if self.field == "bool_domain" else "INT"
        expected = self.meaning or f"integers {between(self.least, self.most)}"
        hint = f"correct the values, or change {self.field} in the schema"
        below, above = f"below the minimum of {number(self.least)}", f"above the maximum of {number(self.most)}"
        return (
            Cause(self.feature, f"{family}_TYPE_SMALL_INT", f"values {below}", expected, hint),
            Cause(self.feature, f"{family}_TYPE_BIG_INT", f"values {above}", expected, hint),
        )

    def _parse(self, strings: pa.Array) -> tuple[NDArray[Any], Mask]:
        return parse_integers(strings)

    def _unparsed(self) -> Cause:
        return self._causes[0]._replace(type="INT_TYPE_NOT_INT_STRING", found="text that is no 64-bit integer")

    def _marks(self, numbers: NDArray[Any]) -> _Marks:
        if not len(numbers):
            return
        if self.least is not None and int(numbers.min()) < self.least:
            yield self._causes[0], numbers < self.least
        if self.most is not None and int(numbers.max()) > self.most:
            yield self._causes[1], numbers > self.most

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.range is None:
            yield from self._judge_words(stored) if stored.value_count else ()
            return
        ends = zip((self.least, self.most), stored.range, (-1, 1), ("least", "greatest"), self._causes, strict=True)
        for bound, seen, outward, name, cause in ends:
            if bound is None:
                continue
            if not stored.range_is_exact and float(bound) == float(seen):
                yield cause.unsettled(self.field, "round integers of this size")
            elif (seen - bound) * outward > 0:
                yield cause.in_statistics(f"the {name} is {number(seen)}")

    def narrow(self, screen: Screen) -> bool:
        screen.limit_integers(self.least, self.most)
        return screen.kind == Kind.INT.value


@dataclass(frozen=True)
class FloatRange(_Range):
    """Numbers lie from `least` to `most`, which are float32. NaN breaks no bound."""

    name = "float_domain"
    least: float | None
    most: float | None
    allows_nan: bool = True
    allows_infinity: bool = True

    @lazy
    def _bounds(self) -> tuple[np.float64, np.float64]:
        """The wider of each bound as stored and as written. No float32 lies between the two."""
        low = -math.inf if self.least is None else lower_bound(self.least)
        return np.float64(low), np.float64(math.inf if self.most is None else upper_bound(self.most))

    @lazy
    def _causes(self) -> dict[str, Cause]:
        least, most = (None if bound is None else as_written(bound) for bound in (self.least, self.most))
        banned = ["NaN"] * (not self.allows_nan) + ["infinity"] * (not self.allows_infinity)
        expected = f"numbers {between(least, most)}".strip() + "".join(f", no {value}" for value in banned)
        found = {
            "SMALL_FLOAT": f"values below the minimum of {number(least)}",
            "BIG_FLOAT": f"values above the maximum of {number(most)}",
            "HAS_NAN": "NaN",
            "HAS_INF": "infinity",
            "STRING_NOT_FLOAT": "text that is no number",
        }
        hint = "correct the values, or change float_domain in the schema"
        return {name: Cause(self.feature, f"FLOAT_TYPE_{name}", what, expected, hint) for name, what in found.items()}

    def _parse(self, strings: pa.Array) -> tuple[NDArray[Any], Mask]:
        return parse_floats(strings)

    def _unparsed(self) -> Cause:
        return self._causes["STRING_NOT_FLOAT"]

    def _marks(self, numbers: NDArray[Any]) -> _Marks:
        low, high = self._bounds
        if numbers.itemsize < 8:  # Comparing with a double would widen every number first.
            low, high = np.float32(low), np.float32(high)  # type: ignore[assignment]
        if self.least is not None:
            yield self._causes["SMALL_FLOAT"], numbers < low
        if self.most is not None:
            yield self._causes["BIG_FLOAT"], numbers > high
        if not self.allows_nan:
            yield self._causes["HAS_NAN"], np.isnan(numbers)
        if not self.allows_infinity:
            yield self._causes["HAS_INF"], np.isinf(numbers)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.kind is Kind.BYTES or (stored.is_categorical and stored.range is None):
            yield from self._judge_words(stored)
            return
        extremes = np.array([*(stored.range or ()), *[math.nan] * bool(stored.nan_count)], np.float64)
        for cause, marked in self._marks(extremes):
            if marked.any():
                yield cause.in_statistics(f"one is {number(float(extremes[marked][0]))}")

    def narrow(self, screen: Screen) -> bool:
        screen.limit_floats(float(self._bounds[0]), float(self._bounds[1]), self.allows_nan, self.allows_infinity)
        return screen.kind == Kind.FLOAT.value


@dataclass(frozen=True)
class ZeroOrOne(FeatureRule):
    """A bool domain on floats."""

    name = "bool_domain"

    @lazy
    def cause(self) -> Cause:
        hint = "correct the values, or replace bool_domain with a float_domain"
        return Cause(self.feature, "BOOL_TYPE_UNEXPECTED_FLOAT", "values other than 0 and 1", "0 or 1", hint)

    def violations(self, column: Column) -> Iterable[Violation]:
        return violation(self.cause, column, column.among_valid((column.numbers != 0) & (column.numbers != 1)))

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        numbers, ends = stored.proto.num_stats, set(stored.range or ())
        if stored.nan_count or ends - {0, 1}:
            yield self.cause.in_statistics()
        elif len(ends) == 2:
            # Numbers from 0 to 1 add up to the count of those that are not 0 only if each of them is 1.
            if 0 < numbers.mean < 1 - numbers.num_zeros / max(stored.common.tot_num_values, 1) - 1e-6:
                yield self.cause.in_statistics("their mean shows values between the two")
            else:
                yield self.cause.unsettled(self.name, "do not list the values between the least and the greatest")
