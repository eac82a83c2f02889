"""Natural-language domains. A sequence is all the tokens of one row."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tfmeta._native.screen import WordSet
from tfmeta.columns import Column, Kind
from tfmeta.columns.strings import character_lengths
from tfmeta.columns.tokens import Tokens, per_sequence
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.lazy import lazy
from tfmeta.proto import NaturalLanguageStatistics
from tfmeta.schema.domains import (
    LanguageValues,
    as_written,
    lower_bound,
    upper_bound,
)
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext, Totals
from tfmeta.validation.rules.sizes import TOO_FEW, TOO_MANY, lists_where
from tfmeta.validation.violations import Cause, Tallies, Violation, violation
from tfmeta.wording import between, counted, number, percent

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_TOO_LOW, _TOO_SHORT = "FEATURE_COVERAGE_TOO_LOW", "FEATURE_COVERAGE_TOO_SHORT_AVG_TOKEN_LENGTH"
_HINT = "check the tokenizer, or change the natural_language_domain in the schema"


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule | Unchecked]:
    path, domain = feature.path, feature.domain
    if not isinstance(domain, LanguageValues):
        return
    of_strings = feature.kind is Kind.BYTES
    needs_vocabulary = "it names tokens of the other type, which would need the vocabulary file"
    coverage = domain.coverage
    if coverage.min_coverage > 0 or coverage.min_avg_token_length > 0:
        excluded = Tokens(WordSet(coverage.excluded_string_tokens), coverage.excluded_int_tokens)
        unknown = Tokens(WordSet(coverage.oov_string_tokens))
        yield Coverage(path, excluded, unknown, coverage.min_coverage, coverage.min_avg_token_length)
    for use in domain.token_constraints:
        if isinstance(use.token, str) != of_strings and domain.vocabulary:
            yield Unchecked(path, "token_constraints", needs_vocabulary)
        else:
            shares = use.min_fraction_of_sequences, use.max_fraction_of_sequences
            yield TokenOccurrences(path, use.token, use.min_per_sequence, use.max_per_sequence, *shares)
    if (length := domain.sequence_length_constraints) is not None:
        if domain.vocabulary and (length.excluded_int_value if of_strings else length.excluded_string_value):
            yield Unchecked(path, "sequence_length_constraints", needs_vocabulary)
        else:
            excluded = Tokens(WordSet(length.excluded_string_value), length.excluded_int_value)
            yield SequenceLength(path, excluded, length.min_sequence_length, length.max_sequence_length)


@dataclass(frozen=True)
class _Language(FeatureRule):
    """A rule that stored statistics answer with their nl_statistics."""

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.language is None:
            yield self._not_stored("hold no nl_statistics")
        else:
            yield from self._judge_language(stored.language)

    def _judge_language(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
        raise NotImplementedError

    def _not_stored(self, lack: str) -> Anomaly:
        message = f"the feature has language constraints, but the statistics {lack}"
        return Anomaly(self.feature, "STATS_NOT_AVAILABLE", message, hint="compute them again with this schema")


@dataclass(frozen=True)
class Coverage(_Language):
    """Of the tokens not `excluded`, `min_coverage` are not `unknown`, and those average `min_length` characters."""

    name = "coverage"
    excluded: Tokens
    unknown: Tokens
    min_coverage: float
    min_length: float

    @lazy
    def cause(self) -> Cause:
        expected = f"at least {percent(as_written(self.min_coverage))} of the tokens in the vocabulary"
        return Cause(self.feature, _TOO_LOW, "out-of-vocabulary tokens", expected, _HINT)

    def violations(self, column: Column) -> Iterator[Violation]:
        if column.kind is not Kind.BYTES:
            return
        counted_tokens, unknown = self.excluded.others(column), self.unknown.among(column)
        known = counted_tokens & ~unknown
        label = None if self.min_coverage >= 1 else "unknown tokens"
        yield from violation(self.cause, column, counted_tokens & unknown, label=label)
        characters = column.per_value(character_lengths(column.words))[known].sum()
        no_rows = np.zeros(column.rows, np.bool_)
        yield Violation(self.cause, no_rows, label="known tokens", amount=int(known.sum()))
        yield Violation(self.cause, no_rows, label="characters", amount=int(characters))

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Finding]:
        if "known tokens" not in state:
            if totals.counts(self.feature).values:
                yield Unchecked(self.feature, self.name, "integer tokens would need the vocabulary, which is not read")
            return
        known = state["known tokens"].amount
        unknown = state.get("unknown tokens")
        if unknown and (share := known / (known + unknown.amount)) < lower_bound(self.min_coverage):
            yield unknown.anomaly(f", so the coverage is {percent(share)}")
        if known:
            yield from self._judge_length(state["characters"].amount / known)

    def _judge_language(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
        if math.isnan(stored.feature_coverage):
            yield Unchecked(self.feature, self.name, "the statistics have no words to measure it on")
        if stored.feature_coverage < lower_bound(self.min_coverage):
            yield self.cause.in_statistics(f"the coverage is {percent(stored.feature_coverage)}")
        yield from self._judge_length(stored.avg_token_length)

    def _judge_length(self, mean: float) -> Iterator[Finding]:
        if mean < lower_bound(self.min_length):
            expected = f"at least {number(as_written(self.min_length))} characters on average"
            yield Anomaly(
                self.feature, _TOO_SHORT, f"tokens average {mean:.4g} characters", expected=expected, hint=_HINT
            )


@dataclass(frozen=True)
class TokenOccurrences(_Language):
    """A token occurs from `least` to `most` times in each sequence, and in a share of sequences within bounds."""

    name = "token_constraints"
    token: str | int
    least: int
    most: int | None
    min_fraction: float
    max_fraction: float

    @lazy
    def _tokens(self) -> Tokens:
        return Tokens(WordSet([self.token])) if isinstance(self.token, str) else Tokens(WordSet([]), (self.token,))

    @lazy
    def _causes(self) -> tuple[Cause, Cause, Cause, Cause]:
        token = f"the token {self.token!r}"
        times = f"{token} a number of times {between(self.least or None, self.most)} in each sequence"
        shares = f"{token} in {percent(as_written(self.min_fraction))} to {percent(as_written(self.max_fraction))}"
        shares += " of the sequences"
        seldom, often = f"fewer than {counted(self.least, 'time')}", f"more than {counted(self.most or 0, 'time')}"
        return (
            Cause(self.feature, "SEQUENCE_VALUE_TOO_FEW_OCCURRENCES", f"{token} {seldom}", times, _HINT),
            Cause(self.feature, "SEQUENCE_VALUE_TOO_MANY_OCCURRENCES", f"{token} {often}", times, _HINT),
            Cause(self.feature, "SEQUENCE_VALUE_TOO_SMALL_FRACTION", token, shares, _HINT, verb="lack"),
            Cause(self.feature, "SEQUENCE_VALUE_TOO_LARGE_FRACTION", token, shares, _HINT),
        )

    def violations(self, column: Column) -> Iterator[Violation]:
        too_few, too_many, lacking, holding = self._causes
        uses = per_sequence(column, self._tokens.among(column))
        yield from violation(too_few, column, lists_where(column, 0, uses < self.least), 0)
        if self.most is not None:
            yield from violation(too_many, column, uses > self.most, 0)
        if self.min_fraction > 0:
            label = None if self.min_fraction >= 1 else lacking
            yield from violation(lacking, column, lists_where(column, 0, uses == 0), 0, label)
        if self.max_fraction < 1:
            yield from violation(holding, column, uses > 0, 0, None if self.max_fraction <= 0 else holding)

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Finding]:
        lacking, holding = (state.get(cause) for cause in self._causes[2:])
        present = totals.counts(self.feature).present
        if lacking and (share := (present - lacking.amount) / present) < lower_bound(self.min_fraction):
            yield lacking.anomaly(f", so {percent(share)} hold it")
        if holding and (share := holding.amount / present) > upper_bound(self.max_fraction):
            yield holding.anomaly(f", which is {percent(share)}")

    def _judge_language(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
        for seen in stored.token_statistics:
            if getattr(seen, seen.WhichOneof("token") or "string_token") == self.token:
                broken = (
                    seen.per_sequence_min_frequency < self.least,
                    self.most is not None and seen.per_sequence_max_frequency > self.most,
                    seen.fraction_of_sequences < lower_bound(self.min_fraction),
                    seen.fraction_of_sequences > upper_bound(self.max_fraction),
                )
                yield from (cause.in_statistics() for cause, is_so in zip(self._causes, broken, strict=True) if is_so)
                return
        yield self._not_stored(f"do not count the token {self.token!r}")


@dataclass(frozen=True)
class SequenceLength(_Language):
    """Every sequence has from `least` to `most` tokens that are not `excluded`."""

    name = "sequence_length_constraints"
    excluded: Tokens
    least: int
    most: int | None

    @lazy
    def _causes(self) -> tuple[Cause, Cause]:
        expected = f"a sequence length {between(self.least or None, self.most)}"
        return (
            Cause(self.feature, TOO_FEW, f"fewer than {counted(self.least, 'token')}", expected, _HINT),
            Cause(self.feature, TOO_MANY, f"more than {counted(self.most or 0, 'token')}", expected, _HINT),
        )

    def violations(self, column: Column) -> Iterator[Violation]:
        lengths = per_sequence(column, self.excluded.others(column))
        yield from violation(self._causes[0], column, lists_where(column, 0, lengths < self.least), 0)
        if self.most is not None:
            yield from violation(self._causes[1], column, lengths > self.most, 0)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.language is not None:
            yield from super().judge_stored(stored, dataset)
        else:
            yield Unchecked(self.feature, self.name, "the statistics hold no nl_statistics")

    def _judge_language(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
        if stored.min_sequence_length < self.least:
            yield self._causes[0].in_statistics(f"the shortest has {stored.min_sequence_length:,}")
        if self.most is not None and stored.max_sequence_length > self.most:
            yield self._causes[1].in_statistics(f"the longest has {stored.max_sequence_length:,}")
