"""Which entries are null, and how long the lists of the others are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tfmeta.columns import Indices, Mask
from tfmeta.schema.bounds import Link, Multiples, narrowed
from tfmeta.schema.demands import Quantity

Solution = dict[Quantity, int]

_USUAL_SOLUTIONS = 24
_USUAL_STEPS = 8  # How far above its least a length goes, unless the schema gives a near end.
_NEAR_END = 64
_LONGEST_EDGE = 10_000


def fewest(share: float, totals: Any) -> Indices:
    """The least count that is at least `share` of each total, when divided as validation divides."""
    totals = np.asarray(totals, np.int64)
    count, divisor = np.ceil(share * totals).astype(np.int64), np.maximum(totals, 1)
    count = count - ((count > 0) & ((count - 1) / divisor >= share))
    least: Indices = np.clip(count + (count / divisor < share), 0, totals)
    return least


@dataclass(slots=True)
class Needs:
    """What the features of one layout ask of it.

    The first `present` entries are not null, and the first `full` have at least the lengths in `lengths`. That is
    how counts over the whole data set are met, whatever comes later.
    """

    lengths: Solution
    present: int = 0
    full: int = 0
    min_fraction: float = 0.0


class Draw(NamedTuple):
    """The lengths drawn for one batch.

    `present` is None if no entry is null. `picks` has the number of a solution for each entry that is not.
    """

    present: Mask | None
    picks: Indices


class ListLayout:
    """Draws the lengths of lists that depend on one another, by picking among a few joint solutions."""

    def __init__(self, solutions: "Solutions", needs: Needs, random: np.random.Generator) -> None:
        opening = [solutions.full, *solutions.edges]
        self._opening = len(opening)
        self._table = {
            quantity: np.array([solution[quantity] for solution in [*opening, *solutions.usual]], np.int64)
            for quantity in solutions.full
        }
        self._choices = self._opening + len(solutions.usual)
        self._needs, self._random = needs, random
        self._entries = self._nulls = 0
        self._last: tuple[int, Draw] | None = None

    def draw(self, batch: int, entries: int) -> Draw:
        """Each feature of the layout asks in turn, and all get the same answer for one batch."""
        if self._last is None or self._last[0] != batch:
            first = self._entries - self._nulls
            present = self._presence(entries)
            self._last = batch, Draw(present, self._picks(first, self._entries - self._nulls - first))
        return self._last[1]

    def lengths(self, quantity: Quantity, draw: Draw) -> Indices:
        return self._table[quantity][draw.picks]

    def greatest(self, quantity: Quantity) -> int:
        """The greatest length that many entries may have."""
        table = self._table[quantity]
        return int(max(table[0], table[self._opening :].max()))

    def _presence(self, entries: int) -> Mask | None:
        """Which entries are not null. A tenth are null, or fewer, so that min_fraction holds after each batch."""
        needs = self._needs
        kept = min(max(needs.present, needs.full + self._opening - 1, self._entries) - self._entries, entries)
        self._entries += entries
        if needs.min_fraction >= 1:
            return None
        allowed = min(self._entries - int(fewest(needs.min_fraction, self._entries)), (self._entries + 6) // 10)
        nulls = min(allowed - self._nulls, entries - kept)
        if nulls <= 0:
            return None
        self._nulls += nulls
        present = np.ones(entries, np.bool_)
        present[kept + self._random.choice(entries - kept, nulls, replace=False, shuffle=False)] = False
        return present

    def _picks(self, first: int, count: int) -> Indices:
        if self._choices == 2:
            picks = np.ones(count, np.int64)
        else:
            picks = self._random.integers(self._opening, self._choices, count)
        opening = np.arange(first, min(first + count, self._needs.full + self._opening - 1))
        picks[: len(opening)] = np.maximum(opening - self._needs.full + 1, 0)
        return picks


class Solutions(NamedTuple):
    """Sets of lengths that go together.

    `full` meets the needs as nearly as can be, `edges` are the shortest and longest, and `usual` lie between.
    """

    full: Solution
    edges: list[Solution]
    usual: list[Solution]


def solutions(
    spans: Mapping[Quantity, Multiples], links: Sequence[Link[Quantity]], wanted: Solution, random: np.random.Generator
) -> Solutions | None:
    """Some sets of lengths that meet the spans and the links, or None if none is found.

    The spans must already be narrowed by the links. Without links there is just one span.
    """
    if all(span.least == span.most for span in spans.values()):
        only = {quantity: span.least for quantity, span in spans.items()}
        return Solutions(only, [], [only])

    def usual(_: Quantity, span: Multiples) -> int:
        lengths = _usual_lengths(span)
        return lengths[random.integers(len(lengths))]

    def longest(quantity: Quantity, span: Multiples) -> int:
        return span.most if span.most <= _LONGEST_EDGE else usual(quantity, span)

    def solved(*aims: Callable[[Quantity, Multiples], int]) -> list[Solution]:
        return [found for aim in aims if (found := _solve(spans, links, aim)) is not None]

    edges = solved(lambda _, span: span.least, longest)
    if links:
        ordinary = solved(*[usual] * _USUAL_SOLUTIONS) or edges
    else:
        ordinary = [{quantity: length} for quantity, span in spans.items() for length in _usual_lengths(span)]
    floors = {quantity: span.meet(Multiples(wanted.get(quantity, 0))) for quantity, span in spans.items()}
    full = _solve(floors, links, lambda _, span: span.least)
    full = full or max([*ordinary, *edges], key=lambda found: sum(found.values()), default=None)
    return None if full is None else Solutions(full, edges, ordinary or [full])


def _usual_lengths(span: Multiples) -> range:
    steps = (span.most - span.least) // span.step
    return range(span.least, span.least + span.step * (steps if steps <= _NEAR_END else _USUAL_STEPS) + 1, span.step)


def _solve(
    spans: Mapping[Quantity, Multiples], links: Sequence[Link[Quantity]], aim: Callable[[Quantity, Multiples], int]
) -> Solution | None:
    """Fixes one quantity after another, as near its aim as leaves room for the rest."""
    left = narrowed(spans, links)
    for quantity in spans:
        if left is None:
            break
        span = left[quantity]
        target, settled = aim(quantity, span), left
        near = (target + sign * steps * span.step for steps in range(_NEAR_END) for sign in (1, -1))
        tries = (narrowed({**settled, quantity: span.meet(Multiples(value, value))}, links) for value in near)
        left = next(filter(None, tries), None)
    return None if left is None else {quantity: span.least for quantity, span in left.items()}
