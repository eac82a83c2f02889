"""A model as scoring sees it: what it declares, and a way to run it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

from tfmeta.errors import UsageError
from tfmeta.graph import Graph, Operation, Port
from tfmeta.graph.loading import UnsupportedNode, decoded_nodes, graph_of, type_obstacles
from tfmeta.graph.onnx_file import ModelLike, OnnxFile
from tfmeta.graph.runtime import OnnxRuntime
from tfmeta.wording import listed, suggestion

Runtime = Literal["builtin", "onnxruntime", "auto"]
Runner = Callable[[Mapping[str, Any]], dict[str, Any]]


@dataclass(frozen=True)
class Model:
    """`outputs` are those to be written. `foreign` gives the type of each port that is no tensor of a numpy dtype."""

    name: str
    inputs: Sequence[Port]
    optional: Collection[str]
    outputs: Sequence[Port]
    foreign: Mapping[str, str]
    origin: Graph | OnnxFile

    def runner(self, runtime: Runtime) -> Runner:
        if runtime == "auto":
            runtime = "onnxruntime" if self._needs_onnxruntime() and find_spec("onnxruntime") else "builtin"
        if runtime == "builtin":
            return (self.origin if isinstance(self.origin, Graph) else graph_of(self.origin)).run
        if runtime != "onnxruntime":
            raise UsageError(f"runtime must be 'builtin', 'onnxruntime' or 'auto', not {runtime!r}")
        if isinstance(self.origin, Graph):
            raise UsageError("onnxruntime needs an ONNX file, not a Graph")
        return OnnxRuntime(self.origin, [port.name for port in self.outputs]).run

    def _needs_onnxruntime(self) -> bool:
        if isinstance(self.origin, Graph):
            return False
        return bool(type_obstacles(self.origin)) or any(
            isinstance(node, UnsupportedNode) for node in decoded_nodes(self.origin)
        )

    def known_part(self) -> tuple[Sequence[Operation], Mapping[str, Any]]:
        """The operations that the built-in runtime knows, and the constants. Weights of floats are left unread."""
        if isinstance(self.origin, Graph):
            return self.origin.operations, self.origin.constants
        operations = [node for node in decoded_nodes(self.origin) if isinstance(node, Operation)]
        return operations, self.origin.constants_without_weights()


def open_model(model: ModelLike | Graph, outputs: Sequence[str] | None) -> Model:
    if isinstance(model, Graph):
        return Model("the graph", model.inputs, model.defaults, _chosen(model.outputs, outputs), {}, model)
    file = OnnxFile(model)
    values = (*file.graph.input, *file.graph.output)
    foreign = {value.name: kind for value in values if (kind := file.foreign_type(value))}
    return Model(file.name, file.inputs, file.initialized, _chosen(file.outputs, outputs), foreign, file)


def _chosen(ports: Sequence[Port], names: Sequence[str] | None) -> list[Port]:
    known = {port.name: port for port in ports}
    names = [names] if isinstance(names, str) else names
    for name in names or ():
        if name not in known:
            hint = suggestion(name, known) or f"; its outputs are {listed(list(map(repr, known)))}"
            raise UsageError(f"the model has no output {name!r}{hint}")
    return [known[name] for name in dict.fromkeys(names or known)]
