"""The pass that finds the rows which break a key, for a job that must know a row's marks as it reads the row."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from tfmeta import engines
from tfmeta.errors import Notice
from tfmeta.io.batch import Batch
from tfmeta.io.sources.base import Source
from tfmeta.storage.filetypes import PARQUET
from tfmeta.validation import Rules
from tfmeta.validation.rule import RuleBatch

if TYPE_CHECKING:
    from tfmeta.validation.rules.keys import KeyRule


def keys_judged_last(rules: Rules) -> list["KeyRule"]:
    """The keys whose states hold the key of every row."""
    if not (rules.schema.unique_keys or rules.schema.foreign_keys):
        return []
    from tfmeta.validation.rules.keys import KeyRule

    return [rule for rule in rules.dataset_rules if isinstance(rule, KeyRule) and rule.is_judged_last]


def with_key_marks(
    rules: Rules, source: Source, engine: engines.EngineLike = None, *, announce: bool = False
) -> tuple[Rules, Source]:
    """Rules whose scans also mark the rows that break a key, and the source to read from, in any order.

    Nothing is read unless some key that makes rows bad can be judged only from all of them. A stream is then spooled.
    `announce` is for a job with no report: it gives a Notice where such a key could not be checked.
    """
    late = keys_judged_last(rules)
    strict = [rule for rule in late if rule.key.min_fraction == 1 and not rules.leniency.lowers(rule.cause)]
    if not strict:
        return rules, source
    from tfmeta.io.sources.spooled import repeatable

    source = repeatable(source)
    states = engines.run(_KeyJob(strict), _key_columns_of(source, strict), engine, large_states=True)
    markers = []
    for rule, state in zip(strict, states, strict=True):
        markers.append(rule.marker(state))
        state.store.close()
        for unchecked in rule.unchecked(state) if announce else ():
            warnings.warn(f"the key {rule.name!r} is not fully checked: {unchecked.reason}", Notice, stacklevel=2)
    return replace(rules, markers=tuple(markers)), source


def _key_columns_of(source: Source, keys: list["KeyRule"]) -> Source:
    """Only Parquet is narrowed: in text, any column may make a row malformed, and so null in all of them."""
    if not source.holds_only(PARQUET):
        return source
    types = {part.name: part.expected for rule in keys for part in rule.parts}
    return source.with_request(replace(source.request, types=types, keep_others=False))


@dataclass(frozen=True)
class _KeyJob:
    """Its state is a list of those of its rules."""

    keys: list["KeyRule"]

    def empty(self) -> list[Any]:
        return [rule.empty() for rule in self.keys]

    def scan(self, batch: Batch) -> list[Any]:
        rule_batch = RuleBatch(batch, batch.columns(), {}, 0)
        return [rule.scan(rule_batch)[0] or rule.empty() for rule in self.keys]

    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any]:
        return [rule.merge(first, second, 0) for rule, first, second in zip(self.keys, earlier, later, strict=True)]
