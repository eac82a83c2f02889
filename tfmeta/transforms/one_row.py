"""Derived columns for one row of plain Python values, where arrays would cost far more than the work.

This way may clear a row, but never blames one. Whatever is not plain raises NotPlain, and is left to `Derivation`.
"""

import math
from typing import Any

from tfmeta.transforms.compiler import Chain
from tfmeta.transforms.derivation import DerivedColumn
from tfmeta.transforms.inputs import FeatureInput, SeenTypes
from tfmeta.transforms.steps.base import NotPlain
from tfmeta.transforms.steps.pad import Pad
from tfmeta.transforms.values import STRINGS, UINT64, ValueType, integer_range

# A feature's value in one row: None, bytes, an int, a float, or a list of one of the last three.
Cell = Any


class OneRowChain:
    """The steps of one input. Raises NotPlain for an input that is no top-level feature with at most one list.

    With `only_checks` the results' values do not matter, so the last steps are left out if they can refuse nothing.
    """

    def __init__(self, chain: Chain, seen: SeenTypes, whole: ValueType, only_checks: bool) -> None:
        types = chain.types(seen)
        if not isinstance(chain.input, FeatureInput) or len(chain.input.path) > 1 or types[0].depth > 1:
            raise NotPlain
        steps = list(zip(chain.steps, types, strict=False))
        if any(each.dtype == UINT64 or (isinstance(step, Pad) and each.dtype == STRINGS) for step, each in steps):
            raise NotPlain
        self.input, self.taken, self.name = chain.input, types[0], chain.input.path[0]
        self._steps = [(step.apply_plain, taken.dtype.kind == "f", step.replaces_nulls) for step, taken in steps]
        self._is_padded = any(isinstance(step, Pad) for step in chain.steps)
        # How many values every row gives, if that is the same for all.
        self.size = 1 if not self.taken.depth else math.prod(types[-1].shape or ()) if self._is_padded else None
        gives_ids = types[-1].num_ids is not None and whole.dtype.kind == "i" and whole.dtype.itemsize == 8
        self._range = integer_range(whole.dtype) if whole.dtype.kind in "biu" and not gives_ids else None
        if only_checks and self._range is None and not self._is_padded:
            deciding = [place for place, step in enumerate(chain.steps) if step.may_refuse or step.replaces_nulls]
            del self._steps[max(deciding, default=-1) + 1 :]
            if self._steps:
                self._steps[-1] = (chain.steps[deciding[-1]].check_plain, *self._steps[-1][1:])
        # Whether no value of the input's type, and no null, could make a row invalid.
        self.takes_all = (
            gives_ids
            and self.taken.dtype.kind != "f"  # A double may be too large for the width that `fit` saw.
            and not any(step.may_refuse for step in chain.steps)
            and any(step.replaces_nulls for step in chain.steps)
        )

    def values(self, cell: Cell) -> list[Any] | None:
        """The results, none of them null, or None for a null list. Floats must have the input's width already."""
        if not self.taken.depth:
            if type(cell) is list:
                raise NotPlain
            values = [cell]
        elif type(cell) is list:
            values = cell
        elif cell is not None:
            values = [cell]
        elif self._is_padded:
            values = []
        else:
            return None
        may_have_nulls = None in values
        for apply, are_floats, replaces_nulls in self._steps:
            if may_have_nulls and not replaces_nulls:
                raise NotPlain
            values, may_have_nulls = apply(values, are_floats), False
        if may_have_nulls:
            raise NotPlain
        if self._range is not None and values and not self._range[0] <= min(values) <= max(values) <= self._range[1]:
            raise NotPlain
        return values


def one_row_chains(column: DerivedColumn, seen: SeenTypes, only_checks: bool = False) -> list[OneRowChain]:
    return [OneRowChain(chain, seen, column.type, only_checks) for chain in column.transform.chains]
