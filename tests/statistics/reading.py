"""Getting at one feature's statistics."""

import pyarrow as pa

import tfmeta
from tests.support import schema_of


def by_name(statistics, dataset=0):
    return {".".join(feature.path.step): feature for feature in statistics.datasets[dataset].features}


def of_column(*pieces, schema=""):
    """The statistics of a column "x" that comes in these pieces, each with its own type."""
    batches = [pa.record_batch({"x": piece}) for piece in pieces]
    return by_name(tfmeta.compute_statistics(batches, schema_of(schema)))["x"]


def common(feature):
    return getattr(feature, feature.WhichOneof("stats")).common_stats


def custom(feature):
    """Custom statistics by name, with rank histograms as dicts, and without the state."""
    values = {stat.name: getattr(stat, stat.WhichOneof("val")) for stat in feature.custom_stats}
    values.pop("tfmeta.state", None)
    return {
        name: {bucket.label: bucket.sample_count for bucket in value.buckets} if hasattr(value, "buckets") else value
        for name, value in values.items()
    }


def ranked(feature):
    return [(bucket.label, bucket.sample_count) for bucket in feature.string_stats.rank_histogram.buckets]


def buckets(histogram):
    return [(bucket.low_value, bucket.high_value, bucket.sample_count) for bucket in histogram.buckets]
