"""Reading the ids of examples that were found only after their rows had passed, as repeated keys are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tfmeta import engines
from tfmeta.findings import Anomaly, Example, Finding
from tfmeta.io.batch import Batch
from tfmeta.io.sources.base import Source
from tfmeta.paths import FeaturePath
from tfmeta.validation.ids import with_ids

# By file and row.
_Found = dict[tuple[str | None, int], Example]


def with_late_ids(
    findings: Sequence[Finding], source: Source, paths: Sequence[FeaturePath], engine: engines.EngineLike
) -> list[Finding]:
    """The findings with an id in every example. Only the files of those without one are read again."""
    wanted: dict[str | None, set[int]] = {}
    for anomaly in (finding for finding in findings if isinstance(finding, Anomaly)):
        for example in anomaly.examples:
            if example.id is None:
                wanted.setdefault(example.file, set()).add(example.row)
    if not wanted:
        return list(findings)
    count = sum(map(len, wanted.values()))
    found = engines.run(_IdJob(wanted, paths), source.only(wanted), engine, until=lambda some: len(some) == count)

    def completed(example: Example) -> Example:
        return replace(example, id=example.id or found.get((example.file, example.row), example).id)

    return [
        replace(each, examples=tuple(map(completed, each.examples))) if isinstance(each, Anomaly) else each
        for each in findings
    ]


@dataclass(frozen=True)
class _IdJob:
    rows: dict[str | None, set[int]]
    paths: Sequence[FeaturePath]

    def empty(self) -> _Found:
        return {}

    def scan(self, batch: Batch) -> _Found:
        numbers = batch.rows_in_file(np.arange(batch.data.num_rows))
        rows = np.flatnonzero(np.isin(numbers, list(self.rows.get(batch.file, ()))))
        examples = with_ids(batch.examples(rows, [None] * len(rows)), rows, batch, batch.columns(), self.paths)
        return {(example.file, example.row): example for example in examples}

    def merge(self, earlier: _Found, later: _Found) -> _Found:
        return earlier | later
