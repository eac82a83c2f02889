"""Unique keys. One that may be free of repeats only by chance tolerates a few."""

from collections.abc import Collection, Iterator

from tfmeta.inference.learning.clauses import Clause, share_span
from tfmeta.inference.learning.history import History, KeyHistory
from tfmeta.inference.learning.margins import Margins
from tfmeta.proto import UniqueKey

_NO_CHANCE = 10  # If chance would have given so many repeats and there were none, something prevents them.
_LEAST_SHARE = 0.55  # A partition that is loaded twice has half its rows repeated.


def learn_keys(history: History, margins: Margins, usable: Collection[str]) -> Iterator[Clause]:
    """`usable` are the features that a key may name."""
    has_sure_key = False
    for columns, past in history.keys.items():
        if len(past.repeats) < 3 or not all(name in usable for name in columns) or (has_sure_key and columns[1:]):
            continue
        repeats = sum(share.count for share in past.repeats.values())
        if len(columns) == 1 and not repeats and past.is_exact and _is_by_design(columns[0], past, history):
            least, has_sure_key = 1.0, True
        else:
            least = margins.least_passing(past.repeats, 0.002 if repeats or past.is_exact else 0.0002)
        if least < _LEAST_SHARE or (repeats and has_sure_key):
            continue
        rows = f"{'' if past.is_exact else 'a sample of '}{sum(share.total for share in past.repeats.values()):,} rows"
        evidence = f"{share_span(past.repeats)} of the rows repeated" if repeats else f"no repeat in {rows}"
        name = "_".join(["unique", *columns])
        yield Clause(UniqueKey(name=name, column=columns, min_fraction=None if least == 1 else least), evidence)


def _is_by_design(name: str, past: KeyHistory, history: History) -> bool:
    """Whether chance would have repeated the key many times by now, or practically never will.

    Keys of different partitions show how often two meet by chance, and so does the range of integers.
    """
    parts = len(past.repeats)
    across = past.pooled.repeats * past.pooled.rows / len(past.pooled.hashes) / (parts - 1)
    if across >= _NO_CHANCE:
        return True
    if across:
        return False
    numbers = history.features[name,].numbers.parts.values()
    within = sum(part.count**2 / 2 / (part.at(1) - part.at(0) + 1) for part in numbers)
    return not 0.01 < within < _NO_CHANCE
