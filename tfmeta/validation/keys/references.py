"""The keys that a reference holds, read once."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from tfmeta.errors import UsageError
from tfmeta.io.batch import Batch
from tfmeta.io.conform import place_of
from tfmeta.io.sources.base import Source
from tfmeta.schema.constraints import CompiledForeignKey
from tfmeta.storage import Location
from tfmeta.validation.keys.search import KeySet
from tfmeta.validation.keys.store import KeyOrigin, KeyStore
from tfmeta.validation.keys.values import BatchKeys, KeyPart
from tfmeta.wording import listed


@dataclass(frozen=True)
class KnownKeys:
    """The keys of a reference: `in_memory` if they fit there, and else `on_disk`.

    `are_times` is that of its BatchKeys, or None if it has no key. Workers look nothing up on disk, so those keys
    are left out of a pickled copy, as are the `files` that were read.
    """

    in_memory: KeySet | None
    on_disk: KeyStore | None
    are_times: tuple[bool, ...] | None
    files: Sequence[Location] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return KnownKeys, (self.in_memory, None, self.are_times)


def read_reference(source: Source, keys: Sequence[tuple[CompiledForeignKey, Sequence[KeyPart]]]) -> list[KnownKeys]:
    """What each of these keys may hold, from one pass. Raises UsageError for a reference that does not fit one."""
    readers = [_KeyReader(key, parts) for key, parts in keys]
    with closing(source.batches()) as batches:
        for batch in batches:
            for reader in readers:
                reader.add(batch)
    return [reader.known([file.location for file in source.files]) for reader in readers]


class _KeyReader:
    def __init__(self, key: CompiledForeignKey, parts: Sequence[KeyPart]) -> None:
        self._key, self._parts, self._store = key, parts, KeyStore()
        self._unseen = list(key.reference_columns)
        self._are_times: tuple[bool, ...] | None = None

    def add(self, batch: Batch) -> None:
        names, found = self._key.reference_columns, batch.columns()
        self._unseen = [name for name in self._unseen if name not in found]
        for failure in batch.failures:
            if len(failure.rows) and (not failure.feature or failure.feature[0] in names):
                holder = f"column {failure.feature[0]!r}" if failure.feature else "the row"
                place = place_of(batch, int(failure.rows[0]))
                raise self._refusal(f"at {place}, {holder} holds {failure.cause}", "correct the reference")
        columns = [found.get(name) or found.stand_in(name) for name in names]
        for part, column, name in zip(self._parts, columns, names, strict=True):
            if misfit := part.misfit(column) or (part.has_several(column) and "lists"):
                wanted = f"{part.name!r} is one {part.expected.kind and part.expected.kind.name} value a row"
                raise self._refusal(f"its column {name!r} holds {misfit}, but {wanted}", "cast that column")
        keys = BatchKeys(self._parts, columns)
        if keys.count:
            if self._are_times not in (None, keys.are_times):
                raise self._refusal("it holds both times and plain integers", "give the feature a time_domain")
            self._are_times = keys.are_times
            self._store.add(keys.keys(), KeyOrigin(None, range(keys.count), None))

    def known(self, files: Sequence[Location]) -> KnownKeys:
        if self._unseen:
            lacking = f"it has no column {listed([repr(name) for name in self._unseen], conjunction='or')}"
            raise self._refusal(lacking, "name its own in reference_column, or give other data")
        if self._store.has_spilled:
            self._store.spill()
            return KnownKeys(None, self._store, self._are_times, files)
        return KnownKeys(KeySet(self._store.in_memory().keys), None, self._are_times, files)

    def _refusal(self, cause: str, advice: str) -> UsageError:
        return unfit_reference(self._key, cause, advice)


def unfit_reference(key: CompiledForeignKey, cause: str, advice: str) -> UsageError:
    return UsageError(f"the reference {key.reference!r} does not fit the foreign key {key.name!r}: {cause}; {advice}")
