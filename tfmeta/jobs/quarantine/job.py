"""Sorts rows by validation's marks, in its pass and on any engine.

The columns of an output are known only at the end, since shards may differ. So each batch's rows are put by in a
part, a state only lists parts, and `finish` joins them in order. Parquet is mostly spared that second step: see
`row_groups.py` and `draft.py`.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta import engines, storage
from tfmeta.columns import Indices, Mask
from tfmeta.io.batch import Batch
from tfmeta.io.request import expected_types
from tfmeta.io.sources.opening import Source
from tfmeta.io.sources.partitions import is_partition
from tfmeta.io.writers import target_of
from tfmeta.jobs.quarantine.draft import Draft
from tfmeta.jobs.quarantine.ledger import Ledger
from tfmeta.jobs.quarantine.part_store import PartStore
from tfmeta.jobs.quarantine.parts import as_written
from tfmeta.jobs.quarantine.sorting import bad_rows, by_reason_bytes, reasons_of
from tfmeta.jobs.quarantine.spool import Spool
from tfmeta.storage.filetypes import CSV
from tfmeta.validation import Rules, Violation

# Rows take many times the room as text that they take in a row group.
_PART_ROWS = 1 << 15


@dataclass(frozen=True)
class Quarantine:
    """Its state is one ledger for each output."""

    rules: Rules
    spools: tuple[Spool, ...]
    guard_cells: bool

    def empty(self) -> list[Ledger]:
        return [Ledger() for _ in self.spools]

    def sort(self, batch: Batch, marks: Sequence[Violation]) -> list[Ledger]:
        is_bad = bad_rows(marks, batch.data.num_rows)
        return [self._put_by(batch, marks, is_bad, spool) for spool in self.spools]

    def merge(self, earlier: list[Ledger], later: list[Ledger]) -> list[Ledger]:
        return [first.merge(second) for first, second in zip(earlier, later, strict=True)]

    def advance(self, state: list[Ledger]) -> None:
        """Go on with the drafts, given the state of the rows that come next in the data."""
        for spool, ledger in zip(self.spools, state, strict=True):
            if spool.parts.draft is not None:
                spool.parts.draft.advance(ledger.parts)

    def without_drafts(self) -> "Quarantine":
        """For a caller that makes several passes at once, whose blocks come in no one order."""
        spools = (replace(spool, parts=replace(spool.parts, draft=None)) for spool in self.spools)
        return replace(self, spools=tuple(spools))

    def finish(self, state: list[Ledger]) -> None:
        """Write the outputs. Neither gets its name until both are whole."""
        with ExitStack() as outputs:
            for spool, ledger in zip(self.spools, state, strict=True):
                outputs.enter_context(spool.written(ledger, self.guard_cells))

    def _put_by(self, batch: Batch, marks: Sequence[Violation], is_bad: Mask, spool: Spool) -> Ledger:
        rows = np.flatnonzero(is_bad == spool.holds_bad_rows)
        if spool.target.is_columnar or spool.target.is_delimited:
            batch = replace(batch, data=self._without_strangers(batch, rows))
        ledger = Ledger.of(batch)
        written = as_written(batch, spool.target, spool.expected) if len(rows) else batch
        if spool.put_row_group(ledger, written, rows):
            return ledger
        step = _PART_ROWS if batch.original is None else max(len(rows), 1)  # Text and TFRecord batches are small.
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            if spool.holds_bad_rows:
                for run in by_reason_bytes(marks, some):
                    spool.put(ledger, batch, written, run, reasons_of(marks, run))
            else:
                spool.put(ledger, batch, written, some, None)
        return ledger

    def _without_strangers(self, batch: Batch, rows: Indices) -> pa.RecordBatch:
        """Where each record has keys of its own, a stray key of other rows must not become a column of these."""
        if batch.record_format in (None, CSV):
            return batch.data
        columns = batch.columns()

        def belongs(name: str) -> bool:
            if name in self.rules.plans or is_partition(batch.data.schema.field(name)):
                return True
            present = columns[name].present
            return bool(len(rows) if present is None else present[rows].any())

        return batch.data.select(list(filter(belongs, columns)))


@contextmanager
def open_quarantine(
    source: Source,
    rules: Rules,
    *,
    good: storage.PathLike | None = None,
    bad: storage.PathLike | None = None,
    guard_cells: bool = False,
    engine: engines.EngineLike = None,
    filesystem: Any = None,
) -> Iterator[Quarantine]:
    """The job, for as long as its folders of parts exist. What is wrong with an output's name is said at once."""
    named = {False: good, True: bad}
    outputs = {is_bad: storage.locate(path, filesystem) for is_bad, path in named.items() if path is not None}
    targets = {is_bad: target_of(output) for is_bad, output in outputs.items()}
    storage.refuse_overwriting(outputs.values(), [file.location for file in source.files])
    row_rules, expected = rules.row_by_row(), expected_types(rules.schema)
    stored = next(iter(source.stored_schemas()), None)
    stored = pa.schema([]) if stored is None else stored
    is_local = engines.is_local(engine, source)
    with ExitStack() as folders:
        spools = []
        for is_bad, output in outputs.items():
            spare_the_store = output.filesystem is not None and is_local
            beside = os.path.join(tempfile.gettempdir(), "tfmeta") if spare_the_store else output
            folder = folders.enter_context(storage.scratch_folder(beside))
            draft = folders.enter_context(closing(Draft((folder / "draft").path, output.name))) if is_local else None
            parts = PartStore(folder, output.name, draft)
            spools.append(Spool(output, targets[is_bad], parts, is_bad, row_rules, expected, stored))
        yield Quarantine(rules, tuple(spools), guard_cells)
