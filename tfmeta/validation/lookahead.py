"""What must be known of all the data before any of its rows is marked."""

from collections.abc import Iterable
from dataclasses import replace
from operator import is_

from tfmeta.io.batch import Batch
from tfmeta.io.sources.base import Source
from tfmeta.paths import FeaturePath
from tfmeta.storage.filetypes import CSV
from tfmeta.validation.compiled import Rules
from tfmeta.validation.rules.presence import OutOfEnvironment, Presence
from tfmeta.validation.rules.sizes import Shape


def looked_ahead(rules: Rules, source: Source) -> Rules:
    """The rules, told which features the data has anywhere, so that their marks do not depend on the batch.

    A required feature's nulls are a missing column only if no row has that column. An optional feature's nulls
    break its fixed shape only if some row has a value. Reading stops once each is found, usually in the first
    batch. A stream cannot be read twice, so each of its batches is taken to have the columns of the whole.
    """
    is_one_table = len(source.files) == 1 and source.holds_only(CSV)  # Each batch has all its columns.
    in_data: dict[FeaturePath, bool] = {}
    needs_value: dict[FeaturePath, bool] = {}  # For each feature not yet found: whether its column is not enough.
    for path, plan in rules.by_path.items():
        if any(isinstance(rule, OutOfEnvironment) for rule in plan.rules):
            in_data[path] = False  # Null is what it should be.
        elif any(isinstance(rule, Presence) and rule.min_fraction == 1 for rule in plan.rules):
            if not is_one_table:
                needs_value[path] = False
        elif any(isinstance(rule, Shape) for rule in plan.rules) and not rules.spares_shape_nulls:
            needs_value[path] = True
    if needs_value and source.rereadable:
        in_data |= dict.fromkeys(needs_value, True)
        in_data |= dict.fromkeys(_never_found(needs_value, source), False)
    return replace(rules, in_data=in_data)


def with_input_types(rules: Rules, source: Source) -> Rules:
    """The rules, told the types that the source gives those inputs of transforms which `fit` did not record."""
    if not rules.schema.proto.transform:
        return rules
    from tfmeta.validation.rules.transforms import TransformNeeds

    suited = [rule.suited_to(source) if isinstance(rule, TransformNeeds) else rule for rule in rules.dataset_rules]
    return rules if all(map(is_, suited, rules.dataset_rules)) else replace(rules, dataset_rules=tuple(suited))


def _never_found(needs_value: dict[FeaturePath, bool], source: Source) -> dict[FeaturePath, bool]:
    if (declared := next(iter(source.stored_schemas()), None)) is not None:
        columns = {(name,) for name in declared.names}
        needs_value = {path: needs for path, needs in needs_value.items() if needs or path not in columns}
    for shard in source.shards() if needs_value else ():
        needs_value = _not_in(shard.batches(source.request), needs_value)
        if not needs_value:
            break
    return needs_value


def _not_in(batches: Iterable[Batch], needs_value: dict[FeaturePath, bool]) -> dict[FeaturePath, bool]:
    """The features that one shard lacks too."""
    for batch in batches:
        columns, wanted = batch.columns(), needs_value
        needs_value = {}
        for path, needs in wanted.items():
            column = columns.find(path)
            if column is None or (needs and not column.present_count + column.unreadable_count):
                needs_value[path] = needs
        if not needs_value or (_has_all_columns(batch) and not any(path[0] in columns for path in needs_value)):
            break
    return needs_value


def _has_all_columns(batch: Batch) -> bool:
    """Whether it has every column of its shard. Records of JSON Lines and TFRecord each name their own."""
    return batch.file is not None and batch.record_format in (None, CSV)
