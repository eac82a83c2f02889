"""Screens the columns that come as only the rows that have them."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native.screen import Screen, Screener
from tfmeta.columns import Indices, Kind
from tfmeta.columns.layouts import taken
from tfmeta.validation.prefilter.batch import Suspects


def scatterable(screens: Mapping[str, tuple[int, Screen]], needed_whole: Collection[str]) -> frozenset[str]:
    """The columns whose rules ask nothing of a row that lacks them, and nothing of their type but its kind."""
    return frozenset(
        name
        for name, (_, screen) in screens.items()
        if name not in needed_whole
        and screen.allows_nulls
        and screen.kind != Kind.STRUCT.value
        and not (screen.shapes or screen.logical or screen.type_tests)
    )


def sift_scattered(
    scattered: Mapping[str, tuple[Indices, pa.Array]], screener: Screener, feature_counts: NDArray[np.int64]
) -> Suspects:
    """Fills in the `feature_counts` of the scattered columns, and gives their suspects."""
    by_length: dict[int, dict[str, pa.Array]] = {}  # Those of one length can be screened in one call.
    for name, (rows, lists) in scattered.items():
        by_length.setdefault(len(rows), {})[name] = lists
    suspects: Suspects = {}
    for columns in by_length.values():
        side_by_side = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
        for name, few in screener.sift(side_by_side, feature_counts).items():
            rows, lists = scattered[name]
            if few is None:
                feature_counts[screener.feature_index([name])] = 1, len(rows), len(lists.values)
            suspects[(name,)] = (rows, lists) if few is None else (rows[few], taken(lists, few))
    return suspects
