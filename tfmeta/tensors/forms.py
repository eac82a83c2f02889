"""What a feature's type means to a tensor: a dtype under some levels of lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import ColumnType, Kind, column_type
from tfmeta.paths import FeaturePath
from tfmeta.tensors.arrays import dtype_name


@dataclass(frozen=True, slots=True)
class Form:
    """`depth` counts the lists on the whole path, and is at least 1: a flat value is a list of one.

    An absent or null-typed feature has kind NULL, and fits any dtype and any depth from its own on.
    `dtype` is None unless the values are numbers or strings. `unit` is that of times, which must not mix.
    `whole_decimals` are FLOAT, but can give a tensor of integers too.
    """

    kind: Kind
    dtype: np.dtype[Any] | None
    depth: int
    unit: str | None = None
    whole_decimals: bool = False

    def __str__(self) -> str:
        unnamed = {Kind.STRUCT: "structs", Kind.NULL: "nulls", Kind.UNSUPPORTED: "values of no usable type"}
        values = unnamed[self.kind] if self.dtype is None else f"{dtype_name(self.dtype)} values"
        values += "" if self.unit is None else f" in unit {self.unit!r}"
        return values if self.depth == 1 else f"{values} in {self.depth} levels of lists"

    def as_integers(self) -> "Form":
        """The form as a tensor of integers sees it."""
        return Form(Kind.INT, np.dtype(np.int64), self.depth) if self.whole_decimals else self

    def is_like(self, other: "Form") -> bool:
        """Whether the values mean the same, whatever their width."""
        return self.kind is other.kind and (None in (self.unit, other.unit) or self.unit == other.unit)

    def widens_to(self, other: "Form") -> bool:
        """Whether every value of this form is one of the other too. Depths play no part."""
        if self.dtype is None or other.dtype is None:
            return self.kind is Kind.NULL
        return self.is_like(other) and np.can_cast(self.dtype, other.dtype)

    def nests_like(self, other: "Form") -> bool:
        return self.depth <= other.depth if self.kind is Kind.NULL else self.depth == other.depth


def column_types(arrow_schema: pa.Schema, names: set[str]) -> dict[str, ColumnType]:
    """The types of those of the named columns that exist."""
    positions = {name: arrow_schema.get_field_index(name) for name in names}  # Listing thousands of names is slow.
    return {name: column_type(arrow_schema.field(at).type) for name, at in positions.items() if at >= 0}


def form_at(types: Mapping[str, ColumnType], path: FeaturePath) -> Form:
    depth, found = 0, ColumnType(Kind.STRUCT, children=types)
    for step in path:
        if found.kind not in (Kind.STRUCT, Kind.NULL):
            return Form(Kind.UNSUPPORTED, None, max(depth, 1))
        found = found.children.get(step, ColumnType(Kind.NULL))
        depth += found.depth
    if found.kind is Kind.NULL and not found.depth:  # A missing feature is a null list, not a null value.
        depth += 1
    return Form(found.kind, found.dtype, max(depth, 1), found.unit, found.whole_decimals)
