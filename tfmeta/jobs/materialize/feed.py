"""A source whose rows are checked against the schema, with the conversion that the valid ones take."""

import warnings
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask
from tfmeta.columns.layouts import taken
from tfmeta.errors import DataError, Notice, SchemaError, UsageError
from tfmeta.io.batch import Batch
from tfmeta.io.conform import place_of
from tfmeta.io.options import ReadOptionsLike, as_read_options
from tfmeta.io.request import Expected, ReadRequest, expected_types
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.jobs.keys import with_key_marks
from tfmeta.jobs.materialize.narrowing import chosen_tensors, open_columns, reading_only
from tfmeta.jobs.materialize.settling import settle
from tfmeta.jobs.references import ReferencesLike, with_references
from tfmeta.paths import FeaturePath, dotted
from tfmeta.report.display import value_text
from tfmeta.schema.model import CompiledSchema
from tfmeta.storage.filetypes import CSV, JSONL
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.conversion import Conversion
from tfmeta.transforms.compiler import compile_transforms
from tfmeta.transforms.groups import Unfitted, plan_group
from tfmeta.validation import Rules, Scan, Violation, compile_rules
from tfmeta.validation.clock import NowLike, as_of, parse_now
from tfmeta.validation.concealing import concealed_mark
from tfmeta.validation.rules.tensors import TensorNeeds
from tfmeta.validation.rules.transforms import TransformNeeds
from tfmeta.validation.violations import MISSING_COLUMN
from tfmeta.wording import counted, listed

OnInvalid = Literal["raise", "skip"]


@dataclass(frozen=True)
class MarkedBatch:
    """A batch and what is wrong with its rows. `invalid` is None where nothing is."""

    batch: Batch
    violations: Sequence[Violation]
    invalid: Mask | None

    def explain(self, row: int) -> str:
        """The place of an invalid row, and its first fault."""
        found = next(found for found in self.violations if found.rows[row])
        cause, value = found.cause, found.value_at(row)
        if cause.type == MISSING_COLUMN:
            cause = cause._replace(hint="add the column, or name an environment that leaves the feature out")
        holder = f"feature {dotted(cause.feature)!r}" if cause.feature else "the row"
        what = f"{holder} {cause.phrase(1)}" + ("" if value is None else f": {value_text(value)}")
        advice = [f"expected {cause.expected}" if cause.expected else None, cause.hint]
        return f"{place_of(self.batch, row)}: {'; '.join(filter(None, [what, *advice]))} ({cause.type})"


@dataclass
class RowCounts:
    """The rows that were let through and those that were skipped, with what was wrong with the first of these."""

    rows: int = 0
    skipped: int = 0
    first_skipped: str | None = None

    def announce(self) -> None:
        if self.skipped:
            text = f"skipped {self.skipped:,} of {counted(self.rows + self.skipped, 'row')} as invalid"
            warnings.warn(f"{text}; the first was {self.first_skipped}", Notice, stacklevel=2)


@dataclass(frozen=True)
class Feed:
    """A source, the rules for its rows, and the conversion that all valid rows take. It pickles.

    `needs` derives the transforms' columns, and checks what those and the tensors ask of a row.
    """

    source: Source
    rules: Rules
    conversion: Conversion
    on_invalid: OnInvalid
    needs: TransformNeeds
    _noticed: set[tuple[FeaturePath, str]] = field(default_factory=set, compare=False)

    @property
    def specs(self) -> dict[str, TensorSpec]:
        return dict(self.conversion.specs)

    def mark(self, batch: Batch) -> MarkedBatch:
        """The result's batch has the derived columns after its own, so that is the one to convert."""
        scan = Scan(self.rules, batch)
        self._notice_unchecked(scan)
        marks = scan.marks()
        batch, unmet = self.needs.derive(batch)
        marks += (concealed_mark(mark, self.rules.schema) if self.rules.schema.sensitivity else mark for mark in unmet)
        invalid = reduce(np.logical_or, (found.rows for found in marks)) if marks else None
        return MarkedBatch(batch, marks, invalid)

    def _notice_unchecked(self, scan: Scan) -> None:
        for found in scan.unchecked():
            if (found.feature, found.constraint) not in self._noticed:
                self._noticed.add((found.feature, found.constraint))
                owner = f" of feature {dotted(found.feature)!r}" if found.feature else ""
                warnings.warn(f"{found.constraint!r}{owner} is not fully checked: {found.reason}", Notice, 2)

    def valid_rows(self, marked: MarkedBatch, counts: RowCounts, own: Mask | None = None) -> Iterator[pa.RecordBatch]:
        """The valid rows, among those that `own` marks. Under "raise", those before the first invalid one come out."""
        data, invalid = marked.batch.data, marked.invalid
        if invalid is not None and own is not None:
            invalid = invalid & own
        first = None if invalid is None or not invalid.any() else int(invalid.argmax())
        chosen = own
        if invalid is not None and first is not None:
            chosen = ~invalid if own is None else own & ~invalid
            if self.on_invalid == "raise":
                chosen[first:] = False
            else:
                counts.skipped += int(np.count_nonzero(invalid))
                counts.first_skipped = counts.first_skipped or marked.explain(first)
        valid = rows_for(self.conversion, data, None if chosen is None else np.flatnonzero(chosen))
        counts.rows += valid.num_rows
        yield valid
        if first is not None and self.on_invalid == "raise":
            raise DataError(marked.explain(first))

    def all_valid_rows(self, counts: RowCounts) -> Generator[pa.RecordBatch, None, None]:
        seen: set[str] = set()
        with closing(self.source.batches()) as batches:
            for batch in batches:
                seen.update(batch.data.schema.names)
                yield from self.valid_rows(self.mark(batch), counts)
        if counts.rows:
            self.announce_absent(seen)

    def announce_absent(self, seen: set[str]) -> None:
        """Give a Notice of the columns that tensors read, and that are not among those of the data."""
        if absent := {path[0] for path in self.needs.columns} - seen:
            names = listed([repr(name) for name in sorted(absent)])
            warnings.warn(f"the data has no column {names}, so its tensors hold only defaults or nothing", Notice, 2)

    def with_fixed_depths(self) -> "Feed":
        """For reading text out of order, where each piece would settle the depth of its lists from its own rows."""
        request = self.source.request
        types, is_json = dict(request.types), self.source.holds_only(JSONL)
        if not (is_json or self.source.holds_only(CSV)):
            return self
        for builder in self.conversion.builders.values():
            (name, *fields), depth = builder.plan.paths[0], builder.form.depth
            # In CSV, being told of one level would turn text in brackets into lists.
            is_fixed = builder.plan.keeps_depth and not fields and (is_json or depth > 1)
            if is_fixed and name in types and types[name].levels is None:
                types[name] = replace(types[name], levels=depth, depth=depth if depth > 1 else types[name].depth)
        return replace(self, source=self.source.with_request(replace(request, types=types)))


def rows_for(conversion: Conversion, data: pa.RecordBatch, rows: Indices | None) -> pa.RecordBatch:
    """These rows, or all, of the columns that the tensors read."""
    present = set(data.schema.names)
    data = data.select([name for name in conversion.columns if name in present])
    if rows is None:
        return data
    if (np.diff(rows) == 1).all():
        return data.slice(int(rows[0]) if len(rows) else 0, len(rows))
    if not data.num_columns:  # Every tensor comes from its default, and only the number of rows counts.
        return pa.RecordBatch.from_arrays([pa.nulls(len(rows))], [""]).select([])
    return pa.RecordBatch.from_arrays([taken(array, rows) for array in data.columns], data.schema.names)


def check_on_invalid(on_invalid: str) -> None:
    if on_invalid not in ("raise", "skip"):
        raise UsageError(f"on_invalid must be 'raise' or 'skip', not {on_invalid!r}")


def open_feed(
    data: DataLike,
    schema: CompiledSchema,
    *,
    group: str = "",
    environment: str | None = None,
    read_options: ReadOptionsLike = None,
    on_invalid: OnInvalid = "raise",
    keep: Collection[str] = (),
    only: Collection[str] | None = None,
    references: ReferencesLike = None,
    now: NowLike = None,
    tensors: object = None,
    rereads: bool = False,
) -> Feed:
    """`keep` names columns to read besides the schema's, and `only` the tensors to build if not all.

    A user's `tensors` are like `only`, but then no other column is read or checked. `rereads` refuses a stream.
    """
    check_on_invalid(on_invalid)
    rules = as_of(compile_rules(schema, environment), parse_now(now))
    if tensors is not None:
        only = chosen_tensors(tensors, plan_group(compile_transforms(schema), group, environment).entries)
    needs = tensor_needs(schema, group, environment, only)
    rules = with_references(rules, references, read_options)
    named = {each.name for each in schema.named_constraints}
    for left_out in rules.unchecked:
        if not left_out.feature and left_out.constraint in named:
            warnings.warn(f"{left_out.constraint!r} is not checked: {left_out.reason}", Notice, 2)
        elif left_out.constraint in ("string_constraints", "time_constraints", "statistic_constraints"):
            owner = f"{left_out.constraint!r} of feature {dotted(left_out.feature)!r}"
            warnings.warn(f"{owner} is not checked: {left_out.reason}", Notice, 2)
    for anomaly in rules.contradictions:
        if anomaly.tensor is None:
            warnings.warn(f"feature {dotted(anomaly.feature)!r} is not fully checked: {anomaly.message}", Notice, 2)
    # A kept column that nothing checks is typed by its content, or a cell that could not be read would become null.
    read = {path[0] for path in needs.columns}
    types = expected_types(schema)
    unchecked = [name for name in keep if rules.plans.get(name) is None and name not in read]
    untyped = {name: Expected(None, keep_spelling=name not in types) for name in unchecked}
    request = ReadRequest(as_read_options(read_options), types | untyped, keep_others=False)
    if tensors is None:
        source = open_source(data, request, infer_types=bool(untyped)).with_inferred_types()
    else:
        rules, source = reading_only(rules, read), open_columns(data, request, read)
    if rereads and not source.rereadable:
        raise UsageError(
            "the data is read again in each epoch, but this is a stream that can be read once; "
            "pass files or a table, such as a query's collected result, or use materialize"
        )
    rules, source = with_key_marks(rules, source, announce=True)
    needs = needs.suited_to(source)
    needs.tensors.raise_for_faults()
    conversion = settle(needs.tensors.recipes, source)
    others = tuple(rule for rule in rules.dataset_rules if not isinstance(rule, TensorNeeds | TransformNeeds))
    # A warning's unreadable cell matters only where it would be used: `needs` blames it for a tensor.
    spared = frozenset(path for path in rules.leniency.features if path[0] not in keep)
    rules = replace(rules, dataset_rules=others, spares_unreadable=spared).row_by_row()
    return Feed(source, rules, conversion, on_invalid, replace(needs, conversion=conversion))


def tensor_needs(
    schema: CompiledSchema, group: str, environment: str | None, only: Collection[str] | None = None
) -> TransformNeeds:
    """Raises SchemaError for a tensor that cannot be built, unless the types in the data may yet change that."""
    transforms = compile_transforms(schema)
    tensors = plan_group(transforms, group, environment, only=only)
    types_are_open = bool(transforms.unrecorded_inputs(environment))
    for fault in tensors.faults:
        if not (types_are_open and fault.tensor in tensors.transforms) or isinstance(fault, Unfitted):
            raise SchemaError(fault.message)
    return TransformNeeds((), transforms, group, environment, only, tensors)
