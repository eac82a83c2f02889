"""The normalised column, on which validation, statistics and the tensor converters stand."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns.buffers import Indices, Mask, sums_between, to_numpy, validity
from tfmeta.columns.decimals import as_doubles
from tfmeta.columns.layouts import fields_of, unnest
from tfmeta.columns.spelling import NO_SPELLING, Spelling
from tfmeta.columns.types import column_type
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath

_FEW_WORDS = 8  # Comparing the codes with this many is quicker than looking each one up.


class Column:
    """One feature of one batch: `size` entries, each holding `levels` of lists over the flat `values`.

    An entry is a row or, in a struct's child, a slot of the parent's `values`. A flat column has no levels and
    one value an entry. Nothing outside a slice or behind a null list or struct shows in `values`, which may
    hold nulls, and is numbers, times, booleans, plain or dictionary-coded strings, structs or Arrow's nulls.
    Decimals are doubles there, and keep their digits in `exact_values`. A mask that is None is true everywhere.
    """

    def __init__(
        self,
        array: pa.Array,
        path: FeaturePath = (),
        parent: "Column | None" = None,
        unreadable: Mapping[FeaturePath, Indices] | None = None,
        spelling: Spelling = NO_SPELLING,
    ) -> None:
        """`unreadable` gives the rows in which a feature is null only because a reader could not type it."""
        self.path = path
        self.parent = parent
        self.type = column_type(array.type)
        self.kind = self.type.kind
        self.size = len(array)
        self.rows: int = self.size if parent is None else parent.rows
        self.levels, self.exact_values = unnest(array)
        self._unreadable = unreadable or {}
        self.spelling = spelling

    @lazy
    def values(self) -> pa.Array:
        exact = self.exact_values
        return as_doubles(exact) if pa.types.is_decimal(exact.type) else exact

    @lazy
    def valid(self) -> Mask | None:
        """Which of `values` are not null."""
        return validity(self.exact_values)

    @property
    def present(self) -> Mask | None:
        """Which entries are not null."""
        return self.levels[0].present if self.levels else self.valid

    def present_mask(self) -> Mask:
        """`present`, spelled out."""
        return np.ones(self.size, np.bool_) if self.present is None else self.present

    @property
    def present_count(self) -> int:
        if not self.levels:
            return self.value_count
        present = self.levels[0].present
        return self.size if present is None else int(np.count_nonzero(present))

    @property
    def value_count(self) -> int:
        return int(len(self.exact_values) - self.exact_values.null_count)

    @property
    def expected_count(self) -> int:
        """How many entries could hold the feature: all rows, or the parent's structs that exist."""
        return self.size if self.parent is None else self.parent.value_count

    @lazy
    def unreadable(self) -> Mask | None:
        """Which entries are null only because a reader could not type the cell or parse its row. None if none is."""
        faults = [rows for path in (self.path, ()) if (rows := self._unreadable.get(path)) is not None]
        if not faults or self.present is None:
            return None
        rows = np.zeros(self.rows, np.bool_)
        rows[np.concatenate(faults)] = True
        unreadable: Mask = np.logical_and(~self.present, rows[self.entry_rows])
        return unreadable

    @property
    def unreadable_count(self) -> int:
        """How many entries had the feature in a form that could not be typed. Malformed rows had nothing."""
        if self.unreadable is None:
            return 0
        if self.parent is None:
            return int(np.count_nonzero(self.unreadable)) - len(self._unreadable.get((), ()))
        return int(np.count_nonzero(self.unreadable & (True if self.parent.valid is None else self.parent.valid)))

    @lazy
    def missing(self) -> Mask | None:
        """Which entries lack the feature, or None if none does. A null parent excuses one; so does `unreadable`."""
        if self.present is None:
            return None
        missing = ~self.present
        if self.parent is not None and self.parent.valid is not None:
            missing &= self.parent.valid
        if self.unreadable is not None:
            missing &= ~self.unreadable
        return missing if missing.any() else None

    @lazy
    def numbers(self) -> NDArray[Any]:
        """The `values` of an INT or FLOAT column, not copied if they can be shared. Null slots hold anything."""
        return to_numpy(self.values)

    @property
    def valid_numbers(self) -> NDArray[Any]:
        return self.numbers if self.valid is None else self.numbers[self.valid]

    @property
    def words(self) -> pa.Array:
        """The plain strings of a BYTES column: its dictionary if it has `codes`, else its values."""
        return self.values.dictionary if isinstance(self.values, pa.DictionaryArray) else self.values

    @lazy
    def codes(self) -> NDArray[Any] | None:
        """For each of `values`, its place in `words` (0 if it is null). Words may repeat or go unused."""
        if not isinstance(self.values, pa.DictionaryArray):
            return None
        codes = to_numpy(self.values.indices)
        return codes if self.valid is None else codes * self.valid

    def per_value(self, per_word: NDArray[Any]) -> NDArray[Any]:
        """Spread what was worked out for each of `words` over `values`."""
        return per_word if self.codes is None else per_word.take(self.codes)

    def values_where(self, test: Callable[[pa.Array], Mask]) -> Mask | None:
        """Which non-null strings meet a test of `words`, or None if none does."""
        hits = test(self.words)
        count = np.count_nonzero(hits)
        if not count:
            return None
        if self.codes is None or count > _FEW_WORDS:
            return self.among_valid(self.per_value(hits))
        return self.among_valid(reduce(np.logical_or, (self.codes == code for code in np.flatnonzero(hits).tolist())))

    def among_valid(self, values: Mask) -> Mask | None:
        """The mask over `values` less the nulls, or None if nothing is left."""
        if self.valid is not None:
            values = values & self.valid
        return values if values.any() else None

    @lazy
    def children(self) -> Mapping[str, "Column"]:
        """The fields of a STRUCT column, with one entry for each of `values`."""
        if not self.type.children:
            return {}
        return {
            name: Column(array, (*self.path, name), self._as_parent, self._unreadable, self.spelling)
            for name, array in zip(self.type.children, fields_of(self.values), strict=True)
        }

    @lazy
    def _as_parent(self) -> "Column":
        """A twin that does not hold its children: a cycle would keep whole batches until Python collects garbage."""
        return copy.copy(self)

    def lengths(self, level: int = 0) -> Indices:
        """How many items each list of a level holds. Null values are not counted; a flat value is a list of one."""
        if not self.levels:
            return np.ones(self.size, np.int64) if self.valid is None else self.valid.astype(np.int64)
        if level + 1 < len(self.levels) or self.valid is None:
            return self.levels[level].lengths
        return sums_between(self.valid, self.levels[level].splits)

    @lazy
    def entry_splits(self) -> Indices:
        """Entry `i` holds the slots `entry_splits[i]:entry_splits[i + 1]` of `values`."""
        if not self.levels:
            return np.arange(self.size + 1)
        splits = self.levels[0].splits
        for level in self.levels[1:]:
            splits = level.splits[splits]
        return splits

    @lazy
    def entry_rows(self) -> Indices:
        """The row of each entry."""
        return self.rows_of(np.arange(self.size), level=0)

    def rows_of(self, slots: Indices, level: int | None = None) -> Indices:
        """The rows that hold these slots of `values`, or these lists of a level. Level 0's are the entries."""
        for outer in reversed(self.levels[:level]):
            slots = np.searchsorted(outer.splits, slots, "right") - 1
        return slots if self.parent is None else self.parent.rows_of(slots)

    def row_splits(self, level: int | None = None) -> Indices:
        """Row `i` holds the slots `splits[i]:splits[i + 1]` of `values`, or those lists of a level."""
        splits = None if self.parent is None else self.parent.row_splits()
        for outer in self.levels[:level]:
            splits = outer.splits if splits is None else outer.splits[splits]
        return np.arange(self.rows + 1) if splits is None else splits

    def rows_holding(self, marked: Mask, level: int | None = None) -> Mask:
        """Which rows hold a marked slot of `values`, or a marked list of a level."""
        if not self.levels[:level]:
            return marked if self.parent is None else self.parent.rows_holding(marked)
        slots = np.flatnonzero(marked)
        if len(slots) > self.rows:  # Search for whichever are fewer: the ends of the rows, or the marks.
            marked_before = np.searchsorted(slots, self.row_splits(level))
            return marked_before[1:] > marked_before[:-1]
        rows = np.zeros(self.rows, np.bool_)
        rows[self.rows_of(slots, level)] = True
        return rows

    def typed_as(self, value_type: pa.DataType) -> "Column":
        """A column of Arrow's null type, with its nulls given a type."""
        return self.with_values(pa.nulls(len(self.values), value_type))

    def with_values(self, values: pa.Array) -> "Column":
        """The same lists over values of another type, which are null in the same slots."""
        typed = copy.copy(self)
        vars(typed).pop("numbers", None)
        typed.values = typed.exact_values = values
        typed.type = replace(column_type(values.type), depth=self.type.depth, shape=self.type.shape)
        typed.kind = typed.type.kind
        return typed

    def stand_in(self, name: str) -> "Column":
        """An all-null column in the place of a child that this struct lacks."""
        return Column(pa.nulls(len(self.values)), (*self.path, name), self._as_parent, self._unreadable)


class Columns(Mapping[str, Column]):
    """The columns of a record batch by name, each normalised when it is first asked for."""

    def __init__(
        self,
        batch: pa.RecordBatch,
        unreadable: Mapping[FeaturePath, Indices] | None = None,
        spelling: Spelling = NO_SPELLING,
    ) -> None:
        self.batch, self.spelling = batch, spelling
        self.rows: int = batch.num_rows
        self._unreadable = unreadable
        self._opened: dict[str, Column] = {}

    @lazy
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.batch.schema.names)}

    def __getitem__(self, name: str) -> Column:
        if (column := self._opened.get(name)) is None:
            array = self.batch.column(self._positions[name])
            column = self._opened[name] = Column(array, (name,), None, self._unreadable, self.spelling)
        return column

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)

    def find(self, path: FeaturePath) -> Column | None:
        """The column at a path, if there is one."""
        column = self.get(path[0]) if path else None
        for step in path[1:]:
            column = None if column is None else column.children.get(step)
        return column

    def excerpt(self, name: str, values: pa.Array) -> Column:
        """A few values of one of the batch's columns, as a column of their own."""
        return Column(values, (name,), spelling=Spelling(self.spelling.paths))

    def stand_in(self, name: str) -> Column:
        """An all-null column in the place of one that the batch lacks."""
        return Column(pa.nulls(self.rows), (name,), unreadable=self._unreadable)
