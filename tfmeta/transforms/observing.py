"""The types that inputs have in a source, found by reading as little as its formats allow."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tfmeta.io.recast import recast_schemas
from tfmeta.io.sources.base import Source
from tfmeta.transforms.inputs import FeatureInput, InputKey, TransformInput, kind_of
from tfmeta.transforms.values import ValueType


def observe_types(
    source: Source, inputs: Sequence[TransformInput], others: Sequence[TransformInput] = ()
) -> dict[InputKey, ValueType]:
    """The widest type of each input that the data has. Rows are read only to find `inputs`, never for `others`."""
    seen: dict[InputKey, ValueType] = {}
    guessed: dict[InputKey, ValueType] = {}
    if not inputs and not others:
        return seen
    for arrow_schema in _arrow_schemas(source, {path[0] for each in inputs for path in each.reads}):
        for each in (*inputs, *others):
            if (found := each.seen_in(arrow_schema)) is not None:
                seen[each.key] = _wider(seen.get(each.key, found), found)
            elif isinstance(each, FeatureInput) and (found := each.guessed_from(arrow_schema)) is not None:
                guessed[each.key] = found
    return guessed | seen


def _arrow_schemas(source: Source, wanted: set[str]) -> Iterator[pa.Schema]:
    """Those that the source declares, and for text those of its first rows with values in the wanted columns."""
    stored = recast_schemas(source.stored_schemas(), source.request.types)
    declared = [schema for schema in stored if schema is not None]
    for before, schema in zip([None, *declared], declared, strict=False):
        if before is None or not schema.equals(before):
            yield schema
    if len(declared) == len(stored) or not source.rereadable:
        return
    found: dict[str, pa.Field] = {}
    with closing(source.batches()) as batches:
        for batch in batches:
            fields = zip(batch.data.schema, batch.data.columns, strict=True)
            found = {field.name: field for field, array in fields if array.null_count < len(array)} | found
            if wanted <= found.keys():
                break
    yield pa.schema(found.values())


def _wider(earlier: ValueType, later: ValueType) -> ValueType:
    dtype = np.promote_types(earlier.dtype, later.dtype)
    # No integer holds both int64 and uint64, so numpy offers a float.
    if not kind_of(dtype) is kind_of(earlier.dtype) is kind_of(later.dtype):
        dtype = earlier.dtype
    scale = None if earlier.scale is None or later.scale is None else max(earlier.scale, later.scale)
    depth = max(earlier.depth, later.depth)
    return replace(earlier, dtype=dtype, depth=depth, unit=earlier.unit or later.unit, scale=scale)
