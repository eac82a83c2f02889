"""Counting the bad rows, and letting a small share of them pass as warnings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from numbers import Real

import numpy as np

from tfmeta.errors import UsageError
from tfmeta.findings import Anomaly, Finding
from tfmeta.validation.rules.presence import NOT_PRESENT
from tfmeta.validation.violations import LOW_FRACTION, MISSING_COLUMN, AnomalyKey, Violation

# Which of these a row without a value is part of is settled only once all rows are seen.
_LACKS = (LOW_FRACTION, NOT_PRESENT, MISSING_COLUMN)
_SHARE = r"\s*(?P<number>[0-9]{1,3}(\.[0-9]{0,30})?|\.[0-9]{1,30})\s*(?P<percent>%)?\s*"


def share_of(max_bad: object) -> Fraction:
    """A number from 0 to 1, or text such as "0.5%", as the decimal that was written."""
    share = None
    if isinstance(max_bad, str) and (match := re.fullmatch(_SHARE, max_bad)):
        share = Fraction(match["number"]) / (100 if match["percent"] else 1)
        if share == 1 and not match["percent"]:  # One row or one percent was more likely meant than every row.
            share = None
    elif isinstance(max_bad, Real | Decimal) and not isinstance(max_bad, bool) and 0 <= float(max_bad) <= 1:
        share = Fraction(str(max_bad))
    if share is None or share > 1:
        raise UsageError(f"the most bad rows allowed is {max_bad!r}, but must be a share, such as 0.5% or 0.005")
    return share


@dataclass(frozen=True, slots=True)
class BadRows:
    """How many rows are bad, and the anomalies that made any of them so."""

    count: int = 0
    anomalies: frozenset[AnomalyKey] = frozenset()

    @classmethod
    def of(cls, marks: Sequence[Violation]) -> "BadRows":
        marks = [mark for mark in marks if mark.rows.any()]
        if not marks:
            return cls()
        is_bad = reduce(np.logical_or, (mark.rows for mark in marks))
        return cls(int(np.count_nonzero(is_bad)), frozenset(mark.cause.anomaly_key for mark in marks))

    def merge(self, later: "BadRows") -> "BadRows":
        return BadRows(self.count + later.count, self.anomalies | later.anomalies)

    def account_for(self, anomaly: Anomaly) -> bool:
        """Whether the anomaly is one of bad rows, and not of a total that happens to have the same type."""
        if anomaly.type in _LACKS:
            return any((anomaly.feature, lack, None) in self.anomalies for lack in _LACKS)
        return anomaly.count is not None and (anomaly.feature, anomaly.type, anomaly.rule) in self.anomalies

    def lowering(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings, with the anomalies of these rows as warnings."""
        return [
            replace(found, severity="WARNING") if isinstance(found, Anomaly) and self.account_for(found) else found
            for found in findings
        ]
