"""Sequences of tokens for natural-language domains."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow
from tfmeta.inference.generate import pools
from tfmeta.inference.generate.layouts import fewest
from tfmeta.inference.generate.values import Sampled, Slots, positions
from tfmeta.schema.bounds import UNBOUNDED, Multiples
from tfmeta.schema.demands import span_of
from tfmeta.schema.domains import LanguageValues, SequenceLimits, lower_bound

_PADDING_ALLOWED_FOR = 8  # For each ordinary word, where padding counts toward the mean length of tokens.


class _Use(NamedTuple):
    """A token that stands `times` in a `share` of the sequences. `counts` says whether it adds to their length."""

    token: str | int
    times: int
    share: float
    counts: bool


class Sequences:
    """Makes sequences: the required tokens, then ordinary ones, then padding where the list is longer still."""

    def __init__(self, domain: LanguageValues, as_text: bool, distinct: Multiples, random: np.random.Generator) -> None:
        lengths, coverage = domain.sequence_length_constraints or SequenceLimits(), domain.coverage
        excluded = list(lengths.excluded_string_value if as_text else lengths.excluded_int_value)
        named = {use.token: use for use in domain.token_constraints}
        self._uses = [
            _Use(token, max(use.min_per_sequence, 1), 1.0 if use.min_per_sequence > 0 else share, token not in excluded)
            for token, use in named.items()
            if isinstance(token, str) == as_text
            and ((share := lower_bound(use.min_fraction_of_sequences)) > 0 or use.min_per_sequence > 0)
        ]
        self._length = span_of(max(lengths.min_sequence_length, 0), lengths.max_sequence_length, Multiples())
        pads = [token for token in excluded if token not in named and self._length.most != UNBOUNDED]
        self._pad = sorted(pads, key=lambda token: token in coverage.oov_string_tokens)[:1]
        is_covered = as_text and (coverage.min_coverage > 0 or coverage.min_avg_token_length > 0)
        self._pad_dilutes = is_covered and any(pad not in coverage.excluded_string_tokens for pad in self._pad)
        self._fixed = pa.array([*(use.token for use in self._uses), *self._pad], pa.string() if as_text else pa.int64())
        self._domain, self._random, self._made = domain, random, 0
        taken = {*named, *excluded, *coverage.oov_string_tokens, *coverage.excluded_string_tokens}
        ordinary = self._vocabulary(as_text, distinct.least, taken)
        self._ordinary = Sampled(ordinary, Multiples(distinct.least, max(distinct.most - len(self._fixed), 1)), random)

    @property
    def total(self) -> Multiples:
        """The lengths of list that leave room for every token at once."""
        counted = sum(use.times for use in self._uses if use.counts)
        uncounted = [use for use in self._uses if not use.counts]
        most = UNBOUNDED if self._pad else self._length.most + sum(use.times for use in uncounted if use.share >= 1)
        return Multiples(max(counted, self._length.least) + sum(use.times for use in uncounted), min(most, UNBOUNDED))

    @property
    def roomy(self) -> Multiples:
        """The lengths at which ordinary tokens outweigh those that may be short, or outside the vocabulary."""
        coverage = self._domain.coverage
        if not (coverage.min_coverage or coverage.min_avg_token_length):
            return Multiples()
        needed = sum(use.times for use in self._uses)
        unknown = sum(use.times for use in self._uses if use.token in coverage.oov_string_tokens)
        least = needed + 1 + math.ceil(unknown / max(1 - coverage.min_coverage, 1e-3))
        return Multiples(least, self._length.most if self._pad_dilutes else UNBOUNDED)

    def _vocabulary(self, as_text: bool, count: int, taken: set[object]) -> pools.Pool:
        numbers = range(1, max(count, pools.USUAL_SIZE) + len(taken) + 1)
        if not as_text:
            return pools.listed(to_arrow(np.array([number for number in numbers if number not in taken])))
        # One ordinary word is long enough to make up for all the tokens that a sequence must have.
        others = sum(use.times for use in self._uses) + _PADDING_ALLOWED_FOR * self._pad_dilutes
        width = math.ceil(self._domain.coverage.min_avg_token_length) * (1 + others)
        spelled = ("word" + str(number).zfill(width - 4) for number in numbers)
        return pools.listed(pools.texts([word for word in spelled if word not in taken]))._replace(edges=0)

    def make(self, slots: Slots) -> pa.Array:
        totals, place = slots.totals, positions(slots.totals)
        choices = np.full(len(place), -1)
        filled, uncounted = np.zeros_like(totals), np.zeros_like(totals)
        for number, use in enumerate(self._uses):
            # Just often enough that the share holds wherever the data ends.
            times = np.diff(fewest(use.share, np.arange(self._made, self._made + len(totals) + 1))) * use.times
            start = np.repeat(filled, totals)
            choices[(start <= place) & (place < start + np.repeat(times, totals))] = number
            filled, uncounted = filled + times, uncounted + times * (not use.counts)
        self._made += len(totals)
        if self._pad:
            most = np.minimum(totals - uncounted, self._length.most)
            least = np.minimum(np.maximum(filled - uncounted, max(self._length.least, self.roomy.least)), most)
            ends = (most if self._pad_dilutes else self._random.integers(least, most + 1)) + uncounted
            choices[place >= np.repeat(ends, totals)] = len(self._uses)
        ordinary = self._ordinary.take(int(np.count_nonzero(is_ordinary := choices < 0)))
        choices[is_ordinary] = len(self._fixed) + np.arange(len(ordinary))
        return pa.concat_arrays([self._fixed, ordinary]).take(to_arrow(choices))
