"""From a compiled schema to the rules that hold in one environment."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from tfmeta.columns import Kind
from tfmeta.findings import Anomaly, Unchecked
from tfmeta.paths import FeaturePath
from tfmeta.schema.constraint_faults import refuse_faults
from tfmeta.schema.contradictions import contradictions
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.validation.compiled import FeaturePlan, Rules
from tfmeta.validation.rule import Rule, RuleContext
from tfmeta.validation.rules.table import DATASET_RULES, FEATURE_RULES
from tfmeta.validation.severity import Leniency

AnyRule = TypeVar("AnyRule", bound=Rule)

# What takes the place of each constraint that contradicts itself, by the contradiction's `field`.
_WITHOUT: dict[str, dict[str, Any]] = {
    "min_fraction": {"min_fraction": 0.0},
    "shape": {"shape": None},
    "value_count": {"value_counts": ()},
    "domain": {"domain": None},
}


def compile_rules(
    schema: CompiledSchema, environment: str | None = None, group: str | None = None, warn: Iterable[str] = ()
) -> Rules:
    """Raises SchemaError for an environment or group that the schema never names, and for a malformed constraint."""
    schema.check_environment(environment)
    refuse_faults(schema)
    compiler = _Compiler(schema, environment, group)
    plans = compiler.plans(schema.features)
    dataset_rules = compiler.sorted_out([found for build in DATASET_RULES for found in build(compiler.context)])
    leniency = Leniency.of(schema, warn)
    anomalies, unchecked = tuple(compiler.anomalies), tuple(compiler.unchecked)
    return Rules(schema, environment, plans, dataset_rules, anomalies, unchecked, leniency)


class _Compiler:
    """Builds the features' plans, and gathers the findings that need no data."""

    def __init__(self, schema: CompiledSchema, environment: str | None, group: str | None) -> None:
        found = list(contradictions(schema))
        collisions = {fault.feature for fault in found if not fault.field}
        self.context = RuleContext(schema, environment, group, collisions)
        self.anomalies = [fault.anomaly for fault in found if not fault.field or fault.feature not in collisions]
        self.unchecked: list[Unchecked] = []
        self._repairs: dict[FeaturePath, dict[str, Any]] = {}
        for fault in found:
            self._repairs.setdefault(fault.feature, {}).update(_WITHOUT.get(fault.field, {}))
        self._feature_count = 0

    def plans(self, features: Iterable[CompiledFeature]) -> dict[str, FeaturePlan | None]:
        plans: dict[str, FeaturePlan | None] = {}
        for feature in features:
            if feature.name not in plans:
                is_checked = not feature.is_skipped and feature.path not in self.context.collisions
                plans[feature.name] = self._plan(feature) if is_checked else None
            elif not feature.is_skipped:
                reason = "the schema has it twice, and only the first counts"
                self.unchecked.append(Unchecked(feature.path, "feature", reason))
        return plans

    def sorted_out(self, built: Iterable[AnyRule | Unchecked | Anomaly]) -> tuple[AnyRule, ...]:
        """The rules among what builders gave, each with an id of its own. The findings are kept."""
        rules: dict[object, AnyRule] = {}
        for found in built:
            if isinstance(found, Unchecked):
                self.unchecked.append(found)
            elif isinstance(found, Anomaly):
                self.anomalies.append(found)
            else:
                rule = replace(found, ordinal=len(rules)) if found.id in rules else found
                rules[rule.id] = rule
        return tuple(rules.values())

    def _plan(self, feature: CompiledFeature) -> FeaturePlan:
        feature_index = self._feature_count
        self._feature_count += 1
        if feature.path in self._repairs:
            feature = replace(feature, **self._repairs[feature.path])
        limits_values = feature.domain_field is not None or feature.unique_constraints is not None
        if feature.kind is None:
            feature = replace(feature, domain=None, unique_constraints=None)
        rules = self.sorted_out([found for build in FEATURE_RULES for found in build(feature, self.context)])
        if feature.kind is None and limits_values:
            reason = "the feature has no type, so its values are not checked"
            self.unchecked.append(Unchecked(feature.path, "domain", reason))
        children = self.plans(feature.children) if feature.kind is Kind.STRUCT else {}
        return FeaturePlan(feature.path, feature_index, feature.kind, rules, children)
