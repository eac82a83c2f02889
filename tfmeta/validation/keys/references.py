"""The keys that a reference holds, read once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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


@dataclass(slots=True)
class ReferenceState:
    """The keys of some rows of a reference, the columns that they had, and each value of `BatchKeys.are_times`."""

    store: KeyStore = field(default_factory=KeyStore)
    columns: set[str] = field(default_factory=set)
    are_times: set[tuple[bool, ...]] = field(default_factory=set)


@dataclass(frozen=True)
class ReferenceJob:
    """Gathers what one foreign key may hold. It raises UsageError for a reference that does not fit the key."""

    key: CompiledForeignKey
    parts: tuple[KeyPart, ...]

    def empty(self) -> ReferenceState:
        return ReferenceState()

    def scan(self, batch: Batch) -> ReferenceState:
        names, found = self.key.reference_columns, batch.columns()
        self._refuse_failures(batch)
        columns = [found.get(name) or found.stand_in(name) for name in names]
        for part, column, name in zip(self.parts, columns, names, strict=True):
            if misfit := part.misfit(column) or (part.has_several(column) and "lists"):
                wanted = f"{part.name!r} is one {part.expected.kind and part.expected.kind.name} value a row"
                raise unfit_reference(self.key, f"its column {name!r} holds {misfit}, but {wanted}", "cast that column")
        state, keys = ReferenceState(columns=set(found)), BatchKeys(self.parts, columns)
        if keys.count:
            state.are_times.add(keys.are_times)
            state.store.add(keys.keys(), KeyOrigin(None, range(keys.count), None))
        return state

    def merge(self, earlier: ReferenceState, later: ReferenceState) -> ReferenceState:
        earlier.store.extend(later.store)
        earlier.columns |= later.columns
        earlier.are_times |= later.are_times
        return earlier

    def known(self, state: ReferenceState, source: Source) -> KnownKeys:
        """From the state of all the reference's rows."""
        lacking = [name for name in self.key.reference_columns if name not in state.columns]
        for schema in source.stored_schemas() if lacking else ():  # A table without files has only its schema.
            lacking = [name for name in lacking if schema is None or name not in schema.names]
        if lacking:
            cause = f"it has no column {listed(list(map(repr, lacking)), conjunction='or')}"
            advice, options = "name its own in reference_column, or give other data", source.request.options
            if options.delimiter or options.skip_rows or options.encoding:
                advice += "; it was read with the data's options, and tfmeta.read() can give it its own"
            raise unfit_reference(self.key, cause, advice)
        if len(state.are_times) > 1:
            raise unfit_reference(self.key, "it holds both times and plain integers", "give the feature a time_domain")
        are_times, files = next(iter(state.are_times), None), [file.location for file in source.files]
        if not state.store.has_spilled:
            return KnownKeys(KeySet(state.store.in_memory().keys), None, are_times, files)
        state.store.spill()
        return KnownKeys(None, state.store, are_times, files)

    def _refuse_failures(self, batch: Batch) -> None:
        """A row that was skipped would make offenders of the rows that refer to it."""
        for failure in batch.failures:
            if len(failure.rows) and (not failure.feature or failure.feature[0] in self.key.reference_columns):
                holder = f"column {failure.feature[0]!r}" if failure.feature else "the row"
                cause = f"at {place_of(batch, int(failure.rows[0]))}, {holder} holds {failure.cause}"
                raise unfit_reference(self.key, cause, "correct the reference")


def unfit_reference(key: CompiledForeignKey, cause: str, advice: str) -> UsageError:
    return UsageError(f"the reference {key.reference!r} does not fit the foreign key {key.name!r}: {cause}; {advice}")
