"""numpy's .npz: a zip file with one .npy for each array. Nothing in ours is pickled."""

import math
import zipfile
from collections.abc import Mapping
from typing import IO, BinaryIO

import numpy as np
from numpy.lib import format as npy

from tfmeta.tensors.arrays import MAX_BYTES, Array, size_name
from tfmeta.tensors.files.layout import StoredArray

_MANIFEST = "__tfmeta__"


def write(file: BinaryIO, manifest: str, arrays: Mapping[str, StoredArray]) -> None:
    text = manifest.encode()
    stored = StoredArray(np.dtype(np.uint8), (len(text),), len(text), lambda: [text])
    with zipfile.ZipFile(file, "w") as archive:
        for key, array in {_MANIFEST: stored, **arrays}.items():
            # A ZipInfo of our own has a fixed date, so equal tensors give equal files.
            with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
                npy.write_array_header_1_0(member, header)
                for chunk in array.chunks():
                    member.write(chunk)


class NpzReader:
    def __init__(self, file: IO[bytes], size: int) -> None:
        self._archive, self._max_bytes = zipfile.ZipFile(file), max(size, MAX_BYTES)

    def manifest(self) -> str | None:
        return self.array(_MANIFEST).tobytes().decode() if f"{_MANIFEST}.npy" in self._archive.namelist() else None

    def array(self, key: str) -> Array:
        entry = self._archive.getinfo(f"{key}.npy")
        if entry.file_size > self._max_bytes:
            raise ValueError(f"{key!r} would unpack to {size_name(entry.file_size)}, past {size_name(self._max_bytes)}")
        with self._archive.open(entry) as member:
            read_header = npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0
            shape, _, dtype = read_header(member)
            if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != entry.file_size - member.tell():
                raise ValueError(f"{key!r} is not the array of numbers that its header describes")
            member.seek(0)
            return npy.read_array(member, allow_pickle=False)
