"""What is measured of features with an image or a natural-language domain, in the terms of TFDV's own statistics."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfmeta._native.screen import WordSet
from tfmeta.columns import Column, Kind, Mask
from tfmeta.columns.images import SIGNATURES
from tfmeta.columns.strings import byte_lengths, character_lengths, matches
from tfmeta.columns.tokens import Tokens, per_sequence
from tfmeta.proto import FeatureNameStatistics, NaturalLanguageStatistics
from tfmeta.schema.domains import LanguageValues, SequenceLimits
from tfmeta.statistics.custom import IMAGE_FORMATS, LANGUAGE
from tfmeta.statistics.lists import Lengths

_LANGUAGE_TYPE = "type.googleapis.com/tensorflow.metadata.v0.NaturalLanguageStatistics"


@dataclass(frozen=True, slots=True)
class Images:
    """The sizes in bytes, and the count of each format. Images are too large to count one by one."""

    sizes: Lengths
    formats: Counter[str]

    @staticmethod
    def of(column: Column) -> "Images":
        valid = slice(None) if column.valid is None else column.valid
        formats = Counter(
            {
                name: int(column.per_value(matches(column.words, signature))[valid].sum())
                for name, signature in SIGNATURES.items()
            }
        )
        formats["UNKNOWN"] = column.value_count - formats.total()
        return Images(Lengths.of(column.per_value(byte_lengths(column.words))[valid]), +formats)

    def merge(self, other: "Images") -> "Images":
        return Images(self.sizes.merge(other.sizes), self.formats + other.formats)

    def write(self, entry: FeatureNameStatistics) -> None:
        if (sizes := self.sizes).lists:
            stats = entry.bytes_stats
            stats.avg_num_bytes, stats.min_num_bytes = sizes.items / sizes.lists, sizes.shortest
            stats.max_num_bytes = stats.max_num_bytes_int = sizes.longest
            buckets = entry.custom_stats.add(name=IMAGE_FORMATS).rank_histogram.buckets
            for name, count in sorted(self.formats.items()):
                buckets.add(label=name, sample_count=count)


@dataclass(frozen=True, slots=True)
class TokenCounts:
    """A token's count in each sequence, and how many sequences hold it."""

    counts: Lengths
    sequences: int

    def merge(self, other: "TokenCounts") -> "TokenCounts":
        return TokenCounts(self.counts.merge(other.counts), self.sequences + other.sequences)


@dataclass(frozen=True, slots=True)
class LanguageCounts:
    """Of the tokens that coverage does not exclude, `known` are in the vocabulary, and those have `characters`."""

    tokens: int
    known: int
    characters: int
    lengths: Lengths
    uses: dict[str | int, TokenCounts]

    def merge(self, other: "LanguageCounts") -> "LanguageCounts":
        return LanguageCounts(
            self.tokens + other.tokens,
            self.known + other.known,
            self.characters + other.characters,
            self.lengths.merge(other.lengths),
            {token: use.merge(other.uses[token]) for token, use in self.uses.items() if token in other.uses},
        )

    def write(self, entry: FeatureNameStatistics) -> None:
        """A mean of no tokens is NaN, which breaks no minimum."""
        sequences = max(self.lengths.lists, 1)
        stats = NaturalLanguageStatistics(
            feature_coverage=self.known / self.tokens if self.tokens else math.nan,
            avg_token_length=self.characters / self.known if self.known else math.nan,
            min_sequence_length=min(self.lengths.shortest, self.lengths.longest),
            max_sequence_length=self.lengths.longest,
        )
        for token, use in self.uses.items():
            written = stats.token_statistics.add(
                frequency=use.counts.items,
                fraction_of_sequences=use.sequences / sequences,
                per_sequence_min_frequency=min(use.counts.shortest, use.counts.longest),
                per_sequence_avg_frequency=use.counts.items / max(use.sequences, 1),
                per_sequence_max_frequency=use.counts.longest,
            )
            setattr(written, "string_token" if isinstance(token, str) else "int_token", token)
        packed = entry.custom_stats.add(name=LANGUAGE).any
        packed.type_url, packed.value = _LANGUAGE_TYPE, stats.SerializeToString()


@dataclass(frozen=True)
class LanguagePlan:
    """The tokens that a natural-language domain names."""

    domain: LanguageValues

    @cached_property
    def _named(self) -> dict[str | int, Tokens]:
        tokens = (use.token for use in self.domain.token_constraints)
        return {
            token: Tokens(WordSet([token])) if isinstance(token, str) else Tokens(WordSet([]), (token,))
            for token in tokens
        }

    def measure(self, column: Column) -> LanguageCounts:
        def counts(marked: Mask) -> np.ndarray:
            each = per_sequence(column, marked)
            return each if column.present is None else each[column.present]

        limits = self.domain.sequence_length_constraints or SequenceLimits()
        uncounted = Tokens(WordSet(list(limits.excluded_string_value)), tuple(limits.excluded_int_value))
        named = {token: counts(tokens.among(column)) for token, tokens in self._named.items()}
        uses = {token: TokenCounts(Lengths.of(each), int(np.count_nonzero(each))) for token, each in named.items()}
        return LanguageCounts(*self._coverage(column), Lengths.of(counts(uncounted.others(column))), uses)

    def _coverage(self, column: Column) -> tuple[int, int, int]:
        if column.kind is not Kind.BYTES:  # Integer tokens would need the vocabulary.
            return 0, 0, 0
        coverage = self.domain.coverage
        counted = Tokens(WordSet(list(coverage.excluded_string_tokens))).others(column)
        known = counted & ~Tokens(WordSet(list(coverage.oov_string_tokens))).among(column)
        characters = column.per_value(character_lengths(column.words))[known].sum()
        return int(counted.sum()), int(known.sum()), int(characters)
