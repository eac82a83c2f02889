"""Distances between two distributions, and what moved between them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfmeta.findings import Shift
from tfmeta.proto import Histogram

Doubles = NDArray[np.float64]

SHIFTS_SHOWN = 5
_NEGLIGIBLE = 1e-12  # What sharing a bucket among its pieces may leave of no difference.
_LEAST_SHARE = 0.0001  # The population stability index takes no share to be smaller.


class Incomparable(Exception):
    """The distance does not apply to these statistics. Its text says why."""


class Distance(NamedTuple):
    """`found` tells the change in the feature's own units, where the shifts do not."""

    value: float
    shifts: tuple[Shift, ...]
    note: str | None
    found: str | None = None


@dataclass(frozen=True, slots=True)
class Paired:
    """The counts of the same categories in this data and in the control data. Neither is all zeros."""

    labels: Sequence[str]
    counts: Doubles
    control: Doubles

    @staticmethod
    def of(counts: Mapping[str, float], control: Mapping[str, float]) -> "Paired":
        labels = list({**control, **counts})
        mine, theirs = (np.array([side.get(label, 0) for label in labels], np.float64) for side in (counts, control))
        return Paired(labels, mine, theirs)

    @property
    def share_changes(self) -> Doubles:
        """Over one denominator, so that 4/10 - 3/10 is 0.1 and meets that threshold."""
        total, control_total = self.counts.sum(), self.control.sum()
        changes: Doubles = (self.counts * control_total - self.control * total) / (total * control_total)
        return changes

    def l_infinity(self) -> float:
        return float(np.abs(self.share_changes).max())

    def normalized_difference(self) -> float:
        return float(np.abs(self.counts - self.control).max() / (self.counts.sum() + self.control.sum()))

    def jensen_shannon(self) -> float:
        p, q = self.counts / self.counts.sum(), self.control / self.control.sum()
        middle = (p + q) / 2
        both = sum(float((side[side > 0] * np.log2(side[side > 0] / middle[side > 0])).sum()) for side in (p, q))
        return min(max(both / 2, 0.0), 1.0)

    def population_stability(self) -> float:
        p, q = (np.maximum(side / side.sum(), _LEAST_SHARE) for side in (self.counts, self.control))
        return float(((p - q) * np.log(p / q)).sum())

    def shifts(self, by_count: bool = False) -> tuple[Shift, ...]:
        """The categories whose share, or whose count, moved most."""
        moves = np.abs(self.counts - self.control if by_count else self.share_changes)
        total, control_total = float(self.counts.sum()), float(self.control.sum())
        return tuple(
            Shift(self.labels[place], float(self.control[place]) / control_total, float(self.counts[place]) / total)
            for place in np.argsort(-moves, kind="stable")[:SHIFTS_SHOWN].tolist()
            if moves[place] > _NEGLIGIBLE
        )


@dataclass(frozen=True, slots=True)
class Piece:
    """A range of numbers or a single one, with its count on each side."""

    low: float
    high: float
    count: float
    control: float


def pieces(histogram: Histogram, control: Histogram) -> list[Piece]:
    """Both histograms cut at all their edges, in order. Each single number, and NaN, is a piece of its own."""
    sides = [_buckets(histogram), _buckets(control)]
    edges = sorted({edge for side in sides for low, high, _ in side for edge in (low, high)})
    points = {low for side in sides for low, high, _ in side if low == high}
    spans = sorted([*((point, point) for point in points), *pairwise(edges)])
    found = [Piece(low, high, _within(sides[0], low, high), _within(sides[1], low, high)) for low, high in spans]
    found.append(Piece(math.nan, math.nan, histogram.num_nan, control.num_nan))
    return [piece for piece in found if piece.count or piece.control]


def _buckets(histogram: Histogram) -> list[tuple[float, float, float]]:
    """A bucket with an infinite edge has no width to share its count by, and stands for that infinity."""
    buckets = []
    for bucket in histogram.buckets:
        low, high = _edges(bucket)
        if math.isinf(low) or math.isinf(high):
            low = high = low if math.isinf(low) else high
        if low <= high:
            buckets.append((low, high, bucket.sample_count))
    return buckets


def _within(buckets: list[tuple[float, float, float]], low: float, high: float) -> float:
    if low == high:
        return sum(count for start, end, count in buckets if start == end == low)
    scale = 0.5 if max(-low, high) > 1 else 1  # So that no width overflows, and none that is tiny becomes 0.
    return sum(
        count * ((high * scale - low * scale) / (end * scale - start * scale))
        for start, end, count in buckets
        if start <= low and high <= end
    )


def with_whole_tails(histogram: Histogram, control: Histogram) -> list[Piece]:
    """The pieces of two histograms of deciles, with no cut inside a first or a last decile.

    Such a decile reaches to the furthest outlier, so nothing is known of where its values lie within it.
    """
    tails = [bucket for side in (histogram, control) for bucket in (*side.buckets[:1], *side.buckets[-1:])]

    def is_inside(piece: Piece, tail: Histogram.Bucket) -> bool:
        # A number on an edge may be a frequent one, such as 0, which deserves to be told of by itself.
        on_an_edge = piece.low == piece.high and math.isfinite(piece.low) and piece.low in _edges(tail)
        return tail.low_value <= piece.low and piece.high <= tail.high_value and not on_an_edge

    runs: list[list[Piece]] = []
    for piece in pieces(histogram, control):
        if runs and any(is_inside(runs[-1][-1], tail) and is_inside(piece, tail) for tail in tails):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return [_joined(run) for run in runs]


def _edges(bucket: Histogram.Bucket) -> tuple[float, float]:
    return bucket.low_value, bucket.high_value


def _joined(run: Sequence[Piece]) -> Piece:
    return Piece(run[0].low, run[-1].high, sum(piece.count for piece in run), sum(piece.control for piece in run))


def paired(found: Sequence[Piece]) -> Paired:
    labels = [range_label(piece.low, piece.high) for piece in found]
    return Paired(labels, np.array([piece.count for piece in found]), np.array([piece.control for piece in found]))


def range_shifts(found: Sequence[Piece]) -> tuple[Shift, ...]:
    """What moved most, with neighbouring pieces that moved the same way told as one range."""

    def direction(item: tuple[Piece, float]) -> object:
        piece, change = item
        return (change > _NEGLIGIBLE) - (change < -_NEGLIGIBLE) if math.isfinite(piece.low) else str(piece.low)

    runs = groupby(zip(found, paired(found).share_changes.tolist(), strict=True), direction)
    return paired([_joined([piece for piece, _ in run]) for _, run in runs]).shifts()


def range_label(low: float, high: float) -> str:
    """With as few digits as tell the two ends apart."""
    if math.isnan(low):
        return "NaN"
    if low == high:
        return f"{low:,.7g}"
    if math.isinf(low) or math.isinf(high):
        return f"{low:,.7g} to {high:,.7g}"
    size, half_width = max(abs(low), abs(high)), max(high / 2 - low / 2, 5e-324)
    digits = min(max(4, 3 + math.ceil(math.log10(size / half_width))), 17)
    if 1e4 <= size < 1e15:
        digits = max(digits, math.ceil(math.log10(size)) + 1)
    return f"{low:,.{digits}g} to {high:,.{digits}g}"
