"""Proves from the schema that ids stay inside a model's tables, and that lists fit its padded inputs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfmeta.graph.lookups import Lookup, lookups
from tfmeta.jobs.scoring.fitting import Binding, ModelCheck
from tfmeta.jobs.scoring.model import Model
from tfmeta.jobs.scoring.parts import EXTRA_ROWS, PADDED
from tfmeta.schema.domains import BoolValues, IntValues
from tfmeta.schema.model import Bounds, CompiledFeature, CompiledSchema, ListLength
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.arrays import Array
from tfmeta.tensors.plans import DensePlan
from tfmeta.tensors.recipes import Recipe
from tfmeta.transforms.compiler import compile_transforms
from tfmeta.transforms.groups import plan_group

_OPEN_SIZE = 3  # For an axis of a stand-in whose size the data decides.


class _Verdict(NamedTuple):
    """What is to be said of an input. Without `is_problem`, it is only something that could not be proved."""

    input: str
    text: str
    is_problem: bool


class _IdColumn(NamedTuple):
    input: str
    label: str
    ids: Bounds[int]


def with_bounds(
    check: ModelCheck,
    model: Model,
    bindings: Sequence[Binding],
    schema: CompiledSchema,
    group: str,
    environment: str | None,
) -> ModelCheck:
    """The check, with what the schema's bounds on values and lengths show of the inputs that fit so far."""
    tensors = plan_group(compile_transforms(schema), group, environment)
    sources = {each.name: each.source or "" for each in check.inputs if each.problem is None}
    verdicts: list[_Verdict] = []
    columns: list[_IdColumn] = []
    numbered: dict[str, Array] = {}
    for binding in (binding for binding in bindings if binding.port.name in sources):
        name, recipe = binding.port.name, tensors.entries[binding.tensor]
        assert isinstance(recipe, Recipe)
        spec, transforms = recipe.builder(recipe.expected).spec, tensors.transforms.get(binding.tensor, ())
        feature = schema.by_path.get(recipe.plan.paths[0])  # None for a transform's column.
        part = sources[name].removeprefix(binding.tensor).removeprefix(":")
        if part == PADDED:
            # Steps keep the lists of their input. A sparse feature's places are up to its indices, not its lengths.
            reads = [path for transform in transforms for path in transform.reads] or recipe.plan.paths
            verdicts += _judge_lengths(binding, spec, schema.by_path[reads[0]].value_counts if len(reads) == 1 else ())
        ids = _ids_in(part, recipe, spec, feature)
        numbered[name] = _stand_in(binding, len(columns), len(ids))
        for place, own in enumerate(ids):
            label = f"column {place} of {sources[name]!r}" if len(ids) > 1 else repr(sources[name])
            columns.append(_IdColumn(name, label, own))
    for lookup in lookups(*model.known_part(), numbered):
        verdicts += (verdict for number in lookup.columns for verdict in _judge_ids(columns[number], lookup))
    return _with_verdicts(check, list(dict.fromkeys(verdicts)))


def _ids_in(part: str, recipe: Recipe, spec: TensorSpec, feature: CompiledFeature | None) -> list[Bounds[int]]:
    """The bounds of all the values of a tensor's part, or of each of its columns where those differ."""
    if part == "columns":
        return [Bounds(0, None if spec.shape[1] is None else spec.shape[1] - 1)]
    if part not in ("", "values", PADDED):
        return [Bounds(0, None)]
    if spec.num_ids is not None:
        has_a_column_each = spec.shape[1:] == (len(spec.num_ids_by_input),)
        counts = spec.num_ids_by_input if has_a_column_each else [spec.num_ids]
        return [Bounds(recipe.least_id, count - 1) for count in counts]
    domain = None if feature is None else feature.domain
    if isinstance(domain, IntValues):
        ids = Bounds(domain.min, domain.max)
    else:
        ids = Bounds(0, 1) if isinstance(domain, BoolValues) else Bounds(None, None)
    filler = 0 if part == PADDED else recipe.plan.default if isinstance(recipe.plan, DensePlan) else None
    return [_widened(ids, filler) if isinstance(filler, int) else ids]


def _widened(ids: Bounds[int], value: int) -> Bounds[int]:
    return Bounds(None if ids.min is None else min(ids.min, value), None if ids.max is None else max(ids.max, value))


def _stand_in(binding: Binding, first: int, count: int) -> Array:
    """A small input whose values number its `count` columns from `first`."""
    shape = []
    for wanted, size in zip(binding.port.shape or binding.part.shape, binding.part.shape, strict=True):
        fixed = next((each for each in (wanted, size) if isinstance(each, int)), None)
        shape.append(_OPEN_SIZE + EXTRA_ROWS.get(size, 0) if fixed is None else fixed)
    numbers = np.arange(first, first + count)
    return np.broadcast_to(numbers.reshape([count] * (count > 1) + [1] * (len(shape) - 2)), shape)


def _judge_ids(column: _IdColumn, lookup: Lookup) -> Iterator[_Verdict]:
    least, most = column.ids.min, column.ids.max
    table = f"{lookup.label} has a table of {lookup.rows:,} rows"
    if most is not None and most >= lookup.rows:
        advice = f"the table needs {most + 1:,}"
        yield _Verdict(column.input, f"{column.label} may hold ids up to {most:,}, but {table}; {advice}", True)
    elif least is not None and least < -lookup.rows:
        yield _Verdict(column.input, f"{column.label} may hold ids down to {least:,}, but {table}", True)
    elif most is None:
        text = f"{table}, and the schema sets no maximum for {column.label}; give the feature an int_domain"
        yield _Verdict(column.input, text, False)
    elif least is None or least < 0:
        text = f"{column.label} has no minimum of 0 or more, and {lookup.label} reads -1 as its table's last row"
        yield _Verdict(column.input, text, False)


def _judge_lengths(binding: Binding, spec: TensorSpec, counts: Sequence[ListLength]) -> Iterator[_Verdict]:
    name = binding.port.name
    for axis, (size, own) in enumerate(zip(binding.part.shape, spec.shape, strict=True)):
        if not isinstance(size, int) or own is not None:
            continue
        if len(counts) < axis:
            yield _Verdict(name, f"it takes {size:,} values a list, and the schema does not limit them", False)
        elif (most := counts[axis - 1].max) is None or most > size * math.prod(_inner(spec, axis)):
            allowed = "any number" if most is None else f"{most:,}"
            yield _Verdict(name, f"it takes {size:,} values a list, but value_count allows {allowed}", True)


def _inner(spec: TensorSpec, axis: int) -> list[int]:
    """The fixed sizes into which the values of the innermost lists are laid out, if `axis` is that of those lists."""
    sizes = spec.shape[axis + 1 :]
    return [] if None in sizes else [size for size in sizes if size is not None]


def _with_verdicts(check: ModelCheck, verdicts: Sequence[_Verdict]) -> ModelCheck:
    problems: Mapping[str, str] = {each.input: each.text for each in reversed(verdicts) if each.is_problem}
    return replace(
        check,
        inputs=tuple(replace(each, problem=problems.get(each.name, each.problem)) for each in check.inputs),
        problems=(*check.problems, *(f"input {each.input!r}: {each.text}" for each in verdicts if each.is_problem)),
        notes=tuple(f"input {each.input!r}: {each.text}" for each in verdicts if not each.is_problem),
    )
