"""Repairs to a feature's logical type and decimal_constraints."""

import math
from decimal import Decimal
from fractions import Fraction

from tfmeta.columns.decimals import possible_values
from tfmeta.findings import Anomaly
from tfmeta.inference.infer import feature_type
from tfmeta.proto import Feature
from tfmeta.statistics.stored import StoredFeature

DECIMAL_RULES = ("decimal_min", "decimal_max", "decimal_scale")


def drop_logical_type(feature: Feature, stored: StoredFeature) -> bool:
    """Keep a feature in use without its logical type, if its column still has its plain type. True if it did."""
    if not feature.logical_type or feature.type != feature_type(stored) or stored.unreadable_rows:
        return False
    feature.ClearField("logical_type")
    return True


def widen_decimals(anomaly: Anomaly, feature: Feature, stored: StoredFeature) -> None:
    """Loosen the limit that the anomaly is about. A later round finds any value that is still beyond it."""
    limits = feature.decimal_constraints
    if anomaly.rule == "decimal_scale":
        limits.scale = max([limits.scale + 1, *(_places(example.value) for example in anomaly.examples)])
        return
    is_max = anomaly.rule == "decimal_max"
    field, outward = ("max", 1) if is_max else ("min", -1)
    if stored.range is None or math.isinf(end := stored.range[is_max]):
        limits.ClearField(field)
        return
    if (Fraction(repr(end)) - Fraction(getattr(limits, field))) * outward <= 0:  # The statistics have rounded it.
        end = math.nextafter(float(possible_values(end)[is_max]), outward * math.inf)
    setattr(limits, field, f"{Decimal(repr(end)):f}".removesuffix(".0"))


def _places(value: object) -> int:
    """The digits after the point of an example's value. That of a sensitive feature has none to show."""
    if not isinstance(value, str | float) or not str(value)[-1:].isdigit():
        return 0
    return len(f"{Decimal(str(value)):f}".partition(".")[2].rstrip("0"))
