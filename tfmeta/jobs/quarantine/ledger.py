"""What is known of one output's rows while they wait in parts: the state that merges."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices
from tfmeta.io.batch import Batch
from tfmeta.io.writers.types import holds
from tfmeta.paths import FeaturePath
from tfmeta.storage.filetypes import Format


class LedgerEntry(NamedTuple):
    """A stored part: its file's name, its rows, and the bytes that they take in memory.

    `implied` are the keys of the output's folders whose value all its rows have. Whole records cannot lose a column
    later, so they are stored without those, and `left_out` has the values as one row, in case they must go back.
    A part that is one of Parquet's row groups has the `fields` in which it was encoded.
    """

    name: str
    rows: int
    size: int
    implied: frozenset[str] = frozenset()
    left_out: pa.RecordBatch | None = None
    fields: pa.Schema | None = None


@dataclass(slots=True)
class Ledger:
    """Some parts, in data order, and what they hold. A part that no ledger lists is never read.

    `columns` are those of the parts or, without any part, those of the first batch. `types` has each column's types
    in all batches, also in those that gave this output no row. `units` are those of the times that were written as
    bare integers.
    """

    parts: list[LedgerEntry] = field(default_factory=list)
    columns: dict[str, None] = field(default_factory=dict)
    types: dict[str, list[pa.DataType]] = field(default_factory=dict)
    units: dict[FeaturePath, set[str]] = field(default_factory=dict)
    never_null: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    formats: set[Format | None] = field(default_factory=set)
    delimiters: set[str | None] = field(default_factory=set)
    decimals: set[str] = field(default_factory=set)

    @staticmethod
    def of(batch: Batch) -> "Ledger":
        """The ledger of a batch, before any of its rows is put by."""
        schema = (batch.data if batch.stored is None else batch.stored).schema
        return Ledger(
            columns=dict.fromkeys(schema.names),
            types={column.name: [column.type] for column in schema},
            never_null={column.name for column in schema if not (column.nullable or batch.failures)},
            formats={batch.record_format},
            delimiters={getattr(batch.original, "delimiter", None)},
            decimals={getattr(batch.original, "decimal", ".")},
        )

    def note_units(self, batch: Batch, rows: Indices) -> None:
        """Record the unit of each column of times, at any depth, that has a value in these rows."""
        timed = [field.name for field in batch.data.schema if holds(field.type, pa.types.is_temporal)]
        columns = [batch.columns()[name] for name in timed]
        while columns:
            column = columns.pop()
            columns += column.children.values()
            valid = np.ones(len(column.values), np.bool_) if column.valid is None else column.valid
            if column.type.unit is not None and column.rows_holding(valid)[rows].any():
                self.units.setdefault(column.path, set()).add(column.type.unit)

    @property
    def delimiter(self) -> str | None:
        """That of the CSV inputs, if they agree: decimal commas can be read back only between semicolons."""
        return next(iter(self.delimiters)) if len(self.delimiters) == 1 and "\t" not in self.delimiters else None

    def merge(self, later: "Ledger") -> "Ledger":
        for name, types in later.types.items():
            seen = self.types.setdefault(name, [])
            seen += [arrow_type for arrow_type in types if arrow_type not in seen]
        if not (self.parts and later.parts):
            later.types = self.types
            return later if later.parts or not (self.parts or self.columns) else self
        self.parts += later.parts
        self.columns |= later.columns
        for path, units in later.units.items():
            self.units.setdefault(path, set()).update(units)
        self.never_null &= later.never_null
        self.notes |= later.notes
        self.formats |= later.formats
        self.delimiters |= later.delimiters
        self.decimals |= later.decimals
        return self
