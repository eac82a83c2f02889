"""The pool of values for a feature of any type and domain."""

import warnings
from collections.abc import Iterable

import numpy as np

from tfmeta.columns import Kind, to_arrow
from tfmeta.errors import Notice
from tfmeta.inference.generate import pools
from tfmeta.inference.generate.images import image_pool
from tfmeta.inference.generate.limited import bounded_times, fitting_strings
from tfmeta.inference.generate.logical import counted_pool, decimal_pool
from tfmeta.inference.generate.pools import Pool
from tfmeta.inference.generate.style import Style, beyond_us
from tfmeta.inference.generate.times import time_pool
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.bounds import Multiples
from tfmeta.schema.demands import VALUE, Demands, span_of
from tfmeta.schema.domains import BoolValues, FloatValues, ImageValues, IntValues, OtherValues, StringValues, TimeValues
from tfmeta.schema.model import Bounds, CompiledFeature

_PREFIXES = {"url_domain": "https://example.com/", "mid_domain": "/m/0"}
_USUAL_CATEGORIES = 10


class Pools:
    """Makes the pool of each feature. Features that share a string domain share its pool."""

    def __init__(self, demands: Demands, style: Style) -> None:
        self._demands, self._style = demands, style
        self._shared: dict[StringValues, Pool] = {}

    def of(self, path: FeaturePath) -> Pool:
        """The feature's pool. Under unique_constraints, no value is in it twice."""
        feature = self._demands.features[path]
        assert feature.kind is not None
        pool = self._special(feature)
        if pool is None:
            is_float = feature.kind is Kind.FLOAT or isinstance(feature.domain, FloatValues)
            if is_float or feature.kind is Kind.INT or isinstance(feature.domain, IntValues):
                pool = self._floats(feature) if is_float else self._integers(feature)
                pool = pool.as_text() if feature.kind is Kind.BYTES else pool
            else:
                pool = self._words(feature)
        if not pool.size:
            raise beyond_us(path, f"no {feature.kind.name} value was found that fits its domain")
        if feature.string_constraints is None:
            return pool
        is_free = feature.time_constraints is None and isinstance(feature.domain, OtherValues | None)
        count, seed = distinct_span(feature).least, int(self._style.random(path, "patterns").integers(2**63))
        return fitting_strings(pool, feature.string_constraints, is_free, count, seed, self._style.is_csv)

    def _special(self, feature: CompiledFeature) -> Pool | None:
        path, domain = feature.path, feature.domain
        count, as_text = distinct_span(feature).least, feature.kind is Kind.BYTES
        if feature.kind is Kind.INT and feature.logical_type is not None:
            return counted_pool(feature, self._demands.span((path, VALUE)), count)
        if feature.kind is Kind.FLOAT and (feature.logical_type or feature.decimal_constraints):
            return decimal_pool(feature, count)
        if isinstance(domain, StringValues) and domain.values:
            return self._strings(domain, count)
        if feature.time_constraints is not None:
            span, random = self._demands.span((path, VALUE)), self._style.random(path, "times")
            if (times := bounded_times(feature, span, count, random)) is not None:
                return times
        if isinstance(domain, BoolValues) and as_text:
            return self._listed(domain.words)
        if isinstance(domain, BoolValues) and feature.kind is Kind.FLOAT:
            return pools.listed(to_arrow(np.array([0, 1], np.float32)))
        if isinstance(domain, TimeValues):
            return time_pool(domain, as_text, count, self._style.random(path, "times"))
        if isinstance(domain, ImageValues):
            pool, are_real = image_pool(domain, count, self._style.holds_bytes)
            if not are_real:
                cause = "max_image_byte_size is too small" if self._style.holds_bytes else "the format holds only text"
                text = f"the values of {dotted(path)!r} pass as images but cannot be decoded, since {cause}"
                warnings.warn(text, Notice, stacklevel=2)
            return pool
        return None

    def _strings(self, domain: StringValues, count: int) -> Pool:
        if domain not in self._shared:
            self._shared[domain] = self._listed(domain.values)
        pool = self._shared[domain]
        if (lacking := count - pool.size) <= 0:
            return pool
        # Only min_domain_mass can let these in. They come last, and are never drawn again.
        known = set(domain.values)
        others = [word for number in range(lacking + len(known)) if (word := f"other_{number}") not in known]
        return pool.after(pools.texts(others[:lacking]))._replace(size=pool.size)

    def _listed(self, words: Iterable[str]) -> Pool:
        writable = [word for word in dict.fromkeys(words) if word or not self._style.is_csv]
        return pools.listed(pools.texts(writable or [""]))

    def _integers(self, feature: CompiledFeature) -> Pool:
        span = self._demands.span((feature.path, VALUE))
        usual = pools.usual_range(span, distinct_span(feature).least)
        pool = pools.integers(usual)
        if feature.unique_constraints is not None:
            return pool
        stated = feature.domain if isinstance(feature.domain, IntValues) else IntValues()
        return pool.after(pools.integer_edges(span, usual, stated, self._style.extremes))

    def _floats(self, feature: CompiledFeature) -> Pool:
        domain = feature.domain if isinstance(feature.domain, FloatValues) else FloatValues()
        if domain.is_categorical or feature.unique_constraints is not None:
            return pools.distinct_floats(domain, max(distinct_span(feature).least, _USUAL_CATEGORIES))
        return pools.floats(domain).after(pools.float_edges(domain, self._style.extremes))

    def _words(self, feature: CompiledFeature) -> Pool:
        prefix = _PREFIXES.get(feature.domain_field or "")
        pool = pools.words(prefix or f"{feature.name}_", distinct_span(feature).least)
        if self._style.extremes and prefix is None:
            return pool.after(pools.text_edges(with_empty=not self._style.is_csv))
        return pool


def distinct_span(feature: CompiledFeature) -> Multiples:
    """How many distinct values the feature may have."""
    unique = feature.unique_constraints or Bounds()
    return span_of(max(unique.min or 0, 0), unique.max, Multiples(0, 2**64))
