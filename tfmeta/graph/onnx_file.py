"""An ONNX file as plain values: its ports, tensors and attributes. Weights are read only from its own folder."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError, Message

from tfmeta import storage
from tfmeta.errors import OpError, ReadError, UsageError
from tfmeta.extras import require
from tfmeta.graph.ports import Port
from tfmeta.graph.standard.casts import DTYPES
from tfmeta.tensors.arrays import MAX_BYTES, Array, filled

ModelLike = storage.PathLike | bytes

_DEFAULT_DOMAINS = ("", "ai.onnx")


class OnnxFile:
    """A parsed model. `path` is None unless it came from a local file."""

    def __init__(self, model: ModelLike) -> None:
        self.onnx = require("onnx", "onnx", "reading an ONNX model")
        if isinstance(model, bytes | bytearray | memoryview):
            self.name, self.path, content = "the model", None, bytes(model)
        elif isinstance(model, str | os.PathLike):
            self.name, content = storage.locate(model).name, storage.read_bytes(model)
            self.path = Path(model) if os.path.isfile(model) else None
        else:
            raise UsageError(f"a model is a path or the bytes of an ONNX file, not a {type(model).__name__}")
        self.proto = self._parse(content)
        self.graph = self.proto.graph
        self.opsets = {domain_of(opset): opset.version for opset in self.proto.opset_import}

    def _parse(self, content: bytes) -> Any:
        try:
            proto = self.onnx.ModelProto.FromString(content)
        except DecodeError:
            proto = None
        if proto is None or not proto.graph.output or not proto.opset_import or not _is_text(proto.graph):
            raise ReadError(f"{self.name}: is not an ONNX model, or is cut short or damaged")
        return proto

    @property
    def inputs(self) -> tuple[Port, ...]:
        return tuple(map(_port, self.graph.input))

    @property
    def outputs(self) -> tuple[Port, ...]:
        return tuple(map(_port, self.graph.output))

    @property
    def initialized(self) -> set[str]:
        """The names that have a stored value. An input among them is optional."""
        dense, sparse = self.graph.initializer, self.graph.sparse_initializer
        return {tensor.name for tensor in dense} | {tensor.values.name for tensor in sparse}

    def foreign_type(self, value: Any) -> str | None:
        """The type of an input or output that is no tensor of a numpy dtype, such as "sequence" or "bfloat16"."""
        kind, element = value.type.WhichOneof("value"), value.type.tensor_type.elem_type
        if kind not in (None, "tensor_type"):
            return str(kind).removesuffix("_type")
        return self._type_name(element) if element and element not in DTYPES else None

    def _type_name(self, element: int) -> str:
        types = self.onnx.TensorProto.DataType
        return str(types.Name(element)).lower() if element in types.values() else f"number {element}"

    def constants(self) -> dict[str, Array]:
        named = [(tensor.name, self.tensor(tensor)) for tensor in self.graph.initializer]
        named += [(tensor.values.name, self._densified(tensor)) for tensor in self.graph.sparse_initializer]
        if len(constants := dict(named)) < len(named):
            raise OpError("two initializers have the same name")
        return constants

    def constants_without_weights(self) -> dict[str, Array]:
        """The stored integers, and for every other stored tensor a stand-in of its shape, which takes no memory."""
        constants = {}
        for tensor in self.graph.initializer:
            is_integer = tensor.data_type in DTYPES and DTYPES[tensor.data_type].kind in "iu"
            if is_integer and tensor.data_location != tensor.EXTERNAL:
                constants[tensor.name] = self.tensor(tensor)
            elif min(tensor.dims, default=0) >= 0 and math.prod(tensor.dims) < 2**60:
                constants[tensor.name] = np.broadcast_to(np.float32(0), tuple(tensor.dims))
        return constants

    def attribute(self, attribute: Any) -> Any:
        """A number, string or array, or a tuple of them."""
        try:
            value = self.onnx.helper.get_attribute_value(attribute)
        except ValueError:
            value = None
        return tuple(map(self._decoded, value)) if isinstance(value, list) else self._decoded(value)

    def _decoded(self, value: Any) -> Any:
        if isinstance(value, self.onnx.TensorProto):
            return self.tensor(value)
        if isinstance(value, self.onnx.SparseTensorProto):
            return self._densified(value)
        if value is None or isinstance(value, Message):
            raise OpError("it has an attribute that is a subgraph or of no known type")
        return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value

    def check_dtype(self, tensor: Any) -> None:
        if tensor.data_type not in DTYPES:
            raise OpError(f"tensor {tensor.name!r} has dtype {self._type_name(tensor.data_type)}, which numpy lacks")

    def tensor(self, tensor: Any) -> Array:
        self.check_dtype(tensor)
        try:
            if min(tensor.dims, default=0) < 0:
                raise ValueError(f"its shape is {list(tensor.dims)}")
            if tensor.data_location != tensor.EXTERNAL:
                return np.asarray(self.onnx.numpy_helper.to_array(tensor))
            dtype = DTYPES[tensor.data_type].newbyteorder("<")
            content = self._external_bytes(tensor, math.prod(tensor.dims) * dtype.itemsize)
            return np.frombuffer(content, dtype).reshape(tuple(tensor.dims))
        except (ValueError, TypeError, OverflowError) as error:
            raise ReadError(f"{self.name}: tensor {tensor.name!r} is damaged: {error}") from None

    def _densified(self, sparse: Any) -> Array:
        values, indices, shape = self.tensor(sparse.values), self.tensor(sparse.indices), tuple(sparse.dims)
        try:
            dense = filled(shape, values.dtype, None, MAX_BYTES)
            places = (indices,) if indices.ndim == 1 else tuple(indices.T)
            dense.reshape(-1)[np.ravel_multi_index(places, dense.size if indices.ndim == 1 else shape)] = values
        except (ValueError, TypeError) as error:
            raise ReadError(f"{self.name}: sparse tensor {sparse.values.name!r} is damaged: {error}") from None
        return dense

    def _external_bytes(self, tensor: Any, size: int) -> bytes:
        path, entries = self._external_path(tensor), {entry.key: entry.value for entry in tensor.external_data}
        offset, length = int(entries.get("offset", 0)), int(entries.get("length", size))
        try:
            if length != size or not 0 <= offset <= path.stat().st_size - size:
                raise ValueError(f"it needs {size:,} bytes, which {path.name} does not hold for it at {offset:,}")
            with path.open("rb") as file:
                file.seek(offset)
                return file.read(size)
        except OSError as error:
            raise ReadError(f"{path}: cannot be read: {error.strerror}") from None

    def external_files(self) -> set[Path]:
        """Every file of weights that the model names, subgraphs included. One outside its folder is a ReadError."""
        tensors = _tensors_in(self.proto, self.onnx.TensorProto)
        return {self._external_path(tensor) for tensor in tensors if tensor.data_location == tensor.EXTERNAL}

    def _external_path(self, tensor: Any) -> Path:
        locations = [entry.value for entry in tensor.external_data if entry.key == "location"]
        if len(locations) != 1 or not isinstance(locations[0], str) or "\0" in locations[0]:
            raise ReadError(f"{self.name}: tensor {tensor.name!r} is damaged: it must name one file of weights")
        where = f"{self.name}: tensor {tensor.name!r} is stored in {locations[0]!r}"
        if self.path is None:
            raise ReadError(f"{where}; load a model with external weights from a local path, beside them")
        folder = Path(os.path.realpath(self.path.parent))
        path = Path(os.path.realpath(folder / locations[0]))
        if os.path.isabs(locations[0]) or not path.is_relative_to(folder):
            raise ReadError(f"{where}, but weights load only by a relative path that stays inside the model's folder")
        if not os.path.isfile(path):
            raise ReadError(f"{where}, which is not a file in {folder}; copy it there with the model")
        return path


def domain_of(message: Any) -> str:
    """The domain of a node or an opset, "" for ONNX's own."""
    return "" if message.domain in _DEFAULT_DOMAINS else str(message.domain)


def _port(value: Any) -> Port:
    tensor = value.type.tensor_type
    sizes = [d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else d.dim_param for d in tensor.shape.dim]
    shape = [None if size == "" else size for size in sizes] if tensor.HasField("shape") else None
    return Port(value.name, DTYPES.get(tensor.elem_type), shape)


def _is_text(graph: Any) -> bool:
    """Whether the graph's names are UTF-8. Protobuf hands out those that are not as bytes."""
    names = [value.name for value in (*graph.input, *graph.output, *graph.initializer)]
    for node in graph.node:
        names += [node.op_type, node.domain, *node.input, *node.output, *(each.name for each in node.attribute)]
    return all(isinstance(name, str) for name in names)


def _tensors_in(message: Any, tensor_type: type) -> Iterator[Any]:
    if isinstance(message, tensor_type):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors_in(child, tensor_type)
