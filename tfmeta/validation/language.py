"""Natural-language domains. A sequence is all the tokens of one row."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tfmeta._native.screen import WordSet
from tfmeta.columns import Column, Kind
from tfmeta.columns.strings import character_lengths
from tfmeta.columns.tokens import Tokens, per_sequence
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.proto import NaturalLanguageStatistics
from tfmeta.schema.domains import as_written, lower_bound, upper_bound
from tfmeta.validation.constraint import Cause, Constraint, Violation, violation
from tfmeta.validation.sizes import TOO_FEW, TOO_MANY, lists_where
from tfmeta.wording import between, counted, number, percent

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature
    from tfmeta.validation.evidence import FeatureEvidence

_TOO_LOW, _TOO_SHORT = "FEATURE_COVERAGE_TOO_LOW", "FEATURE_COVERAGE_TOO_SHORT_AVG_TOKEN_LENGTH"
_HINT = "check the tokenizer, or change the natural_language_domain in the schema"


@dataclass(frozen=True)
class _Language(Constraint):
    def judge_statistics(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.language is None:
            yield self._not_stored("hold no nl_statistics")
        else:
            yield from self._judge_stored(stored.language)

    def _judge_stored(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
        raise NotImplementedError

    def _not_stored(self, lack: str) -> Anomaly:
        message = f"the feature has language constraints, but the statistics {lack}"
        return Anomaly(self.feature, "STATS_NOT_AVAILABLE", message, hint="compute them again with this schema")


@dataclass(frozen=True)
class Coverage(_Language):
    """Of the tokens not `excluded`, `min_coverage` are not `unknown`, and those average `min_length` characters."""

    excluded: Tokens
    unknown: Tokens
    min_coverage: float
    min_length: float

    @cached_property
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

    def judge(self, evidence: FeatureEvidence) -> Iterator[Finding]:
        if "known tokens" not in evidence.tallies:
            if evidence.values:
                yield Unchecked(self.feature, "coverage", "integer tokens would need the vocabulary, which is not read")
            return
        known = evidence.tallies["known tokens"].amount
        unknown = evidence.tallies.get("unknown tokens")
        if unknown and (share := known / (known + unknown.amount)) < lower_bound(self.min_coverage):
            yield unknown.anomaly(f", so the coverage is {percent(share)}")
        if known:
            yield from self._judge_length(evidence.tallies["characters"].amount / known)

    def _judge_stored(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
        if math.isnan(stored.feature_coverage):
            yield Unchecked(self.feature, "coverage", "the statistics have no words to measure it on")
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
class TokenUse(_Language):
    """A token occurs from `least` to `most` times in each sequence, and in a share of sequences within bounds."""

    token: str | int
    least: int
    most: int | None
    min_fraction: float
    max_fraction: float

    @cached_property
    def _tokens(self) -> Tokens:
        return Tokens(WordSet([self.token])) if isinstance(self.token, str) else Tokens(WordSet([]), (self.token,))

    @cached_property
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

    def judge(self, evidence: FeatureEvidence) -> Iterator[Finding]:
        lacking, holding = (evidence.tallies.get(cause) for cause in self._causes[2:])
        if lacking and (share := (evidence.present - lacking.amount) / evidence.present) < lower_bound(
            self.min_fraction
        ):
            yield lacking.anomaly(f", so {percent(share)} hold it")
        if holding and (share := holding.amount / evidence.present) > upper_bound(self.max_fraction):
            yield holding.anomaly(f", which is {percent(share)}")

    def _judge_stored(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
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

    excluded: Tokens
    least: int
    most: int | None

    @cached_property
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

    def judge_statistics(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.language is not None:
            yield from super().judge_statistics(stored, dataset)
        else:
            yield Unchecked(self.feature, "sequence_length_constraints", "the statistics hold no nl_statistics")

    def _judge_stored(self, stored: NaturalLanguageStatistics) -> Iterator[Finding]:
        if stored.min_sequence_length < self.least:
            yield self._causes[0].in_statistics(f"the shortest has {stored.min_sequence_length:,}")
        if self.most is not None and stored.max_sequence_length > self.most:
            yield self._causes[1].in_statistics(f"the longest has {stored.max_sequence_length:,}")
