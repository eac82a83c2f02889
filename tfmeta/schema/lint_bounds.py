"""Pairs of bounds that leave no number between them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tfmeta.schema.domains import Domain, FloatValues, ImageValues, IntValues, LanguageValues, as_written
from tfmeta.schema.model import CompiledFeature, CompiledSchema

Fault = tuple[str, str]  # A message and a hint.

_ANY, _NOT_NEGATIVE, _POSITIVE, _SHARE = (-math.inf, math.inf), (0, math.inf), (1, math.inf), (0, 1)


class _Bound(NamedTuple):
    field: str = ""
    value: float | None = None

    def __str__(self) -> str:
        return f"{self.field} {self.value}"


def _pair(label: str, low: _Bound, high: _Bound, possible: tuple[float, float]) -> Iterator[Fault]:
    """The fault of a lower and an upper bound on a number that can only lie in the range `possible`."""
    least, greatest = possible
    if nan := [bound for bound in (low, high) if bound.value is not None and math.isnan(bound.value)]:
        yield f"{label} has {nan[0]}", "give it a number, or remove it"
    elif low.value is not None and low.value > greatest:
        yield f"{label} has {low}", "make it a share from 0 to 1"
    elif high.value is not None and high.value < least:
        yield f"{label} has {high}", f"make it at least {least}"
    elif low.value is not None and high.value is not None and low.value > high.value:
        yield f"{label} has {low}, above its {high}", "correct one of the two"


def dataset_bound_faults(schema: CompiledSchema) -> Iterator[Fault]:
    low, high = _Bound("min_examples_count", schema.row_count.min), _Bound("max_examples_count", schema.row_count.max)
    yield from _pair("dataset_constraints", low, high, _POSITIVE)
    for name, ratio in schema.row_ratios.items():
        low, high = _Bound("min_fraction_threshold", ratio.min), _Bound("max_fraction_threshold", ratio.max)
        yield from _pair(f"dataset_constraints.{name}", low, high, _NOT_NEGATIVE)


def feature_bound_faults(feature: CompiledFeature) -> Iterator[Fault]:
    """The faults of the feature's bounds outside its domain."""
    if unique := feature.unique_constraints:
        yield from _pair("unique_constraints", _Bound("min", unique.min), _Bound("max", unique.max), _POSITIVE)
    yield from _pair("distribution_constraints", _Bound("min_domain_mass", feature.min_domain_mass), _Bound(), _SHARE)
    for name, comparator in feature.comparators.items():
        for distance, threshold in comparator.thresholds.items():
            yield from _pair(f"{name}.{distance}", _Bound(), _Bound("threshold", threshold), _SHARE)


def domain_bound_faults(label: str, domain: Domain) -> Iterator[Fault]:
    if isinstance(domain, IntValues | FloatValues):
        yield from _fields(label, domain, "min", "max", _ANY)
    elif isinstance(domain, ImageValues):
        yield from _fields(label, domain, "minimum_supported_image_fraction", "", _SHARE)
        yield from _fields(label, domain, "", "max_image_byte_size", _NOT_NEGATIVE)
    elif isinstance(domain, LanguageValues):
        yield from _fields(f"{label}.coverage", domain.coverage, "min_coverage", "", _SHARE)
        yield from _fields(f"{label}.coverage", domain.coverage, "min_avg_token_length", "", _NOT_NEGATIVE)
        for use in domain.token_constraints:
            place = f"{label}.token_constraints"
            yield from _fields(place, use, "min_per_sequence", "max_per_sequence", _NOT_NEGATIVE)
            yield from _fields(place, use, "min_fraction_of_sequences", "max_fraction_of_sequences", _SHARE)
        if lengths := domain.sequence_length_constraints:
            place = f"{label}.sequence_length_constraints"
            yield from _fields(place, lengths, "min_sequence_length", "max_sequence_length", _NOT_NEGATIVE)


def _fields(label: str, holder: object, low: str, high: str, possible: tuple[float, float]) -> Iterator[Fault]:
    """As `_pair`, for two fields of a domain, whose floats are float32. "" stands for no field."""

    def bound(field: str) -> _Bound:
        value = getattr(holder, field) if field else None
        return _Bound(field, as_written(value) if isinstance(value, float) else value)

    return _pair(label, bound(low), bound(high), possible)
