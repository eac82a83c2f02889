"""What a constraint is, and the violations that it finds in a batch."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from tfmeta.columns import Column, Columns, Indices, Mask
from tfmeta.columns.samples import sample
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.paths import FeaturePath, dotted
from tfmeta.wording import counted

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature
    from tfmeta.validation.evidence import FeatureEvidence, Tally


class Cause(NamedTuple):
    """Why rows offend. `found` completes "3 rows hold ...", or "3 rows lack ..." with that `verb`."""

    feature: FeaturePath
    type: str
    found: str
    expected: str | None = None
    hint: str | None = None
    verb: str = "hold"
    tensor: str | None = None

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
        return Anomaly(self.feature, self.type, message, expected=self.expected, hint=self.hint)

    def unsettled(self, constraint: str, lack: str) -> Unchecked:
        return Unchecked(self.feature, constraint, f"the statistics {lack}, so rows may {self.phrase(2)}")


@dataclass(frozen=True, slots=True)
class Violation:
    """The rows of one batch that a cause applies to. `value_at(row)` is what to show of one.

    Without a `label`, a single such row is an anomaly. With one, the rows are only tallied under it, with
    `amount` summed beside them, and the constraint's `judge` applies its tolerance at the end. Where only a few
    rows were examined, `among` lists them, and `rows` and `value_at` count within those.
    """

    cause: Cause
    rows: Mask
    value_at: Callable[[int], object] = lambda row: None
    label: Hashable | None = None
    amount: int = 0
    among: Indices | None = None

    def over_all(self, rows: int) -> Violation:
        """The same violation, counted within all the rows of its batch."""
        if (among := self.among) is None:
            return self
        marked = np.zeros(rows, np.bool_)
        marked[among] = self.rows
        return replace(self, rows=marked, value_at=lambda row: self.value_at(int(among.searchsorted(row))), among=None)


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


@dataclass(frozen=True)
class Constraint:
    """An immutable value about one feature. It works on whole arrays, and never reads the schema proto again."""

    feature: FeaturePath

    def violations(self, column: Column) -> Iterable[Violation]:
        """What is wrong in one batch."""
        return ()

    def judge(self, evidence: FeatureEvidence) -> Iterable[Finding]:
        """Apply tolerances to the labelled tallies, once all data is seen."""
        return ()

    def judge_statistics(self, stored: StoredFeature, dataset: StoredDataset) -> Iterable[Finding]:
        """Nothing if the constraint holds, an Anomaly if it is broken, and an Unchecked if that is unknown."""
        raise NotImplementedError

    def narrow(self, screen: Screen) -> bool:
        """Make the screen refuse every batch in which `violations` would find anything. False if it cannot."""
        return False


class JointConstraint(Protocol):
    """A constraint on several columns at once."""

    @property
    def paths(self) -> Iterable[FeaturePath]:
        """The columns that it reads."""

    def violations(self, columns: Columns) -> Iterable[Violation]: ...

    def judge(self, tallies: Mapping[Hashable, Tally], rereadable: bool) -> Iterable[Finding]:
        """Judge what was tallied under the empty feature. `rereadable` is False for a stream that passes once."""

    def judge_statistics(self, dataset: StoredDataset) -> Iterable[Finding]: ...
