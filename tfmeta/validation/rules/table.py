"""The builders of all rules. Each yields the rules that a schema asks for, or an Unchecked where it cannot."""

from collections.abc import Callable, Iterable
from importlib import import_module

from tfmeta.findings import Anomaly, Unchecked
from tfmeta.schema.domains import ImageValues, LanguageValues, TimeValues
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, Rule, RuleContext
from tfmeta.validation.rules import kinds, numbers, presence, sizes, strings, units

FeatureBuilder = Callable[[CompiledFeature, RuleContext], Iterable[FeatureRule | Unchecked]]


def _on_demand(module: str, is_asked_for: Callable[[CompiledFeature], bool]) -> FeatureBuilder:
    """The `build` of a module that few schemas need. It is imported for the first feature that has its field."""

    def build(feature: CompiledFeature, context: RuleContext) -> Iterable[FeatureRule | Unchecked]:
        if not is_asked_for(feature):
            return ()
        builder: FeatureBuilder = import_module(f"tfmeta.validation.rules.{module}").build
        return builder(feature, context)

    return build


def _composite_rules(context: RuleContext) -> Iterable[Rule]:
    if not context.schema.checked_composites:
        return ()
    from tfmeta.validation.rules import composites  # Most schemas have none.

    return composites.build(context)


def _tensor_rules(context: RuleContext) -> Iterable[Rule | Anomaly]:
    if context.schema.has_transforms:
        from tfmeta.validation.rules import transforms  # It checks the tensors too, some of which read its columns.

        return transforms.build(context)
    if context.group is None and "" not in context.schema.tensor_groups:
        return ()
    from tfmeta.validation.rules import tensors  # It loads the converters, which most runs do not need.

    return tensors.build(context)


def _row_count_rules(context: RuleContext) -> Iterable[Rule]:
    if context.schema.row_count.min is None and context.schema.row_count.max is None:
        return ()
    from tfmeta.validation.rules import row_count  # Most schemas have none.

    return row_count.build(context)


def _sql_rules(context: RuleContext) -> Iterable[Rule | Unchecked]:
    if not context.schema.rules:
        return ()
    from tfmeta.validation.rules import sql  # Most schemas have none.

    return sql.build(context)


def _key_rules(context: RuleContext) -> Iterable[Rule | Unchecked]:
    if not (context.schema.unique_keys or context.schema.foreign_keys):
        return ()
    from tfmeta.validation.rules import keys  # Most runs do not need its store and search.

    return keys.build(context)


# Called for each feature. An error that explains a row names the first of its rules in this order.
FEATURE_RULES: list[FeatureBuilder] = [
    kinds.build,
    presence.build,
    sizes.build,
    strings.build,
    numbers.build,
    _on_demand("decimals", lambda feature: feature.decimal_constraints is not None),
    sizes.build_embeddings,
    _on_demand("times", lambda feature: isinstance(feature.domain, TimeValues)),
    units.build,
    _on_demand("language", lambda feature: isinstance(feature.domain, LanguageValues)),
    _on_demand("images", lambda feature: isinstance(feature.domain, ImageValues)),
    _on_demand("string_limits", lambda feature: feature.string_constraints is not None),
    _on_demand("time_limits", lambda feature: feature.time_constraints is not None),
    _on_demand("statistic_limits", lambda feature: bool(feature.statistic_constraints)),
    _on_demand("uniques", lambda feature: feature.unique_constraints is not None),
]

# Called once. An Anomaly is a demand that no data could meet.
DATASET_RULES: list[Callable[[RuleContext], Iterable[Rule | Unchecked | Anomaly]]] = [
    _composite_rules,
    _tensor_rules,
    _key_rules,
    _row_count_rules,
    _sql_rules,
]
