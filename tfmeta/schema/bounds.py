"""Bounds on whole numbers, and what follows from them when one number depends on another."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)

UNBOUNDED = 2**63 - 1
_MAX_PASSES = 200  # Only a loop of links whose factors almost cancel needs more.


class Multiples(NamedTuple):
    """The multiples of `step` from `least` to `most`."""

    least: int = 0
    most: int = UNBOUNDED
    step: int = 1

    @property
    def is_empty(self) -> bool:
        return self.least > self.most

    def meet(self, other: "Multiples") -> "Multiples":
        """The numbers that are in both spans, with the ends moved onto multiples of the common step."""
        step = math.lcm(self.step, other.step)
        least, most = max(self.least, other.least), min(self.most, other.most)
        return Multiples(least + -least % step, most - most % step, step)


class Link(NamedTuple, Generic[K]):
    """The number `whole` is from `low` to `high` times the number `parts`. Neither is negative."""

    parts: K
    whole: K
    low: int = 1
    high: int = 1


def narrowed(spans: Mapping[K, Multiples], links: Sequence[Link[K]]) -> dict[K, Multiples] | None:
    """The spans without the ends that the links rule out. None if nothing is left of one."""
    narrow = dict(spans)
    for _ in range(_MAX_PASSES):
        before = dict(narrow)
        for link in links:
            parts, whole = narrow[link.parts], narrow[link.whole]
            narrow[link.whole] = whole = whole.meet(Multiples(parts.least * link.low, parts.most * link.high))
            fewest = -(-whole.least // link.high) if link.high else 0
            most = whole.most // link.low if link.low else UNBOUNDED
            narrow[link.parts] = narrow[link.parts].meet(Multiples(fewest, most))
        if any(span.is_empty for span in narrow.values()):
            return None
        if narrow == before:
            break
    return narrow
