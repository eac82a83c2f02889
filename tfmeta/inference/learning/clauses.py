"""What a learner is given, and what it gives back: constraints, each with its evidence."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tfmeta.inference.learning.history import FeatureHistory, History
from tfmeta.inference.learning.margins import Margins, Shares
from tfmeta.paths import FeaturePath
from tfmeta.proto import Feature, RowRule, UniqueKey
from tfmeta.statistics.stored import StoredFeature
from tfmeta.wording import percent

_ID_NAME = re.compile(r"(?:^|[_ .-])(?i:id|key|uuid)s?$|[a-z](?:Id|ID)s?$")


class Clause(NamedTuple):
    """Some fields of a feature, or a whole rule or key, and what the partitions showed."""

    demand: Feature | RowRule | UniqueKey
    evidence: str


@dataclass(frozen=True)
class Subject:
    """One feature to learn about. `stored` is its statistics over all partitions."""

    stored: StoredFeature
    history: History
    margins: Margins

    @property
    def path(self) -> FeaturePath:
        return self.stored.path

    @property
    def past(self) -> FeatureHistory:
        return self.history.features[self.path]

    @property
    def is_list(self) -> bool:
        return len(self.stored.levels) > 1 or self.past.sizes.pooled.high > 1

    @property
    def is_named_as_id(self) -> bool:
        return _ID_NAME.search(self.path[-1]) is not None

    @property
    def sql(self) -> str | None:
        """Its name in a rule, if it is a column with one plain value a row."""
        return quoted(self.path[0]) if len(self.path) == 1 and not self.past.sizes.parts else None


def quoted(name: str) -> str:
    """A column's name in SQL. It is always in quotes, since any word may be a keyword."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def rule(name: str, sql: str, min_fraction: float, evidence: str) -> Clause:
    return Clause(RowRule(name=name, sql=sql, min_fraction=None if min_fraction == 1 else min_fraction), evidence)


def figure(value: float, spread: float = 0) -> str:
    """Three digits, or as many as show differences of the size of `spread`."""
    if not value or not math.isfinite(value):
        return f"{value:g}"
    size = math.floor(math.log10(abs(value))) + 1
    needed = size - math.floor(math.log10(spread)) + 1 if 0 < spread < math.inf else 0
    return f"{value:,.{min(max(3, size if size < 16 else 0, needed), 15)}g}"


def span(values: Iterable[float]) -> str:
    """For example "3.1 to 4.5"."""
    least, *_, most = sorted([*values] * 2)
    return " to ".join(dict.fromkeys(figure(end, most - least) for end in (least, most)))


def share_span(shares: Shares, *, of_the_rest: bool = False) -> str:
    """For example "0.9% to 1.3%"."""
    values = [1 - share.value if of_the_rest else share.value for share in shares.values()]
    ends = (round(end, 3) if 0.01 < end < 0.99 else end for end in (min(values), max(values)))
    return " to ".join(dict.fromkeys(map(percent, ends)))
