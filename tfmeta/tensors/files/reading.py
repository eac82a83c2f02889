"""Reads a file of tensors back, trusting nothing in it."""

import json
import zipfile
import zlib
from itertools import pairwise
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta import storage
from tfmeta.columns.buffers import splits_of
from tfmeta.errors import DataError, ReadError
from tfmeta.tensors.arrays import Array, dtype_name
from tfmeta.tensors.files import npz, safetensors
from tfmeta.tensors.files.layout import FORMAT_VERSION, key_of
from tfmeta.tensors.parts import assemble, splits_name
from tfmeta.tensors.spec import Tensor

_Reader = npz.NpzReader | safetensors.SafetensorsReader
# Whatever a wrong header or manifest can make a parser or a look-up raise.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    SyntaxError,
    TokenError,
    DataError,
)


def read_tensors(path: storage.PathLike) -> dict[str, Tensor]:
    location = storage.locate(path)
    try:
        with location.open() as file:
            reader = _reader_of(file)
            if reader is None or (manifest := reader.manifest()) is None:
                raise ReadError(f"{location.name}: is no .npz or .safetensors file that `tfmeta materialize` wrote")
            return _tensors(reader, json.loads(manifest), location.name)
    except (OSError, pa.ArrowException) as error:
        raise ReadError(f"{location.name}: cannot be read: {storage.cause_of(error)}") from None
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ReadError(f"{location.name}: is damaged or cut short: {cause}") from None


def _reader_of(file: Any) -> _Reader | None:
    head = file.read(16)
    file.seek(0)
    if safetensors.recognises(head):
        return safetensors.SafetensorsReader(file, file.size())
    return npz.NpzReader(file, file.size()) if head.startswith(b"PK") else None


def _tensors(reader: _Reader, manifest: Any, file: str) -> dict[str, Tensor]:
    if (version := manifest["format_version"]) != FORMAT_VERSION:
        raise ReadError(f"{file}: has layout version {version}, but this tfmeta reads {FORMAT_VERSION}; upgrade it")
    return {name: _tensor(reader, name, entry, manifest["rows"]) for name, entry in manifest["tensors"].items()}


def _tensor(reader: _Reader, name: str, entry: Any, rows: int) -> Tensor:
    def part(label: str) -> Array:
        return reader.array(key_of(name, entry["kind"], label))

    parts = {"values": _strings(part("lengths"), part("bytes")) if entry["dtype"] == "bytes" else part("values")}
    labels = ["indices", "dense_shape"] if entry["kind"] == "sparse" else map(splits_name, range(entry["ragged_rank"]))
    parts |= {label: part(label) for label in labels}
    tensor = assemble(parts, entry["kind"], entry["ragged_rank"], checked=True)
    sizes = zip([rows, *entry["shape"][1:]], tensor.shape, strict=True)
    if dtype_name(tensor.dtype) != entry["dtype"] or any(stated not in (None, size) for stated, size in sizes):
        raise ValueError(f"tensor {name!r} is not what the manifest says")
    return tensor


def _strings(lengths: Array, content: Array) -> Array:
    ends, text = splits_of(lengths.ravel()), content.tobytes()
    if ends[-1] != len(text) or (ends[1:] < ends[:-1]).any():
        raise ValueError("the lengths of its strings do not add up")
    strings = (text[start:stop] for start, stop in pairwise(ends.tolist()))
    return np.fromiter(strings, object, lengths.size).reshape(lengths.shape)
