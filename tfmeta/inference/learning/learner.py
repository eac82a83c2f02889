"""A schema from a history: the types that `infer` gives, and each learner's constraints."""

from collections.abc import Iterator, MutableSequence, Sequence
from dataclasses import dataclass, field
from itertools import count

from tfmeta.columns import Kind, LogicalType
from tfmeta.inference.infer import Extras, infer
from tfmeta.inference.infer_logical import declare
from tfmeta.inference.learning.categories import learn_categories
from tfmeta.inference.learning.clauses import Clause, Subject, quoted
from tfmeta.inference.learning.codes import learn_codes
from tfmeta.inference.learning.drift import learn_drift
from tfmeta.inference.learning.embeddings import learn_norm
from tfmeta.inference.learning.history import History
from tfmeta.inference.learning.keys import learn_keys
from tfmeta.inference.learning.lengths import learn_list_lengths, learn_text_lengths
from tfmeta.inference.learning.margins import Margins
from tfmeta.inference.learning.numbers import learn_numbers
from tfmeta.inference.learning.presence import has_stray_nulls, learn_presence
from tfmeta.inference.learning.rows import learn_rows
from tfmeta.inference.learning.times import learn_times
from tfmeta.paths import FeaturePath
from tfmeta.proto import DatasetConstraints, Feature, FeatureType, RowRule, Schema, TimeDomain, UniqueKey
from tfmeta.schema.domains import TIME_UNITS
from tfmeta.statistics.stored import StoredDataset
from tfmeta.wording import counted

_CONSTRAINTS_A_FEATURE = 4
_TYPE_FIELDS = ("name", "type", "logical_type", "annotation", "lifecycle_stage", "time_domain")


@dataclass
class LearnedFeature:
    """`head` has the name and the types. Each of `clauses` adds fields to it."""

    head: Feature
    clauses: list[tuple[Feature, str]] = field(default_factory=list)
    children: list["LearnedFeature"] = field(default_factory=list)
    description: str | None = None

    def add_to(self, features: MutableSequence[Feature]) -> None:
        feature = Feature(description=self.description)
        for part in (self.head, *(demand for demand, _ in self.clauses)):
            feature.MergeFrom(part)
        for child in self.children:
            child.add_to(feature.struct_domain.feature)
        features.append(feature)


@dataclass
class LearnedSchema:
    """A schema in pieces, each with its evidence. `period` is like "14 days", and `source` also says which."""

    period: str
    source: str
    features: list[LearnedFeature] = field(default_factory=list)
    rows: list[tuple[DatasetConstraints, str]] = field(default_factory=list)
    named: list[tuple[RowRule | UniqueKey, str]] = field(default_factory=list)

    def describe(self, *evidence: str) -> str:
        """What an alarm shows of where its constraint came from."""
        return f"In {self.period}: {'; '.join(evidence)}."

    @property
    def rows_description(self) -> str:
        return self.describe(*(evidence for _, evidence in self.rows))

    def schema(self) -> Schema:
        schema = Schema()
        for feature in self.features:
            feature.add_to(schema.feature)
        for constraints, _ in self.rows:
            schema.dataset_constraints.MergeFrom(constraints)
        schema.dataset_constraints.description = self.rows_description
        schema.rule.extend(each for each, _ in self.named if isinstance(each, RowRule))
        schema.unique_key.extend(each for each, _ in self.named if isinstance(each, UniqueKey))
        return schema


class Learner:
    """`dataset` is the statistics of all partitions together.

    `reads_as_date` says that the partition column is text that readers turn into a DATE if the schema asks.
    """

    def __init__(self, history: History, dataset: StoredDataset, *, reads_as_date: bool) -> None:
        self._history, self._dataset, self._reads_as_date = history, dataset, reads_as_date
        self._margins = Margins(_CONSTRAINTS_A_FEATURE * max(len(dataset.features), 5), history.are_days)
        self._expects_strays = has_stray_nulls(history)
        self._times: list[str] = []
        self._flat: list[str] = []
        period = counted(len(history.rows), history.noun)
        self._learned = LearnedSchema(period, f"{period}, {history.by}={history.names[0]} to {history.names[-1]}")

    def learn(self) -> LearnedSchema:
        history, margins, learned = self._history, self._margins, self._learned
        inferred = infer(self._dataset, Extras(logical_types=True))
        learned.features = [self._feature(feature, (feature.name,)) for feature in inferred.feature]
        learned.rows = learn_rows(history, margins)
        for clause in learn_keys(history, margins, self._flat):
            self._add_named(clause)
        for clause in learn_times(history, margins, self._times, self._midnight()):
            self._add_named(clause)
        return learned

    def _feature(self, inferred: Feature, path: FeaturePath) -> LearnedFeature:
        head = Feature(**{own.name: value for own, value in inferred.ListFields() if own.name in _TYPE_FIELDS})
        feature = LearnedFeature(head)
        if inferred.HasField("lifecycle_stage"):  # No type fits it.
            return feature
        subject = Subject(self._dataset.features[path], self._history, self._margins)
        if (
            subject.stored.kind is Kind.INT and head.type == FeatureType.FLOAT
        ):  # Whole decimals: as INT they can be keys.
            head.type = FeatureType.INT
            head.ClearField("logical_type")
        is_time = self._declare_time(subject, head)
        if subject.sql and subject.stored.kind in (Kind.INT, Kind.BYTES):
            self._flat.append(head.name)
        if not subject.past.sizes.parts and subject.stored.value_count and subject.stored.kind is not Kind.STRUCT:
            head.value_count.max = 1
        for clause in self._clauses(subject, inferred, has_values=not is_time and path != (self._history.by,)):
            if isinstance(clause.demand, Feature):
                feature.clauses.append((clause.demand, clause.evidence))
            else:
                self._add_named(clause)
        if feature.clauses:
            feature.description = self._learned.describe(*(evidence for _, evidence in feature.clauses))
        feature.children = [self._feature(child, (*path, child.name)) for child in inferred.struct_domain.feature]
        return feature

    def _clauses(self, subject: Subject, inferred: Feature, *, has_values: bool) -> Iterator[Clause]:
        """`has_values` is false where the values move with the partition."""
        yield from learn_presence(subject, self._expects_strays)
        yield from learn_list_lengths(subject, inferred)
        if has_values and len(subject.past.numbers.parts) >= 3:
            yield from learn_numbers(subject)
            yield from learn_norm(subject)
        elif has_values and subject.stored.kind is Kind.BYTES and not inferred.annotation.tag:
            categories = list(learn_categories(subject))
            yield from categories
            if not _close_the_domain(categories):
                yield from learn_codes(subject)
            if not categories:
                yield from learn_text_lengths(subject)
        yield from learn_drift(subject, of_values=has_values)

    def _declare_time(self, subject: Subject, head: Feature) -> bool:
        """Declare text and integers that turned out to be times. True for a feature of points in time."""
        if subject.path == (self._history.by,) and self._reads_as_date:
            declare(LogicalType.DATE, head)
        time = self._history.candidates.times.get(head.name) if subject.sql else None
        if time is not None and not any(subject.past.misfits.values()):
            if time.spelled is not None and time.is_in_text_file:
                declare(time.spelled, head)
            elif time.spelled is not None:
                head.time_constraints.min = "0001-01-01"  # It bounds nothing, and has the strings read as times.
            elif time.unit is not None:
                name = next(name for name, unit in TIME_UNITS.items() if unit == time.unit)
                head.time_domain.CopyFrom(TimeDomain(integer_format=name))
            self._times.append(head.name)
        return time is not None or (subject.stored.unit is not None and head.HasField("logical_type"))

    def _midnight(self) -> str | None:
        """The partition's date in SQL, if that is a feature."""
        by = self._history.by
        stored = self._dataset.features.get((by,))
        if stored is None or not self._history.are_days or by not in self._flat:
            return None
        if self._reads_as_date or stored.unit is not None:
            return quoted(by)
        form = "%Y-%m-%d" if "-" in self._history.names[0] else "%Y%m%d"
        return f"strptime(CAST({quoted(by)} AS VARCHAR), '{form}')"

    def _add_named(self, clause: Clause) -> None:
        named = clause.demand
        assert not isinstance(named, Feature)
        taken = {each.name for each, _ in self._learned.named}
        named.name = next(free for n in count(1) if (free := f"{named.name}{n if n > 1 else ''}") not in taken)
        named.description = self._learned.describe(clause.evidence)
        self._learned.named.append((named, clause.evidence))


def _close_the_domain(clauses: Sequence[Clause]) -> bool:
    features = [clause.demand for clause in clauses if isinstance(clause.demand, Feature)]
    return bool(features) and not any(feature.HasField("distribution_constraints") for feature in features)
