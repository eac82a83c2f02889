"""What scanning leaves behind: small, mergeable, and the same however the data was cut into batches."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta.findings import Anomaly, Example
from tfmeta.paths import FeaturePath
from tfmeta.validation.constraint import Cause
from tfmeta.validation.distinct import Distinct
from tfmeta.wording import counted


@dataclass(frozen=True, slots=True)
class Tally:
    """Offending rows. Each example is paired with its row's position in all the data that was tallied."""

    causes: frozenset[Cause] = frozenset()
    rows: int = 0
    amount: int = 0
    examples: tuple[tuple[int, Example], ...] = ()

    def merge(self, other: "Tally", max_examples: int, rows_before: int = 0) -> "Tally":
        """The tally of these rows and other ones, whose positions count from `rows_before`."""
        examples = [*self.examples, *((position + rows_before, example) for position, example in other.examples)]
        first = tuple(sorted(examples, key=lambda placed: placed[0])[:max_examples])
        return Tally(self.causes | other.causes, self.rows + other.rows, self.amount + other.amount, first)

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
        )


@dataclass(slots=True)
class Evidence:
    """The state of a validation.

    `feature_counts` has a line for each feature: the batches that had its column, the entries not missing, and
    the values. `violations` are keyed by feature and anomaly type, and `labelled` tallies by feature and label.
    """

    feature_counts: NDArray[np.int64]
    rows: int = 0
    malformed_rows: int = 0
    violations: dict[tuple[FeaturePath, str], Tally] = field(default_factory=dict)
    labelled: dict[FeaturePath, dict[Hashable, Tally]] = field(default_factory=dict)
    distinct: dict[FeaturePath, Distinct] = field(default_factory=dict)

    def absorb(self, later: "Evidence", max_examples: int) -> None:
        _absorb(self.violations, later.violations, max_examples, self.rows)
        for path, tallies in later.labelled.items():
            _absorb(self.labelled.setdefault(path, {}), tallies, max_examples, self.rows)
        for path, distinct in later.distinct.items():
            self.distinct[path] = self.distinct[path].merge(distinct) if path in self.distinct else distinct
        self.feature_counts += later.feature_counts
        self.rows += later.rows
        self.malformed_rows += later.malformed_rows


def _absorb(earlier: dict[Any, Tally], later: Mapping[Any, Tally], max_examples: int, rows_before: int) -> None:
    for key, tally in later.items():
        earlier[key] = earlier.get(key, Tally()).merge(tally, max_examples, rows_before)


@dataclass(slots=True)
class FeatureEvidence:
    """All that is known of one feature at the end. `present` of `expected` entries had it, with `values` in all."""

    expected: int
    present: int
    values: int
    tallies: Mapping[Hashable, Tally]
    distinct: Distinct | None
