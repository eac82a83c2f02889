"""Transforms bound to the types of their inputs, and run on batches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Columns, Level, to_arrow
from tfmeta.columns.buffers import bitmap_of
from tfmeta.io.batch import Batch
from tfmeta.paths import FeaturePath
from tfmeta.transforms.compiler import CompiledTransform
from tfmeta.transforms.inputs import SeenTypes, TransformInput
from tfmeta.transforms.steps.base import Step
from tfmeta.transforms.values import INT64, STRINGS, Refusal, UnsuitedError, Values, ValueType, holds, narrowed
from tfmeta.wording import number

FILL_HINT = "add a fill step to the transform"

_NULL = "INVALID_FEATURE_SHAPE", "a null", "a value in every place", FILL_HINT
_WIDEN_HINT = "the tensor has the dtype that its input had at first; add a cast step"


class Refused(NamedTuple):
    """Rows that a transform refuses, and the features that the input at fault reads."""

    transform: str
    features: Sequence[FeaturePath]
    refusal: Refusal


@dataclass(frozen=True)
class DerivedColumn:
    """A transform with its types settled.

    Attributes:
        name: That of its column in a batch, which no feature has.
        taken: The type of each input.
        type: That of the column. Several inputs give one list a row.
        num_ids: For each input, one more than its largest id, or None.
    """

    name: str
    transform: CompiledTransform
    taken: tuple[ValueType, ...]
    type: ValueType
    num_ids: tuple[int | None, ...]

    @staticmethod
    def of(name: str, transform: CompiledTransform, seen: SeenTypes) -> "DerivedColumn":
        """Raises UnsuitedError."""
        types = [chain.types(seen) for chain in transform.chains]
        results = [each[-1] for each in types]
        if len(types) > 1:
            for chain, (taken, *_) in zip(transform.chains, types, strict=True):
                if taken.depth:
                    raise UnsuitedError(f"has several inputs, which must be flat, but {chain.input.label!r} has lists")
        whole = results[0] if len(results) == 1 else _side_by_side(results)
        for constant in (constant for result in results for constant in result.constants):
            if not holds(whole.dtype, constant):
                raise UnsuitedError(f"gives {whole.dtype}, which cannot hold {number(constant)}; add a cast step")
        taken_types = tuple(each[0] for each in types)
        return DerivedColumn(name, transform, taken_types, whole, tuple(result.num_ids for result in results))

    def derive(self, columns: Columns, seen: SeenTypes, has_only_lists: bool) -> tuple[pa.Array, list[Refused]]:
        results, refused = [], []
        for chain, taken in zip(self.transform.chains, self.taken, strict=True):
            values = run_steps(chain.input.read(columns, taken, seen, has_only_lists), chain.steps)
            values = self._finished(values)
            results.append(values)
            refused += _refused(self.transform.name, chain.input, values)
        return _as_arrow(results[0] if len(results) == 1 else _interleaved(results)), refused

    def _finished(self, values: Values) -> Values:
        """In the tensor's dtype, and with no null but for a whole row, which a declared tensor may fill."""
        dtype = self.type.dtype
        if dtype.kind == "f":
            values = values.with_items(values.items.astype(dtype, copy=False), values.valid)
        elif dtype != STRINGS:
            values = narrowed(values, dtype, _WIDEN_HINT)
        if values.valid is None or not self.type.depth:
            return values
        return values.with_items(values.items, None, values.words).refusing(~values.valid, *_NULL)


def run_steps(values: Values, steps: Iterable[Step]) -> Values:
    for step in steps:
        values = step.apply(values)
    return values


@dataclass(frozen=True)
class Derivation:
    """Derived columns, ready to be added to batches. It pickles, and any number of threads may share it."""

    columns: tuple[DerivedColumn, ...]
    seen: SeenTypes

    @property
    def reads(self) -> list[FeaturePath]:
        return list(dict.fromkeys(path for column in self.columns for path in column.transform.reads))

    def apply(self, batch: Batch) -> tuple[pa.RecordBatch, list[Refused]]:
        """The batch's data with the derived columns after its own, and the rows in which those mean nothing."""
        data, columns, refused = batch.data, Columns(batch.data), []
        with np.errstate(all="ignore"):
            for column in self.columns:
                array, own = column.derive(columns, self.seen, batch.has_only_lists)
                data = data.append_column(column.name, array)
                refused += own
        return data, refused


def _refused(transform: str, source: TransformInput, values: Values) -> list[Refused]:
    return [Refused(transform, source.reads, refusal) for refusal in values.refusals]


def _side_by_side(results: Sequence[ValueType]) -> ValueType:
    dtypes = {result.dtype for result in results}
    if STRINGS in dtypes and len(dtypes) > 1:
        raise UnsuitedError("has inputs that give both strings and numbers, which one tensor cannot hold")
    dtype = np.result_type(*dtypes)
    if dtype.kind == "f" and not any(each.kind == "f" for each in dtypes):  # numpy's offer for int64 with uint64.
        dtype = INT64
    return ValueType(dtype, 1, (len(results),))


def _interleaved(flat: Sequence[Values]) -> Values:
    """One list a row, with a value of each input."""
    rows, width = len(flat[0].items), len(flat)
    items = np.empty((rows, width), flat[0].items.dtype)
    words: list[pa.Array] = []
    for position, values in enumerate(flat):
        items[:, position] = values.items
        if values.words is not None:
            items[:, position] += sum(map(len, words))
            words.append(values.words.cast(pa.large_binary()))
    level = Level(np.arange(0, (rows + 1) * width, width), None)
    return Values(items.reshape(-1), None, (level,), pa.concat_arrays(words) if words else None)


def _as_arrow(values: Values) -> pa.Array:
    array = to_arrow(values.items, values.valid)
    if values.words is not None:
        array = values.words.cast(pa.large_binary()).fill_null(b"").take(array)
    for level in reversed(values.levels):
        buffers = [bitmap_of(level.present), pa.py_buffer(np.ascontiguousarray(level.splits))]
        array = pa.Array.from_buffers(pa.large_list(array.type), len(level.splits) - 1, buffers, children=[array])
    return array
