"""The public functions on transforms."""

import pyarrow as pa

from tfmeta.engines import EngineLike
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike
from tfmeta.jobs.fit import fit_schema
from tfmeta.jobs.materialize import OnInvalid
from tfmeta.proto import Schema
from tfmeta.schema.loading import SchemaLike, as_compiled, as_schema
from tfmeta.transforms.compiler import compile_transforms
from tfmeta.transforms.vocabularies import vocabulary_table


def fit(
    data: DataLike,
    schema: SchemaLike,
    *,
    on_invalid: OnInvalid = "raise",
    extend: bool = False,
    environment: str | None = None,
    engine: EngineLike = None,
    read_options: ReadOptionsLike = None,
) -> Schema:
    """A copy of the schema, with what its transforms learn from the data: vocabularies, scales and boundaries.

    It takes one pass, and one more for each fitted step that follows another.

    Args:
        on_invalid: For a row that breaks a rule of its features. "raise" gives a DataError with its place and cause.
            "skip" learns from the other rows, and issues a Notice.
        extend: Keep every id and fitted number of a fitted schema, and append new values to its vocabularies.
        environment: Transforms that read a feature outside it are left as they are, or without `extend` unfitted.
    """
    return fit_schema(
        data,
        as_schema(schema),
        on_invalid=on_invalid,
        extend=extend,
        environment=environment,
        engine=engine,
        read_options=read_options,
    ).schema


def vocabulary(schema: SchemaLike, name: str) -> pa.Table:
    """The `id`, `value` and `count` of each value in a vocabulary, in the order of the ids.

    `name` is that of a transform or of a shared vocabulary, or "transform:input" where each input has its own.
    Values are strings, or binary if any is not UTF-8. Counts are null where the schema gives the values outright.
    """
    return vocabulary_table(compile_transforms(as_compiled(schema)), name)
