"""Bounds that the proto stores as float32, where a text or JSON file spells a number that float32 cannot hold."""

import math
import struct
from collections.abc import Iterable, Iterator

from tfmeta.findings import Anomaly
from tfmeta.paths import FeaturePath
from tfmeta.proto import Feature, FloatDomain, Schema
from tfmeta.schema.features import walk
from tfmeta.schema.forms import fields
from tfmeta.schema.forms.fields import Field, RoundedBound


def to_float32(number: float) -> float:
    """The nearest float32, or infinity. Protobuf's runtimes disagree just above the largest one."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def overflows(stored: float, written: str) -> bool:
    """Whether a finite number in the file has become infinite."""
    return math.isinf(stored) and "inf" not in written.lower()


def is_rounded(field: Field, number: float, written: str) -> bool:
    """Whether a float32 field changes the number. It does not change a float32's own spelling, to any digits."""
    stored = to_float32(number)
    if not math.isfinite(stored):
        return overflows(stored, written)
    if any(float(f"{stored:.{digits}g}") == number for digits in range(17, 0, -1)):
        return False
    return fields.shortest_float(field, stored) != number


def rounding_warnings(schema: Schema, bounds: Iterable[RoundedBound]) -> Iterator[Anomaly]:
    """A warning for each bound and each feature that it applies to."""
    for trail, written in bounds:
        *holders, stored = fields.along(schema, trail)
        field = fields.named(holders[-1].DESCRIPTOR, str(trail[-1]))
        label = f"{field.name} of the {holders[-1].DESCRIPTOR.name}"
        paths = [tuple(holder.name for holder in holders if isinstance(holder, Feature))]
        if isinstance(domain := holders[-1], FloatDomain):
            label = f"float_domain.{field.name}"
            if not paths[0]:
                label, paths = f"{field.name} of domain {domain.name!r}", _users(schema, domain.name)
        applied = fields.shortest_float(field, stored)
        message = f"{label} is {fields.clipped(written)}, which float32 cannot hold, so it is applied as {applied}"
        hint = _hint(field, stored, float(written.rstrip("fF")))
        yield from (Anomaly(path, "INVALID_DOMAIN_SPECIFICATION", message, "WARNING", hint=hint) for path in paths)


def _users(schema: Schema, name: str) -> list[FeaturePath]:
    """The features that have the shared domain, or else the schema as a whole."""
    sharing = ((path, feature) for path, feature in walk(schema.feature) if feature.HasField("domain"))
    return [path for path, feature in sharing if feature.domain == name] or [()]


def _hint(field: Field, stored: float, number: float) -> str:
    import numpy as np  # Loading a sound schema does not pay for it.

    direction = -stored if math.isinf(stored) else math.copysign(math.inf, number - stored)
    with np.errstate(over="ignore"):
        other = np.nextafter(np.float32(stored), np.float32(direction))
    below, above = (fields.shortest_float(field, neighbour) for neighbour in sorted([stored, float(other)]))
    return f"write {below} or {above}, which are the nearest that it holds"
