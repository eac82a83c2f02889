"""A batch of which some columns were cleared in their Parquet pages, and never decoded."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns import ColumnType, Indices
from tfmeta.io.batch import Batch
from tfmeta.paths import FeaturePath

# For a feature: the few rows that may break its rules, ascending, and what its column holds in them.
Suspects = dict[FeaturePath, tuple[Indices, pa.Array]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Prefiltered(Batch):
    """Rows whose `data` has only the columns that the prefilter could not clear.

    Attributes:
        file_schema: All the columns that were chosen from the file, cleared or not.
        file_times: The types of their features that hold times and have a screen.
        feature_counts: A row of (feature index, entries present, values) for each feature of a cleared column.
        suspects: What is left to examine of those features.
    """

    file_schema: pa.Schema
    file_times: Mapping[FeaturePath, ColumnType]
    feature_counts: NDArray[np.int64]
    suspects: Suspects

    def lacks(self, column: str) -> bool:
        return bool(self.file_schema.get_field_index(column) < 0)


def suspects_between(suspects: Suspects, start: int, stop: int) -> Suspects:
    """The suspects in a range of rows, numbered from its start."""
    kept = {}
    for path, (rows, values) in suspects.items():
        first, last = rows.searchsorted((start, stop)).tolist()
        if first < last:
            kept[path] = rows[first:last] - start, values.slice(first, last - first)
    return kept
