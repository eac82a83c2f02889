"""The operations that have names, and what the signature of each one's function allows."""

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any, Literal, TypeVar

import numpy as np

from tfmeta.errors import OpError, UsageError
from tfmeta.wording import counted, listed, suggestion

Function = TypeVar("Function", bound=Callable[..., Any])

OUTPUT_COUNT = "output_count"

_PLAIN_TYPES: dict[Any, tuple[Any, str]] = {
    int: (int | np.integer, "an integer"),
    float: (int | float | np.integer | np.floating, "a number"),
    str: (str, "a string"),
    np.ndarray: (np.ndarray, "a tensor"),
    type(None): (type(None), "absent"),
}


@dataclass(frozen=True, slots=True)
class Definition:
    """A function whose positional parameters are an operation's inputs, and keyword-only ones its attributes."""

    function: Callable[..., Any]
    signature: inspect.Signature
    outputs: int
    foldable: bool

    def check(self, inputs: Sequence[str], outputs: Sequence[str], attributes: Mapping[str, Any]) -> None:
        if len(outputs) > self.outputs:
            raise OpError(f"it names {len(outputs)} outputs, but only {counted(self.outputs, 'output')} can be made")
        self._check_inputs(inputs)
        self._check_attributes(attributes)

    def _check_inputs(self, inputs: Sequence[str]) -> None:
        parameters = self.signature.parameters.values()
        named = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        if len(inputs) > len(named) and all(p.kind != p.VAR_POSITIONAL for p in parameters):
            raise OpError(f"it has {counted(len(inputs), 'input')}, but takes at most {len(named)}")
        for position, parameter in enumerate(named):
            if parameter.default is parameter.empty and not any(inputs[position : position + 1]):
                raise OpError(f"the input {parameter.name} is missing")

    def _check_attributes(self, attributes: Mapping[str, Any]) -> None:
        parameters = self.signature.parameters.values()
        known = {p.name: p for p in parameters if p.kind == p.KEYWORD_ONLY and p.name != OUTPUT_COUNT}
        for name, value in attributes.items():
            if name in known and not _fits(value, known[name].annotation):
                wanted = _described(known[name].annotation)
                raise OpError(f"the attribute {name} must be {wanted}, not {' '.join(repr(value).split()):.80}")
            if name not in known and all(p.kind != p.VAR_KEYWORD for p in parameters):
                raise OpError(f"the attribute {name!r} is unknown{suggestion(name, known)}")
        for name, parameter in known.items():
            if parameter.default is parameter.empty and name not in attributes:
                raise OpError(f"the attribute {name} is missing")


_DEFINITIONS: dict[str, dict[int, Definition]] = {}
_DEFAULTS: dict[str, dict[int, Definition]] = {}


def register(
    op: str, *, since: int = 1, outputs: int = 1, foldable: bool = False, replace: bool = False
) -> Callable[[Function], Function]:
    """A decorator that makes a function the meaning of `op`, for `Operation` and for `load_onnx`.

    `op` is an ONNX op_type, after its domain and a dot if it has one: "Tanh" or "com.example.Clip". The definition
    holds from opset `since` of that domain until the next that is registered. The function takes the inputs by
    position, with None for an omitted one, and the attributes as keyword-only parameters. It returns a tensor, or
    a tuple of up to `outputs`; a keyword-only parameter `output_count` is told how many the node names.
    With `foldable`, a node whose inputs are all constants runs once, when the graph is built.
    """
    if not isinstance(op, str):
        raise UsageError('register needs the name of the op: write @register("Name")')

    def decorate(function: Function) -> Function:
        if since in _DEFINITIONS.get(op, {}) and not replace:
            raise UsageError(f"{op} is already registered from opset {since}; pass replace=True to replace it")
        _DEFINITIONS.setdefault(op, {})[since] = Definition(function, inspect.signature(function), outputs, foldable)
        return function

    return decorate


def register_default(op: str, *, since: int, outputs: int = 1) -> Callable[[Function], Function]:
    """Like `register`, for a foldable definition that holds only while nobody registers another for `op`."""

    def decorate(function: Function) -> Function:
        _DEFAULTS.setdefault(op, {})[since] = Definition(function, inspect.signature(function), outputs, True)
        return function

    return decorate


def registered_ops() -> list[str]:
    """The names that `Operation` and `load_onnx` know, sorted."""
    return sorted(_DEFINITIONS.keys() | _DEFAULTS.keys())


def definition_of(op: str, opset: int | None) -> Definition:
    """What `op` means in that opset, or in the latest for None."""
    definitions = _DEFINITIONS.get(op) or _DEFAULTS.get(op)
    if definitions is None:
        raise OpError(f"no such op is registered{suggestion(op, registered_ops())}")
    versions = [since for since in definitions if opset is None or since <= opset]
    if not versions:
        raise OpError(f"it is supported from opset {min(definitions)}, not in opset {opset}")
    return definitions[max(versions)]


def _fits(value: Any, annotation: Any) -> bool:
    """Whether an attribute has the annotated type. An annotation that ONNX has no match for admits anything."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (UnionType, typing.Union):
        return any(_fits(value, choice) for choice in arguments)
    if origin is Literal:
        return isinstance(value, int | np.integer | str) and value in arguments
    if origin is tuple and arguments:
        return isinstance(value, tuple) and all(_fits(item, arguments[0]) for item in value)
    return origin not in _PLAIN_TYPES or isinstance(value, _PLAIN_TYPES[origin][0])


def _described(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (UnionType, typing.Union):
        return " or ".join(map(_described, arguments))
    if origin is Literal:
        return "one of " * (len(arguments) > 1) + listed(list(map(repr, arguments)), limit=len(arguments))
    return f"a list, each item {_described(arguments[0])}" if origin is tuple else _PLAIN_TYPES[origin][1]
