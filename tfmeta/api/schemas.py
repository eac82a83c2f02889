"""Loading, saving, linting and comparing schemas."""

import os
import warnings
from typing import Literal

from tfmeta.errors import Notice, UsageError
from tfmeta.findings import Anomaly
from tfmeta.paths import dotted
from tfmeta.proto import Anomalies, Schema
from tfmeta.schema.changes import SchemaChange
from tfmeta.schema.loading import SchemaFile, SchemaLike, as_compiled, as_schema
from tfmeta.schema.messages import load_message, save_message
from tfmeta.storage import PathLike
from tfmeta.wording import listed


def load_schema(path: PathLike) -> Schema:
    """Read a schema from a text, binary or JSON protobuf file. The form is told from the content.

    Raises SchemaError with the file, the line and the cause. The fields that TFX and Merlin add are left out,
    with a Notice. Another names each bound that the proto's float32 cannot hold as it is written.
    """
    return as_schema(path)


def save_schema(schema: SchemaLike, path: PathLike) -> None:
    """Write a schema: JSON for .json, binary for .pb, .binpb and .bin, and text for any other name.

    The file appears whole or not at all, and loads as an equal schema.
    """
    save_message(as_schema(schema), path)


def export_schema(schema: SchemaLike, to: Literal["tfdv"] = "tfdv") -> Schema:
    """A copy without tfmeta's own fields, so that TFDV parses its text. A Notice names what is left out."""
    from tfmeta.schema.exporting import without_own_fields  # Loading a schema should not pay for numpy and pyarrow.

    if to != "tfdv":
        raise UsageError(f"a schema can be exported to 'tfdv', not to {to!r}")
    exported, left_out = without_own_fields(as_schema(schema))
    if left_out:
        names = [f"{field} of {dotted(feature)!r}" if feature else field for feature, field in left_out]
        warnings.warn(f"left out, since TFDV has no such fields: {listed(names, len(names))}", Notice, stacklevel=2)
    return exported


def load_anomalies(path: PathLike) -> Anomalies:
    """Read the Anomalies that tfmeta, TFDV or TFX wrote, as text, binary or JSON."""
    return load_message(path, Anomalies)


def lint_schema(schema: SchemaLike) -> list[Anomaly]:
    """What is wrong with a schema, whatever the data. An empty list means nothing.

    Severity ERROR is for contradictions, dangling references, duplicate names and tensors that cannot be built.
    WARNING is for what is allowed but most likely a slip, and for a bound in a file that float32 cannot hold.
    """
    from tfmeta.jobs.lint import lint

    if not isinstance(schema, str | os.PathLike):
        return lint(as_compiled(schema))
    file = SchemaFile(schema)
    return [*lint(as_compiled(file.schema)), *file.rounded_bounds]


def diff_schemas(old: SchemaLike, new: SchemaLike) -> list[SchemaChange]:
    """Every difference between two schemas, in words.

    If no change is `breaking`, data that fitted `old` fits `new`, in each environment and tensor group of `old`,
    and gives tensors of the same kinds, dtypes and shapes.
    """
    from tfmeta.jobs.diff import diff

    return diff(as_compiled(old), as_compiled(new))
