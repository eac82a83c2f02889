"""Mistakes in a feature's logical_type and decimal_constraints."""

from collections.abc import Iterator

from tfmeta.columns import Kind
from tfmeta.schema.constraints import exact_number
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.model import CompiledFeature


def logical_faults(feature: CompiledFeature) -> Iterator[tuple[str, str]]:
    """The message and the hint of each."""
    yield from _of_logical_type(feature)
    yield from _of_decimal_constraints(feature)


def _of_logical_type(feature: CompiledFeature) -> Iterator[tuple[str, str]]:
    logical, domain = feature.logical_type, feature.domain
    if logical is None:
        return
    if feature.kind is not None and feature.kind is not logical.kind:
        message = f"its logical_type is {logical.name}, but its type is {feature.kind.name}"
        yield message, f"a {logical.name} has the type {logical.kind.name}"
    elif logical.unit is not None and isinstance(domain, TimeValues) and not _counts_in(domain, logical.unit):
        message = f"its {feature.domain_field} counts time in another way than its logical_type, {logical.name}"
        yield message, "keep one of the two; time_constraints can bound a logical type"


def _counts_in(domain: TimeValues, unit: str) -> bool:
    return not domain.is_time_of_day and domain.string_format is None and domain.unit in (None, unit)


def _of_decimal_constraints(feature: CompiledFeature) -> Iterator[tuple[str, str]]:
    if (limits := feature.decimal_constraints) is None:
        return
    if feature.kind not in (Kind.INT, Kind.FLOAT):
        yield "it has decimal_constraints, but is no number", "give it the type INT or FLOAT"
    stated = {name: text for name, text in (("min", limits.min), ("max", limits.max)) if text is not None}
    bounds = {name: exact_number(text) for name, text in stated.items()}
    for name, bound in bounds.items():
        if bound is None:
            message = f"the {name} of its decimal_constraints is {stated[name]!r}, which is no number"
            yield message, 'write it in digits, such as "999.99"'
    least, most = bounds.get("min"), bounds.get("max")
    if least is not None and most is not None and least > most:
        yield f"its decimal_constraints have the min {limits.min}, above the max {limits.max}", "swap the two"
    if limits.scale is not None and limits.scale < 0:
        yield f"the scale of its decimal_constraints is {limits.scale}", "give a number of digits, from 0 up"
