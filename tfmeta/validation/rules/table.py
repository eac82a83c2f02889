"""The builders of all rules. Each yields the rules that a schema asks for, or an Unchecked where it cannot."""

from collections.abc import Callable, Iterable

from tfmeta.findings import Anomaly, Unchecked
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, Rule, RuleContext
from tfmeta.validation.rules import (
    composites,
    decimals,
    images,
    kinds,
    language,
    numbers,
    presence,
    row_count,
    sizes,
    statistic_limits,
    string_limits,
    strings,
    time_limits,
    times,
    uniques,
    units,
)


def _tensor_rules(context: RuleContext) -> Iterable[Rule | Anomaly]:
    if context.schema.has_transforms:
        from tfmeta.validation.rules import transforms  # It checks the tensors too, some of which read its columns.

        return transforms.build(context)
    if context.group is None and "" not in context.schema.tensor_groups:
        return ()
    from tfmeta.validation.rules import tensors  # It loads the converters, which most runs do not need.

    return tensors.build(context)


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
FEATURE_RULES: list[Callable[[CompiledFeature, RuleContext], Iterable[FeatureRule | Unchecked]]] = [
    kinds.build,
    presence.build,
    sizes.build,
    strings.build,
    numbers.build,
    decimals.build,
    sizes.build_embeddings,
    times.build,
    units.build,
    language.build,
    images.build,
    string_limits.build,
    time_limits.build,
    statistic_limits.build,
    uniques.build,
]

# Called once. An Anomaly is a demand that no data could meet.
DATASET_RULES: list[Callable[[RuleContext], Iterable[Rule | Unchecked | Anomaly]]] = [
    composites.build,
    _tensor_rules,
    _key_rules,
    row_count.build,
    _sql_rules,
]
