"""TFRecord files of tf.Example and tf.SequenceExample records."""

from tfmeta.io.formats.tfrecord.examples import blocks
from tfmeta.io.formats.tfrecord.framing import extents, records

__all__ = ["blocks", "extents", "records"]
