"""The compiled form of the constraints that tfmeta adds to TFDV's: rules, keys, and limits on text, times and totals.

Shares are exact fractions of the decimals that the schema spells, so 0.1 is one tenth.
"""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from tfmeta.findings import Severity

_DECIMAL = r"[+-]?([0-9]{1,400}\.?[0-9]{0,400}|\.[0-9]{1,400})([eE][+-]?[0-9]{1,3})?"


@dataclass(frozen=True, slots=True, kw_only=True)
class NamedConstraint:
    """What rules and keys share. `min_fraction` is the least share of rows that must pass."""

    name: str
    min_fraction: Fraction = Fraction(1)
    severity: Severity = "ERROR"
    description: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CompiledRule(NamedConstraint):
    """A SQL condition that must not be false on any row for which `where` is true."""

    sql: str
    where: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CompiledUniqueKey(NamedConstraint):
    """Top-level features whose values, taken together, no two rows share."""

    columns: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class CompiledForeignKey(NamedConstraint):
    """Top-level features whose values must be those of some row of the data set that `reference` names."""

    columns: tuple[str, ...]
    reference: str
    reference_columns: tuple[str, ...]


class StringLimits(NamedTuple):
    """An RE2 pattern for the whole value, and bounds on its code points."""

    pattern: str | None = None
    min_length: int | None = None
    max_length: int | None = None


class TimeLimits(NamedTuple):
    """As the schema spells them: `min` and `max` in ISO 8601, and the others as durations such as "36h"."""

    min: str | None = None
    max: str | None = None
    max_ahead: str | None = None
    max_age: str | None = None

    @property
    def uses_now(self) -> bool:
        return self.max_ahead is not None or self.max_age is not None


class DecimalLimits(NamedTuple):
    """Bounds as the schema spells them, and the most digits that may follow the point."""

    min: str | None = None
    max: str | None = None
    scale: int | None = None


def exact_number(text: str) -> Fraction | None:
    """The number that a bound of DecimalLimits spells, or None if it is none."""
    return Fraction(text) if re.fullmatch(_DECIMAL, text) else None


class StatisticLimits(NamedTuple):
    """Bounds on one statistic of a feature's values. `statistic` is a name such as "MEAN", or None if none is set."""

    statistic: str | None
    quantile: float | None = None
    min: float | None = None
    max: float | None = None

    @property
    def name(self) -> str:
        """What an anomaly calls it: "mean", or "quantile_0.99"."""
        if self.statistic == "QUANTILE" and self.quantile is not None:
            return f"quantile_{Decimal(repr(self.quantile)):f}".removesuffix(".0")
        return (self.statistic or "statistic").lower()


def as_written(number: float) -> Fraction:
    """The shortest decimal that gives this finite double, exactly."""
    return Fraction(repr(number))
