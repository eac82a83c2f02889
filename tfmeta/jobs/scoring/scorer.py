"""Runs a model on chosen rows of a batch, and finds the row that is to blame when that fails."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfmeta.columns import Indices
from tfmeta.errors import Notice, OpError
from tfmeta.io.batch import Batch
from tfmeta.io.conform import place_of
from tfmeta.jobs.materialize import rows_for
from tfmeta.jobs.scoring.fitting import Binding
from tfmeta.jobs.scoring.model import Runner
from tfmeta.jobs.scoring.parts import UnfitError
from tfmeta.tensors.arrays import MAX_BYTES, Array
from tfmeta.tensors.conversion import Conversion
from tfmeta.wording import counted

# A model that squeezes its output would take the batch axis off a single row.
FEWEST_ROWS = 2
# Far more than sums in another order differ by, even in half precision.
_ROW_TOLERANCE = 0.02
CONCEALED = "the details may quote a sensitive feature, and are not shown"


class _NotPerRowError(OpError):
    """An output does not have one item for each row, which is no row's fault."""


class Scorer:
    """`fixed_rows` is a batch size that the model insists on. A short batch is filled with its last row.

    Where an input `is_sensitive`, errors give the place of a row, but not what the cast or the model said of it.
    """

    def __init__(
        self,
        run: Runner,
        bindings: Sequence[Binding],
        conversion: Conversion,
        outputs: Sequence[str],
        fixed_rows: int | None,
        *,
        is_sensitive: bool = False,
    ) -> None:
        self._run, self._bindings, self._conversion = run, bindings, conversion
        self._outputs, self._fixed_rows = outputs, fixed_rows
        self._probed, self._is_sensitive = False, is_sensitive

    def scores(self, batch: Batch, rows: Indices) -> dict[str, Array]:
        """Each output for these rows. An UnfitError names rows of the batch that an input cannot take."""
        try:
            results = self._results(batch, rows)
            if not self._probed:
                self._probe(batch, rows, results)
        except _NotPerRowError as error:
            raise OpError(str(error)) from None
        except OpError as error:
            raise self._located(batch, rows, error) from None
        return results

    def _inputs(self, batch: Batch, rows: Indices) -> dict[str, Any]:
        self._conversion.check_size(len(rows), MAX_BYTES)
        tensors = self._conversion.convert(rows_for(self._conversion, batch.data, rows))
        try:
            return {binding.port.name: binding.value(tensors) for binding in self._bindings}
        except UnfitError as error:
            raise UnfitError(error.reason, self._shown(error.detail), error.items).among(rows) from None

    def _results(self, batch: Batch, rows: Indices) -> dict[str, Array]:
        count = self._fixed_rows or max(len(rows), FEWEST_ROWS)
        results = self._run(self._inputs(batch, rows if count == len(rows) else _filled(rows, count)))
        check_one_per_row(results, self._outputs, count)
        return {name: results[name][: len(rows)] for name in self._outputs}

    def _probe(self, batch: Batch, rows: Indices, results: dict[str, Array]) -> None:
        """Score the first row in other company: an output may have had the batch's length by chance."""
        self._probed = True
        copies = 1 if self._fixed_rows or len(rows) > FEWEST_ROWS else FEWEST_ROWS + 1
        for name, alone in self._results(batch, _filled(rows[:1], copies)).items():
            if alone.dtype.kind == "f" and alone.shape[1:] == results[name].shape[1:]:
                scale = np.abs(np.nan_to_num(results[name], posinf=0, neginf=0)).max(initial=0)
                if not np.allclose(alone[0], results[name][0], 0, _ROW_TOLERANCE * scale, equal_nan=True):
                    text = f"output {name!r} of a row depends on the other rows of its batch, or is random"
                    warnings.warn(f"{text}; was the model exported in training mode?", Notice, stacklevel=2)

    def _located(self, batch: Batch, rows: Indices, error: OpError) -> OpError:
        """The failure of the first row that fails by itself, or else that of the whole batch."""
        for half in np.array_split(rows, 2) if len(rows) > 1 else ():
            try:
                self._results(batch, half)
            except OpError as narrower:
                return self._located(batch, half, narrower)
        which = "this row" if len(rows) == 1 else f"the {len(rows):,} rows from here on"
        return OpError(f"{place_of(batch, int(rows[0]))}: the model failed on {which}: {self._shown(str(error))}")

    def _shown(self, detail: str) -> str:
        return CONCEALED if self._is_sensitive else detail


def check_one_per_row(results: dict[str, Any], outputs: Sequence[str], rows: int) -> None:
    for name in outputs:
        if not isinstance(result := results[name], np.ndarray) or result.shape[:1] != (rows,):
            found = f"has shape {list(result.shape)}" if isinstance(result, np.ndarray) else "is no dense array"
            raise _NotPerRowError(
                f"output {name!r} {found} for a batch of {counted(rows, 'row')}, but must have one item "
                "for each row; choose the others with --select"
            )


def _filled(rows: Indices, count: int) -> Indices:
    return rows[np.minimum(np.arange(count), len(rows) - 1)]
