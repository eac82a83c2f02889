"""What a transform reads: a feature, or an SQL expression."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Columns, ColumnType, Kind, column_type
from tfmeta.errors import SchemaError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.tensors.lists import columns_along
from tfmeta.transforms.reading import WRONG_TYPE, null_values, read_values, refused_rows
from tfmeta.transforms.sql_columns import as_at_fitting, decimal_scale, stored_leaf, time_kind
from tfmeta.transforms.values import FLOAT64, INT64, STRINGS, Refusal, UnsuitedError, Values, ValueType
from tfmeta.wording import suggestion

if TYPE_CHECKING:
    from tfmeta.sql import Expression

# A feature's path, or the text of an expression.
InputKey = FeaturePath | str
# The types that were seen in data: only their dtype, depth, unit, kind of time and scale.
SeenTypes = Mapping[InputKey, ValueType]

_WIDEST: dict[Kind | None, np.dtype[Any]] = {Kind.INT: INT64, Kind.FLOAT: FLOAT64, Kind.BYTES: STRINGS}
_KINDS = {"O": Kind.BYTES, "f": Kind.FLOAT}


def kind_of(dtype: np.dtype[Any]) -> Kind:
    return _KINDS.get(dtype.kind, Kind.INT)


@dataclass(frozen=True)
class FeatureInput:
    """A feature. `depth` is None where the schema leaves it to the data whether the feature is flat."""

    path: FeaturePath
    kind: Kind | None
    depth: int | None
    shape: tuple[int, ...] | None

    @staticmethod
    def named(name: str, schema: CompiledSchema) -> "FeatureInput":
        """The top-level feature of that name, or else the field that the dots in it lead to."""
        paths = [(name,)] if (name,) in schema.by_path else [path for path in schema.by_path if dotted(path) == name]
        if not paths:
            near = suggestion(name, map(dotted, schema.by_path))
            raise UnsuitedError(f"reads {name!r}, which is no feature of the schema{near}")
        return FeatureInput.at(paths[0], schema)

    @staticmethod
    def at(path: FeaturePath, schema: CompiledSchema) -> "FeatureInput":
        *structs, feature = (schema.by_path[path[:length]] for length in range(1, len(path) + 1))
        around = [_stated_depth(struct) for struct in structs]
        if not around or set(around) == {0}:
            return FeatureInput(path, feature.kind, _stated_depth(feature), feature.shape or None)
        return FeatureInput(path, feature.kind, None, None)

    @property
    def key(self) -> InputKey:
        return self.path

    @property
    def label(self) -> str:
        return dotted(self.path)

    @property
    def reads(self) -> tuple[FeaturePath, ...]:
        return (self.path,)

    def seen_in(self, arrow_schema: pa.Schema) -> ValueType | None:
        """Its type in data of that schema, if the column is there and of the feature's kind."""
        found, depth = self._stored_in(arrow_schema)
        if found.whole_decimals and self.kind is Kind.INT:
            return ValueType(INT64, depth)
        if found.kind is not self.kind or found.dtype is None:
            return None
        leaf = stored_leaf(arrow_schema.field(self.path[0]).type, self.path[1:])
        return ValueType(found.dtype, depth, unit=found.unit, time_kind=time_kind(leaf), scale=decimal_scale(leaf))

    def guessed_from(self, arrow_schema: pa.Schema) -> ValueType | None:
        """Its type if the data has lists with no type of value, which tell only the depth."""
        found, depth = self._stored_in(arrow_schema)
        return (
            ValueType(_WIDEST[self.kind], depth) if found.kind is Kind.NULL and depth and self.kind in _WIDEST else None
        )

    def _stored_in(self, arrow_schema: pa.Schema) -> tuple[ColumnType, int]:
        """The type of its values, and the levels of lists on the whole path."""
        if (position := arrow_schema.get_field_index(self.path[0])) < 0:
            return ColumnType(Kind.NULL), 0
        found = column_type(arrow_schema.field(position).type)
        depth = found.depth
        for name in self.path[1:]:
            found = found.children.get(name, ColumnType(Kind.NULL))
            depth += found.depth
        return found, depth

    def settled(self, seen: SeenTypes, expects_lists: bool) -> ValueType:
        """Its type, by the schema and then by the data. Where neither tells, it is flat unless lists are expected."""
        if self.kind not in _WIDEST:
            what = "has no type" if self.kind is None else "is a struct; name one of its fields, as in 'a.b'"
            raise UnsuitedError(f"reads {self.label!r}, which {what}")
        found = seen.get(self.path, ValueType(_WIDEST[self.kind], int(expects_lists)))
        if self.shape is not None:
            return replace(found, depth=1, shape=self.shape)
        if self.depth == 1:  # One value_count also stands for deeper lists, whose outermost it bounds.
            return replace(found, depth=max(found.depth, 1))
        return found if self.depth is None else replace(found, depth=self.depth)

    def read(self, columns: Columns, wanted: ValueType, seen: SeenTypes, has_only_lists: bool) -> Values:
        along = columns_along(columns, self.path)
        if 0 < len(along) < len(self.path):
            along.append(along[-1].stand_in(self.path[len(along)]))
        return read_values(along, columns.rows, wanted)


def _stated_depth(feature: CompiledFeature) -> int | None:
    if feature.shape is not None:
        return min(len(feature.shape), 1)
    counts = feature.value_counts
    if len(counts) != 1:
        return len(counts) or None
    if counts[0].max == 1:
        return 0
    return 1 if max(counts[0].min, counts[0].max or 0) > 1 else None


@dataclass(frozen=True)
class SqlInput:
    """An expression over a row. Making one imports DuckDB."""

    text: str
    expression: "Expression"
    schema: CompiledSchema

    @staticmethod
    def parse(text: str, schema: CompiledSchema, transform: str) -> "SqlInput":
        from tfmeta.sql import parse_expression

        return SqlInput(text, parse_expression(text, schema, f"the sql of transform {transform!r}"), schema)

    @property
    def key(self) -> InputKey:
        return self.text

    @property
    def label(self) -> str:
        return "sql"

    @property
    def reads(self) -> tuple[FeaturePath, ...]:
        return self.expression.reads

    def seen_in(self, arrow_schema: pa.Schema) -> ValueType | None:
        """The type of its result on data of that schema, if that has all its columns in types that suit it."""
        from tfmeta.sql import UnfitColumn

        fields = [field for field in arrow_schema if any(path[0] == field.name for path in self.reads)]
        if len(fields) < len({path[0] for path in self.reads}) or any(field.type == pa.null() for field in fields):
            return None
        try:
            return self._type_on(fields)
        except (UnfitColumn, SchemaError):  # Reading such data says what is wrong with it.
            return None

    def settled(self, seen: SeenTypes, expects_lists: bool) -> ValueType:
        try:
            found = seen.get(self.text) or self._type_on(self._stated_lists())
        except SchemaError as error:
            raise UnsuitedError(f"has sql that {str(error).removeprefix(self.expression.owner).strip()}") from None
        if found is None:
            raise UnsuitedError("has sql that gives neither numbers nor strings, nor lists of them")
        return found

    def _stated_lists(self) -> list[pa.Field]:
        """A column of no type for each feature that it reads and that the schema says has lists."""
        features = (self.schema.by_path[name,] for name in dict.fromkeys(path[0] for path in self.reads))
        return [pa.field(feature.name, pa.large_list(pa.null())) for feature in features if _stated_depth(feature)]

    def _type_on(self, fields: list[pa.Field]) -> ValueType | None:
        from tfmeta.sql import Inputs, evaluate

        # Without rows, a column is tried in its own type and then in lists. So lists of one value start out flat.
        empty = pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in fields], schema=pa.schema(fields))
        found = column_type(evaluate(self.expression, Inputs(empty, self.schema, has_only_lists=True))[0].type)
        return None if found.dtype is None else ValueType(found.dtype, found.depth, unit=found.unit)

    def read(self, columns: Columns, wanted: ValueType, seen: SeenTypes, has_only_lists: bool) -> Values:
        from tfmeta.sql import Inputs, UnfitColumn, evaluate

        if not columns.rows:
            return null_values(0, wanted)
        types = [(path, seen[path]) for path in self.reads if path in seen and path[0] in columns]
        data, unheld = as_at_fitting(columns, types)
        try:
            result, failed = evaluate(self.expression, Inputs(data, self.schema, has_only_lists))
        except UnfitColumn as error:
            return refused_rows(np.ones(columns.rows, np.bool_), wanted, WRONG_TYPE, f"what sql cannot read: {error}")
        values = read_values([Column(result)], columns.rows, wanted)
        failed = failed | unheld
        if not failed.any():
            return values
        hint = "guard the expression with CASE or TRY_CAST"
        refusal = Refusal(failed, "CUSTOM_VALIDATION", "values on which the sql fails", "a result of the sql", hint)
        refused = values.items_in(failed) if values.refused is None else values.items_in(failed) | values.refused
        return replace(values, refused=refused, refusals=(*values.refusals, refusal))


TransformInput = FeatureInput | SqlInput
