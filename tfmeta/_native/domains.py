"""The values of a large string domain as one array. The fallback is protobuf's, which makes a string of each."""

import pyarrow as pa

from tfmeta._native import core

_LARGE_BYTES = 1 << 16


def large_domain_values(encoded: bytes) -> pa.LargeBinaryArray | None:
    """Of a serialized StringDomain. None if it is small, or unusual."""
    if core is None or len(encoded) < _LARGE_BYTES or (found := core.domain_values(encoded)) is None:
        return None
    offsets, text = map(pa.py_buffer, found)
    return pa.Array.from_buffers(pa.large_binary(), offsets.size // 8 - 1, [None, offsets, text])
