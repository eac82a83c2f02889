"""The partition fields of an Iceberg table, with their values spelled as the names of its folders spell them."""

import re
from functools import partial
from typing import Any
from uuid import UUID

import pyarrow as pa
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.transforms import UnknownTransform, VoidTransform, parse_transform

from tfmeta.io.sources.tables.columns import plain_type
from tfmeta.io.sources.where import PartitionColumn, parse_as

# Iceberg counts these from 1970. As text of a fixed width, they read well and still sort by time.
_PERIODS = {
    "year": (r"\d{4}", "2026"),
    "month": (r"\d{4}-(0[1-9]|1[0-2])", "2026-03"),
    "hour": (r"\d{4}-\d\d-\d\d-([01]\d|2[0-3])", "2026-03-01-12"),
}


class Partitioning:
    """The fields of all of a table's partition specs. A file has values for those of its own spec."""

    def __init__(self, metadata: Any, schema: Any) -> None:
        self._specs, self._schema = metadata.specs(), schema
        self.columns: dict[str, PartitionColumn] = {}
        self._names: dict[tuple[int, str], list[str]] = {}
        self._types: dict[tuple[int, str], pa.DataType] = {}
        for spec in (metadata.spec(), *reversed(metadata.partition_specs)):
            for field in spec.fields:
                source = schema.find_column_name(field.source_id)
                if source is not None and not isinstance(field.transform, VoidTransform | UnknownTransform):
                    self._add(field, source)

    def _add(self, field: Any, source: str) -> None:
        transform, source_type = str(field.transform), self._schema.find_type(field.source_id)
        result = plain_type(schema_to_pyarrow(field.transform.result_type(source_type)), ())
        key = field.source_id, transform
        self._types[key] = arrow_type = pa.date32() if transform == "day" else result
        parse = partial(_period, transform) if transform in _PERIODS else partial(parse_as, arrow_type)
        derive = None if transform == "identity" else partial(_derived, transform, source_type)
        # A field keeps its name when its column gets a new one.
        for name in (source, field.name) if transform == "identity" else (field.name,):
            if name not in self.columns:
                self.columns[name] = PartitionColumn(name, parse, source, derive)
                self._names.setdefault(key, []).append(name)

    def values_of(self, file: Any) -> tuple[dict[str, Any], dict[str, pa.Array]]:
        """A file's value for each field that it has, and the columns that those stand for if the file lacks them."""
        keys: dict[str, Any] = {}
        constants = {}
        for position, field in enumerate(self._specs[file.spec_id].fields):
            transform, stored = str(field.transform), file.partition[position]
            if (key := (field.source_id, transform)) not in self._names:
                continue
            if transform in _PERIODS:
                value = None if stored is None else field.transform.to_human_string(None, stored)
            else:
                array = array_of_one(stored, self._types[key])
                value = array[0].as_py()
                if transform == "identity":
                    constants[self._schema.find_column_name(field.source_id)] = array
            keys |= dict.fromkeys(self._names[key], value)
        return keys, constants


def array_of_one(value: Any, arrow_type: pa.DataType) -> pa.Array:
    if isinstance(arrow_type, pa.UuidType):
        return pa.array([value.bytes if isinstance(value, UUID) else value], arrow_type.storage_type).cast(arrow_type)
    return pa.array([value], arrow_type)


def _period(transform: str, text: str) -> str:
    pattern, example = _PERIODS[transform]
    if not re.fullmatch(pattern, text):
        raise ValueError(f"{transform} such as {example}")
    return text


def _derived(name: str, source_type: Any, cells: pa.Array) -> pa.Array:
    transform = parse_transform(name)
    values = transform.pyarrow_transform(source_type)(cells)
    if name == "day":
        return values.cast(pa.date32())
    if name not in _PERIODS:
        return values
    coded = values.dictionary_encode()
    texts = [transform.to_human_string(source_type, period) for period in coded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(coded.indices)
