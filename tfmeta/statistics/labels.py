"""The most frequent values as a rank histogram, and back."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices
from tfmeta.proto import RankHistogram, StringStatistics
from tfmeta.statistics import custom
from tfmeta.statistics.distinct import Counts
from tfmeta.statistics.stand_ins import is_too_long

TOP_VALUES = 20
RANKED_VALUES = 1000
PLACEHOLDERS = frozenset({custom.NOT_UTF8, custom.TOO_LONG})


class Listing(NamedTuple):
    """The places of the values that a rank histogram holds: by name, and under a placeholder."""

    named: Indices
    unnamed: Indices

    @staticmethod
    def empty() -> "Listing":
        return Listing(np.zeros(0, np.int64), np.zeros(0, np.int64))


def write_most_frequent(known: Counts, stats: StringStatistics) -> Listing:
    places = known.order(RANKED_VALUES)
    if len(places) == len(known.counts):  # Then this is quicker than Arrow's `take`.
        words = map(known.words.to_pylist().__getitem__, places.tolist())
    else:
        words = known.take(places).words.to_pylist()
    labels = [custom.TOO_LONG if is_too_long(word) else label_of(word) for word in words]
    # An estimate may have counted a value down to 0, but it did see it.
    counts = np.maximum(known.counts[places], 1).tolist()
    add_bucket, add_top = stats.rank_histogram.buckets.add, stats.top_values.add
    for rank, (label, count) in enumerate(zip(labels, counts, strict=True)):
        bucket = add_bucket()  # Setting the fields takes half the time of passing them.
        bucket.low_rank, bucket.high_rank, bucket.label, bucket.sample_count = rank, rank, label, count
        if rank < TOP_VALUES:
            top = add_top()
            top.value, top.frequency = label, count
    if PLACEHOLDERS.isdisjoint(labels):
        return Listing(places, places[:0])
    unnamed = np.array([label in PLACEHOLDERS for label in labels])
    return Listing(places[~unnamed], places[unnamed])


def label_of(word: bytes) -> str:
    try:
        return word.decode()
    except UnicodeDecodeError:
        return custom.NOT_UTF8


def named_values(buckets: Iterable[RankHistogram.Bucket]) -> Counts:
    """The values that a rank histogram names, without its placeholders."""
    counts = {bucket.label: bucket.sample_count for bucket in buckets}
    for placeholder in PLACEHOLDERS:
        counts.pop(placeholder, None)
    return Counts(pa.array(list(counts), pa.large_binary()), np.fromiter(counts.values(), np.int64, len(counts)))
