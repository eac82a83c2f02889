"""The values that a feature of few strings may have, and how many of them must be there."""

import calendar
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from tfmeta.inference.learning.clauses import Clause, Subject, literal, rule, share_span, span
from tfmeta.inference.learning.margins import HORIZON, Share, fewest, share_below
from tfmeta.proto import Feature
from tfmeta.wording import counted

DailyCounts = Mapping[int, Mapping[str, int]]

_MOST_LISTED = 200
_WEEK = 7
_RARE_COUNT, _RARE_SHARE = 10, 0.005  # Where one value is this rare, a rarer one has probably not come yet.
_ENOUGH_TO_CLOSE = 1000
_ENOUGH_FOR_SHARES = 15
_LEAST_ROOM = 0.01
_VERSION = re.compile(r"[vV]?\d+(\.\d+){2,}.*|[vV]\d+\.\d+")

ENOUGH_FOR_STABILITY = 300  # With fewer values, each one that a partition happens to lack swamps a stability index.


def pooled_counts(counts: DailyCounts) -> Counter[str]:
    pooled: Counter[str] = Counter()
    for part in counts.values():
        pooled.update(part)
    return pooled


def rotates(counts: DailyCounts) -> bool:
    """Whether common values come or go for good, as weekly codes do. One that returns each week does not count."""
    parts = list(counts.values())
    pooled = pooled_counts(counts)
    if all(map(_VERSION.fullmatch, pooled)):
        return True
    if len(pooled) == 1:  # It may name a period that has not ended yet.
        (only,) = pooled
        return any(map(str.isdigit, only)) or only.title() in (*calendar.month_name[1:], *calendar.month_abbr[1:])
    known = _WEEK if len(parts) >= _WEEK + 3 else max(len(parts) // 2, 1)
    for ordered in (parts, parts[::-1]):
        earlier, later = (pooled_counts(dict(enumerate(side))) for side in (ordered[:known], ordered[known:]))
        for value in later.keys() - earlier.keys():
            is_no_chance = later[value] * earlier.total() / later.total() > 8 and later[value] > 8
            if is_no_chance and max(part.get(value, 0) / sum(part.values()) for part in parts) > _LEAST_ROOM:
                return True
    return False


def _growth(counts: DailyCounts) -> float:
    """The share that values which are yet to come may reach. Unlike rare values, those that come to stay add up."""
    parts = list(counts.values())
    half = len(parts) // 2
    earlier, later = (pooled_counts(dict(enumerate(side))) for side in (parts[:half], parts[half:]))
    arrivals = [value for value in later.keys() - earlier.keys() if later[value] * earlier.total() > 8 * later.total()]
    # Arrivals that are spread over the later half have been there for half of it.
    rate = 2 * sum(later[value] for value in arrivals) / later.total() / (len(parts) - half)
    return 1.5 * rate * HORIZON


def learn_categories(subject: Subject) -> Iterator[Clause]:
    counts = subject.past.counts
    if not counts or len(counts) < 3 or rotates(counts):
        return
    pooled = pooled_counts(counts)
    if len(pooled) > pooled.total() / 4:
        return
    listed = {value for value, _ in sorted(pooled.items(), key=lambda item: (-item[1], item[0]))[:_MOST_LISTED]}
    domain = Feature(string_domain={"value": sorted(listed)})
    parts_with = Counter(value for part in counts.values() for value in part)
    total, growth = pooled.total(), _growth(counts)
    is_common = (
        not growth and total >= _ENOUGH_TO_CLOSE and min(pooled.values()) >= max(_RARE_COUNT, _RARE_SHARE * total)
    )
    if is_common and min(parts_with.values()) > 1 and len(listed) == len(pooled) and not subject.is_named_as_id:
        yield Clause(domain, f"{counted(len(pooled), 'value')}, none rare")
    else:
        # Each partition stands in for the next: its values that no other partition has would have been new.
        known = {value for value in listed if parts_with[value] > 1}
        strangers = {
            position: Share(sum(count for value, count in part.items() if value not in known), sum(part.values()))
            for position, part in counts.items()
        }
        mass = share_below(subject.margins.least_passing(strangers, _LEAST_ROOM) - growth)
        if mass < 0.5 or subject.is_named_as_id:
            return
        yield Clause(domain, counted(len(pooled), "value"))
        evidence = f"{share_span(strangers)} of the values new or unlisted" + ", and new ones stay" * bool(growth)
        yield Clause(Feature(distribution_constraints={"min_domain_mass": mass}), evidence)
    yield from _distinct_values(subject, counts)


def _distinct_values(subject: Subject, counts: DailyCounts) -> Iterator[Clause]:
    """At least as many as there are values too common to be absent by chance."""
    sizes = [sum(part.values()) for part in counts.values()]
    pooled, rows = pooled_counts(counts), fewest(sizes)
    everywhere = set.intersection(*map(set, counts.values()))
    shares = [pooled[value] / pooled.total() for value in everywhere]
    sure = sum(share >= _LEAST_ROOM and (1 - share) ** rows < subject.margins.risk / len(shares) for share in shares)
    if sure > 1 and len(counts) == len(subject.history.rows):
        evidence = f"{span(map(len, counts.values()))} distinct values"
        yield Clause(Feature(unique_constraints={"min": sure}), evidence)
    if subject.sql and _ENOUGH_FOR_SHARES <= rows < ENOUGH_FOR_STABILITY and sure < len(pooled):
        yield from _commonest_value(subject, counts, max(sorted(pooled), key=pooled.__getitem__))


def _commonest_value(subject: Subject, counts: DailyCounts, value: str) -> Iterator[Clause]:
    """In small partitions no distance shows that a value has gone, and rare ones make up the number of values."""
    shares = {position: Share(part.get(value, 0), sum(part.values())) for position, part in counts.items()}
    low = min(subject.margins.share_band(shares).low, min(share.value for share in shares.values()) / 2)
    if not low and all(share.count for share in shares.values()):
        mean = sum(share.value for share in shares.values()) / len(shares)
        rows = fewest([share.total for share in shares.values()])
        low = 0.01 if (1 - mean) ** rows < subject.margins.risk else 0
    if low and value.isprintable():
        sql = f"{subject.sql} = {literal(value)}"
        yield rule(f"{subject.path[0]}_has_its_commonest", sql, share_below(low), f"{share_span(shares)} are {value!r}")
