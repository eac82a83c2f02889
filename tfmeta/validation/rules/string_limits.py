"""string_constraints: a pattern, and bounds on the length of each value."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from tfmeta._native.screen import Automaton, Form, Screen
from tfmeta.columns import Column, Kind, Mask
from tfmeta.columns.patterns import string_faults
from tfmeta.columns.strings import strings_of
from tfmeta.findings import Finding, Unchecked
from tfmeta.lazy import lazy
from tfmeta.schema.constraints import StringLimits
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext
from tfmeta.validation.rules.environments import left_out
from tfmeta.validation.rules.strings import listed_words
from tfmeta.validation.violations import CUSTOM, Cause, Violation, violation
from tfmeta.wording import counted

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule | Unchecked]:
    limits = feature.string_constraints
    if limits is not None and limits != StringLimits() and feature.kind is Kind.BYTES:
        yield left_out(feature, context, "string_constraints") or StringBounds(feature.path, limits)


@dataclass(frozen=True)
class StringBounds(FeatureRule):
    """Every value matches the pattern, and has a length within the bounds."""

    name = "string_constraints"
    limits: StringLimits

    @lazy
    def _causes(self) -> dict[str, Cause]:
        """By the field that asks for each."""
        pattern, shortest, longest = self.limits.pattern, self.limits.min_length, self.limits.max_length
        words = {}
        if pattern is not None:
            words["pattern"] = "text that does not match the pattern", f"text that matches {pattern}"
        if shortest:
            words["min_length"] = "text that is too short", f"at least {counted(shortest, 'character')}"
        if longest is not None:
            words["max_length"] = "text that is too long", f"at most {counted(longest, 'character')}"
        hint = "correct the values, or change string_constraints.{} in the schema"
        return {
            field: Cause(self.feature, CUSTOM, found, expected, hint.format(field), rule=field)
            for field, (found, expected) in words.items()
        }

    def _marks(self, strings: pa.Array) -> Iterator[tuple[Cause, Mask]]:
        faults = string_faults(strings, self.limits.pattern, self.limits.min_length, self.limits.max_length)
        return ((self._causes[field], marked) for field, marked in faults.items())

    def violations(self, column: Column) -> Iterator[Violation]:
        for cause, marked in self._marks(column.words) if column.value_count else ():
            if marked.any():
                yield from violation(cause, column, column.among_valid(column.per_value(marked)))

    def narrow(self, screen: Screen) -> bool:
        from tfmeta.columns.automata import automaton_of  # A schema without patterns must start quickly.

        limits = self.limits
        if (automaton := Automaton() if limits.pattern is None else automaton_of(limits.pattern)) is None:
            return False
        longest = sys.maxsize if limits.max_length is None else limits.max_length
        screen.limit_form(Form(automaton, limits.min_length or 0, longest))
        return True

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        words, complete = listed_words(stored)
        for cause, marked in self._marks(strings_of(words)):
            if marked.any():
                yield cause.in_statistics(f"one is {words[marked.argmax()]!r}")
            elif stored.invalid_utf8_count and cause.rule == "pattern":
                yield cause.in_statistics("one is not UTF-8")
            elif stored.value_count and (stored.invalid_utf8_count or not complete):
                yield cause.unsettled(self.name, "do not list every value")
