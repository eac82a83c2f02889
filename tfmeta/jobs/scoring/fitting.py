"""Which tensor, or part of one, feeds each input of a model, and whether it fits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from tfmeta.errors import OpError, SchemaError, UsageError
from tfmeta.graph import Port
from tfmeta.jobs.scoring.model import Model
from tfmeta.jobs.scoring.parts import (
    EXTRA_ROWS,
    PADDED,
    TensorPart,
    UnfitError,
    cast_for,
    describe_cast,
    family,
    padded,
    parts_of,
    whole,
)
from tfmeta.schema.representations import Unbuildable
from tfmeta.tensors import TensorSpec
from tfmeta.wording import listed, suggestion

Specs = Mapping[str, TensorSpec | Unbuildable]

_SEPARATORS = (":", "_", ".", "/")


@dataclass(frozen=True, slots=True, kw_only=True)
class InputFit:
    """How one input of a model is fed.

    `source` is "tensor" or "tensor:part", or None if nothing was found. `wanted` and `found` are the two types,
    such as "float32 [batch, 4]". `cast` says what is done to the values, and `problem` why they do not fit.
    """

    name: str
    wanted: str
    source: str | None = None
    found: str | None = None
    cast: str | None = None
    problem: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelCheck:
    """Whether a schema's tensors fit a model. `problems` has all that differs, and `batch_size` is one that the
    model fixes. An input that has a default, and that nothing binds, is not among `inputs`. `notes` says what
    could not be proved, such as that ids without a bound stay inside a table.
    """

    inputs: tuple[InputFit, ...]
    problems: tuple[str, ...]
    batch_size: int | None
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def raise_for_errors(self) -> None:
        """Raise a SchemaError that lists the problems, if there are any."""
        if self.problems:
            raise SchemaError(f"the schema's tensors do not fit the model: {'. '.join(self.problems)}")


@dataclass(frozen=True, slots=True)
class Binding:
    port: Port
    tensor: str
    part: TensorPart

    def value(self, tensors: Mapping[str, Any]) -> Any:
        """What the input is given, or an UnfitError with rows of the tensors."""
        tensor = tensors[self.tensor]
        try:
            value = self.part.take(tensor)
            return value if self.port.dtype is None else cast_for(self.port.name, value, self.port.dtype)
        except UnfitError as error:
            if self.part.rows is None:
                raise OpError(f"{error}; use smaller batches, or a wider input") from None
            raise error.among(self.part.rows(tensor)) from None


class _NoSourceError(Exception):
    """Why an input has no source."""


def fit(model: Model, specs: Specs, bind: Mapping[str, str], cast: bool) -> tuple[ModelCheck, list[Binding]]:
    """`bind` maps inputs to sources, and `cast` admits casts between integers and floats."""
    names = [port.name for port in model.inputs]
    for name in bind:
        if name not in names:
            raise UsageError(f"{model.name} has no input {name!r} to bind{suggestion(name, names)}")
    fits, bindings = [], []
    for port in model.inputs:
        sources = _sources_named(bind.get(port.name, port.name), specs)
        if not sources and port.name in model.optional and port.name not in bind:
            continue
        try:
            if port.name in model.foreign:
                raise _NoSourceError(f"its type is {model.foreign[port.name]}, which no tensor has")
            source, binding = _bound(port, bind.get(port.name, port.name), sources, specs)
        except _NoSourceError as misfit:
            fits.append(InputFit(name=port.name, wanted=model.foreign.get(port.name, port.type), problem=str(misfit)))
        else:
            fits.append(_judged(binding, source, cast))
            bindings.append(binding)
    sizes = _batch_sizes(bindings)
    problems = [f"input {each.name!r}: {each.problem}" for each in fits if each.problem]
    problems += [*_batch_problems(sizes), *_output_problems(model), *([] if fits else ["no input takes a tensor"])]
    batch_size = next(iter(sizes)) if len(sizes) == 1 else None
    return ModelCheck(inputs=tuple(fits), problems=tuple(problems), batch_size=batch_size), bindings


def _sources_named(name: str, specs: Specs) -> list[tuple[str, str]]:
    """The tensor and part ("" for the whole) that a name may stand for. A tensor's own name comes before all else."""
    if name in specs:
        return [(name, "")]
    return [
        (tensor, name[len(tensor) + 1 :])
        for tensor, spec in specs.items()
        if name.startswith(tuple(tensor + separator for separator in _SEPARATORS))
        and (isinstance(spec, Unbuildable) or name[len(tensor) + 1 :] in parts_of(spec))
    ]


def _bound(port: Port, name: str, sources: list[tuple[str, str]], specs: Specs) -> tuple[str, Binding]:
    if len(sources) != 1:
        choices = [f"{tensor}:{part}" for tensor, part in sources]
        raise _NoSourceError(
            f"it could be {' or '.join(choices)}; bind it to one" if sources else _absence(name, specs)
        )
    ((tensor, part),) = sources
    if isinstance(spec := specs[tensor], Unbuildable):
        raise _NoSourceError(spec.message)
    if part:
        chosen = padded(spec, port.name, port.shape or ()) if part == PADDED else parts_of(spec)[part]
        return f"{tensor}:{part}", Binding(port, tensor, chosen)
    if spec.kind != "dense" and (port.dtype is not None or port.shape is not None):
        raise _NoSourceError(
            f"tensor {tensor!r} is {spec}; give its feature a shape, or bind one of its parts, "
            f"as in {port.name}={tensor}:values. {_listed_parts(spec)}"
        )
    return tensor, Binding(port, tensor, whole(spec))


def _listed_parts(spec: TensorSpec) -> str:
    parts = list(parts_of(spec))
    return f"Its parts are {listed(parts, len(parts))}" if parts else "It is dense, and has no parts"


def _absence(name: str, specs: Specs) -> str:
    tensor, _, part = name.rpartition(":")
    if isinstance(spec := specs.get(tensor), TensorSpec):
        return f"tensor {tensor!r} has no part {part!r}. {_listed_parts(spec)}"
    hint = suggestion(name, specs) or f"; bind it to one of {listed(list(map(repr, specs)), 8)}" * bool(specs)
    return f"the schema has no tensor {name!r}{hint}"


def _judged(binding: Binding, source: str, cast: bool) -> InputFit:
    port, part = binding.port, binding.part
    found = Port(source, part.dtype, part.shape).type
    differences = list(filter(None, [_dtype_difference(port, part, cast), _shape_difference(port, part)]))
    return InputFit(
        name=port.name,
        wanted=port.type,
        source=source,
        found=found,
        cast=None if differences or port.dtype is None else describe_cast(part.dtype, port.dtype),
        problem=f"it takes {port.type}, but {source!r} is {found}: {'; '.join(differences)}" if differences else None,
    )


def _dtype_difference(port: Port, part: TensorPart, cast: bool) -> str | None:
    if port.dtype is None or family(port.dtype) == family(part.dtype):
        return None
    if {family(port.dtype), family(part.dtype)} != {"INT", "FLOAT"}:
        return "the dtypes differ"
    return None if cast else "the dtypes differ (--cast allows it, where no value changes)"


def _shape_difference(port: Port, part: TensorPart) -> str | None:
    if port.shape is None:
        return None
    if len(port.shape) != len(part.shape):
        lacks_unit = len(part.shape) == 1 and part.shape[0] in EXTRA_ROWS and port.shape[1:] == (1,)
        return "the ranks differ" + " (shape { dim { size: 1 } } gives a feature the second axis)" * lacks_unit
    for axis, (wanted, size) in enumerate(zip(port.shape, part.shape, strict=True)):
        if isinstance(wanted, int) and size not in EXTRA_ROWS and size != wanted:
            return f"axis {axis} {'varies with the data' if size is None else 'differs'}"
    return None


def _batch_sizes(bindings: list[Binding]) -> dict[int, str]:
    """Each number of rows that an input insists on, with the name of such an input."""
    sizes = {}
    for binding in bindings:
        wanted, size = (binding.port.shape or [None])[0], binding.part.shape[0]
        if isinstance(wanted, int) and size in EXTRA_ROWS and len(binding.port.shape or ()) == len(binding.part.shape):
            sizes[wanted - EXTRA_ROWS[size]] = binding.port.name
    return sizes


def _batch_problems(sizes: dict[int, str]) -> Iterator[str]:
    if len(sizes) > 1 or min(sizes, default=1) < 1:
        demands = [f"input {name!r} needs {size} rows" for size, name in sizes.items()]
        yield f"no batch size fits: {listed(demands)}"


def _output_problems(model: Model) -> Iterator[str]:
    for port in model.outputs:
        if port.name in model.foreign or (port.dtype is not None and port.dtype.kind == "c"):
            cause = f"its type is {model.foreign.get(port.name, port.type)}, which no column can hold"
        elif port.shape == ():
            cause = "it is one value for the whole batch, not one for each row"
        else:
            continue
        yield f"output {port.name!r}: {cause}; choose the others with --select"
