"""The number of rows in a partition, and its ratio to the one before."""

import math
from itertools import pairwise

import numpy as np

from tfmeta.inference.learning.clauses import span
from tfmeta.inference.learning.history import History
from tfmeta.inference.learning.margins import Band, Margins, fewest, rounded
from tfmeta.proto import DatasetConstraints

_LEAST_FALL, _LEAST_RISE = 0.75, 1.5  # Of the extremes seen. Two quiet weeks do not show a holiday or a campaign.


def learn_rows(history: History, margins: Margins) -> list[tuple[DatasetConstraints, str]]:
    """Rows are taken to arrive at random, and their rate to move by factors."""
    rows = history.rows
    counts = np.array(list(rows.values()), np.float64)
    is_fixed = counts.min() == counts.max()
    # The square root of a count that arrives at random has a standard error of a half.
    step = 0 if is_fixed else margins.deviations / 2 / math.sqrt(fewest(counts.tolist()) / 0.75)
    noise = Band(-2 * math.log(max(1 - step, 1e-3)), 2 * math.log1p(step))
    low, high = margins.band({place: math.log(count) for place, count in rows.items()}, counts**-0.5, noise)
    least = min(math.exp(low), _LEAST_FALL * counts.min())
    most = max(math.exp(min(high, 40)), _LEAST_RISE * counts.max())
    bounds = DatasetConstraints(
        min_examples_count=max(int(rounded(least, least / 10, up=False)), 1),
        max_examples_count=math.ceil(rounded(most, most / 10, up=True)),
    )
    found = [(bounds, f"{span(counts.tolist())} rows")]
    ratios = [later / earlier for earlier, later in pairwise(rows.values())]
    # A week's dip is in the worst ratio. The margin is the one that the rows themselves got, for two partitions.
    margin = max(math.log(counts.min()) - min(low, math.log(counts.min())), -math.log(_LEAST_FALL), noise.low * 1.5)
    fall = min(*ratios, 1 / max(ratios)) * math.exp(-margin * margins.caution(len(rows)))
    if fall > 0.4:
        ratio = {"min_fraction_threshold": rounded(fall, 0.01, up=False)}
        evidence = f"{span(round(each, 2) for each in ratios)} times the rows of the {history.noun} before"
        found.append((DatasetConstraints(num_examples_drift_comparator=ratio), evidence))
    return found
