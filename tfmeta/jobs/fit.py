"""Fitting a schema's transforms: one job for each pass over the data."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from tfmeta import engines
from tfmeta.errors import DataError, SchemaError, UsageError
from tfmeta.io.batch import Batch
from tfmeta.io.options import ReadOptionsLike, as_read_options
from tfmeta.io.request import ReadRequest, expected_types
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.jobs.materialize.feed import MarkedBatch, OnInvalid, RowCounts, check_on_invalid
from tfmeta.proto import Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.model import CompiledSchema
from tfmeta.storage.filetypes import PARQUET
from tfmeta.transforms.compiler import Transforms, compile_transforms
from tfmeta.transforms.derivation import DerivedColumn
from tfmeta.transforms.inputs import FeatureInput, SeenTypes
from tfmeta.transforms.learning import ChainId, Chains, Lesson, Pass, carried_over, chains_of, plan_passes, with_lesson
from tfmeta.transforms.measures import Measure
from tfmeta.transforms.observing import observe_types
from tfmeta.transforms.stored import FittedReader, write_fitted
from tfmeta.transforms.values import UnsuitedError, ValueType
from tfmeta.validation import Rules, Scan, compile_rules
from tfmeta.validation.clock import as_of, parse_now
from tfmeta.validation.rules.composites import AlignedParts
from tfmeta.wording import listed


@dataclass(frozen=True)
class FitResult:
    schema: Schema
    counts: RowCounts
    passes: int


@dataclass
class _State:
    """`measures` is None before the first batch. `error` explains the first invalid row, if such a row is an error."""

    counts: RowCounts
    measures: list[Measure] | None = None
    error: str | None = None


@dataclass(frozen=True)
class _PassJob:
    """Measures the rows that the rules accept. Without rules, every row is known to be valid."""

    work: Pass
    rules: Rules | None
    on_invalid: OnInvalid

    def empty(self) -> _State:
        return _State(RowCounts())

    def scan(self, batch: Batch) -> _State:
        marks = [] if self.rules is None else Scan(self.rules, batch).marks()
        invalid = reduce(np.logical_or, (found.rows for found in marks)) if marks else None
        counts = RowCounts(batch.data.num_rows)
        if invalid is not None and invalid.any():
            first = MarkedBatch(batch, marks, invalid).explain(int(invalid.argmax()))
            if self.on_invalid == "raise":
                return _State(RowCounts(), error=first)
            skipped = int(np.count_nonzero(invalid))
            counts = RowCounts(batch.data.num_rows - skipped, skipped, first)
        return _State(counts, self.work.measure(batch.columns(), invalid, batch.has_only_lists))

    def merge(self, earlier: _State, later: _State) -> _State:
        if earlier.error or later.error:
            return earlier if earlier.error else later
        before, after = earlier.counts, later.counts
        first = before.first_skipped or after.first_skipped
        counts = RowCounts(before.rows + after.rows, before.skipped + after.skipped, first)
        if earlier.measures is None or later.measures is None:
            return _State(counts, later.measures if earlier.measures is None else earlier.measures)
        return _State(counts, self.work.merge(earlier.measures, later.measures))


def fit_schema(
    data: DataLike,
    schema: Schema,
    *,
    on_invalid: OnInvalid = "raise",
    extend: bool = False,
    environment: str | None = None,
    engine: engines.EngineLike = None,
    read_options: ReadOptionsLike = None,
) -> FitResult:
    check_on_invalid(on_invalid)
    fitted = Schema()
    fitted.CopyFrom(schema)
    fitted.ClearField("fitted")
    compiled = compile_schema(Schema.FromString(fitted.SerializeToString()))  # Workers need no old vocabulary.
    rules = _features_own_rules(compiled, environment)
    transforms = compile_transforms(compile_schema(schema) if extend else compiled)
    chains = carried_over(chains_of(transforms), FittedReader(schema.fitted)) if extend else chains_of(transforms)
    names = {transform.name for transform in transforms.within(environment)}
    passes = plan_passes({chain_id: chain for chain_id, chain in chains.items() if chain_id[0] in names}, extend)

    source = open_source(data, ReadRequest(as_read_options(read_options), expected_types(compiled), keep_others=False))
    _check_rereadable(source, passes)
    seen = _input_types(source, transforms, environment)
    taken = _taken_types(transforms, environment, seen)
    counts = None
    for lessons in passes:
        needed = {step.chain: chains[step.chain] for lesson in lessons for step in lesson}
        work = Pass(lessons, needed, taken, seen)
        if counts is None or counts.skipped:
            state = _run(_PassJob(work, rules, on_invalid), source, engine)
        else:
            state = _run(_PassJob(work, None, on_invalid), _narrowed(source, needed), engine)
        counts = counts or state.counts
        for lesson, learned in work.learn(state.measures or []):
            chains = with_lesson(chains, lesson, learned)
    assert counts is not None
    counts.announce()
    lessons_learned = [(chain.up_to(at), known) for chain in chains.values() for at, known in chain.learned.items()]
    write_fitted(fitted.fitted, seen, lessons_learned)
    return FitResult(fitted, counts, len(passes))


def _features_own_rules(schema: CompiledSchema, environment: str | None) -> Rules:
    rules = as_of(compile_rules(schema, environment), parse_now(None))
    composites = tuple(rule for rule in rules.dataset_rules if isinstance(rule, AlignedParts))
    return replace(rules, dataset_rules=composites).row_by_row()


def _check_rereadable(source: Source, passes: list[list[Lesson]]) -> None:
    if len(passes) > 1 and not source.rereadable:
        raise UsageError(
            f"transform {passes[1][0][0].chain[0]!r} has a fitted step that follows another, so fitting takes "
            f"{len(passes)} passes, but this data is a stream that can be read once; pass files or a table"
        )


def _input_types(source: Source, transforms: Transforms, environment: str | None) -> SeenTypes:
    """The types to record: those of the inputs, and of the other features as far as they are seen on the way."""
    schema, inputs = transforms.schema, transforms.unrecorded_inputs(environment)
    others = [FeatureInput.at(path, schema) for path in schema.by_path]
    return {**observe_types(source, inputs, others), **transforms.recorded}


def _taken_types(transforms: Transforms, environment: str | None, seen: SeenTypes) -> dict[ChainId, ValueType]:
    """The type in which each input is read. A step that does not suit it is refused before any pass."""
    taken: dict[ChainId, ValueType] = {}
    for transform in transforms.within(environment):
        try:
            types = DerivedColumn.of(transform.name, transform, seen).taken
        except UnsuitedError as error:
            raise SchemaError(f"transform {transform.name!r} {error}") from None
        taken |= {(transform.name, place): each for place, each in enumerate(types)}
    return taken


def _narrowed(source: Source, chains: Chains) -> Source:
    """The files with only the columns that the chains read. Text is parsed whole anyway."""
    names = {path[0] for chain in chains.values() for path in chain.input.reads}
    if not names or not source.holds_only(PARQUET):
        return source
    types = {name: expected for name, expected in source.request.types.items() if name in names}
    return source.with_request(replace(source.request, types=types))


def _run(job: _PassJob, source: Source, engine: engines.EngineLike) -> _State:
    state = engines.run(job, source, engine, until=lambda state: state.error is not None)
    if state.error is not None:
        raise DataError(state.error)
    if not state.counts.rows + state.counts.skipped:
        names = list(dict.fromkeys(repr(step.chain[0]) for lesson in job.work.lessons for step in lesson))
        raise DataError("the data has no rows to fit " + (f"transform {listed(names)} on" if names else "on"))
    return state
