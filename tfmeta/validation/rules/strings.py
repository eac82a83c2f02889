"""String domains, and bool domains on strings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfmeta._native.domains import large_domain_values
from tfmeta._native.screen import Screen, WordSet
from tfmeta.columns import Column, Kind, Mask
from tfmeta.columns.strings import is_utf8
from tfmeta.findings import Finding
from tfmeta.lazy import lazy
from tfmeta.schema.domains import (
    BoolValues,
    StringValues,
)
from tfmeta.schema.model import CompiledFeature
from tfmeta.statistics import custom
from tfmeta.validation.rule import FeatureRule, RuleContext, Totals
from tfmeta.validation.violations import (
    Cause,
    Tallies,
    Violation,
    violation,
)
from tfmeta.wording import counted, listed, percent

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

FOREIGN = "ENUM_TYPE_UNEXPECTED_STRING_VALUES"
_OUTSIDE = "outside"


def listed_words(stored: StoredFeature) -> tuple[list[str], bool]:
    """The values that stored statistics list, and whether every UTF-8 value is among them."""
    words = [word for word in stored.counts if word not in (custom.NOT_UTF8, custom.TOO_LONG)]
    return words, stored.counts_are_complete


def _strangers(column: Column, words: WordSet) -> Mask | None:
    return column.values_where(lambda strings: ~words.contains(strings))


def _first_words(words: WordSet, count: int | None = None) -> list[str]:
    first = words.values[:count]
    return first if isinstance(first, list) else [word.decode() for word in first.to_pylist()]


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    domain = feature.domain
    if isinstance(domain, StringValues):
        if domain not in context.word_sets:
            context.word_sets[domain] = WordSet(large_domain_values(domain.encoded) or domain.values)
        yield InDomain(feature.path, context.word_sets[domain], feature.min_domain_mass, feature.domain_name)
    elif isinstance(domain, BoolValues) and feature.kind is Kind.BYTES:
        words = (word for word in (domain.true_value, domain.false_value) if word is not None)
        yield TrueOrFalse(feature.path, WordSet(words))


@dataclass(frozen=True)
class InDomain(FeatureRule):
    """Values are UTF-8, and at least `min_mass` of them are among `words`."""

    name = "string_domain"
    words: WordSet
    min_mass: float
    domain_name: str | None  # That of a shared domain.

    @lazy
    def cause(self) -> Cause:
        count, first = len(self.words.values), _first_words(self.words, 8)
        shown = listed(list(map(repr, first)), 8, "or")
        if count > 8 or len(shown) > 80:
            shown = f"the domain's {counted(count, 'value')}, such as {first[0]!r}"
        share = "one of" if self.min_mass >= 1 else f"at least {percent(self.min_mass)} of the values to be one of"
        domain = "its string_domain" if self.domain_name is None else f"the string_domain {self.domain_name!r}"
        hint = f"correct the values, or add them to {domain}"
        return Cause(self.feature, FOREIGN, "values outside the domain", f"{share} {shown or 'no values'}", hint)

    @lazy
    def _not_text(self) -> Cause:
        hint = "encode the column as UTF-8, or remove its string domain"
        return Cause(self.feature, "ENUM_TYPE_INVALID_UTF8", "bytes that are not UTF-8", "UTF-8 text", hint)

    def violations(self, column: Column) -> Iterator[Violation]:
        if (outside := _strangers(column, self.words)) is None:
            return
        if (garbled := column.values_where(lambda strings: ~is_utf8(strings))) is not None:
            yield from violation(self._not_text, column, garbled)
            outside &= ~garbled
        yield from violation(self.cause, column, outside, label=None if self.min_mass >= 1 else _OUTSIDE)

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Finding]:
        if tally := state.get(_OUTSIDE):
            values = totals.counts(self.feature).values
            inside = (values - tally.amount) / values
            if inside < self.min_mass:
                yield tally.anomaly(f", so {percent(inside)} of the values are inside it")

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.invalid_utf8_count:
            yield self._not_text.in_statistics()
        words, complete = listed_words(stored)
        known = set(_first_words(self.words))
        strangers = [word for word in words if word not in known]
        outside = sum(stored.counts[word] for word in strangers)
        total = max(stored.value_count, sum(stored.counts.values()))
        unlisted = 0 if complete else total - sum(stored.counts[word] for word in words) - stored.invalid_utf8_count
        if strangers and (total - outside) / (total or 1) < self.min_mass:
            shown = listed([repr(word) for word in strangers])
            yield self.cause.in_statistics(f"{shown}, {percent(outside / (total or 1))} of the values")
        elif unlisted > 0 and (total - outside - unlisted) / total < self.min_mass:
            yield self.cause.unsettled(self.name, "do not list every value")

    def narrow(self, screen: Screen) -> bool:
        screen.limit_words(self.words)
        return True


@dataclass(frozen=True)
class TrueOrFalse(FeatureRule):
    """A bool domain on strings."""

    name = "bool_domain"
    words: WordSet

    @lazy
    def cause(self) -> Cause:
        expected = " or ".join(map(repr, self.words.values)) or "no text: the bool_domain names no values"
        hint = "correct the values, or set true_value and false_value in the bool_domain"
        return Cause(self.feature, "BOOL_TYPE_UNEXPECTED_STRING", "text that is neither true nor false", expected, hint)

    def violations(self, column: Column) -> Iterable[Violation]:
        return violation(self.cause, column, _strangers(column, self.words))

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        words, complete = listed_words(stored)
        if (strangers := [repr(word) for word in words if word not in self.words.values]) or stored.invalid_utf8_count:
            yield self.cause.in_statistics(listed(strangers))
        elif not complete:
            yield self.cause.unsettled(self.name, "do not list every value")

    def narrow(self, screen: Screen) -> bool:
        screen.limit_words(self.words)
        return True
