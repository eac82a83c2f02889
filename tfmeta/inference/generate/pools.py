"""The values that a domain allows, numbered, with the edges first."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfmeta.columns import to_arrow
from tfmeta.schema.bounds import Multiples
from tfmeta.schema.demands import INT64
from tfmeta.schema.domains import FloatValues, IntValues

Numbers = NDArray[np.uint64]

USUAL_SIZE = 1000
_FLOAT_STEPS = 2**24
_FLOAT32 = np.finfo(np.float32)
_AWKWARD_TEXTS = ["", " padded ", 'a "quote", a comma\nand a line', "naïve 名前 🙂", "NA", "007", "x" * 1000]


class Pool(NamedTuple):
    """The values that a feature may get, numbered from 0 to below `size`.

    `take` gives the values with some numbers. The first `edges` values must each occur at least once.
    """

    size: int
    edges: int
    take: Callable[[Numbers], pa.Array]

    def as_text(self, prefix: str = "") -> "Pool":
        def take(numbers: Numbers) -> pa.Array:
            text = self.take(numbers).cast(pa.string())
            return pc.utf8_replace_slice(text, 0, 0, prefix) if prefix else text

        return self._replace(take=take)

    def after(self, edges: pa.Array) -> "Pool":
        """This pool with some more edges, which come after its own and may repeat its values."""
        own, added = self.edges, len(edges)

        def take(numbers: Numbers) -> pa.Array:
            is_added = (numbers >= own) & (numbers < own + added)
            values = self.take(np.where(is_added, 0, numbers - np.uint64(added) * (numbers >= own)))
            if not is_added.any():
                return values
            places = np.where(is_added, numbers - own, np.arange(added, added + len(numbers), dtype=np.uint64))
            return pa.concat_arrays([edges, values]).take(to_arrow(places))

        return Pool(min(self.size + added, 2**64), own + added, take) if added else self


def listed(values: pa.Array) -> Pool:
    return Pool(len(values), len(values), lambda numbers: values.take(to_arrow(numbers)))


def texts(values: Sequence[str]) -> pa.Array:
    return pa.array(values, pa.string())


def usual_range(span: Multiples, count: int = 0) -> Multiples:
    """The span, with an unbounded end moved near the other end or near 0, but leaving `count` numbers."""
    least, most, width = span.least, span.most, max(count, USUAL_SIZE) - 1
    if least == INT64.least:
        least = 0 if most > max(count, 1) else most - width
    return span.meet(Multiples(least, max(least, 0) + width if most == INT64.most else most))


def integers(span: Multiples) -> Pool:
    """A pool of the span's integers: the least, the greatest, and then those between."""
    first, size = np.uint64(span.least % 2**64), span.most - span.least + 1

    def take(numbers: Numbers) -> pa.Array:
        offsets = numbers - (numbers > 0)
        offsets[numbers == 1] = size - 1
        return to_arrow((offsets + first).view(np.int64))

    return Pool(size, min(size, 2), take)


def integer_edges(span: Multiples, usual: Multiples, stated: IntValues, extremes: bool) -> pa.Array:
    """The edge values in the span, but for the two ends of the usual range."""
    edges = dict.fromkeys([0, stated.min or 0, stated.max or 0, *([-1, INT64.least, INT64.most] if extremes else [])])
    inside = [edge for edge in edges if span.least <= edge <= span.most and edge not in (usual.least, usual.most)]
    return to_arrow(np.array(inside, np.int64))


def floats(domain: FloatValues) -> Pool:
    """A pool of the domain's floats: the least, the greatest, and then an even grid between them."""
    least, most = _float_range(domain)
    if least == most:
        return listed(to_arrow(np.array([least], np.float32)))

    def take(numbers: Numbers) -> pa.Array:
        values = (numbers.view(np.int64) * ((most - least) / _FLOAT_STEPS) + least).astype(np.float32)
        values[numbers == 1] = most
        return to_arrow(values.clip(least, most))

    return Pool(_FLOAT_STEPS, 2, take)


def distinct_floats(domain: FloatValues, count: int) -> Pool:
    """`count` different floats, if the range holds so many: evenly spaced, or else next to one another."""
    least, most = _float_range(domain)
    if least == most:
        return floats(domain)
    values = np.unique(np.linspace(least, most, count).astype(np.float32))
    if len(values) < count:
        # The bits of a float's magnitude, read as an integer, count the floats below it.
        low, high = (int(math.copysign(int(np.float32(abs(end)).view(np.int32)), end)) for end in (least, most))
        places = np.arange(low, min(low + count, high + 1))
        values = np.copysign(np.abs(places).astype(np.int32).view(np.float32), places).astype(np.float32)
    return listed(to_arrow(np.concatenate([values[:1], values[:0:-1]])))


def float_edges(domain: FloatValues, extremes: bool) -> pa.Array:
    """The edge values in the domain, but for the two ends of its range."""
    least, most = _bounds(domain)
    edges: list[Any] = [0.0, *([_FLOAT32.min, _FLOAT32.max, _FLOAT32.smallest_subnormal] if extremes else [])]
    if _is_wanted(domain.disallow_inf, extremes):
        edges += [-math.inf, math.inf]
    inside = [edge for edge in edges if least <= edge <= most and edge not in _float_range(domain)]
    if _is_wanted(domain.disallow_nan, extremes):
        inside.append(math.nan)
    return to_arrow(np.array(inside, np.float32))


def _is_wanted(is_disallowed: bool | None, extremes: bool) -> bool:
    """NaN and infinity would poison most training, so only `extremes` or an explicit false brings them."""
    return extremes if is_disallowed is None else not is_disallowed


def _bounds(domain: FloatValues) -> tuple[float, float]:
    return -math.inf if domain.min is None else domain.min, math.inf if domain.max is None else domain.max


def _float_range(domain: FloatValues) -> tuple[float, float]:
    least, most = _bounds(domain)
    if least == most:
        return (math.nan, math.nan) if math.isinf(least) and domain.disallow_inf else (least, most)
    if least == -math.inf:
        least = 0.0 if most > 0 else max(2 * most - 1, float(_FLOAT32.min))
    if most == math.inf:
        most = 1.0 if least <= 0 else min(2 * least + 1, float(_FLOAT32.max))
    return float(np.float32(least)), float(np.float32(most))


def words(prefix: str, count: int) -> Pool:
    return Pool(max(count, USUAL_SIZE), 0, to_arrow).as_text(prefix)


def text_edges(with_empty: bool) -> pa.Array:
    return texts([text for text in _AWKWARD_TEXTS if text or with_empty])
