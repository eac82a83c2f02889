"""Parquet files, whose row groups are encoded on any thread and then laid end to end."""

from tfmeta.io.writers.parquet.encoding import RowGroupEncoder
from tfmeta.io.writers.parquet.row_groups import RowGroup, only_row_group
from tfmeta.io.writers.parquet.sink import Beginning, ParquetSink, fills_a_row_group

__all__ = ["Beginning", "ParquetSink", "RowGroup", "RowGroupEncoder", "fills_a_row_group", "only_row_group"]
