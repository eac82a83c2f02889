"""The compiled domains: which values a feature may have. Their fields have the names of the proto's.

`proto_name` is what messages call a domain. Floats are the float32 that the proto stores; see `as_written`.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tfmeta.proto import StringDomain

TIME_UNITS = {
    "UNIX_DAYS": "day",
    "UNIX_SECONDS": "s",
    "UNIX_MILLISECONDS": "ms",
    "UNIX_MICROSECONDS": "us",
    "UNIX_NANOSECONDS": "ns",
}
_UNITS_IN_A_DAY = {
    "UNIX_DAYS": 1,
    "UNIX_SECONDS": 86_400,
    "UNIX_MILLISECONDS": 86_400 * 10**3,
    "UNIX_MICROSECONDS": 86_400 * 10**6,
    "UNIX_NANOSECONDS": 86_400 * 10**9,
}


@dataclass(frozen=True, slots=True)
class IntValues:
    """Integers in a range."""

    proto_name: ClassVar = "IntDomain"
    min: int | None = None
    max: int | None = None
    is_categorical: bool = False


@dataclass(frozen=True, slots=True)
class FloatValues:
    """Numbers in a range. An `embedding_dim` above 0 divides the length of every innermost list."""

    proto_name: ClassVar = "FloatDomain"
    min: float | None = None
    max: float | None = None
    disallow_nan: bool | None = None
    disallow_inf: bool | None = None
    is_categorical: bool = False
    is_embedding: bool = False
    embedding_dim: int = 0


@dataclass(frozen=True)
class StringValues:
    """A list of strings. Features that share a named domain share one of these.

    A million strings take far longer to fetch than to serialize, so they stay `encoded` until `values` is read.
    """

    proto_name: ClassVar = "StringDomain"
    encoded: bytes = field(repr=False)

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(StringDomain.FromString(self.encoded).value[:])

    def may_contain(self, text: str) -> bool:
        """False if no value contains `text`. It does not decode the values."""
        return text.encode() in self.encoded

    def __reduce__(self) -> tuple[Any, ...]:
        return StringValues, (self.encoded,)


@dataclass(frozen=True, slots=True)
class BoolValues:
    """The numbers 0 and 1 or, in a BYTES feature, two words."""

    proto_name: ClassVar = "BoolDomain"
    true_value: str | None = None
    false_value: str | None = None

    @property
    def words(self) -> list[str]:
        """Those of the two words that are given."""
        return [word for word in (self.false_value, self.true_value) if word is not None]


@dataclass(frozen=True, slots=True)
class TimeValues:
    """Points in time, or times of day. `integer_format` is the name of one, such as "UNIX_DAYS"."""

    is_time_of_day: bool
    string_format: str | None = None
    integer_format: str | None = None

    @property
    def proto_name(self) -> str:
        return "TimeOfDayDomain" if self.is_time_of_day else "TimeDomain"

    @property
    def unit(self) -> str | None:
        """What the integer of a UNIX format counts, as a column names it. None for any other format."""
        return TIME_UNITS.get(self.integer_format or "")

    @property
    def units_in_a_day(self) -> int:
        """How much the integer of a UNIX format grows in a day."""
        return _UNITS_IN_A_DAY[str(self.integer_format)]


@dataclass(frozen=True, slots=True)
class ImageValues:
    """Encoded images."""

    proto_name: ClassVar = "ImageDomain"
    minimum_supported_image_fraction: float = 0.0
    max_image_byte_size: int | None = None


class CoverageLimits(NamedTuple):
    """How much of a text must be in its vocabulary."""

    min_coverage: float = 0.0
    min_avg_token_length: float = 0.0
    excluded_string_tokens: tuple[str, ...] = ()
    excluded_int_tokens: tuple[int, ...] = ()
    oov_string_tokens: tuple[str, ...] = ()


class TokenLimits(NamedTuple):
    """How often one token may occur in a sequence, and in what share of the sequences."""

    token: str | int
    min_per_sequence: int = 0
    max_per_sequence: int | None = None
    min_fraction_of_sequences: float = 0.0
    max_fraction_of_sequences: float = 1.0


class SequenceLimits(NamedTuple):
    """Bounds on the number of tokens in a sequence, not counting the excluded ones."""

    min_sequence_length: int = 0
    max_sequence_length: int | None = None
    excluded_string_value: tuple[str, ...] = ()
    excluded_int_value: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class LanguageValues:
    """Sequences of tokens, one a row."""

    proto_name: ClassVar = "NaturalLanguageDomain"
    vocabulary: str
    coverage: CoverageLimits
    token_constraints: tuple[TokenLimits, ...]
    sequence_length_constraints: SequenceLimits | None


@dataclass(frozen=True, slots=True)
class OtherValues:
    """A domain with no constraint of its own: struct, audio, video, content chunk, MID or URL."""

    proto_name: str


Domain = IntValues | FloatValues | StringValues | BoolValues | TimeValues | ImageValues | LanguageValues | OtherValues


def as_written(stored: float) -> float:
    """The shortest decimal that is stored as this float32: the 0.1 behind 0.10000000149."""
    return float(str(np.float32(stored)))


def lower_bound(stored: float) -> float:
    """A float32 minimum for doubles, which may meet it as stored or as written."""
    return min(stored, as_written(stored))


def upper_bound(stored: float) -> float:
    return max(stored, as_written(stored))
