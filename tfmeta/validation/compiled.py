"""The rules of a schema in one environment, arranged for scanning."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tfmeta.columns import Indices, Kind, LogicalType
from tfmeta.findings import Anomaly, Unchecked
from tfmeta.io.batch import Batch
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath
from tfmeta.schema.model import CompiledSchema
from tfmeta.validation.prefilter.screens import Prefilter
from tfmeta.validation.rule import FeatureRule, Rule, RuleId
from tfmeta.validation.severity import Leniency
from tfmeta.validation.violations import Violation


@dataclass(frozen=True)
class FeaturePlan:
    """A feature's rules, and the plans of its children if it is a struct. A child that is None is not checked.

    `feature_index` is the feature's row in a scan's feature counts.
    """

    path: FeaturePath
    feature_index: int
    kind: Kind | None
    rules: tuple[FeatureRule, ...]
    children: Mapping[str, "FeaturePlan | None"] = field(default_factory=dict)


def _descend(plans: Mapping[str, FeaturePlan | None]) -> Iterator[FeaturePlan]:
    for plan in plans.values():
        if plan is not None:
            yield plan
            yield from _descend(plan.children)


@dataclass(frozen=True)
class Rules:
    """Everything that a schema demands in one environment. It is immutable, and pickles.

    Attributes:
        plans: The top-level features by name, each with its rules.
        dataset_rules: The rules that belong to no one feature. They see every row of their columns.
        contradictions: What is wrong with the schema itself.
        unchecked: What the schema asks for and no rule can check.
        in_data: Whether the data has a feature anywhere, which decides what its nulls mean. See `lookahead`.
        spares_shape_nulls: No row is bad for a null under a fixed shape.
        spares_unreadable: The features in which a cell that cannot be read makes no row bad.
        id_columns: The columns whose values go with each example.
        markers: Each gives the violations in a batch of a key whose offenders an earlier pass has found.
    """

    schema: CompiledSchema
    environment: str | None
    plans: Mapping[str, FeaturePlan | None]
    dataset_rules: tuple[Rule, ...]
    contradictions: tuple[Anomaly, ...]
    unchecked: tuple[Unchecked, ...]
    leniency: Leniency
    in_data: Mapping[FeaturePath, bool] = field(default_factory=dict)
    spares_shape_nulls: bool = False
    spares_unreadable: frozenset[FeaturePath] = frozenset()
    id_columns: tuple[FeaturePath, ...] = ()
    markers: tuple[Callable[[Batch], list[Violation]], ...] = ()

    @lazy
    def by_path(self) -> dict[FeaturePath, FeaturePlan]:
        """Every plan, a struct before its children."""
        return {plan.path: plan for plan in _descend(self.plans)}

    @lazy
    def feature_rules(self) -> list[FeatureRule]:
        return [rule for plan in self.by_path.values() for rule in plan.rules]

    @lazy
    def judging_rules(self) -> list[FeatureRule]:
        """The feature rules that have a `judge`. Calling the others is much of the time of a one-row request."""
        return [rule for rule in self.feature_rules if type(rule).judge is not Rule.judge]

    @lazy
    def by_id(self) -> dict[RuleId, Rule]:
        return {rule.id: rule for rule in (*self.feature_rules, *self.dataset_rules)}

    @lazy
    def kinds(self) -> dict[FeaturePath, Kind | None]:
        return {path: plan.kind for path, plan in self.by_path.items()}

    @lazy
    def logical_types(self) -> dict[FeaturePath, LogicalType]:
        features = self.schema.checked_features.items()
        return {path: feature.logical_type for path, feature in features if feature.logical_type is not None}

    @lazy
    def feature_indexes(self) -> dict[FeaturePath, int]:
        return {path: plan.feature_index for path, plan in self.by_path.items()}

    @lazy
    def features(self) -> tuple[FeaturePath, ...]:
        """All that are checked: the plain ones, and then the sparse and weighted."""
        return (*self.by_path, *(rule.feature for rule in self.dataset_rules if rule.feature))

    @lazy
    def has_comparators(self) -> bool:
        compares = (feature.drift_comparator or feature.skew_comparator for feature in self.schema.walk())
        return bool(self.schema.row_ratios) or any(compares)

    @lazy
    def blaming_nulls(self) -> tuple[Indices, list[FeaturePlan]]:
        """The top-level features that must be checked even in a batch without their column: indexes, and plans."""
        plans = [plan for plan in self.plans.values() if plan and any(rule.blames_nulls for rule in plan.rules)]
        return np.array([plan.feature_index for plan in plans], np.int64), plans

    @lazy
    def prefilter(self) -> Prefilter:
        return Prefilter(self.plans, self.dataset_rules, {path[0] for path in self.id_columns if path})

    def contradictions_among(self, has_column: Callable[[FeaturePath], bool]) -> Iterator[Anomaly | Unchecked]:
        """As in TFDV, a feature's own contradiction fails only data that has its column."""
        for anomaly in self.contradictions:
            if anomaly.feature not in self.by_path or anomaly.tensor is not None or has_column(anomaly.feature):
                yield anomaly
            else:
                yield Unchecked(anomaly.feature, "feature", f"it has no column here, and {anomaly.message}")

    def row_by_row(self) -> "Rules":
        """The rules for a job that wants marks and no report. In data that validates, they mark no row.

        So they spare the nulls under a fixed shape, which pass validation if the feature is null in all rows.
        """
        return replace(
            self,
            plans=_marking_rows(self.plans),
            dataset_rules=tuple(rule for rule in self.dataset_rules if rule.marks_rows),
            spares_shape_nulls=True,
        )


def _marking_rows(plans: Mapping[str, FeaturePlan | None]) -> dict[str, FeaturePlan | None]:
    kept = dict(plans)
    for name, plan in plans.items():
        if plan is not None and (plan.children or not all(rule.marks_rows for rule in plan.rules)):
            rules = tuple(rule for rule in plan.rules if rule.marks_rows)
            kept[name] = replace(plan, rules=rules, children=_marking_rows(plan.children))
    return kept
