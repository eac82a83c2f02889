"""Clears a small batch of the rules on tensors and transforms, which would take most of a request's time.

Like every prefilter it may clear rows, but never blames one: a batch that it does not clear meets all the rules.
"""

import math
from array import array
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Columns
from tfmeta.io.sources.base import Source
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.plans import DensePlan, Plan, RaggedPlan, VarlenPlan
from tfmeta.tensors.recipes import Recipe
from tfmeta.transforms.one_row import OneRowChain, one_row_chains
from tfmeta.transforms.steps.base import NotPlain
from tfmeta.transforms.values import FLOAT32, STRINGS
from tfmeta.validation.compiled import Rules
from tfmeta.validation.rules.tensors import TensorNeeds
from tfmeta.validation.rules.transforms import TransformNeeds

_FEW_ROWS = 16  # Up to here, steps on plain values are faster than on arrays.
_FEW_COLUMNS = 6  # Up to here, counting nulls is faster than handing the batch to native code.
_REMEMBERED = 8

# Raises NotPlain unless every row of the batch is clear.
Check = Callable[[pa.RecordBatch], None]


class TensorPrefilter:
    """Threads may share it."""

    def __init__(self, rules: Rules) -> None:
        self._needs = [rule for rule in rules.dataset_rules if isinstance(rule, TensorNeeds | TransformNeeds)]
        others = tuple(rule for rule in rules.dataset_rules if not isinstance(rule, TensorNeeds | TransformNeeds))
        self._rules, self._other_rules = rules, replace(rules, dataset_rules=others)
        self._recent: list[tuple[pa.Schema, list[Check] | None]] = []

    def clears(self, source: Source) -> bool:
        """Whether the source is one small batch in which those rules would find nothing."""
        batch = source.single
        if batch is None or batch.failures or not 0 < batch.data.num_rows <= _FEW_ROWS:
            return False
        if (checks := self._checks(source, batch.data)) is None:
            return False
        try:
            for check in checks:
                check(batch.data)
        except (NotPlain, UnicodeDecodeError):
            return False
        return True

    def without_cleared(self, rules: Rules) -> Rules:
        """The rules, which may be those of a later moment, without the ones that `clears` speaks of."""
        if rules is self._rules:
            return self._other_rules
        others = replace(self._other_rules, plans=rules.plans)
        vars(others)["prefilter"] = self._other_rules.prefilter  # It is slow to build, and the same at every moment.
        return others

    def _checks(self, source: Source, data: pa.RecordBatch) -> list[Check] | None:
        """What is left to check once the types are known, or None if those alone raise doubt."""
        arrow_schema = data.schema
        for known, checks in self._recent:
            if known.equals(arrow_schema):
                return checks
        try:
            checks = [check for needs in self._needs for check in _checks_of(needs, source, data)]
        except NotPlain:
            checks = None
        self._recent = [(arrow_schema, checks), *self._recent[: _REMEMBERED - 1]]
        return checks


def _checks_of(needs: TensorNeeds | TransformNeeds, source: Source, data: pa.RecordBatch) -> Iterator[Check]:
    if isinstance(needs, TransformNeeds):
        suited = needs.suited_to(source)
        if suited.tensors.faults:
            raise NotPlain
        derivation, needs = suited.tensors.derivation, suited.raw_needs
        chains = {
            column.name: one_row_chains(column, derivation.seen, only_checks=True) for column in derivation.columns
        }
        for recipe in (recipe for recipe in suited.tensors.recipes if recipe.name in suited.tensors.transforms):
            if len(recipe.plan.paths) > 1:
                raise NotPlain
            own = chains[recipe.plan.paths[0][0]]
            yield from filter(None, (_chain_check(chain, _size_of(recipe, len(own)), data.schema) for chain in own))
    if needs.recipes:
        if (conversion := needs.sound_conversion(Columns(data))) is None:
            raise NotPlain
        are_scalars = all(_is_scalar(builder.plan, data.schema) for builder in conversion.builders.values())
        if are_scalars and len(conversion.columns) <= _FEW_COLUMNS:
            yield partial(_check_no_nulls, list(map(data.schema.get_field_index, conversion.columns)))
        else:
            yield partial(_check_preconditions, conversion)


def _is_scalar(plan: Plan, arrow_schema: pa.Schema) -> bool:
    """Whether the tensor takes one number a row from a flat column, so that only a null could break it."""
    position = arrow_schema.get_field_index(plan.paths[0][0])
    is_flat = position >= 0 and pa.types.is_primitive(arrow_schema.field(position).type)
    return is_flat and isinstance(plan, DensePlan) and plan.size == 1


def _check_no_nulls(positions: list[int], data: pa.RecordBatch) -> None:
    for position in positions:
        if data.column(position).null_count:
            raise NotPlain


def _check_preconditions(conversion: Conversion, data: pa.RecordBatch) -> None:
    if not conversion.is_plain(data):
        raise NotPlain


def _size_of(recipe: Recipe, inputs: int) -> int | None:
    """How many values the tensor needs of each input in a row, or None if any number will do."""
    plan = recipe.plan
    if isinstance(plan, DensePlan) and plan.size % inputs == 0:
        return plan.size // inputs
    if isinstance(plan, VarlenPlan) or (isinstance(plan, RaggedPlan) and not plan.partitions and not plan.inner_shape):
        return None
    raise NotPlain


def _chain_check(chain: OneRowChain, size: int | None, arrow_schema: pa.Schema) -> Check | None:
    position, taken = arrow_schema.get_field_index(chain.name), chain.taken
    if position < 0 or (stored := arrow_schema.field(position).type) == pa.null():
        _check_cell(chain, size, None)
        return None
    seen = chain.input.seen_in(arrow_schema)
    if seen is None or seen.depth > taken.depth or seen.unit is not None or seen.dtype == np.uint64:
        raise NotPlain
    if chain.takes_all and size in (None, chain.size):
        return None
    values = stored.value_type if isinstance(stored, pa.ListType | pa.LargeListType) else stored
    if pa.types.is_float64(values) and taken.dtype == FLOAT32:
        return partial(_check_column, chain, size, position, _as_float32)
    if pa.types.is_string(values) or pa.types.is_large_string(values):
        return partial(_check_column, chain, size, position, str.encode)
    is_number = pa.types.is_integer(values) or values in (pa.float32(), pa.float64())
    if is_number and taken.dtype != STRINGS and (seen.dtype.kind != "f" or np.can_cast(seen.dtype, taken.dtype)):
        return partial(_check_column, chain, size, position, None)
    raise NotPlain


def _as_float32(value: float) -> float:
    if math.isinf(narrow := array("f", [value])[0]):
        raise NotPlain
    return narrow


def _check_column(
    chain: OneRowChain, size: int | None, position: int, typed: Callable[[Any], Any] | None, data: pa.RecordBatch
) -> None:
    for cell in data.column(position).to_pylist():
        if typed is not None and type(cell) is list:
            cell = [None if value is None else typed(value) for value in cell]
        elif typed is not None and cell is not None:
            cell = typed(cell)
        _check_cell(chain, size, cell)


def _check_cell(chain: OneRowChain, size: int | None, cell: Any) -> None:
    values = chain.values(cell)
    if size is not None and (values is None or len(values) != size):
        raise NotPlain
