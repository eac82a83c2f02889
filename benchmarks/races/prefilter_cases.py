"""The table under fail-fast, with a tensor for each column, and from a store: against polars, and a plain validation.

The store is pyarrow's interface to one, over the local disk, so the race is of the work and not of a network.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table
from benchmarks.race import Race, Side, Work
from benchmarks.races.validation import ROWS, bad_rows, lazy_polars, ours, table_schema, write


def with_tensors() -> Any:
    schema = table_schema()
    for feature in schema.feature:
        dense = schema.tensor_representation_group[""].tensor_representation[feature.name].dense_tensor
        dense.column_name = feature.name
        if feature.name in table.NULLABLE:
            dense.default_value.float_value = 0
    return schema


def from_a_store() -> dict[str, Any]:
    from pyarrow.fs import LocalFileSystem

    return {"read_options": {"filesystem": LocalFileSystem()}}


def race(name: str, schema: Callable[[], Any], options: Callable[[], dict[str, Any]], bad_share: float) -> Race:
    def set_up(folder: Path) -> Work:
        import tfmeta

        path = table.parquet_path(folder, ROWS, bad_share)
        return Work(partial(tfmeta.validate, path, schema(), **options()), bad_rows)

    plain = Side("tfmeta, plain", partial(ours, bad_share=bad_share))
    return Race(name, [Side("tfmeta", set_up), plain, *lazy_polars(bad_share)], write((ROWS, bad_share)))


RACES = [
    race("validate-fail-fast", table_schema, lambda: {"fail_fast": True}, 0.0),
    race("validate-tensor-columns", with_tensors, dict, 0.0),
    race("validate-tensor-columns-1%-bad", with_tensors, dict, 0.01),
    race("validate-from-a-store", table_schema, from_a_store, 0.0),
]
