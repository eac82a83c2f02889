"""From any source to tensors. `file` and `dataset` are imported where they are used, since they load much more."""

from tfmeta.jobs.materialize.batches import Batching, TensorBatches
from tfmeta.jobs.materialize.feed import Feed, OnInvalid, MarkedBatch, open_feed, rows_for

__all__ = ["Batching", "Feed", "OnInvalid", "MarkedBatch", "TensorBatches", "open_feed", "rows_for"]
