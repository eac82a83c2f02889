"""A table's partition columns of strings, read by their features' logical types as the names of folders are."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.io.request import Expected
from tfmeta.io.sources.partitions import as_logical_type, unreadable_name
from tfmeta.io.sources.where import PartitionColumn, parse_as


def strings_among(keys: Mapping[str, Expected], table: pa.Schema) -> dict[str, Expected]:
    return {name: own for name, own in keys.items() if name in table.names and table.field(name).type == pa.string()}


def typed_column(column: PartitionColumn, expected: Expected) -> PartitionColumn:
    """The column with values of the logical type, for choosing partitions and putting them in order."""
    assert expected.logical is not None
    return column._replace(parse=partial(parse_as, expected.logical.arrow_type))


def with_typed_keys(keys: Mapping[str, Expected], batch: Batch) -> Batch:
    data, failures = batch.data, list(batch.failures)
    for name, expected in keys.items():
        if (position := data.schema.get_field_index(name)) < 0:
            continue
        texts = data.column(position).cast(pa.string())
        coded = texts.dictionary_encode("encode")
        typed, failed = as_logical_type(name, coded.dictionary, expected)
        data = data.set_column(position, data.field(position).with_type(typed.type), typed.take(coded.indices))
        if (rows := np.flatnonzero(failed[coded.indices.to_numpy()])).size:
            failures.append(ParseFailure((name,), rows, texts.take(to_arrow(rows)), unreadable_name(expected)))
    return replace(batch, data=data, failures=tuple(failures))


def typed_schema(keys: Mapping[str, Expected], schema: pa.Schema, constants: Mapping[str, pa.Array]) -> pa.Schema:
    """The types that `with_typed_keys` gives to a file with these partition values."""
    for name, expected in keys.items():
        if (position := schema.get_field_index(name)) >= 0:
            typed, _ = as_logical_type(name, constants.get(name, pa.nulls(1)).cast(pa.string()), expected)
            schema = schema.set(position, pa.field(name, typed.type))
    return schema
