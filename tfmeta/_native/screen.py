"""Cheap tests that clear a whole column, so that masks are built only where something may be wrong."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core
from tfmeta._native.exporting import exported


class Automaton(NamedTuple):
    """The next state, as uint16, for each state and byte, and a byte for each state: whether it accepts. 0 is first."""

    moves: bytes = b""
    accepting: bytes = b""


@dataclass(frozen=True)
class Form:
    """Strings of at least `shortest` code points and at most `longest` bytes, which the automaton, if any, accepts."""

    automaton: Automaton
    shortest: int
    longest: int

    def compiled(self) -> Any:
        return core.WordSet.of_form(*self.automaton, self.shortest, self.longest)


class WordSet:
    """Strings to look values up in. Arrow's `is_in`, the fallback, hashes them all again at every call."""

    def __init__(self, values: Iterable[str] | pa.LargeBinaryArray) -> None:
        self.values = values if isinstance(values, pa.Array) else list(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return WordSet, (self.values,)

    @cached_property
    def compiled(self) -> Any:
        if core is None:
            return self._array()
        if isinstance(self.values, pa.Array):
            return core.WordSet.of_array(*self.values.__arrow_c_array__())
        return core.WordSet(self.values)

    def _array(self) -> pa.LargeBinaryArray:
        return self.values if isinstance(self.values, pa.Array) else pa.array(self.values, pa.large_binary())

    def intersection(self, other: "WordSet") -> "WordSet":
        words = self._array()
        return WordSet(words.filter(other.contains(words)))

    def of_form(self, form: Form) -> "WordSet":
        """Those of the words that have the form. It needs native code."""
        words = self._array()
        fitting = np.empty(len(words), np.bool_)
        form.compiled().mark_members(*words.__arrow_c_array__(), fitting)
        return self if fitting.all() else WordSet(words.filter(fitting))

    def contains(self, strings: pa.Array) -> NDArray[np.bool_]:
        """Which of the plain strings are in the set. What is said of a null means nothing."""
        if core is None:
            import pyarrow.compute as pc

            return np.array(pc.is_in(strings.cast(pa.large_binary()), self.compiled), np.bool_)
        members = np.empty(len(strings), np.bool_)
        self.compiled.mark_members(*strings.__arrow_c_array__(), members)
        return members


@dataclass
class Screen:
    """What a feature, flat or in plain lists, must meet to be clear. `kind` is a FeatureType; 0 clears all.

    Each rule of a feature narrows its screen through the `limit_` methods, which keep what earlier rules asked for.
    """

    kind: int = 0
    allows_nulls: bool = True
    allows_null_items: bool = True  # Only the screen of Parquet's pages sees this.
    needs_a_value: bool = False  # Rows that are null throughout are not cleared.
    shortest: int = 0
    longest: int = sys.maxsize
    least: int | None = None
    most: int | None = None
    low: float = -math.inf
    high: float = math.inf
    allows_nan: bool = True
    words: WordSet | None = None
    form: Form | None = None
    fields: "dict[str, tuple[int, Screen]]" = field(default_factory=dict)  # Of a struct, each with its feature's index.
    shapes: tuple[tuple[int, ...], ...] = ()  # That a tensor column must go with. Native code does not see these.
    logical: Any = None  # The LogicalType that the column must fit. Native code does not see that either.
    type_tests: tuple[Callable[[Any], bool], ...] = ()  # Nor these, which the column's type must pass.

    def limit_lengths(self, shortest: int, longest: int | None) -> None:
        self.shortest = max(self.shortest, min(shortest, sys.maxsize))
        if longest is not None:
            self.longest = min(self.longest, longest)

    def limit_integers(self, least: int | None, most: int | None) -> None:
        if least is not None:
            self.least = least if self.least is None else max(self.least, least)
        if most is not None:
            self.most = most if self.most is None else min(self.most, most)

    def limit_floats(self, low: float, high: float, allows_nan: bool, allows_infinity: bool) -> None:
        reach = math.inf if allows_infinity else sys.float_info.max
        self.low = max(self.low, -reach, low)
        self.high = min(self.high, reach, high)
        self.allows_nan &= allows_nan

    def limit_words(self, words: WordSet) -> None:
        self.words = words if self.words is None else self.words.intersection(words)

    def limit_form(self, form: Form) -> None:
        assert self.form is None, "a feature has one set of string_constraints"
        self.form = form

    def compiled_words(self) -> Any:
        """The strings that native code may clear, or None for all."""
        if self.words is None:
            return self.form and self.form.compiled()
        return (self.words if self.form is None else self.words.of_form(self.form)).compiled


class Screener:
    """The screens of a schema by column name, each with its feature's index in the feature counts."""

    def __init__(self, screens: Mapping[str, tuple[int, Screen]]) -> None:
        self._screens = screens
        self.compiled = None if core is None else core.Screener()
        if self.compiled is not None:
            for name, (feature_index, screen) in screens.items():
                self.compiled.add(name, feature_index, screen)

    def __reduce__(self) -> tuple[Any, ...]:
        return Screener, (self._screens,)

    def feature_index(self, path: Sequence[str]) -> int:
        index, screen = self._screens[path[0]]
        for name in path[1:]:
            index, screen = screen.fields[name]
        return index

    def sift(
        self, batch: pa.RecordBatch, feature_counts: NDArray[np.int64], excused: NDArray[np.int64] | None = None
    ) -> dict[str, NDArray[np.int64] | None]:
        """The columns that are not clear, each with its suspect rows in order, or None if all of it must be examined.

        For all but the latter, `feature_counts` gets (1, entries present, values).
        `excused` rows ascend, and may be null.
        """
        names = batch.schema.names
        if self.compiled is None or (capsules := exported(batch)) is None:
            return dict.fromkeys(names)
        unclear = self.compiled.sift(names, *capsules, feature_counts, 0 if excused is None else len(excused))
        if excused is None:
            return {name: rows and np.frombuffer(rows, np.int64) for name, rows in unclear.items()}
        only_excused = excused.tobytes()
        return {
            name: rows and np.setdiff1d(np.frombuffer(rows, np.int64), excused)
            for name, rows in unclear.items()
            if rows != only_excused
        }
