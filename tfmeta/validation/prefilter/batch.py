"""A batch of which some columns were cleared in their Parquet pages, and never decoded."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns import ColumnType, Indices
from tfmeta.io.batch import Batch


@dataclass(frozen=True, slots=True, kw_only=True)
class Prefiltered(Batch):
    """Rows whose `data` has only the columns that the prefilter could not clear.

    Attributes:
        file_columns: The names of all the columns that were chosen from the file, cleared or not.
        file_times: The types of those among them that hold times and have a screen.
        feature_counts: A row of (feature index, entries present, values) for each cleared column.
        suspects: For a cleared column, the rows that may still break a rule, ascending, and their values.
    """

    file_columns: Container[str]
    file_times: Mapping[str, ColumnType]
    feature_counts: NDArray[np.int64]
    suspects: Mapping[str, tuple[Indices, pa.Array]]

    def lacks(self, column: str) -> bool:
        return column not in self.file_columns
