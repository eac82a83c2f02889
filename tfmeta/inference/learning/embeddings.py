"""The norm of an embedding, which shows vectors that are zero, unscaled, or from another model."""

from collections.abc import Iterator

from tfmeta.inference.learning.clauses import Clause, Subject, quoted, rule, span
from tfmeta.inference.learning.margins import rounded
from tfmeta.inference.learning.measuring import NORM
from tfmeta.inference.learning.quantiles import quantile_band
from tfmeta.wording import number

_UNIT_ERROR = 0.01  # Rounding to half precision moves a unit norm by less.


def learn_norm(subject: Subject) -> Iterator[Clause]:
    norms = subject.history.quantities.get((NORM, subject.path))
    if norms is None or len(norms.parts) < 3 or norms.pooled.nans or norms.pooled.positive_infinities:
        return
    if abs(norms.at(0.05) - 1) < _UNIT_ERROR and abs(norms.at(0.95) - 1) < _UNIT_ERROR:
        low, high = 1 - _UNIT_ERROR, 1 + _UNIT_ERROR
    else:
        low = max(quantile_band(norms, 0.01, subject.margins).low, norms.at(0.01) / 4)
        high = quantile_band(norms, 0.99, subject.margins).high
        low, high = rounded(low, low / 10, up=False), rounded(min(high, 4 * norms.pooled.high), high / 10, up=True)
    if least := subject.margins.least_passing(norms.outside(low, high)):
        name = quoted(subject.path[0])
        sql = f"sqrt(list_dot_product({name}, {name})) BETWEEN {number(low)} AND {number(high)}"
        ends = (float(f"{end:.4g}") for end in (norms.pooled.low, norms.pooled.high))
        yield rule(f"{subject.path[0]}_norm", sql, least, f"norms of {span(ends)}")
