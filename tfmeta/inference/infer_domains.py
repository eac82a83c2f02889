"""The domain that a column's values suggest, and bounds that its numbers meet."""

import math
import warnings
from collections.abc import Iterable
from itertools import count

import numpy as np

from tfmeta.columns import Kind
from tfmeta.columns.strings import parse_floats, parse_integers, strings_of
from tfmeta.errors import Notice
from tfmeta.paths import dotted, serialize_path
from tfmeta.proto import Feature, FloatDomain, IntDomain, Schema, TimeDomain
from tfmeta.schema.domains import TIME_UNITS, lower_bound, upper_bound
from tfmeta.statistics import custom
from tfmeta.statistics.stored import StoredFeature

MAX_DOMAIN_VALUES = 100

_TRUE_WORDS = {"TRUE", "true", "SET", "set", "1", ""}
_FALSE_WORDS = {"FALSE", "false", "CLEAR", "clear", "0"}


def infer_domain(stored: StoredFeature, feature: Feature, schema: Schema, taken: set[str]) -> None:
    """Give the feature a domain if its values suggest one. `taken` holds the names of shared domains, and grows."""
    if adopt_detected_domain(stored, feature):
        return
    if custom.OTHER_UNITS in stored.custom:
        declare_unit(stored, feature)
    elif stored.kind is Kind.BYTES:
        _infer_string_domain(stored, feature, schema, taken)
    elif stored.kind is Kind.INT and seen_range(stored, integers=True) in ((0, 1), (1, 1)):
        feature.bool_domain.SetInParent()
    elif stored.is_categorical:
        (feature.int_domain if stored.kind is Kind.INT else feature.float_domain).is_categorical = True


def declare_unit(stored: StoredFeature, feature: Feature) -> None:
    """Name one unit for times that shards store in several: the finest, unless some are too far off for it."""
    unit = stored.unit
    if unit == "ns" and max(map(abs, stored.range or (0,))) >= 2**63:
        unit = "us"
    name = next(name for name, own in TIME_UNITS.items() if own == unit)
    feature.time_domain.CopyFrom(TimeDomain(integer_format=name))


def adopt_detected_domain(stored: StoredFeature, feature: Feature) -> bool:
    """Give the feature the domain that TFDV's statistics name, as text such as `image_domain {}`. True if it did."""
    if not isinstance(text := stored.custom.get("domain_info"), str):
        return False
    from google.protobuf import text_format

    try:
        detected = text_format.Parse(text, Feature())
    except text_format.ParseError:
        return False
    if len(detected.ListFields()) != 1 or detected.WhichOneof("domain_info") is None:
        return False
    feature.MergeFrom(detected)
    return True


def _infer_string_domain(stored: StoredFeature, feature: Feature, schema: Schema, taken: set[str]) -> None:
    if stored.invalid_utf8_count or not stored.listed_counts:
        return
    if max(stored.unique or 0, len(stored.listed_counts)) > MAX_DOMAIN_VALUES:
        # The most frequent values settle most columns, and spare making a Python string of every value.
        if stored.counts_are_complete and _are_integers(stored.listed_counts) and _are_integers(stored.counts):
            feature.int_domain.SetInParent()
        return
    words = set(stored.counts)
    if not stored.counts_are_complete:
        if stored.unique_is_estimate or custom.TOO_LONG in words:
            return
        listing = f"list only {len(words)} of the {stored.unique} values of {dotted(stored.path)!r}"
        warnings.warn(f"the statistics {listing}; add the others to its domain", Notice, stacklevel=2)
    true, false = words & _TRUE_WORDS, words & _FALSE_WORDS
    if len(true) <= 1 and len(false) <= 1 and words == true | false:
        for field, word in (("true_value", true), ("false_value", false)):
            if word:
                setattr(feature.bool_domain, field, word.pop())
    elif _are_integers(words):
        feature.int_domain.SetInParent()
    else:
        name = serialize_path(stored.path)
        feature.domain = next(free for free in (f"{name}{n if n > 1 else ''}" for n in count(1)) if free not in taken)
        taken.add(feature.domain)
        schema.string_domain.add(name=feature.domain, value=sorted(words))


def _are_integers(words: Iterable[str]) -> bool:
    return bool(parse_integers(strings_of(list(words)))[1].all())


def add_range(stored: StoredFeature, feature: Feature) -> None:
    if stored.kind is Kind.BYTES or feature.WhichOneof("domain_info") not in (None, "int_domain", "float_domain"):
        return
    domain = feature.int_domain if stored.kind is Kind.INT else feature.float_domain
    ends = seen_range(stored, integers=stored.kind is Kind.INT)
    for field, end in zip(("min", "max"), ends or (), strict=False):
        if math.isfinite(end):
            move_bound(domain, field, end)


def seen_range(stored: StoredFeature, *, integers: bool) -> tuple[float, float] | None:
    """The least and greatest of the numbers, or of the strings read as numbers. None if they are not known."""
    if stored.range is not None:
        low, high = stored.range
        if stored.range_is_exact:
            return low, high
        return int(low) - int(math.ulp(low)) // 2, int(high) + int(math.ulp(high)) // 2
    if not stored.counts_are_complete or not stored.counts:
        return None
    numbers, parsed = (parse_integers if integers else parse_floats)(strings_of(list(stored.counts)))
    numbers = numbers[parsed & ~np.isnan(numbers)]
    return (numbers.min().item(), numbers.max().item()) if len(numbers) else None


def move_bound(domain: IntDomain | FloatDomain, field: str, end: float | None) -> None:
    """Make "min" or "max" the tightest bound that `end` meets, or unset it if there is none."""
    if end is None or (isinstance(domain, IntDomain) and not -(2**63) <= end < 2**63):
        domain.ClearField(field)
    else:
        setattr(domain, field, int(end) if isinstance(domain, IntDomain) else float32_bound(end, field))


def float32_bound(end: float, field: str) -> float:
    """The nearest float32 that the double `end` meets as a "min" or as a "max"."""
    with np.errstate(over="ignore"):
        bound = np.float32(end)
        is_met = lower_bound(float(bound)) <= end if field == "min" else upper_bound(float(bound)) >= end
        return float(bound if is_met else np.nextafter(bound, np.float32(-math.inf if field == "min" else math.inf)))
