"""Statistics with only the counts of their sensitive features."""

from tfmeta.proto import DatasetFeatureStatistics, FeatureNameStatistics
from tfmeta.schema.sensitivity import Sensitivity
from tfmeta.statistics import custom
from tfmeta.statistics.stored import StoredDataset, read_dataset

# What is known to tell no value. Anything else goes, whichever program wrote it.
_IMAGE_SIZES = {"min_num_bytes", "avg_num_bytes", "max_num_bytes", "max_num_bytes_int"}
_KEPT_FIELDS = {"common_stats", "unique", "invalid_utf8_count", *_IMAGE_SIZES}
_KEPT_CUSTOM = {
    custom.IMAGE_FORMATS,
    custom.JSON_TEXT,
    custom.MALFORMED_ROWS,
    custom.MIXED_LAYOUTS,
    custom.NULL_VALUES,
    custom.OTHER_DEPTHS,
    custom.OTHER_TYPES,
    custom.OTHER_UNITS,
    custom.TENSOR_SHAPES,
    custom.UNIQUE_IS_ESTIMATE,
    custom.UNIT,
    custom.UNREADABLE_ROWS,
    custom.UNTYPED,
    custom.WHOLE_DECIMALS,
}


def conceal_feature(entry: FeatureNameStatistics) -> None:
    """Take out the extremes, moments, histograms, listed values and state, and mark the entry as sensitive."""
    stats = getattr(entry, entry.WhichOneof("stats") or "num_stats")
    for field, _ in stats.ListFields():
        if field.name not in _KEPT_FIELDS:
            stats.ClearField(field.name)
    for place in reversed(range(len(entry.custom_stats))):
        if entry.custom_stats[place].name not in _KEPT_CUSTOM:
            del entry.custom_stats[place]
    entry.custom_stats.add(name=custom.SENSITIVE, num=1)
    entry.DiscardUnknownFields()


def conceal_dataset(dataset: DatasetFeatureStatistics, sensitivity: Sensitivity) -> None:
    for path, feature in read_dataset(dataset).features.items():
        if sensitivity.covers(path):
            conceal_feature(feature.proto)
    del dataset.cross_features[:]  # TFDV's lift statistics name values.


def concealed(dataset: StoredDataset, sensitivity: Sensitivity) -> StoredDataset:
    """A copy that may be shown or stored. The original can still be judged and compared in full."""
    if not sensitivity:
        return dataset
    copy = DatasetFeatureStatistics()
    copy.CopyFrom(dataset.proto)
    conceal_dataset(copy, sensitivity)
    shown = {path: each.all_counts for path, each in dataset.features.items() if not sensitivity.covers(path)}
    return read_dataset(copy, {path: counts for path, counts in shown.items() if counts is not None})
