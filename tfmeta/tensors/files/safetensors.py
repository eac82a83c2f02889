"""The .safetensors container: the length of a JSON header, the header, and the arrays' bytes end to end.

The library of that name needs every array in memory to write it, where we stream them.
"""

import json
import math
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from tfmeta.tensors.arrays import Array
from tfmeta.tensors.files.layout import StoredArray

_NAMES = {
    np.dtype(f"<{code}"): "BOOL" if code == "?" else f"{code[0].upper()}{8 * int(code[1])}"
    for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
}
_DTYPES = {name: dtype for dtype, name in _NAMES.items()}
_LENGTH_BYTES = 8
_MAX_HEADER_BYTES = 100_000_000  # That of the format.


def write(file: BinaryIO, manifest: str, arrays: Mapping[str, StoredArray]) -> None:
    widest_first = sorted(arrays.items(), key=lambda item: -item[1].dtype.itemsize)  # So that each is aligned.
    header: dict[str, Any] = {"__metadata__": {"tfmeta": manifest}}
    end = 0
    for key, array in widest_first:
        start, end = end, end + array.size
        header[key] = {"dtype": _NAMES[array.dtype], "shape": array.shape, "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    file.write(len(text).to_bytes(_LENGTH_BYTES, "little") + text)
    for _, array in widest_first:
        for chunk in array.chunks():
            file.write(chunk)


def recognises(head: bytes) -> bool:
    return head[_LENGTH_BYTES:].startswith(b"{") and int.from_bytes(head[:_LENGTH_BYTES], "little") <= _MAX_HEADER_BYTES


class SafetensorsReader:
    def __init__(self, file: Any, size: int) -> None:
        length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
        self._file, self._size, self._start = file, size, _LENGTH_BYTES + length
        if self._start > size:
            raise ValueError("it ends within its header")
        self._header = json.loads(file.read(length))

    def manifest(self) -> str | None:
        manifest: str | None = self._header.get("__metadata__", {}).get("tfmeta")
        return manifest

    def array(self, key: str) -> Array:
        entry = self._header[key]
        dtype, (start, end) = _DTYPES[entry["dtype"]], entry["data_offsets"]
        if not 0 <= start <= end <= self._size - self._start:
            raise ValueError(f"it ends before {key!r} does")
        if math.prod(entry["shape"]) * dtype.itemsize != end - start:
            raise ValueError(f"the shape of {key!r} does not match its size")
        content = np.empty(end - start, np.uint8)
        self._file.seek(self._start + start)
        if self._file.readinto(content) != len(content):
            raise ValueError(f"it ends before {key!r} does")
        return content.view(dtype).reshape(entry["shape"])
