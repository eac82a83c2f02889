"""What an ONNX file holds, and how much of it the built-in runtime supports, without reading its weights."""

import math
from collections import Counter
from dataclasses import dataclass

from tfmeta.graph.loading import UnsupportedNode, decoded_nodes, type_obstacles
from tfmeta.graph.onnx_file import ModelLike, OnnxFile
from tfmeta.graph.operation import Operation


@dataclass(frozen=True, slots=True)
class ModelSummary:
    """`inputs` and `outputs` give each port's type. `refused` gives, for an op, why one of its nodes cannot run."""

    name: str
    opset: int | None
    inputs: dict[str, str]
    optional: set[str]
    outputs: dict[str, str]
    initializers: int
    weights: int
    ops: Counter[str]
    refused: dict[str, str | None]
    obstacles: list[str]

    @property
    def supported(self) -> bool:
        return not self.refused and not self.obstacles


def summarize(model: ModelLike) -> ModelSummary:
    file = OnnxFile(model)
    nodes, graph = list(decoded_nodes(file)), file.graph
    inputs, outputs = (
        {port.name: file.foreign_type(value) or port.type for port, value in zip(ports, values, strict=True)}
        for ports, values in ((file.inputs, graph.input), (file.outputs, graph.output))
    )
    return ModelSummary(
        name=file.name,
        opset=file.opsets.get(""),
        inputs=inputs,
        optional=file.initialized & set(inputs),
        outputs=outputs,
        initializers=len(file.initialized),
        weights=sum(math.prod(tensor.dims) for tensor in (*graph.initializer, *graph.sparse_initializer)),
        ops=Counter(node.op_type if isinstance(node, Operation) else node.op for node in nodes),
        refused={node.op: node.reason for node in reversed(nodes) if isinstance(node, UnsupportedNode)},
        obstacles=type_obstacles(file),
    )
