"""The quick way for one request, which makes no column.

It may clear a request, but never blames one. All that is not plain goes the general way, which has the messages.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from tfmeta.io.request import Expected
from tfmeta.jobs.serving.plain_cells import cell_reader
from tfmeta.tensors import Tensor, unchecked_ragged, unchecked_sparse
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.plans import DensePlan, RaggedPlan, VarlenPlan
from tfmeta.transforms.derivation import Derivation
from tfmeta.transforms.one_row import Cell, OneRowChain, one_row_chains
from tfmeta.transforms.steps.base import NotPlain
from tfmeta.validation import Rules

Cells = Mapping[str, Cell]
RowValues = list[Any] | None

# Python and numpy raise the others for a value of another type, half a surrogate pair, and a number that is too large.
_DECLINED = (NotPlain, TypeError, UnicodeEncodeError, OverflowError, FloatingPointError)
_LARGEST_DEFAULT = 4096


class PlainRoute:
    """Raises NotPlain for a schema that needs more than top-level features and their screens."""

    def __init__(
        self, rules: Rules, types: Mapping[str, Expected], derivation: Derivation, conversion: Conversion
    ) -> None:
        if rules.dataset_rules:
            raise NotPlain
        self._readers = [(name, cell_reader(expected, rules.plans.get(name))) for name, expected in types.items()]
        derived = {column.name: one_row_chains(column, derivation.seen) for column in derivation.columns}
        self._tensors = [
            (name, _values_reader(builder, derived), _maker(builder)) for name, builder in conversion.builders.items()
        ]

    def tensors(self, request: dict[str, Any]) -> dict[str, Tensor] | None:
        """A batch of one row, or None if the request is not plain."""
        try:
            cells = {name: read(request.get(name)) for name, read in self._readers}
            with np.errstate(all="ignore", over="raise"):
                return {name: make(values_in(cells)) for name, values_in, make in self._tensors}
        except _DECLINED:
            return None


def plain_route(
    rules: Rules, types: Mapping[str, Expected], derivation: Derivation, conversion: Conversion
) -> PlainRoute | None:
    try:
        return PlainRoute(rules, types, derivation, conversion)
    except NotPlain:
        return None


def _values_reader(builder: Builder, derived: Mapping[str, list[OneRowChain]]) -> Callable[[Cells], RowValues]:
    path, *other_paths = builder.plan.paths
    if other_paths or len(path) > 1 or builder.form.depth > 1:
        raise NotPlain
    return partial(_derived_values, derived[path[0]]) if path[0] in derived else partial(_raw_values, path[0])


def _raw_values(name: str, cells: Cells) -> RowValues:
    cell = cells[name]
    return cell if cell is None or type(cell) is list else [cell]


def _derived_values(chains: list[OneRowChain], cells: Cells) -> RowValues:
    if len(chains) == 1:
        return chains[0].values(cells[chains[0].name])
    return [value for chain in chains for value in chain.values(cells[chain.name]) or ()]


def _maker(builder: Builder) -> Callable[[RowValues], Tensor]:
    plan, dtype = builder.plan, builder.spec.dtype
    if isinstance(plan, DensePlan):
        return partial(_dense, plan, dtype)
    if isinstance(plan, VarlenPlan):
        return partial(_varlen, dtype)
    if isinstance(plan, RaggedPlan) and not plan.partitions and not plan.inner_shape:
        return partial(_ragged, dtype, plan.splits_dtype)
    raise NotPlain


def _dense(plan: DensePlan, dtype: np.dtype[Any], values: RowValues) -> Tensor:
    if values is None and plan.default is not None and plan.size <= _LARGEST_DEFAULT:
        values = [plan.default] * plan.size
    if values is None or len(values) != plan.size:
        raise NotPlain
    tensor = np.array(values, dtype)
    return tensor.reshape(1, *plan.shape) if plan.shape else tensor


def _ragged(dtype: np.dtype[Any], splits_dtype: np.dtype[Any], values: RowValues) -> Tensor:
    flat = np.array(values or [], dtype)
    return unchecked_ragged(flat, (np.array([0, len(flat)], splits_dtype),))


def _varlen(dtype: np.dtype[Any], values: RowValues) -> Tensor:
    flat = np.array(values or [], dtype)
    indices = np.zeros((len(flat), 2), np.int64)
    indices[:, 1] = np.arange(len(flat))
    return unchecked_sparse(indices, flat, np.array([1, len(flat)], np.int64))
