"""Generating rows: vet the schema, make the batches, and hold them to the schema as they go."""

import os
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from itertools import chain
from numbers import Integral

import pyarrow as pa

from tfmeta.errors import Notice, SchemaError, UsageError, WriteError
from tfmeta.findings import Anomaly
from tfmeta.inference.generate.aims import aimed
from tfmeta.inference.generate.choice import chosen_features
from tfmeta.inference.generate.makers import Maker
from tfmeta.inference.generate.plan import plan
from tfmeta.inference.generate.style import Style, beyond_us
from tfmeta.io.batch import Batch
from tfmeta.io.conversions import for_text_output
from tfmeta.io.progress import Meter, reporting
from tfmeta.io.recast import converted
from tfmeta.io.request import expected_types
from tfmeta.io.sources.opening import open_source
from tfmeta.io.writers import Target, open_writer, target_of
from tfmeta.io.writers.folders import open_rows
from tfmeta.jobs.lint import groups_of, tensors_of
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import Schema, TensorRepresentation
from tfmeta.schema.bounds import UNBOUNDED
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.constraint_faults import refuse_faults
from tfmeta.schema.demands import Demands
from tfmeta.schema.lint import faults
from tfmeta.schema.model import CompiledSchema
from tfmeta.schema.representations import declared_representations, source_paths
from tfmeta.storage import PathLike
from tfmeta.transforms.compiler import sound_transforms
from tfmeta.validation import Evidence, Rules, Scan, compile_rules
from tfmeta.validation.clock import NowLike, as_of, parse_now
from tfmeta.validation.verdict import judge
from tfmeta.validation.violations import CUSTOM
from tfmeta.wording import between, counted, listed

# These decide where batches end, and so which values a seed gives.
_BATCH_VALUES = 2**22
_BATCH_ROWS = 2**16
_MAX_ROW_VALUES = 2**25
_REHEARSED_ROWS = 200


class Generation:
    """A schema made ready to give one run of rows. Raises SchemaError if they cannot fit it."""

    def __init__(
        self,
        schema: CompiledSchema,
        rows: int,
        style: Style,
        environment: str | None,
        group: str | None,
        now: NowLike = None,
    ) -> None:
        schema.check_environment(environment)
        _refuse([fault for fault in faults(schema) if fault.severity == "ERROR"])
        refuse_faults(schema)
        _check_size(schema, rows)
        if (moment := parse_now(now)) is None:
            moment = int(time.time()) * 10**9
        tensors = _tensors(schema, environment, group)
        demands = Demands(schema, aimed(chosen_features(schema, environment, tensors), schema, rows, moment), tensors)
        if not demands.features:
            raise beyond_us((), "the schema has no feature in use" + " in this environment" * (environment is not None))
        has_choice = group is None and len(groups_of(schema)) > 2
        _refuse(list(demands.conflicts()), ", or name one tensor group" * has_choice)
        self.rules = as_of(compile_rules(compile_schema(_declaring(schema, demands.tensors)), environment), moment)
        self._makers, self._rows = plan(demands, style, rows, _read_as_lists(schema)), rows
        self._demands, self._style = demands, style

    def batches(self) -> Iterator[pa.RecordBatch]:
        """They fit the schema together. Should they not, the iteration ends with a SchemaError.

        A rule, a key or a limit on strings, times or statistics that they do not meet gives only a Notice.
        """
        batches = _batches(self._makers, self._rows)
        if self.rules.schema.rules:
            from tfmeta.inference.generate.redrawing import Redrawing  # It loads the code for SQL.

            batches = map(Redrawing(self.rules.schema, self._demands, self._style).fitted, batches)
        return _vouched_for(batches, self.rules)


def write_generated(
    schema: Schema,
    rows: int,
    path: PathLike,
    *,
    seed: int,
    extremes: bool,
    environment: str | None,
    group: str | None,
    now: NowLike = None,
) -> None:
    target = target_of(path)
    style = Style(seed, extremes, not target.format.is_text, target.is_delimited)
    compiled = compile_schema(schema)
    generation = Generation(compiled, rows, style, environment, group, now)
    batches = generation.batches()
    if target.format.is_text:
        features = expected_types(compiled)
        batches = (converted(Batch(batch), features, for_text_output).data for batch in batches)
    first = next(batches)
    row_bytes = first.nbytes // first.num_rows + 1
    meter = Meter(rows * row_bytes)
    with open_rows(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write(batch)
            meter.add(batch.num_rows * row_bytes)
            if batch is first and not target.is_columnar:
                _rehearse(first.slice(0, _REHEARSED_ROWS), target, generation.rules.row_by_row())


def _refuse(errors: list[Anomaly], advice: str = "") -> None:
    if errors:
        first = errors[0]
        place = f"feature {dotted(first.feature)!r}: " if first.feature else ""
        hint = "" if first.hint is None else f"; {first.hint}"
        more = f" (`tfmeta schema lint` lists {len(errors) - 1:,} more)" * (len(errors) > 1)
        raise SchemaError(f"no data can fit this schema: {place}{first.message}{hint}{advice}{more}")


def _check_size(schema: CompiledSchema, rows: int) -> None:
    if not isinstance(rows, Integral) or rows < 1:
        raise UsageError(f"rows must be a whole number from 1 up, not {rows!r}: data without rows fits no schema")
    least, most = schema.row_count.min, schema.row_count.max
    if not (least or 0) <= rows <= (most or UNBOUNDED):
        bounds = "min_examples_count" if rows < (least or 0) else "max_examples_count"
        raise beyond_us((), f"{bounds} asks for a number of rows {between(least, most)}, not {rows:,}")


def _tensors(schema: CompiledSchema, environment: str | None, group: str | None) -> dict[str, TensorRepresentation]:
    """Those of the default group, and of the named group or else of all."""
    tensors = {}
    for name in groups_of(schema) if group is None else dict.fromkeys(["", group]):
        buildable, unbuildable = tensors_of(schema, name, environment)
        declared = declared_representations(schema, name)
        _refuse([fault for fault in unbuildable if fault.tensor in declared or name == group])
        if unbuildable and group is None:
            text = f"the data will validate, but not materialize: {unbuildable[0].message}"
            warnings.warn(text, Notice, stacklevel=2)
        tensors.update(buildable)
    transforms = sound_transforms(schema)[0].within(environment)
    if doubtful := [repr(transform.name) for transform in transforms if transform.may_refuse(schema)]:
        text = f"the data fits the features, but transform {listed(doubtful)} may refuse some of its rows"
        warnings.warn(text, Notice, stacklevel=2)
    return tensors


def _read_as_lists(schema: CompiledSchema) -> set[FeaturePath]:
    """The features for which the schema's author declared a tensor of varying length."""
    declared = (tensor for group in groups_of(schema) for tensor in declared_representations(schema, group).values())
    return {path for tensor in declared if not tensor.HasField("dense_tensor") for path in source_paths(tensor)}


def _declaring(schema: CompiledSchema, tensors: Mapping[str, TensorRepresentation]) -> Schema:
    """The schema with these as its default group, so that one validation checks them all."""
    copy = Schema()
    copy.CopyFrom(schema.proto)
    copy.ClearField("tensor_representation_group")
    copy.ClearField("transform")
    for name, tensor in tensors.items():
        copy.tensor_representation_group[""].tensor_representation[name].CopyFrom(tensor)
    return copy


def _batches(makers: Mapping[str, Maker], rows: int) -> Iterator[pa.RecordBatch]:
    weights = {name: maker.weight for name, maker in makers.items()}
    if (weight := sum(weights.values())) > _MAX_ROW_VALUES:
        reason = f"a row would have {counted(weight, 'value')}, and the limit is {_MAX_ROW_VALUES:,}"
        raise beyond_us((max(weights, key=weights.__getitem__),), reason)
    size = min(max(_BATCH_VALUES // weight, 1), _BATCH_ROWS)
    for number, start in enumerate(range(0, rows, size)):
        arrays = [maker.make(number, min(size, rows - start)) for maker in makers.values()]
        yield pa.RecordBatch.from_arrays(arrays, names=list(makers))


def _vouched_for(batches: Iterator[pa.RecordBatch], rules: Rules) -> Iterator[pa.RecordBatch]:
    """The makers do not weigh every mix of constraints, such as a share of tokens that no count of rows gives."""
    evidence = Evidence.empty(rules)
    for batch in batches:
        evidence = evidence.merge(Scan(rules, Batch(batch)).evidence(), rules)
        yield batch
    for found in judge(rules, evidence, rereadable=True):
        if isinstance(found, Anomaly) and found.type == CUSTOM:
            name = f"the {found.rule} of {dotted(found.feature)!r}" if found.feature else repr(found.rule)
            warnings.warn(f"the generated rows do not meet {name}: {found.message}", Notice, stacklevel=2)
        elif isinstance(found, Anomaly):
            needed = found.type if found.expected is None else f"{found.expected} ({found.type})"
            reason = f"no way was found to have {needed} in {counted(evidence.rows, 'row')}: {found.message}"
            raise beyond_us(found.feature, reason)
    for key in rules.schema.foreign_keys:
        text = f"the generated rows may not meet {key.name!r}, since they are made without the data {key.reference!r}"
        warnings.warn(text, Notice, stacklevel=2)


def _rehearse(sample: pa.RecordBatch, target: Target, rules: Rules) -> None:
    """Not all comes back as written: TFRecord gives sequences two levels, and in CSV a list can pass for text."""
    with tempfile.TemporaryDirectory() as folder, reporting(None):
        path = os.path.join(folder, f"sample{target.format.output_suffixes[0]}")
        with open_writer(path, sample.schema) as writer:
            writer.write(sample)
        for batch in open_source(path, rules.schema).batches():
            for found in (each for each in Scan(rules, batch).marks() if each.cause.type != CUSTOM):
                raise WriteError(
                    f"{target.name}: {dotted(found.cause.feature)!r} would not fit the schema once read back from "
                    f"{target.format.name} ({found.cause.type}); state each level of its lists in value_counts, "
                    "or write .parquet instead"
                )
