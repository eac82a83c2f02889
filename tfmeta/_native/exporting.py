"""Hands batches to native code through Arrow's C interface."""

from typing import Any

import pyarrow as pa


def exported(batch: pa.RecordBatch) -> tuple[Any, Any] | None:
    """The capsules of its schema and array. None if Arrow cannot export a type, as one extension over another."""
    try:
        capsules: tuple[Any, Any] = batch.__arrow_c_array__()
    except pa.ArrowNotImplementedError:
        return None
    return capsules
