"""Patterns of ONNX nodes, matched from a value back to what it is computed from."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfmeta.graph.onnx_file import OnnxFile, domain_of

# An attribute with one of these values counts as left out.
_DEFAULTS = {"axis": 0, "start": 0, "keepdims": 1, "noop_with_empty_axes": 0, "new_axis": 0}
# These pass a value on. CastLike is only met on small whole constants, which it does not change.
_TRANSPARENT = ("Identity", "CastLike")

Captured = dict[str, Any]


@dataclass(frozen=True)
class Op:
    """The first output of a node. `inputs` are patterns: one of these classes, a constant, or None for no input.

    The attribute of a subgraph is a function, which gets its inputs and returns patterns for its outputs.
    """

    op_type: str
    inputs: Sequence[Any]
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Capture:
    """Any value of the main graph. Where a role stands twice, it is the same value."""

    role: str


@dataclass(frozen=True)
class ConstantThat:
    """A constant that passes `test`. With a `role`, it is captured."""

    test: Callable[[np.ndarray[Any, Any]], Any]
    role: str | None = None


@dataclass(frozen=True)
class OneOf:
    """The first of `choices` that matches. With a `role`, the key of that choice is captured."""

    choices: Mapping[Any, Any]
    role: str | None = None


@dataclass(frozen=True)
class _SubgraphInput:
    name: str


def op(op_type: str, *inputs: Any, **attributes: Any) -> Op:
    return Op(op_type, inputs, attributes)


def either(*choices: Any) -> OneOf:
    return OneOf(dict(enumerate(choices)))


class Matcher:
    """The values that one graph can see: its own, and those of the graphs around it."""

    def __init__(self, file: OnnxFile, graph: Any, outer: "Matcher | None" = None) -> None:
        self._file = file
        own = {value.name: None for value in graph.input}
        own |= {tensor.name: tensor for tensor in graph.initializer if tensor.name not in own}
        own |= {name: node for node in graph.node for name in node.output}
        self._origins: ChainMap[str, Any] = ChainMap(own) if outer is None else outer._origins.new_child(own)

    def match(self, pattern: Any, name: str, captured: Captured) -> Captured | None:
        """`captured` with what the pattern captures of the named value, or None if that does not match."""
        name = self._passed_on(name)
        match pattern:
            case None:
                return None if name else captured
            case _SubgraphInput():
                return captured if name == pattern.name else None
            case Capture():
                return _with(captured, pattern.role, name) if name in self._origins.maps[-1] else None
            case OneOf():
                for key, choice in pattern.choices.items():
                    if (found := _with(self.match(choice, name, captured), pattern.role, key)) is not None:
                        return found
                return None
            case Op():
                return self._match_node(pattern, name, captured)
        if (value := self._constant(name)) is None:
            return None
        if isinstance(pattern, ConstantThat):
            return _with(captured, pattern.role, value.tolist()) if pattern.test(value) else None
        return captured if value.tolist() == pattern else None

    def _node(self, name: str) -> Any:
        """The standard node whose first output this is, if any."""
        origin: Any = self._origins.get(name)
        if not isinstance(origin, self._file.onnx.NodeProto) or domain_of(origin):
            return None
        if origin.op_type == "Loop" and list(origin.output[1:]) == [name]:
            origin = _with_carried_values_swapped(origin)
        return origin if origin.output[0] == name else None

    def _passed_on(self, name: str) -> str:
        for _ in self._origins:  # Bounded, since a damaged graph may go in a circle.
            node = self._node(name)
            if node is None or node.op_type not in _TRANSPARENT or not node.input:
                break
            name = node.input[0]
        return name

    def _constant(self, name: str) -> np.ndarray[Any, Any] | None:
        if isinstance(origin := self._origins.get(name), self._file.onnx.TensorProto):
            return self._file.tensor(origin)
        if (node := self._node(name)) is not None and node.op_type == "Constant" and len(node.attribute) == 1:
            return np.asarray(self._file.attribute(node.attribute[0]))
        return None

    def _match_node(self, pattern: Op, name: str, captured: Captured) -> Captured | None:
        node = self._node(name)
        if node is None or node.op_type != pattern.op_type:
            return None
        inputs, wanted = list(pattern.inputs), dict(pattern.attributes)
        found: Captured | None = captured
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                found = self._match_subgraph(wanted.pop(attribute.name, None), attribute.g, found)
            elif attribute.name == "axes":  # Before it became the last input.
                found = found if inputs and list(attribute.ints) == inputs.pop() else None
            elif attribute.i != wanted.pop(attribute.name, _DEFAULTS.get(attribute.name)):
                return None
        return None if wanted else self._match_all(inputs, node.input, found)

    def _match_subgraph(self, outputs_of: Any, graph: Any, captured: Captured | None) -> Captured | None:
        if outputs_of is None or outputs_of.__code__.co_argcount != len(graph.input):
            return None
        outputs = outputs_of(*(_SubgraphInput(value.name) for value in graph.input))
        return Matcher(self._file, graph, self)._match_all(outputs, [value.name for value in graph.output], captured)

    def _match_all(self, patterns: Sequence[Any], names: Sequence[str], captured: Captured | None) -> Captured | None:
        if len(patterns) != len(names):
            return None
        for pattern, name in zip(patterns, names, strict=True):
            captured = None if captured is None else self.match(pattern, name, captured)
        return captured


def _with_carried_values_swapped(loop: Any) -> Any:
    """The same Loop, if it carries two values. torch's exporter keeps them in a set, so either may come first."""
    bodies = [attribute.g for attribute in loop.attribute]
    if len(loop.input) != 4 or [(len(body.input), len(body.output)) for body in bodies] != [(4, 3)]:
        return loop
    swapped = deepcopy(loop)
    body = swapped.attribute[0].g
    for values in (swapped.input, swapped.output, body.input, body.output):
        values.append(values.pop(-2))
    return swapped


def _with(captured: Captured | None, role: str | None, value: Any) -> Captured | None:
    if captured is None or role is None:
        return captured
    return {**captured, role: value} if captured.get(role, value) == value else None
