"""The order of a shuffled epoch, as arithmetic on row numbers. A stored state relies on it, so it never changes.

Data that fits in the buffer is one window, which all ranks permute alike and then divide. Larger data is cut into
pieces. Those are permuted, each rank takes a run of them, and it shuffles that run one window at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tfmeta.columns import Indices
from tfmeta.loading.permutations import permutation, stratified_permutation
from tfmeta.loading.shares import Share

PIECES_IN_A_WINDOW = 32
_FEWEST_PLACES = 16


@dataclass(frozen=True)
class Window:
    """Rows that are held together and shuffled.

    Attributes:
        pieces: Its ranges of the data's rows, in the data's order.
        batches: The numbers of the rank's batches that it gives.
        first_row: The place among the rank's rows of the first row of its order. Negative where lower ranks have some.
        label: What decides its order.
    """

    pieces: tuple[range, ...]
    batches: range
    first_row: int
    label: str

    @property
    def rows(self) -> int:
        return sum(map(len, self.pieces))

    def order(self) -> Indices:
        """The places of its rows, counted through its pieces, in the order in which they are handed out."""
        return permutation(self.label, self.rows)


def whole_window(share: Share, label: str) -> Window:
    return Window((range(share.all_rows),), range(share.batches), -share.start, label)


def windows(share: Share, label: str, batches: range, most_rows: int, group_edges: Indices) -> Iterator[Window]:
    """The windows that give these batches. `group_edges` are the rows at which reading is cheapest to start."""
    size, smallest_share = share.batch_size, share.all_rows // share.rank.world_size
    # Windows are whole batches, and equal, so that the last is as well mixed as any.
    full_batches = smallest_share // size
    count = max(min(-(-smallest_share // max(most_rows, PIECES_IN_A_WINDOW)), full_batches), 1)
    shortest = smallest_share if count == 1 else full_batches // count * size

    edges = _piece_edges(group_edges, shortest)
    # A window has about one piece from each stratum. A row group is used up before the next of its stratum is begun,
    # so that few wait half read at any time, and a rank needs few of them.
    strata = edges[:-1] * PIECES_IN_A_WINDOW // share.all_rows
    order = stratified_permutation(label, strata, group_edges.searchsorted(edges[:-1], "right") - 1)
    starts, lengths = edges[order], np.diff(edges)[order]
    ends = np.cumsum(lengths)
    for number in range(count):
        is_last = number == count - 1
        own = range(full_batches * number // count, share.batches if is_last else full_batches * (number + 1) // count)
        if own.start < batches.stop and batches.start < own.stop:
            first_row, end_row = own.start * size, share.rows if is_last else own.stop * size
            pieces = _pieces_between(starts, lengths, ends, share.start + first_row, share.start + end_row)
            yield Window(pieces, own, first_row, f"{label}/{share.rank.number}/{number}")


def _piece_edges(group_edges: Indices, window_rows: int) -> Indices:
    """Small row groups are joined. One is cut only if it is too long to leave a window its fewest places."""
    usual, longest = max(window_rows // PIECES_IN_A_WINDOW, 1), max(window_rows // _FEWEST_PLACES, 1)
    bounds: list[int] = group_edges.tolist()
    edges = [0]
    for start, stop in pairwise(bounds):
        if start > edges[-1] and stop - edges[-1] > usual:
            edges.append(start)
        if (rows := stop - start) > longest:
            count = -(-rows // usual)
            edges += (start + rows * number // count for number in range(1, count + 1))
    return np.unique([*edges, bounds[-1]])


def _pieces_between(starts: Indices, lengths: Indices, ends: Indices, first: int, end: int) -> tuple[range, ...]:
    """The rows that stand from `first` to `end` when the pieces are laid end to end."""
    pieces = []
    for index in range(int(ends.searchsorted(first, "right")), int(ends.searchsorted(end)) + 1):
        start, length = int(starts[index]), int(lengths[index])
        before = int(ends[index]) - length
        pieces.append(range(start + max(first - before, 0), start + min(end - before, length)))
    return tuple(sorted(filter(None, pieces), key=lambda piece: piece.start))
