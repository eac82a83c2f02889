"""From the offenders that a search finds, in any order, to a tally for the report or to marks for the rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.errors import UsageError
from tfmeta.findings import Example
from tfmeta.io.batch import Batch
from tfmeta.validation.keys.search import Offenders
from tfmeta.validation.keys.store import KeyStore
from tfmeta.validation.keys.values import KeyPart, key_value
from tfmeta.validation.violations import Cause, Tally


def tally_of(
    offenders: Iterable[Offenders], store: KeyStore, parts: Sequence[KeyPart], cause: Cause, max_examples: int
) -> Tally:
    count = 0
    earliest: list[tuple[int, int | None, Any]] = []  # The position of a key, that of its first, and the key.
    for (keys, positions), indexes, firsts in offenders:
        count += len(indexes)
        if len(indexes) and max_examples:
            room = min(max_examples, len(indexes))
            chosen = np.argpartition(positions[indexes], room - 1)[:room]
            first_positions = [None] * room if firsts is None else positions[firsts[chosen]].tolist()
            values = keys.take(to_arrow(indexes[chosen])).to_pylist()
            earliest += zip(positions[indexes[chosen]].tolist(), first_positions, values, strict=True)
            earliest = sorted(earliest)[:max_examples]
    places = _places(store, {position for each in earliest for position in each[:2] if position is not None})
    examples = tuple(
        (
            position,
            replace(places[position], value=key_value(parts, key), first=None if first is None else places[first]),
        )
        for position, first, key in earliest
    )
    return Tally(frozenset([cause]), count, examples=examples, max_examples=max_examples)


def _places(store: KeyStore, positions: set[int]) -> dict[int, Example]:
    wanted, places = sorted(positions, reverse=True), {}
    for start, origin in store.origins() if wanted else ():
        while wanted and wanted[-1] < start + len(origin.rows):
            position = wanted.pop()
            places[position] = origin.example(position - start)
        if not wanted:
            break
    return places


class MarkedRows:
    """The rows that break a key, found by their file and their number in it, so in whatever order they are read.

    It takes a bit for each row of a file, up to the last that is marked, and pickles.
    """

    def __init__(self, offenders: Iterable[Offenders], store: KeyStore) -> None:
        self._bits: dict[str | None, bytearray] = {}
        by_position = np.zeros(store.count // 8 + 1, np.uint8)
        for found in offenders:
            _set_bits(by_position, found.chunk.positions[found.indexes])
        last_rows: dict[str | None, int] = {}
        for start, origin in store.origins() if by_position.any() else ():
            if origin.rows[0] <= last_rows.get(origin.file, -1):
                raise UsageError(f"{origin.file} is in the data twice, so its rows cannot be told apart; name it once")
            last_rows[origin.file] = int(origin.rows[-1])
            marked = np.flatnonzero(_bits_at(by_position, np.arange(start, start + len(origin.rows))))
            if len(marked):
                rows = marked + origin.rows[0] if isinstance(origin.rows, range) else origin.rows[marked]
                self._mark(origin.file, rows)

    def among(self, batch: Batch) -> Mask | None:
        """Which rows of the batch are marked. None if none is."""
        if (bits := self._bits.get(batch.file)) is None:
            return None
        rows = batch.rows_in_file(np.arange(batch.data.num_rows))
        marked = _bits_at(np.frombuffer(bits, np.uint8), rows)
        return marked if marked.any() else None

    def _mark(self, file: str | None, rows: Indices) -> None:
        bits = self._bits.setdefault(file, bytearray())
        bits.extend(bytes(int(rows[-1]) // 8 + 1 - len(bits)))
        _set_bits(np.frombuffer(bits, np.uint8), rows)


def _set_bits(bits: NDArray[np.uint8], numbers: Indices) -> None:
    np.bitwise_or.at(bits, numbers >> 3, (1 << (numbers & 7)).astype(np.uint8))


def _bits_at(bits: NDArray[np.uint8], numbers: Indices) -> Mask:
    """Those past the end are not set."""
    is_set: Mask = (bits.take(numbers >> 3, mode="clip") >> (numbers & 7) & 1 == 1) & (numbers < 8 * len(bits))
    return is_set
