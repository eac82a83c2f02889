"""From any source to tensors. `file` is imported where it is used, since it loads much more."""

from tfmeta.jobs.materialize.batches import Batching, Framework, TensorBatches
from tfmeta.jobs.materialize.feed import Feed, MarkedBatch, OnInvalid, open_feed, rows_for

__all__ = ["Batching", "Feed", "Framework", "MarkedBatch", "OnInvalid", "TensorBatches", "open_feed", "rows_for"]
