"""Rows that break a rule: why they do, which of one batch they are, and their tally over many batches."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tfmeta.columns import Column, Indices, Mask
from tfmeta.columns.samples import sample
from tfmeta.findings import Anomaly, Example, Unchecked
from tfmeta.paths import FeaturePath, dotted
from tfmeta.wording import counted

# The anomaly types that more than one module reports.
BAD_SHAPE = "INVALID_FEATURE_SHAPE"
CUSTOM = "CUSTOM_VALIDATION"
LOW_FRACTION = "FEATURE_TYPE_LOW_FRACTION_PRESENT"
MISSING_COLUMN = "SCHEMA_MISSING_COLUMN"
NEW_COLUMN = "SCHEMA_NEW_COLUMN"
WRONG_TYPE = "UNEXPECTED_DATA_TYPE"

# A feature, an anomaly type, and the rule that tells apart anomalies of the type CUSTOM_VALIDATION.
AnomalyKey = tuple[FeaturePath, str, str | None]


class Cause(NamedTuple):
    """Why rows break a rule, in the words of the report.

    `found` completes "3 rows hold ...", or "3 rows lack ..." with that `verb`. `is_null` marks the cause of rows
    that are merely null. It is dropped if the feature has no value in any row, which is reported as a whole.
    `rule` is the anomaly's, for the type CUSTOM_VALIDATION.
    """

    feature: FeaturePath
    type: str
    found: str
    expected: str | None = None
    hint: str | None = None
    verb: str = "hold"
    tensor: str | None = None
    is_null: bool = False
    rule: str | None = None

    @property
    def anomaly_key(self) -> AnomalyKey:
        """Causes with one key make one anomaly, in which each row counts once."""
        return self.feature, self.type, self.rule

    @property
    def reason(self) -> str:
        """What one row did wrong."""
        return f"{dotted(self.feature) or 'the row'} {self.verb}s {self.found} ({self.type})"

    def phrase(self, rows: int) -> str:
        return f"{self.verb}{'s' * (rows == 1)} {self.found}"

    def in_statistics(self, detail: str = "", rows: float | None = None) -> Anomaly:
        """The anomaly as stored statistics show it, with no row to point at."""
        some = f"{counted(round(rows), 'row')} {self.phrase(round(rows))}" if rows else f"some rows {self.phrase(2)}"
        message = f"{some}: {detail}" if detail else some
        return Anomaly(self.feature, self.type, message, expected=self.expected, hint=self.hint, rule=self.rule)

    def unsettled(self, constraint: str, lack: str) -> Unchecked:
        """The finding where stored statistics cannot tell. `lack` completes "the statistics ..."."""
        return Unchecked(self.feature, constraint, f"the statistics {lack}, so rows may {self.phrase(2)}")


@dataclass(frozen=True, slots=True)
class Violation:
    """The rows of one batch that a cause applies to. `value_at(row)` is the value to show for one of them.

    Without a `label`, each row is bad. With one, the rule tolerates some: the rows are only tallied in its state,
    under that label and with `amount` summed beside them. Where only a few rows of the batch were examined,
    `among` lists them, and `rows` and `value_at` count within that list.
    """

    cause: Cause
    rows: Mask
    value_at: Callable[[int], object] = lambda row: None
    label: Hashable | None = None
    amount: int = 0
    among: Indices | None = None

    def over_all(self, rows: int) -> "Violation":
        """The same violation, counted within all the rows of its batch."""
        if (among := self.among) is None:
            return self
        marked = np.zeros(rows, np.bool_)
        marked[among] = self.rows
        value_at = self.value_at
        return replace(self, rows=marked, value_at=lambda row: value_at(int(among.searchsorted(row))), among=None)


def violation(
    cause: Cause, column: Column, marked: Mask | None, level: int | None = None, label: Hashable | None = None
) -> list[Violation]:
    """The violation, if any, of the rows that hold a marked value of the column, or a marked list of a level."""
    if marked is None or not (amount := int(marked.sum() if label else marked.any())):
        return []

    def first_marked(row: int) -> object:
        if column.parent is None and not column.levels[:level]:
            return sample(column, row, level)
        start, stop = column.row_splits(level)[row : row + 2].tolist()
        return sample(column, start + int(marked[start:stop].argmax()), level)

    return [Violation(cause, column.rows_holding(marked, level), first_marked, label, amount)]


@dataclass(frozen=True, slots=True)
class Tally:
    """A count of violating rows, and up to `max_examples` of the first, each with its position in the data."""

    causes: frozenset[Cause] = frozenset()
    rows: int = 0
    amount: int = 0
    examples: tuple[tuple[int, Example], ...] = ()
    max_examples: int = 0

    def merge(self, other: "Tally", rows_before: int = 0) -> "Tally":
        """The tally of these rows and other ones, whose positions count from `rows_before`."""
        room = max(self.max_examples, other.max_examples)
        examples = [*self.examples, *((position + rows_before, example) for position, example in other.examples)]
        first = tuple(sorted(examples, key=lambda placed: placed[0])[:room])
        return Tally(self.causes | other.causes, self.rows + other.rows, self.amount + other.amount, first, room)

    def anomaly(self, detail: str = "") -> Anomaly:
        causes = sorted(self.causes, key=lambda cause: (cause.tensor is not None, str(cause)))
        found = ", or ".join(dict.fromkeys(cause.phrase(self.rows) for cause in causes))
        return Anomaly(
            causes[0].feature,
            causes[0].type,
            f"{counted(self.rows, 'row')} {found}{detail}",
            count=self.rows,
            examples=tuple(example for _, example in self.examples),
            expected="; ".join(dict.fromkeys(cause.expected for cause in causes if cause.expected)) or None,
            hint=next((cause.hint for cause in causes if cause.hint), None),
            tensor=next((cause.tensor for cause in causes if cause.tensor is not None), None),
            rule=causes[0].rule,
        )


Tallies = dict[Hashable, Tally]


def add_tallies(earlier: dict[Any, Tally], later: Mapping[Any, Tally], rows_before: int) -> None:
    for key, tally in later.items():
        earlier[key] = earlier.get(key, Tally()).merge(tally, rows_before)
