"""From an ONNX file to a graph, or to a list of all that stands in the way."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tfmeta.errors import OpError
from tfmeta.graph.bag_loops import fused_bags
from tfmeta.graph.graph import Graph
from tfmeta.graph.onnx_file import ModelLike, OnnxFile, domain_of
from tfmeta.graph.operation import Operation, node_label
from tfmeta.graph.registry import registered_ops
from tfmeta.graph.standard import LATEST_OPSET
from tfmeta.wording import counted, listed

RUNTIME_HINT = "onnxruntime runs other models: use `tfmeta run --runtime onnxruntime`"


@dataclass(frozen=True, slots=True)
class UnsupportedNode:
    """A node that the built-in runtime cannot run. `reason` is None if the op itself is unknown."""

    op: str
    reason: str | None


def load_onnx(path_or_bytes: ModelLike) -> Graph:
    """The graph of an ONNX model, given as a path or as the file's bytes.

    Attributes are decoded and constants folded here, once. An OpError lists every op that is not supported.
    External weights are read only from inside the model's folder, so a model that has them needs a path.
    """
    return graph_of(OnnxFile(path_or_bytes))


def graph_of(file: OnnxFile) -> Graph:
    nodes = list(decoded_nodes(file))
    if obstacles := [*_node_obstacles(nodes), *type_obstacles(file)]:
        raise OpError(f"{file.name}: the built-in runtime cannot run it: {'; '.join(obstacles)}. {RUNTIME_HINT}")
    operations = [node for node in nodes if isinstance(node, Operation)]
    try:
        return Graph(operations, file.inputs, file.outputs, file.constants())
    except OpError as error:
        raise OpError(f"{file.name}: {error}") from None


def decoded_nodes(file: OnnxFile) -> Iterator[Operation | UnsupportedNode]:
    known = set(registered_ops())
    read = {name for node in file.graph.node for name in node.input} | {value.name for value in file.graph.output}
    fused = fused_bags(file)
    for node in _needed_nodes(file, fused) if fused else file.graph.node:
        op = _op_of(node)
        if node.output and node.output[0] in fused:
            yield fused[node.output[0]]
            continue
        try:
            yield _operation(file, node, op, read) if op in known else UnsupportedNode(op, None)
        except OpError as error:
            yield UnsupportedNode(op, str(error))


def _needed_nodes(file: OnnxFile, fused: dict[str, Operation]) -> list[Any]:
    """The nodes that the outputs still depend on, once the fused operations stand in for their Loops."""
    needed, nodes = {value.name for value in file.graph.output}, []
    for node in reversed(file.graph.node):
        if needed.intersection(node.output):
            needed.update(fused[node.output[0]].inputs if node.output[0] in fused else node.input)
            needed.discard("")
            nodes.append(node)
    return nodes[::-1]


def type_obstacles(file: OnnxFile) -> list[str]:
    """The inputs, outputs and weights whose dtypes numpy lacks."""
    found = [
        f"{value.name!r} has dtype {foreign}, which numpy lacks"
        for value in (*file.graph.input, *file.graph.output)
        if value.type.HasField("tensor_type") and (foreign := file.foreign_type(value))
    ]
    for tensor in file.graph.initializer:
        try:
            file.check_dtype(tensor)
        except OpError as error:
            return [*found, str(error)]
    return found


def _node_obstacles(nodes: list[Operation | UnsupportedNode]) -> list[str]:
    refusals = [node for node in nodes if isinstance(node, UnsupportedNode)]
    unknown = Counter(refusal.op for refusal in refusals if refusal.reason is None)
    names = [f"{op} ({counted(count, 'node')})" for op, count in sorted(unknown.items())]
    first_reasons = {refusal.op: refusal.reason for refusal in reversed(refusals) if refusal.reason}
    reasons = [reason for _, reason in sorted(first_reasons.items())]
    return [f"it has no {listed(names, limit=len(names))}", *reasons] if names else reasons


def _op_of(node: Any) -> str:
    """The name under which a node's op is registered."""
    if node.op_type == "ATen" and not domain_of(node):
        operator = next((attribute.s for attribute in node.attribute if attribute.name == "operator"), b"")
        return f"ATen.{operator.decode(errors='replace')}"
    return f"{domain_of(node)}.{node.op_type}".removeprefix(".")


def _operation(file: OnnxFile, node: Any, op: str, read: set[str]) -> Operation:
    try:
        opset = _opset_of(file, node)
        attributes = {attribute.name: file.attribute(attribute) for attribute in node.attribute}
        if len(attributes) < len(node.attribute):
            raise OpError("it has two attributes of one name")
    except OpError as error:
        raise OpError(f"{node_label(op, node.name, node.output)}: {error}") from None
    if op.startswith("ATen."):
        del attributes["operator"]
    outputs = list(node.output)
    # Side results that nothing reads are not worked out. A Split is cut by the number of its outputs, read or not.
    while len(outputs) > 1 and outputs[-1] not in read and op != "Split":
        outputs.pop()
    return Operation(op, list(node.input), outputs, attributes, name=node.name, opset=opset)


def _opset_of(file: OnnxFile, node: Any) -> int:
    domain, definitions = domain_of(node), file.onnx.defs
    if domain not in file.opsets:
        raise OpError(f"the model imports no opset for the domain {domain!r}")
    opset: int = file.opsets[domain]
    if not domain and opset > LATEST_OPSET:
        # A later onnx package can vouch that the op has not changed since.
        vouched = opset <= definitions.onnx_opset_version() and definitions.has(node.op_type)
        if not vouched or definitions.get_schema(node.op_type, opset).since_version > LATEST_OPSET:
            raise OpError(f"it is supported up to opset {LATEST_OPSET}, not in opset {opset}")
    return opset
