"""A summary of numbers that gives any rank to within 1% of their count, with no randomness.

The summary is a few sorted runs of weighted values. A run with at most RESOLUTION distinct values is exact. A
longer one, of n values, is thinned: each stretch of at most ceil(n / RESOLUTION) ranks is replaced by its middle
value, which changes the count of values below any bound by at most half a stretch.

The bound: a run's tier is floor(log4(n)), and runs are joined only when the result reaches a higher tier. So a
value is thinned at most once in each tier from 5 on (RESOLUTION is 4**5). Half a stretch is at most n / 1,024 in
tier 5, and below n / 2,048 + 1/2 above it. Over the 19 tiers of fewer than 2**48 values that adds up to less than
(2 + 18 + 1/3) / 2,048 of their count, which is under 1%. `Quantiles.error` is the sum actually incurred.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta.columns import Indices

RESOLUTION = 1024

_NEAR_AN_END = (1.25 ** np.arange(160)).astype(np.int64)
_SPARE_ERROR = 0.002  # Up to this share of the ranks, a stored summary trades accuracy for size.


@dataclass(frozen=True, slots=True)
class SortedValues:
    """Ascending `values`, and how many of the `count` values each stands for."""

    values: NDArray[Any]
    weights: Indices
    count: int
    error: int = 0

    @staticmethod
    def of_sorted(ordered: NDArray[Any]) -> "SortedValues":
        changes = ordered[1:] != ordered[:-1]
        if np.count_nonzero(changes) < RESOLUTION:
            return _coalesced(ordered, None, len(ordered), 0)
        middles, weights, error = _stretches(len(ordered))
        return _coalesced(ordered[middles], weights, len(ordered), error)

    @property
    def tier(self) -> int:
        return (self.count.bit_length() - 1) // 2

    def thinned(self) -> "SortedValues":
        if len(self.values) <= RESOLUTION:
            return self
        middles, weights, error = _stretches(self.count)
        chosen = self.values[np.searchsorted(np.cumsum(self.weights), middles, "right")]
        return _coalesced(chosen, weights, self.count, self.error + error)


@dataclass(frozen=True, slots=True)
class Quantiles:
    """Holds at most three runs a tier, of floating-point values."""

    runs: tuple[SortedValues, ...] = ()

    @property
    def error(self) -> int:
        """No count of the values below a bound, or up to it, is further than this from the truth."""
        return sum(run.error for run in self.runs)

    def merge(self, other: "Quantiles") -> "Quantiles":
        if not self.runs or not other.runs:
            return self if self.runs else other
        tiers: dict[int, list[SortedValues]] = {}
        for run in self.runs:
            tiers.setdefault(run.tier, []).append(run)
        for run in other.runs:
            while sum(peer.count for peer in tiers.get(run.tier, ())) + run.count >= 4 ** (run.tier + 1):
                run = joined([*tiers.pop(run.tier), run]).thinned()
            tiers.setdefault(run.tier, []).append(run)
        return Quantiles(tuple(run for peers in tiers.values() for run in peers))

    def compacted(self, most_runs: int) -> "Quantiles":
        """The summary to store: one run while there is error to spare, and otherwise the smallest runs joined.

        Joining all runs each time would add error to every value whenever one more day is merged into a total.
        """
        if len(self.runs) <= 1:
            return self
        whole = joined(self.runs).thinned()
        if whole.error <= max(self.error, _SPARE_ERROR * whole.count):
            return Quantiles((whole,))
        runs = sorted(self.runs, key=lambda run: -run.count)
        if len(runs) > most_runs:
            # A run is thinned again only with enough smaller ones, so the cut goes where they add the most to it.
            cut = min(range(most_runs), key=lambda at: runs[at].count / sum(run.count for run in runs[at + 1 :]))
            runs[cut:] = [joined(runs[cut:]).thinned()]
        return Quantiles(tuple(runs))


def joined(runs: Sequence[SortedValues]) -> SortedValues:
    """The runs as one, with no further error."""
    if len(runs) == 1:
        return runs[0]
    values = np.concatenate([run.values for run in runs])
    order = np.argsort(values, kind="stable")
    weights = np.concatenate([run.weights for run in runs])[order]
    return _coalesced(values[order], weights, sum(run.count for run in runs), sum(run.error for run in runs))


def _coalesced(ordered: NDArray[Any], weights: Indices | None, count: int, error: int) -> SortedValues:
    opens = np.ones(len(ordered) + 1, np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=opens[1:-1])
    bounds = opens.nonzero()[0]
    if weights is None:
        return SortedValues(ordered[bounds[:-1]], bounds[1:] - bounds[:-1], count, error)
    if len(bounds) > len(ordered):
        return SortedValues(ordered, weights, count, error)
    return SortedValues(ordered[bounds[:-1]], np.add.reduceat(weights, bounds[:-1]), count, error)


@lru_cache(maxsize=64)
def _stretches(count: int) -> tuple[Indices, Indices, int]:
    """The middle rank and the length of each stretch, and the error that they bring.

    Stretches shrink toward both ends, so that a histogram's outer buckets count a few outliers as a few.
    """
    near_an_end = _NEAR_AN_END[: _NEAR_AN_END.searchsorted(4 * count // RESOLUTION)]
    even = np.arange(RESOLUTION + 1) * count // RESOLUTION
    cuts = np.sort(np.concatenate([even, near_an_end, count - near_an_end]))
    lengths = np.diff(cuts)
    starts, lengths = cuts[:-1][lengths > 0], lengths[lengths > 0]
    return starts + lengths // 2, lengths, int(lengths.max()) // 2
