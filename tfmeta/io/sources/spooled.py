"""Sources that give the same rows in the same places at every pass."""

import pickle
from collections.abc import Iterator

import pyarrow as pa

from tfmeta.io.sources.base import Source
from tfmeta.io.sources.frames import SparkSource
from tfmeta.io.split import Split
from tfmeta.storage.scratch import ScratchFile


def repeatable(source: Source) -> Source:
    """The source itself if it can be read twice. A stream is read to its end now, and kept on the temporary disk."""
    if isinstance(source, SparkSource):  # After a shuffle, each run of a frame may order its rows differently.
        return SparkSource(source.frame.localCheckpoint(), source.request)
    return source if source.rereadable else SpooledSource(source)


class SpooledSource(Source):
    """The batches that a stream gave, with their row numbers and parse failures."""

    def __init__(self, stream: Source) -> None:
        self.request, self._schemas = stream.request, list(stream.stored_schemas())
        self._file = ScratchFile("a copy of the stream")
        self._spans: list[tuple[int, int]] = []
        for shard in stream.shards():
            content = pickle.dumps(shard, pickle.HIGHEST_PROTOCOL)
            self._spans.append((self._file.append(content), len(content)))

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        return (pickle.loads(self._file.read(start, size)) for start, size in self._spans)

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        return iter(self._schemas)
