"""Thresholds on the distance from the partition before.

Each is what sampling alone may give, plus twice what the worst step had beyond sampling, plus a floor.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from tfmeta.inference.learning.categories import ENOUGH_FOR_STABILITY, pooled_counts, rotates
from tfmeta.inference.learning.clauses import Clause, Subject, figure
from tfmeta.inference.learning.margins import fewest, rounded
from tfmeta.inference.learning.numbers import is_flag, moves_by_nature
from tfmeta.proto import Feature
from tfmeta.statistics.distances import Paired

_LEAST_VALUES = 15
_USELESS = 0.8  # A gap between shares that hardly any fault would reach.

# A field of the comparator, its threshold, and the worst step that was seen.
_Limit = tuple[str, float, float]
_NOUNS = {
    "kolmogorov_smirnov": "a Kolmogorov-Smirnov distance",
    "population_stability": "a stability index",
    "infinity_norm": "a change in one value's share",
    "missing_share": "a change in the share missing",
}


def learn_drift(subject: Subject, *, of_values: bool) -> Iterator[Clause]:
    sizes = [subject.past.values.get(position, 0) for position in subject.history.rows]
    limits = list(_of_missing(subject))
    if of_values and min(sizes) >= _LEAST_VALUES:  # A partition with no values at all cannot be compared with.
        limits += [*_of_numbers(subject), *_of_categories(subject, fewest(sizes))]
    if limits:
        comparator = {name: {"threshold": rounded(limit, limit / 10, up=True)} for name, limit, _ in limits}
        steps = " and ".join(f"{_NOUNS[name]} of up to {figure(round(worst, 3))}" for name, _, worst in limits)
        yield Clause(Feature(drift_comparator=comparator), f"{steps} from one {subject.history.noun} to the next")


def _beyond_sampling(subject: Subject, steps: Sequence[float], usual_noise: float) -> float:
    excess = math.sqrt(max(max(steps) ** 2 - usual_noise**2, 0))
    return 2 * subject.margins.caution(len(steps) + 1) * excess


def _of_missing(subject: Subject) -> Iterator[_Limit]:
    """Only where much is missing. There it also shows gaps that were filled with a default."""
    missing = list(subject.history.missing(subject.path).values())
    if len(missing) < 3 or min(share.value for share in missing) < 0.05:
        return
    steps = [abs(later.value - earlier.value) for earlier, later in pairwise(missing)]
    mean = sum(share.value for share in missing) / len(missing)
    error = math.sqrt(2 * mean * (1 - mean) / fewest([share.total for share in missing]))
    limit = subject.margins.deviations * error + _beyond_sampling(subject, steps, 1.5 * error) + 0.04
    if limit < max(mean, 1 - mean):
        yield "missing_share", limit, max(steps)


def _of_numbers(subject: Subject) -> Iterator[_Limit]:
    series = subject.past.numbers
    if len(series.parts) < len(subject.history.rows) or moves_by_nature(subject) or is_flag(subject):
        return
    steps = [earlier.gap_to(later) for earlier, later in pairwise(series.parts.values())]
    # The values of one list are not independent, so it is the rows that count.
    rows = min(series.fewest, fewest(list(subject.past.present.values())))
    sampling = math.sqrt(math.log(2 / subject.margins.risk) / rows)
    limit = max(sampling + _beyond_sampling(subject, steps, 1.5 / math.sqrt(rows)) + 0.03, 1.5 * max(steps))
    if limit < _USELESS:
        yield "kolmogorov_smirnov", limit, max(steps)


def _of_categories(subject: Subject, values: float) -> Iterator[_Limit]:
    counts = subject.past.counts
    if not counts or rotates(counts) or subject.is_named_as_id:
        return
    pooled = pooled_counts(counts)
    if not 1 < len(pooled) <= pooled.total() / 4:
        return
    rows = min(values, fewest(list(subject.past.present.values())))
    pairs = [Paired.of(later, earlier) for earlier, later in pairwise(counts.values())]
    if rows >= ENOUGH_FOR_STABILITY:
        steps = [pair.population_stability() for pair in pairs]
        factor = 3 * subject.margins.caution(len(counts)) ** 2  # The index is a square.
        yield "population_stability", _stability_noise(subject, pooled, rows) + factor * max(steps) + 0.1, max(steps)
        return
    steps = [pair.l_infinity() for pair in pairs]
    error = max(math.sqrt(2 * count * (pooled.total() - count) / rows) for count in pooled.values()) / pooled.total()
    limit = (subject.margins.deviations + 0.5) * error + _beyond_sampling(subject, steps, 2 * error) + 0.03
    if limit < _USELESS:
        yield "infinity_norm", limit, max(steps)


def _stability_noise(subject: Subject, pooled: Mapping[str, int], rows: float) -> float:
    """Between two samples the index is chi-squared over half their size. This is how far that exceeds its mean."""
    deviations = subject.margins.deviations
    return (deviations * math.sqrt(2 * len(pooled)) + deviations**2) * 2 / rows
