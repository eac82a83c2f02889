"""Hands batches and arrays to native code through Arrow's C interface."""

from typing import Any

import pyarrow as pa

# A cast to string views that are all short then leaves a null data buffer, and exporting that crashes the process.
_MAY_LACK_BUFFERS = pa.cpp_version_info.major < 25


def exported(data: pa.RecordBatch | pa.Array) -> tuple[Any, Any] | None:
    """The capsules of its schema and array. None if Arrow cannot export it, as with one extension over another."""
    if _MAY_LACK_BUFFERS and lacks_a_buffer(data.to_struct_array() if isinstance(data, pa.RecordBatch) else data):
        return None
    try:
        capsules: tuple[Any, Any] = data.__arrow_c_array__()
    except pa.ArrowNotImplementedError:
        return None
    return capsules


def lacks_a_buffer(array: pa.Array) -> bool:
    if isinstance(array, pa.StringViewArray | pa.BinaryViewArray):
        return any(buffer is None for buffer in array.buffers()[2:])
    if isinstance(array, pa.ExtensionArray):
        return lacks_a_buffer(array.storage)
    if "_view" not in str(array.type):
        return False
    if isinstance(array, pa.StructArray | pa.UnionArray):
        return any(lacks_a_buffer(array.field(place)) for place in range(array.type.num_fields))
    return lacks_a_buffer(array.dictionary if isinstance(array, pa.DictionaryArray) else array.values)
