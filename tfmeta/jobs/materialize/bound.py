"""A source whose shards carry their request, for the torch dataset."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from tfmeta.io.sources.base import Source


@dataclass(frozen=True)
class BoundSource:
    source: Source
    rereadable: bool

    def shards(self, *, finest: bool) -> Iterator[Any]:
        for shard in self.source.shards(finest=finest):
            yield SimpleNamespace(blocks=partial(shard.blocks, self.source.request))
