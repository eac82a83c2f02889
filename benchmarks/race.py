"""What a race is. Peers import race modules in their own environments, so those import little at the top."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Work:
    """`run` is timed. `answer` is not: it reduces the result to JSON values on which all sides must agree."""

    run: Callable[[], Any]
    answer: Callable[[Any], Any] = lambda result: result


@dataclass(frozen=True)
class Side:
    """One runner, in a process of its own. `set_up` does the imports and gets the folder of the data.

    `environment` is a key of `peers.REQUIREMENTS`, or None for tfmeta's own. `floor` and `goal` are the ratios
    of this side's time to the first side's that must be met and that are aimed at. A side that is only a
    yardstick, and does other work than the first, has `same_answer=False`. `memory_ratio_limit` is the most
    that this side's peak memory may be, as a multiple of the first side's.
    """

    name: str
    set_up: Callable[[Path], Work]
    environment: str | None = None
    floor: float | None = None
    goal: float | None = None
    same_answer: bool = True
    repeats: int = 7
    memory_limit_mb: int | None = None
    memory_ratio_limit: float | None = None


@dataclass(frozen=True)
class Race:
    """The first side is tfmeta. `prepare` writes whatever data is not yet in the folder that all races share."""

    name: str
    sides: Sequence[Side]
    prepare: Callable[[Path], object] = lambda folder: None
    tolerance: float = 0.0  # Relative, for the floats of an answer.
    rounds: int = 1  # The fewest turns that each side takes. A close race needs many, as a machine's speed drifts.
