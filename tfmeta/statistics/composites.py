"""How well the columns of sparse and weighted features go together, in the terms of TFDV's own statistics."""

from dataclasses import dataclass

import numpy as np

from tfmeta.columns import Columns
from tfmeta.columns.alignment import aligned
from tfmeta.proto import FeatureNameStatistics
from tfmeta.schema.model import Composite
from tfmeta.statistics.custom import STORED_AS


@dataclass(frozen=True, slots=True)
class Agreement:
    """Over the rows that have any of the columns: how many lack each, and how much longer each is than the first."""

    missing: tuple[int, ...]
    least_excess: tuple[int, ...]
    most_excess: tuple[int, ...]

    def merge(self, other: "Agreement") -> "Agreement":
        return Agreement(
            tuple(mine + theirs for mine, theirs in zip(self.missing, other.missing, strict=True)),
            tuple(map(min, self.least_excess, other.least_excess)),
            tuple(map(max, self.most_excess, other.most_excess)),
        )


def agreement_of(composite: Composite, columns: Columns) -> Agreement | None:
    """None if no row has any of the composite's parts."""
    found = aligned(columns, composite.parts)
    if found is None or not found.judged.any():
        return None
    excesses = [(lengths - found.lengths[0])[found.judged] for lengths in found.lengths]
    return Agreement(
        tuple(int(np.count_nonzero(found.judged & ~present)) for present in found.present),
        tuple(int(excess.min()) for excess in excesses),
        tuple(int(excess.max()) for excess in excesses),
    )


def write_agreement(composite: Composite, agreement: Agreement | None, entry: FeatureNameStatistics) -> None:
    zeros = (0,) * len(composite.parts)
    agreement = agreement or Agreement(zeros, zeros, zeros)
    entry.custom_stats.add(name="missing_value", num=agreement.missing[0])
    figures = agreement.missing, agreement.least_excess, agreement.most_excess
    is_weighted = composite.kind == "weighted"
    for name, (_, *partners) in zip(STORED_AS["weight" if is_weighted else "index"], figures, strict=True):
        if is_weighted:
            entry.custom_stats.add(name=name, num=partners[0])
            continue
        histogram = entry.custom_stats.add(name=name, rank_histogram={}).rank_histogram
        for path, figure in zip(composite.parts[1:], partners, strict=True):
            histogram.buckets.add(label=path[-1], sample_count=figure)
