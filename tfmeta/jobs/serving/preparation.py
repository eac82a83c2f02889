"""From requests to tensors, or to a report of what is wrong with them. Every message of a server is made here."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from tfmeta.errors import DataError, Notice, ReadError, SchemaError
from tfmeta.io.batch import Batch
from tfmeta.io.recast import recast
from tfmeta.io.request import ReadRequest, expected_types
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.memory import MemorySource, selected
from tfmeta.jobs.materialize.feed import rows_for, tensor_needs
from tfmeta.jobs.materialize.settling import settle
from tfmeta.jobs.serving.plain_requests import plain_route
from tfmeta.jobs.serving.requests import RequestReader
from tfmeta.paths import FeaturePath, dotted
from tfmeta.report import Report
from tfmeta.report.text import error_summary
from tfmeta.schema.model import CompiledSchema
from tfmeta.tensors import Tensor
from tfmeta.tensors.arrays import MAX_BYTES
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.forms import Form
from tfmeta.tensors.plans import MisfitError
from tfmeta.tensors.recipes import Recipe
from tfmeta.transforms.inputs import FeatureInput, SeenTypes, kind_of
from tfmeta.validation import Rules, Scan, Violation, compile_rules
from tfmeta.validation.clock import as_of, clock_rules
from tfmeta.validation.concealing import concealed_mark
from tfmeta.validation.rule import RuleBatch
from tfmeta.validation.rules.tensors import TensorNeeds
from tfmeta.validation.rules.transforms import TransformNeeds
from tfmeta.validation.violations import AnomalyKey

MAX_EXAMPLES = 1000
_FEW_REQUESTS = 32  # Up to here, taking plain requests one by one is faster than making columns of them.


class Preparation:
    """A schema compiled for requests. Threads may share it. `only` names the tensors to build, if not all."""

    def __init__(
        self, schema: CompiledSchema, environment: str | None, group: str, only: Collection[str] | None = None
    ) -> None:
        self._rules = _rules_of_one_row(schema, environment)
        self._uses_now = bool(clock_rules(self._rules))
        needs = tensor_needs(schema, group, environment, only)
        needs.tensors.raise_for_faults()
        recipes = needs.tensors.recipes
        self.conversion = Conversion(_builder(recipe, needs.transforms.recorded) for recipe in recipes)
        self._needs = replace(needs, conversion=self.conversion)
        in_tensors = {recipe.plan.paths[0] for recipe in recipes if not recipe.derived}
        self._reader = RequestReader.of(schema, in_tensors, _input_depths(needs))
        self._plain = plain_route(self._rules, self._reader.types, needs.tensors.derivation, self.conversion)
        self._request = ReadRequest(types=expected_types(schema), keep_others=False)
        self._last_suited: tuple[pa.Schema, TransformNeeds] | None = None
        self._noticed: set[tuple[FeaturePath, str]] = set()
        self.is_sensitive = any(map(schema.sensitivity.touches, needs.columns))

    def tensors(self, request: Any) -> tuple[dict[str, Tensor], int]:
        """The tensors of one request, of a list of them or of an Arrow batch, and their number of rows."""
        if type(request) is dict and self._plain is not None and (tensors := self._plain.tensors(request)) is not None:
            return tensors, 1
        if isinstance(request, pa.RecordBatch | pa.Table):
            return self._of_arrow(request), request.num_rows
        requests = request if isinstance(request, list | tuple) else [request]
        if self._plain is not None and 0 < len(requests) <= _FEW_REQUESTS:
            parts = [self._plain.tensors(each) if type(each) is dict else None for each in requests]
            if all(part is not None for part in parts):
                return self.conversion.join([part for part in parts if part is not None]), len(parts)
        return self._converted(self._reader.read(requests), self._needs), len(requests)

    def feature_of(self, tensor: str) -> FeaturePath:
        """The first feature that a tensor reads, by itself or through a transform."""
        if transforms := self._needs.tensors.transforms.get(tensor):
            return next(iter(transforms[0].reads), ())
        return self.conversion.builders[tensor].plan.paths[0]

    def _of_arrow(self, data: pa.RecordBatch | pa.Table) -> dict[str, Tensor]:
        """The columns have types of their own, which the tensors keep, as they do in `materialize`."""
        try:
            if isinstance(data, pa.Table):
                columns = [column.combine_chunks() for column in data.columns]
                data = pa.RecordBatch.from_arrays(columns, schema=data.schema)
            batch = recast(Batch(selected(data, self._request)), self._request.types)
        except (ReadError, pa.ArrowException) as error:
            raise DataError(str(error)) from None
        return self._converted(batch, self._suited_to(MemorySource(data, self._request, batch), data.schema))

    def _suited_to(self, source: Source, arrow_schema: pa.Schema) -> TransformNeeds:
        last = self._last_suited
        if last is None or not last[0].equals(arrow_schema):
            needs = self._needs.suited_to(source)
            needs.tensors.raise_for_faults()
            last = self._last_suited = arrow_schema, replace(needs, conversion=settle(needs.tensors.recipes, source))
        return last[1]

    def _converted(self, batch: Batch, needs: TransformNeeds) -> dict[str, Tensor]:
        assert needs.conversion is not None
        schema = self._rules.schema
        scan = Scan(as_of(self._rules, None) if self._uses_now else self._rules, batch)
        self._notice_unchecked(scan)
        derived, unmet = needs.derive(batch)
        marks = scan.marks() + [concealed_mark(mark, schema) if schema.sensitivity else mark for mark in unmet]
        if marks:
            self.refuse(batch, _without_repeats(marks))
        needs.conversion.check_size(batch.data.num_rows, MAX_BYTES)
        return needs.conversion.convert(rows_for(needs.conversion, derived.data, None))

    def _notice_unchecked(self, scan: Scan) -> None:
        for found in scan.unchecked():
            if (found.feature, found.constraint) not in self._noticed:
                self._noticed.add((found.feature, found.constraint))
                owner = f" of feature {dotted(found.feature)!r}" if found.feature else ""
                warnings.warn(f"{found.constraint!r}{owner} is not fully checked: {found.reason}", Notice, 2)

    def refuse(self, batch: Batch, marks: Iterable[Violation]) -> NoReturn:
        """Raise the DataError of a bad request. Its report leaves out the schema, whose vocabularies may be large."""
        together: dict[AnomalyKey, list[Violation]] = {}
        for mark in marks:
            together.setdefault(mark.cause.anomaly_key, []).append(mark)
        tallier = RuleBatch(batch, batch.columns(), self._rules.kinds, MAX_EXAMPLES)
        anomalies = [tallier.tally(same).anomaly() for same in together.values()]
        anomalies.sort(key=lambda anomaly: self._rules.feature_indexes.get(anomaly.feature, -1))
        report = Report(rows=batch.data.num_rows, anomalies=anomalies, features=self._rules.features)
        error = DataError(error_summary(report))
        error.report = report
        raise error


def _rules_of_one_row(schema: CompiledSchema, environment: str | None) -> Rules:
    rules = compile_rules(schema, environment)
    for anomaly in rules.contradictions:
        if anomaly.tensor is None:
            warnings.warn(f"feature {dotted(anomaly.feature)!r} is not fully checked: {anomaly.message}", Notice, 2)
    others = tuple(rule for rule in rules.dataset_rules if not isinstance(rule, TensorNeeds | TransformNeeds))
    in_data = dict.fromkeys(rules.by_path, True)  # An absent key is a null, not a missing column.
    return replace(rules, dataset_rules=others, in_data=in_data).row_by_row()


def _builder(recipe: Recipe, recorded: SeenTypes) -> Builder:
    """For the type that `fit` saw, or else for the one that JSON Lines would give."""
    seen = recorded.get(recipe.plan.paths[0])
    forms = [] if seen is None else [Form(kind_of(seen.dtype), seen.dtype, max(seen.depth, 1), seen.unit)]
    try:
        return recipe.builder(recipe.settle(forms, open_ended=True))
    except MisfitError as error:
        raise SchemaError(f"tensor {recipe.name!r} {error}") from None


def _input_depths(needs: TransformNeeds) -> dict[FeaturePath, int]:
    return {
        chain.input.path: taken.depth
        for column in needs.tensors.derivation.columns
        for chain, taken in zip(column.transform.chains, column.taken, strict=True)
        if isinstance(chain.input, FeatureInput)
    }


def _without_repeats(marks: Sequence[Violation]) -> list[Violation]:
    """A tensor need not complain of a value that its feature's own rules have refused."""
    refused: dict[FeaturePath, Any] = {}
    for mark in marks:
        if mark.cause.tensor is None:
            refused[mark.cause.feature] = refused.get(mark.cause.feature, False) | mark.rows
    kept = [
        replace(mark, rows=mark.rows & np.logical_not(refused.get(mark.cause.feature, False)))
        if mark.cause.tensor is not None
        else mark
        for mark in marks
    ]
    return [mark for mark in kept if mark.rows.any()]
