"""What a step is, and the checks that several kinds share."""

import math
from dataclasses import replace
from typing import Any, ClassVar, Self

from tfmeta.schema.compiler import given
from tfmeta.transforms.lexicon import Lexicon
from tfmeta.transforms.measures import Measure
from tfmeta.transforms.values import STRINGS, UnsuitedError, Values, ValueType, holds, working_dtype
from tfmeta.wording import number

Learned = tuple[float, ...] | Lexicon

MAX_IDS = 2**63 - 1


class NotPlain(Exception):
    """A row is left to the way over whole arrays, which alone may refuse it."""


class Step:
    """One thing that is done to each value. A step is a frozen dataclass: it pickles, and threads share it.

    Most need only `parse`, `gives` and `apply`. One that learns from data also has `needs_fit` and what follows it.
    """

    name: ClassVar[str]  # That of its field in TransformStep.

    @classmethod
    def parse(cls, message: Any) -> Self:
        """The step that a message describes. Raises UnsuitedError."""
        return cls()

    def gives(self, taken: ValueType) -> ValueType:
        """The type of its results. Raises UnsuitedError for a type that it cannot take."""
        raise NotImplementedError

    def apply(self, values: Values) -> Values:
        """A result must not depend on other values. numpy's warnings are off, since null slots hold anything."""
        raise NotImplementedError

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        """Exactly what `apply` gives for the values of one row, as bytes, ints or floats. Or else raises NotPlain.

        Only a step that `replaces_nulls` is given None. A step without this method is merely slower in a server.
        """
        raise NotPlain

    def check_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        """`apply_plain`, where only the number of results matters."""
        return self.apply_plain(values, are_floats)

    @property
    def may_refuse(self) -> bool:
        """Whether some value of a type that it takes makes its row invalid."""
        return False

    @property
    def replaces_nulls(self) -> bool:
        return False

    @property
    def needs_fit(self) -> bool:
        return False

    def measure(self, values: Values) -> Measure:
        """What one batch tells of the data."""
        raise NotImplementedError

    def learn(self, measure: Any) -> Learned:
        """What to store, from the merged measure of at least one value."""
        raise NotImplementedError

    def fitted(self, learned: Any) -> Self:
        """The step with what it lacked filled in."""
        raise NotImplementedError

    def describe(self) -> str:
        """The numbers of a fitted step, for people."""
        return ""


def finite_field(message: Any, field: str) -> float | None:
    value: float | None = given(message, field)
    if value is not None and not math.isfinite(value):
        raise UnsuitedError(f"has the {field} {value}, which must be finite")
    return value


def count_field(message: Any, field: str, least: int, most: int = MAX_IDS) -> int:
    """A whole number within bounds. One that has no default must be set."""
    value: int = getattr(message, field)
    if least <= value <= most:
        return value
    if not message.HasField(field):
        raise UnsuitedError(f"needs the field {field}")
    bound = f"at least {least}" if value < least else f"at most {most:,}"
    raise UnsuitedError(f"has {field}: {value}, which must be {bound}")


def enum_name(message: Any, field: str) -> str:
    name: str = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number[getattr(message, field)].name
    return name


def require_numbers(taken: ValueType) -> None:
    if taken.dtype == STRINGS:
        raise UnsuitedError(f"takes numbers, but is given {taken}; to read numbers in text, derive them with sql")


def require_words(taken: ValueType) -> None:
    if taken.dtype.kind == "f":
        raise UnsuitedError(f"takes strings or integers, but is given {taken}; put a bucketize or a cast before it")


def with_constant(taken: ValueType, constant: float) -> ValueType:
    """The type of numbers among which a step puts a constant."""
    if not holds(working_dtype(taken.dtype), constant):
        raise UnsuitedError(f"keeps the dtype, and {taken.dtype} cannot hold {number(constant)}; put a cast before it")
    num_ids = None if taken.num_ids is None else max(taken.num_ids, int(constant) + 1)
    return replace(taken, num_ids=num_ids, constants=(*taken.constants, constant))


def shown(value: float | None) -> str:
    return f"{value:.6g}"
