"""The masked CRC-32C of TFRecord files."""

import numpy as np
from numpy.typing import NDArray

from tfmeta._native import core

Bytes = NDArray[np.uint8]
Checksums = NDArray[np.uint32]


def masked_crcs(data: Bytes, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Checksums:
    """The checksum of each `data[start:end]`."""
    if core is None:
        return fallback_masked_crcs(data, starts, ends)
    checksums: Checksums = core.masked_crcs(data, starts, ends, False)
    return checksums


def fallback_masked_crcs(data: Bytes, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Checksums:
    import google_crc32c

    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    plain = np.array([google_crc32c.value(data[start:end].tobytes()) for start, end in spans], np.uint32)
    masked: Checksums = (plain >> 15 | plain << 17) + np.uint32(0xA282EAD8)
    return masked
