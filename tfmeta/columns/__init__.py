"""One view of any Arrow column. No code above this package knows Arrow's layouts, slices or null slots."""

from tfmeta.columns.buffers import Indices, Mask, to_arrow, to_mask, to_numpy
from tfmeta.columns.column import Column, Columns
from tfmeta.columns.layouts import Level
from tfmeta.columns.types import ColumnType, Kind, LogicalType, column_type

__all__ = [
    "Column",
    "ColumnType",
    "Columns",
    "Indices",
    "Kind",
    "Level",
    "LogicalType",
    "Mask",
    "column_type",
    "to_arrow",
    "to_mask",
    "to_numpy",
]
