"""From any source to tensors. `file` and `dataset` are imported where they are used, since they load much more."""

from tfmeta.jobs.materialize.batches import Batching, TensorBatches
from tfmeta.jobs.materialize.feed import Feed, MarkedBatch, OnInvalid, open_feed, rows_for

__all__ = ["Batching", "Feed", "MarkedBatch", "OnInvalid", "TensorBatches", "open_feed", "rows_for"]
