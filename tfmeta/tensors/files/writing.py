"""Writes batch after batch into one file. Arrays wait in a scratch file, so memory follows the batch."""

import json
import math
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from tfmeta import storage
from tfmeta.errors import DataError, WriteError
from tfmeta.tensors.arrays import Array, dtype_name, size_name
from tfmeta.tensors.files import npz, safetensors
from tfmeta.tensors.files.layout import FORMAT_VERSION, StoredArray, key_of
from tfmeta.tensors.parts import Dismantler
from tfmeta.tensors.spec import Tensor, TensorSpec

_WRITERS = {".npz": npz.write, ".safetensors": safetensors.write}
_CHUNK_BYTES = 8 << 20


@dataclass
class _Spooled:
    """An array that grows along its first axis. `extents` are the offset and size of each piece."""

    dtype: np.dtype[Any]
    shape: list[int]
    extents: list[tuple[int, int]] = field(default_factory=list)


class TensorWriter:
    """Call `add` at least once and then `finish`, within a `with` block. No tensor may pass `max_bytes`."""

    def __init__(self, path: storage.PathLike, specs: Mapping[str, TensorSpec], max_bytes: int) -> None:
        self._path, self._specs, self._max_bytes = path, specs, max_bytes
        self._write = _WRITERS[os.path.splitext(storage.locate(path).name)[1].lower()]
        self._dismantlers = {name: Dismantler() for name in specs}
        self._sizes = dict.fromkeys(specs, 0)
        self._arrays: dict[str, _Spooled] = {}

    def __enter__(self) -> Self:
        location = storage.locate(self._path)
        beside = storage.nearest_folder(location.path) if location.filesystem is None else None
        try:
            self._spool = tempfile.TemporaryFile(dir=beside)  # The system's folder may be in memory.
        except OSError as error:
            raise self._failure(error) from None
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # After a full disk, closing would try to write again.
            self._spool.close()

    def expect(self, rows: int) -> None:
        """Refuse, before they are built, dense tensors that this many rows would make too large."""
        for name, spec in self._specs.items():
            if spec.kind == "dense":
                self._check_size(name, math.prod(size or 0 for size in (rows, *spec.shape[1:])) * spec.dtype.itemsize)

    def add(self, tensors: Mapping[str, Tensor]) -> None:
        for name, tensor in tensors.items():
            try:
                parts = self._dismantlers[name].parts(tensor)
            except DataError as error:
                raise DataError(f"tensor {name!r}: {error}") from None
            self._add_parts(name, parts)

    def finish(self, rows: int) -> None:
        for name, dismantler in self._dismantlers.items():
            self._add_parts(name, dismantler.last_parts())
        tensors = {name: _described(spec) for name, spec in self._specs.items()}
        manifest = json.dumps({"format_version": FORMAT_VERSION, "rows": rows, "tensors": tensors})
        arrays = {
            key: StoredArray(
                array.dtype, tuple(array.shape), sum(size for _, size in array.extents), partial(self._chunks, array)
            )
            for key, array in self._arrays.items()
        }
        with storage.atomic_output(self._path) as file:
            self._write(file, manifest, arrays)

    def _add_parts(self, name: str, parts: dict[str, Array]) -> None:
        if "values" in parts and parts["values"].dtype.kind == "O":
            strings = parts.pop("values")
            lengths = np.fromiter(map(len, strings.flat), np.int64, strings.size).reshape(strings.shape)
            self._check_size(name, self._sizes[name] + int(lengths.sum()))  # A few codes may stand for gigabytes.
            parts |= {"lengths": lengths, "bytes": np.frombuffer(b"".join(strings.flat), np.uint8)}
        self._sizes[name] += sum(array.nbytes for array in parts.values())
        self._check_size(name, self._sizes[name])
        for part, array in parts.items():
            self._append(key_of(name, self._specs[name].kind, part), array)

    def _append(self, key: str, array: Array) -> None:
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        spooled = self._arrays.setdefault(key, _Spooled(array.dtype, [0, *array.shape[1:]]))
        spooled.shape[0] += len(array)
        spooled.extents.append((self._spool.tell(), array.nbytes))
        try:
            self._spool.write(array.reshape(-1).view(np.uint8).data)
        except OSError as error:
            raise self._failure(error) from None

    def _chunks(self, array: _Spooled) -> Iterator[bytes]:
        for offset, size in array.extents:
            self._spool.seek(offset)
            for done in range(0, size, _CHUNK_BYTES):
                yield self._spool.read(min(_CHUNK_BYTES, size - done))

    def _check_size(self, name: str, size: int) -> None:
        if size > self._max_bytes:
            raise WriteError(
                f"tensor {name!r} would take {size_name(size)} or more, which is past the limit of "
                f"{size_name(self._max_bytes)}; raise --max-size, or write fewer rows to each file"
            )

    def _failure(self, error: OSError) -> WriteError:
        return WriteError(f"{storage.locate(self._path).name}: cannot be written: {storage.cause_of(error)}")


def _described(spec: TensorSpec) -> dict[str, object]:
    return {"kind": spec.kind, "dtype": dtype_name(spec.dtype), "shape": spec.shape, "ragged_rank": spec.ragged_rank}
