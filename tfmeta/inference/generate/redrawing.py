"""Generated rows, changed until they meet the schema's SQL rules, where chance can do that."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_arrow, to_mask
from tfmeta.inference.generate.style import Style
from tfmeta.schema.demands import Demands
from tfmeta.schema.domains import LanguageValues
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.schema.representations import source_paths
from tfmeta.sql import Condition, Inputs, UnfitColumn, condition_of, verdicts_of

_ROUNDS = 24
_CANDIDATES = 1 << 14  # Tried in each round, shared among the rows that still offend.
_IDLE_ROUNDS = 4


class Redrawing:
    """Gives an offending row the values of other rows, which therefore still fit their features."""

    def __init__(self, schema: CompiledSchema, demands: Demands, style: Style) -> None:
        self._schema, self._random = schema, style.random((), "rules")
        self._features = _free_features(demands)
        conditions = (condition_of(rule, schema) for rule in schema.rules)
        self._conditions = [each for each in conditions if all(path in demands.features for path in each.reads)]

    def fitted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Rules are met one after another, and a change for one breaks none that the row already meets."""
        conditions = [condition for condition in self._conditions if self._can_judge(condition, batch)]
        for last, condition in enumerate(conditions, 1):
            batch = self._meeting(batch, conditions[:last], {path[0] for path in condition.reads} & set(self._features))
        return batch

    def _can_judge(self, condition: Condition, batch: pa.RecordBatch) -> bool:
        try:
            Inputs(batch, self._schema).require(condition.reads)
        except UnfitColumn:
            return False
        return True

    def _offending(self, conditions: list[Condition], batch: pa.RecordBatch) -> list[Mask]:
        return [found.false | found.failed for found in verdicts_of(conditions, Inputs(batch, self._schema))]

    def _meeting(self, batch: pa.RecordBatch, conditions: list[Condition], names: Iterable[str]) -> pa.RecordBatch:
        """The batch with these columns changed for the last condition."""
        read = batch.select(sorted({path[0] for condition in conditions for path in condition.reads}))
        before = self._offending(conditions, read)
        offenders, idle = np.flatnonzero(before[-1]), 0
        donors = {name: np.arange(batch.num_rows) for name in sorted(names)}
        for _ in range(_ROUNDS if donors else 0):
            if not len(offenders) or idle == _IDLE_ROUNDS:
                break
            rows = offenders.repeat(max(_CANDIDATES // len(offenders), 1))
            drawn = {name: self._donors(batch[name], name, len(rows), with_nulls=idle > 0) for name in donors}
            *others, last = self._offending(conditions, _with_rows(read, drawn, rows))
            passes = ~last
            for now, earlier in zip(others, before, strict=False):
                passes &= ~now | earlier[rows]
            for name, own in drawn.items():
                donors[name][rows[passes]] = own[passes]
            offenders, idle = np.setdiff1d(offenders, rows[passes]), 0 if passes.any() else idle + 1
        return _with_rows(batch, donors, np.arange(batch.num_rows))

    def _donors(self, column: pa.Array, name: str, count: int, with_nulls: bool) -> Indices:
        """A null passes most rules, so it is the last resort, and only where no presence is asked for."""
        rows = np.flatnonzero(to_mask(column.is_valid()))
        if not len(rows) or (with_nulls and not self._features[name].is_required):
            rows = np.arange(len(column))
        return self._random.choice(rows, count)


def _free_features(demands: Demands) -> dict[str, CompiledFeature]:
    """The top-level features of which any row may take any other row's value."""
    groups = [*(each.parts for each in demands.composites), *map(source_paths, demands.tensors.values())]
    bound = {path[0] for paths in groups if len(paths) > 1 for path in paths}
    for path, feature in demands.features.items():
        counts_values = feature.unique_constraints is not None or isinstance(feature.domain, LanguageValues)
        if counts_values or (len(path) > 1 and feature.is_required):
            bound.add(path[0])
    return {path[0]: feature for path, feature in demands.features.items() if len(path) == 1 and path[0] not in bound}


def _with_rows(batch: pa.RecordBatch, donors: Mapping[str, Indices], rows: Indices) -> pa.RecordBatch:
    """These rows of the batch, but for the columns that have rows of their own among the `donors`."""
    names = batch.schema.names
    return pa.RecordBatch.from_arrays([batch[name].take(to_arrow(donors.get(name, rows))) for name in names], names)
