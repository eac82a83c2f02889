"""How many rows the data set has."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfmeta.findings import Anomaly
from tfmeta.validation.rule import Rule, RuleContext, Totals
from tfmeta.wording import between, counted

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset


def build(context: RuleContext) -> Iterator[Rule]:
    bounds = context.schema.row_count
    if bounds.min is not None or bounds.max is not None:
        yield RowCount((), bounds.min, bounds.max)


@dataclass(frozen=True)
class RowCount(Rule):
    """The data has from `least` to `most` rows."""

    name = "dataset_constraints"
    marks_rows = False
    joins_files = True
    least: int | None
    most: int | None

    def judge(self, state: object, totals: Totals) -> Iterator[Anomaly]:
        return self._verdict(totals.rows)

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Anomaly]:
        return self._verdict(dataset.rows)

    def _verdict(self, rows: float) -> Iterator[Anomaly]:
        if self.least is not None and rows < self.least:
            yield self._anomaly("DATASET_LOW_NUM_EXAMPLES", "few", rows)
        if self.most is not None and rows > self.most:
            yield self._anomaly("DATASET_HIGH_NUM_EXAMPLES", "many", rows)

    def _anomaly(self, anomaly_type: str, amount: str, rows: float) -> Anomaly:
        message = f"the data has too {amount} rows: {counted(round(rows), 'row')}"
        expected = f"a number of rows {between(self.least, self.most)}"
        hint = "check that the data is whole, or change dataset_constraints in the schema"
        return Anomaly((), anomaly_type, message, expected=expected, hint=hint)
