"""The compiled schema: frozen features and composites, with environments and named domains resolved.

`schema.compiler` makes it from the proto, and everything that reads a schema reads this. A field that the proto
leaves unset is None here, unless it has a default that means the same. To add a constraint, add a field to
`CompiledFeature` (or to `CompiledSchema`, if it spans features) and the line that fills it to the compiler.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Literal, NamedTuple, TypeVar

from tfmeta.columns import Kind, LogicalType
from tfmeta.errors import SchemaError
from tfmeta.findings import Severity
from tfmeta.paths import FeaturePath
from tfmeta.proto import DerivedFeatureSource, Schema, TensorRepresentation
from tfmeta.schema.constraints import (
    CompiledForeignKey,
    CompiledRule,
    CompiledUniqueKey,
    DecimalLimits,
    NamedConstraint,
    StatisticLimits,
    StringLimits,
    TimeLimits,
)
from tfmeta.schema.domains import BoolValues, Domain, FloatValues, IntValues
from tfmeta.schema.sensitivity import Sensitivity
from tfmeta.wording import listed, suggestion

Number = TypeVar("Number", int, float)


@dataclass(frozen=True, slots=True)
class Bounds(Generic[Number]):
    """A range that includes its ends. None is no bound."""

    min: Number | None = None
    max: Number | None = None


class ListLength(NamedTuple):
    """Bounds on the length of the lists at one level."""

    min: int = 0
    max: int | None = None


class Comparator(NamedTuple):
    """Limits on a feature's distance from control data.

    Attributes:
        distances: The distances that it names, such as "infinity_norm", with or without a threshold.
        thresholds: The greatest value allowed, for each distance that has one.
        uses_quantiles: The Jensen-Shannon divergence of numbers is taken over buckets of equal counts.
    """

    distances: tuple[str, ...]
    thresholds: Mapping[str, float]
    uses_quantiles: bool = False


class Composite(NamedTuple):
    """A sparse or weighted feature: features that are null together, and equally long.

    `parts` are the values, and then the indices or the weights. `is_sorted` promises indices in row-major order.
    """

    path: FeaturePath
    kind: Literal["sparse", "weighted"]
    parts: tuple[FeaturePath, ...]
    is_skipped: bool = False
    implies_tensor: bool = False
    is_sorted: bool = False


@dataclass(frozen=True, slots=True)
class CompiledFeature:
    """What a schema says of one column, or of one field of a struct.

    Attributes:
        kind: None if the schema gives neither a type nor a logical type.
        stage: The name of its lifecycle stage.
        is_skipped: Validation leaves it alone, because it is deprecated or not yet in use.
        derived_source: Its validation_derived_source, which statistics copy.
        value_counts: One for each level of lists, outermost first.
        domain: Its own or the shared one. None if it has none, or names one that does not exist.
        domain_field: The field of the proto that gives the domain, such as "int_domain", or "domain" for a shared one.
        domain_name: The name of the shared domain that it asks for.
        severity: That of its anomalies, but for those that a tensor needs.
        environments: Those in which it may have values. `in_environment` and `not_in_environment` are as written.
        children: The fields of its struct domain, in order, repeated names included.
        composites: The sparse features of its struct domain.
    """

    path: FeaturePath
    kind: Kind | None
    is_named: bool = True
    stage: str = "UNKNOWN_STAGE"
    is_skipped: bool = False
    implies_tensor: bool = True
    derived_source: DerivedFeatureSource | None = None
    tags: tuple[str, ...] = ()

    min_fraction: float = 0.0
    min_count: int = 0
    required_in_group: bool = False
    shape: tuple[int, ...] | None = None
    dimension_names: tuple[str | None, ...] = ()
    value_counts: tuple[ListLength, ...] = ()

    domain: Domain | None = None
    domain_field: str | None = None
    domain_name: str | None = None
    has_distribution_constraints: bool = False
    min_domain_mass: float = 1.0
    unique_constraints: Bounds[int] | None = None
    drift_comparator: Comparator | None = None
    skew_comparator: Comparator | None = None

    logical_type: LogicalType | None = None
    decimal_constraints: DecimalLimits | None = None
    string_constraints: StringLimits | None = None
    time_constraints: TimeLimits | None = None
    statistic_constraints: tuple[StatisticLimits, ...] = ()
    severity: Severity = "ERROR"
    is_sensitive: bool = False
    description: str | None = None

    environments: frozenset[str] = frozenset()
    in_environment: tuple[str, ...] = ()
    not_in_environment: tuple[str, ...] = ()

    children: tuple[CompiledFeature, ...] = ()
    composites: tuple[Composite, ...] = ()

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def is_derived(self) -> bool:
        return self.derived_source is not None

    @property
    def is_required(self) -> bool:
        """Whether the data must have its column."""
        return self.min_fraction > 0 or self.min_count > 0

    @property
    def is_categorical(self) -> bool:
        """Whether its values are labels, whose distinct values are counted."""
        if self.kind is Kind.BYTES or (self.kind is Kind.INT and isinstance(self.domain, BoolValues)):
            return True
        return isinstance(self.domain, IntValues | FloatValues) and self.domain.is_categorical

    @property
    def comparators(self) -> dict[str, Comparator]:
        """Those that it has, by the names of their fields."""
        both = {"drift_comparator": self.drift_comparator, "skew_comparator": self.skew_comparator}
        return {name: comparator for name, comparator in both.items() if comparator is not None}

    def belongs_to(self, environment: str | None) -> bool:
        """Whether it may have values in the environment. Without one, every feature may."""
        return environment is None or environment in self.environments


@dataclass(frozen=True)
class CompiledSchema:
    """A whole schema. It pickles.

    Attributes:
        features: The top-level features, in order, repeated names included.
        composites: The top-level sparse features, and then the weighted ones.
        shared_domains: The top-level domains with their names. Of equal names, features get the first.
        row_count: Bounds on the number of rows.
        row_ratios: Bounds on the rows over those of control data, by the name of the comparator that sets any.
        tensor_groups: The declared tensors, by group and then by name.
        implies_ragged: A feature with no shape implies a ragged tensor, not a varlen sparse one.
        proto: What it was compiled from. It is for handing back to users, not for reading.
    """

    features: tuple[CompiledFeature, ...]
    composites: tuple[Composite, ...]
    shared_domains: tuple[tuple[str, Domain], ...]
    default_environments: tuple[str, ...]
    row_count: Bounds[int]
    row_ratios: Mapping[str, Bounds[float]]
    tensor_groups: Mapping[str, Mapping[str, TensorRepresentation]]
    implies_ragged: bool
    proto: Schema = field(compare=False, repr=False)
    rules: tuple[CompiledRule, ...] = ()
    unique_keys: tuple[CompiledUniqueKey, ...] = ()
    foreign_keys: tuple[CompiledForeignKey, ...] = ()
    row_count_description: str | None = None

    @property
    def named_constraints(self) -> tuple[NamedConstraint, ...]:
        """The rules and keys, which share one set of names."""
        return (*self.rules, *self.unique_keys, *self.foreign_keys)

    @property
    def has_transforms(self) -> bool:
        """They are compiled apart, by `transforms.compiler`, and only for a job that runs them."""
        return bool(self.proto.transform)

    def walk(self) -> Iterator[CompiledFeature]:
        """Every feature, a struct before its children."""
        return _walk(self.features)

    @cached_property
    def by_path(self) -> Mapping[FeaturePath, CompiledFeature]:
        """The first feature at each path, in the schema's order."""
        found: dict[FeaturePath, CompiledFeature] = {}
        for feature in self.walk():
            found.setdefault(feature.path, feature)
        return found

    @cached_property
    def sensitivity(self) -> Sensitivity:
        """The sensitive features, skipped and repeated ones too."""
        marked = frozenset(feature.path for feature in self.walk() if feature.is_sensitive)
        return Sensitivity(marked, frozenset(self.by_path) if marked else frozenset())

    @cached_property
    def checked_features(self) -> Mapping[FeaturePath, CompiledFeature]:
        """The features that validation looks at: the first of each name, if neither it nor its struct is skipped."""
        return {feature.path: feature for feature in _checked(self.features)}

    @property
    def all_composites(self) -> list[Composite]:
        """The sparse features at every level, and then the weighted ones."""
        return self._composites_with(self.walk())

    @property
    def checked_composites(self) -> list[Composite]:
        """The composites that validation looks at."""
        return [found for found in self._composites_with(self.checked_features.values()) if not found.is_skipped]

    def _composites_with(self, structs: Iterable[CompiledFeature]) -> list[Composite]:
        nested = [composite for struct in structs for composite in struct.composites]
        return sorted([*self.composites, *nested], key=lambda composite: composite.kind == "weighted")

    @property
    def all_paths(self) -> list[FeaturePath]:
        """The paths of features and composites, and the empty one that stands for the data set as a whole."""
        return [(), *(composite.path for composite in self.all_composites), *self.by_path]

    @cached_property
    def environments(self) -> list[str]:
        """Every environment that the schema names, sorted."""
        names = set(self.default_environments)
        for feature in self.walk():
            names.update(feature.in_environment, feature.not_in_environment)
        return sorted(names)

    def check_environment(self, environment: str | None) -> None:
        """Raises SchemaError for an environment that the schema never names."""
        if environment is not None and environment not in (known := self.environments):
            has = f"it names {listed([repr(name) for name in known], 10)}" if known else "it names none"
            raise SchemaError(f"the schema has no environment {environment!r}: {has}{suggestion(environment, known)}")


def first_of_each_name(features: Iterable[CompiledFeature]) -> dict[str, CompiledFeature]:
    """Sibling features by name. Of equal names the first counts."""
    named: dict[str, CompiledFeature] = {}
    for feature in features:
        named.setdefault(feature.name, feature)
    return named


def _walk(features: Iterable[CompiledFeature]) -> Iterator[CompiledFeature]:
    for feature in features:
        yield feature
        if feature.children:
            yield from _walk(feature.children)


def _checked(features: Iterable[CompiledFeature]) -> Iterator[CompiledFeature]:
    for feature in first_of_each_name(features).values():
        if not feature.is_skipped:
            yield feature
            if feature.kind is Kind.STRUCT:
                yield from _checked(feature.children)
