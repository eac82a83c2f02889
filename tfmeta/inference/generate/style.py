"""What every maker of values is told."""

import zlib
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from tfmeta.errors import SchemaError, UsageError
from tfmeta.paths import FeaturePath, dotted


@dataclass(frozen=True, slots=True)
class Style:
    """The choices that shape generated values. `extremes` adds awkward ones that the schema does not forbid.

    The rest is about the output. In CSV, empty text is a null, and a list of one string looks like a string.
    """

    seed: int
    extremes: bool = False
    holds_bytes: bool = True
    is_csv: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise UsageError(f"the seed must be a whole number from 0 up, not {self.seed!r}")

    def random(self, path: FeaturePath, purpose: object) -> np.random.Generator:
        """A stream of its own for each feature, so that adding one to the schema leaves the others as they were."""
        return np.random.default_rng([self.seed, zlib.crc32(ascii((path, purpose)).encode())])


def beyond_us(path: FeaturePath, reason: str) -> SchemaError:
    """The error for constraints that some data may meet, but that the generator cannot."""
    return SchemaError(f"cannot generate {dotted(path)!r}: {reason}" if path else f"cannot generate rows: {reason}")
