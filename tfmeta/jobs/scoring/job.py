"""From data to a file of scores: one output row for each input row, in order."""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Literal

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask
from tfmeta.errors import DataError, Notice, UsageError
from tfmeta.graph import Port
from tfmeta.io.batch import Batch
from tfmeta.io.conform import conform, fixed_schema, place_of
from tfmeta.io.conversions import for_text_output
from tfmeta.io.recast import converted
from tfmeta.io.selection import no_rows
from tfmeta.io.writers import target_of
from tfmeta.io.writers.folders import open_rows
from tfmeta.jobs.materialize import Feed, MarkedBatch
from tfmeta.jobs.quarantine.sorting import REASONS_TYPE, added_prefix, reason_lists
from tfmeta.jobs.scoring.columns import ScoreColumn
from tfmeta.jobs.scoring.parts import UnfitError
from tfmeta.jobs.scoring.scorer import Scorer
from tfmeta.storage import PathLike
from tfmeta.tensors.arrays import Array
from tfmeta.validation.lookahead import looked_ahead
from tfmeta.wording import counted, listed, suggestion

OnInvalid = Literal["raise", "null"]


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSummary:
    """How many rows were written, how many of them are invalid and so have no scores, and the columns' names."""

    rows: int
    invalid: int
    columns: tuple[str, ...]


@dataclass(frozen=True)
class _Scored:
    """Consecutive rows. `results` hold the `scored` ones, `failures` are reasons with their rows."""

    kept: pa.RecordBatch
    scored: Mask
    results: dict[str, Array]
    failures: list[tuple[str, Indices]]
    complaint: Callable[[], str] | None  # Of the first row that is not scored.


@dataclass(frozen=True)
class Scoring:
    feed: Feed
    scorer: Scorer
    outputs: Sequence[Port]
    kept: pa.Schema
    batch_size: int
    on_invalid: OnInvalid

    def write(self, output: PathLike) -> RunSummary:
        is_text = target_of(output).format.is_text
        with closing(self._pieces(is_text)) as pieces:
            first = _until_typed(pieces, self.outputs)
            columns = [ScoreColumn(port, first[-1].results.get(port.name) if first else None) for port in self.outputs]
            kept = self._spelled(no_rows(self.kept)).schema if is_text else self.kept
            fields = [*kept, *(pa.field(column.name, column.type) for column in columns)]
            if self.on_invalid == "null":
                fields.append(pa.field(f"{added_prefix(field.name for field in fields)}reasons", REASONS_TYPE))
            schema, invalid, complaint = pa.schema(fields), 0, None
            with open_rows(output, schema) as writer:
                for piece in chain(first, pieces):
                    scores = [column.array(piece.results.get(column.name), piece.scored) for column in columns]
                    reasons = [reason_lists(piece.failures, len(piece.scored))] if self.on_invalid == "null" else []
                    writer.write(pa.RecordBatch.from_arrays([*piece.kept.columns, *scores, *reasons], schema=schema))
                    invalid += int(np.count_nonzero(~piece.scored))
                    complaint = complaint or (piece.complaint() if piece.complaint else None)
                if not writer.rows:
                    raise DataError("the data has no rows, so there are no scores to write")
        if invalid:
            text = f"left {invalid:,} of {counted(writer.rows, 'row')} without scores as invalid"
            warnings.warn(f"{text}; the first was {complaint}", Notice, stacklevel=3)
        return RunSummary(rows=writer.rows, invalid=invalid, columns=tuple(writer.schema.names))

    def _pieces(self, is_text: bool) -> Generator[_Scored, None, None]:
        feed = self.feed
        if self.on_invalid == "null":  # Only then are the rows' reasons written.
            feed = replace(feed, rules=looked_ahead(feed.rules, feed.source))
        with closing(feed.source.batches()) as batches:
            for marked in map(feed.mark, batches):
                kept = conform(marked.batch, self.kept)
                kept = self._spelled(kept) if is_text else kept
                for start in range(0, kept.num_rows, self.batch_size):
                    yield self._piece(marked, start, kept.slice(start, min(self.batch_size, kept.num_rows - start)))

    def _spelled(self, kept: pa.RecordBatch) -> pa.RecordBatch:
        """The kept columns with the times of logical types in ISO 8601, and their decimals as digits."""
        return converted(Batch(kept), self.feed.source.request.types, for_text_output).data

    def _piece(self, marked: MarkedBatch, start: int, kept: pa.RecordBatch) -> _Scored:
        span = slice(start, start + kept.num_rows)
        scored = np.ones(kept.num_rows, np.bool_) if marked.invalid is None else ~marked.invalid[span]
        results, unfit = self._results(marked.batch, start, scored)
        if scored.all():
            return _Scored(kept, scored, results, [], None)
        complaint = partial(_complaint, marked, start + int(scored.argmin()), unfit)
        if self.on_invalid == "raise":
            raise DataError(complaint())
        failures = [(violation.cause.reason, np.flatnonzero(violation.rows[span])) for violation in marked.violations]
        failures += [(error.reason, error.items - start) for error in unfit]
        return _Scored(kept, scored, results, failures, complaint)

    def _results(self, batch: Batch, start: int, scored: Mask) -> tuple[dict[str, Array], list[UnfitError]]:
        """The outputs, and what the inputs could not take. Those rows are cleared in `scored`."""
        unfit: list[UnfitError] = []
        while True:
            if self.on_invalid == "raise":  # Whatever is wrong with a later row must not be reported first.
                np.logical_and.accumulate(scored, out=scored)
            try:
                return self.scorer.scores(batch, start + np.flatnonzero(scored)) if scored.any() else {}, unfit
            except UnfitError as error:
                scored[error.items - start] = False
                unfit.append(error)


def with_kept_columns(feed: Feed, keep: Sequence[str], outputs: Sequence[Port]) -> tuple[Feed, pa.Schema]:
    """The feed to read from, and the types of the columns that are copied to the output."""
    if not keep:
        return feed, pa.schema([])
    if clashes := [repr(port.name) for port in outputs if port.name in keep]:
        raise UsageError(f"{listed(clashes)} cannot be kept, since the model has an output of the same name")
    source, schema = fixed_schema(feed.source)
    for name in keep:
        if name not in schema.names:
            raise UsageError(f"the data has no column {name!r} to keep{suggestion(name, schema.names)}")
    return replace(feed, source=source), pa.schema([pa.field(name, schema.field(name).type) for name in keep])


def _until_typed(pieces: Iterator[_Scored], outputs: Sequence[Port]) -> list[_Scored]:
    """The first pieces, up to one that shows the types which the model does not declare."""
    first, declared = [], all(port.dtype is not None and port.shape is not None for port in outputs)
    for piece in pieces:
        first.append(piece)
        if declared or piece.results:
            break
    return first


def _complaint(marked: MarkedBatch, row: int, unfit: list[UnfitError]) -> str:
    error = next((error for error in unfit if error.items[0] == row), None)
    return marked.explain(row) if error is None else f"{place_of(marked.batch, row)}: {error}"
