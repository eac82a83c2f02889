"""Unique and foreign keys.

A foreign key whose reference fits in memory judges each row as it comes. Any other key stores the keys of all rows,
and finds its offenders at the end; a job that sorts rows by it takes a pass first (`jobs/keys.py`).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from tfmeta._native.screen import Screen
from tfmeta.columns import Mask
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.io.batch import Batch
from tfmeta.io.request import expected_types
from tfmeta.paths import FeaturePath
from tfmeta.schema.constraints import CompiledForeignKey, CompiledUniqueKey
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.model import CompiledSchema
from tfmeta.validation.keys.offenders import MarkedRows, tally_of
from tfmeta.validation.keys.references import KnownKeys, unfit_reference
from tfmeta.validation.keys.search import KeySet, Offenders, absentees, repeats
from tfmeta.validation.keys.store import KeyOrigin, KeyStore
from tfmeta.validation.keys.values import BatchKeys, KeyPart
from tfmeta.validation.rule import FeatureRule, Rule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.violations import CUSTOM, Cause, Tally, Violation
from tfmeta.wording import counted, listed, percent

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset

CompiledKey = CompiledUniqueKey | CompiledForeignKey


def build(context: RuleContext) -> Iterator[Rule | Unchecked]:
    """Foreign keys are unchecked until `jobs.references` gives them their references."""
    schema = context.schema
    keys: tuple[CompiledKey, ...] = (*schema.unique_keys, *schema.foreign_keys)
    for key in keys:
        if reason := _why_unchecked(key, context):
            yield Unchecked((), key.name, reason)
        elif isinstance(key, CompiledForeignKey):
            yield without_reference(key)
        else:
            yield UniqueKey((), key, parts_of(key, schema))


def without_reference(key: CompiledForeignKey) -> Unchecked:
    return Unchecked((), key.name, f"its reference was not given; pass --reference {key.reference}=DATA")


def _why_unchecked(key: CompiledKey, context: RuleContext) -> str | None:
    for name in key.columns:
        feature = context.schema.by_path[name,]
        if feature.is_skipped:
            return f"it reads {name!r}, which is deprecated or not yet in use"
        if not feature.belongs_to(context.environment):
            return f"it reads {name!r}, which is not in the environment {context.environment!r}"
        if feature.kind is None:
            return f"it reads {name!r}, which has no type"
    return None


def parts_of(key: CompiledKey, schema: CompiledSchema) -> tuple[KeyPart, ...]:
    types, features = expected_types(schema), [schema.by_path[name,] for name in key.columns]
    return tuple(
        KeyPart(each.name, types[each.name], bool(each.time_constraints) and not isinstance(each.domain, TimeValues))
        for each in features
    )


@dataclass(slots=True)
class KeyState:
    """What is kept of the rows that have a key.

    Attributes:
        rows: How many there are.
        store: Their keys, if those are judged at the end.
        offenders: Otherwise, those that a key which tolerates some has found.
        are_times: Each value that `BatchKeys.are_times` had.
        misfits: Why the key could not be checked somewhere, each reason with the first file of which it is true.
        searched: For fail-fast, how many keys were stored at the last search for repeats.
        has_repeats: Whether that search found any.
    """

    rows: int = 0
    store: KeyStore = field(default_factory=KeyStore)
    offenders: Tally = field(default_factory=Tally)
    max_examples: int = 0
    are_times: set[tuple[bool, ...]] = field(default_factory=set)
    misfits: dict[str, str | None] = field(default_factory=dict)
    searched: int = 0
    has_repeats: bool = False


@dataclass(frozen=True)
class KeyRule(Rule):
    """What both kinds of key share. Rows with a null in any part are skipped."""

    key: CompiledKey
    parts: tuple[KeyPart, ...]
    ordinal: int = field(default=-1, kw_only=True)  # The user's name for it may also be that of one of our rules.

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def columns(self) -> list[FeaturePath]:
        return [(part.name,) for part in self.parts]

    @property
    def cause(self) -> Cause:
        raise NotImplementedError

    @property
    def is_judged_last(self) -> bool:
        """Whether its offenders are known only once all rows are read."""
        return True

    @property
    def marks_rows(self) -> bool:  # type: ignore[override]
        return not self.is_judged_last and self.key.min_fraction == 1

    def offenders(self, store: KeyStore) -> Iterator[Offenders]:
        raise NotImplementedError

    def empty(self) -> KeyState:
        return KeyState()

    def scan(self, batch: RuleBatch) -> Scanned:
        columns = list(map(batch.column, self.columns))
        misfits = {}
        for part, column in zip(self.parts, columns, strict=True):
            if misfit := part.misfit(column):
                return KeyState(misfits={f"{part.name!r} holds {misfit}": batch.source.file}), ()
            if part.has_several(column):
                misfits[f"{part.name!r} holds several values in a row"] = batch.source.file
        keys = BatchKeys(self.parts, columns)
        state, violations = self._scan_keys(keys, batch) if keys.count else (None, ())
        return replace(state or KeyState(), misfits=misfits) if misfits else state, violations

    def _scan_keys(self, keys: BatchKeys, batch: RuleBatch) -> Scanned:
        state = KeyState(keys.count, max_examples=batch.max_examples, are_times={keys.are_times})
        state.store.add(keys.keys(), KeyOrigin.of(batch.source, keys.rows))
        return state, ()

    def merge(self, earlier: KeyState, later: KeyState, rows_before: int) -> KeyState:
        earlier.rows += later.rows
        earlier.store.extend(later.store)
        earlier.offenders = earlier.offenders.merge(later.offenders, rows_before)
        earlier.max_examples = max(earlier.max_examples, later.max_examples)
        earlier.are_times |= later.are_times
        earlier.has_repeats |= later.has_repeats
        for reason, file in later.misfits.items():
            earlier.misfits.setdefault(reason, file)
        return earlier

    def judge(self, state: KeyState, totals: Totals) -> Iterator[Finding]:
        yield from self.unchecked(state)
        found = state.offenders
        if state.store.count:
            found = tally_of(self.offenders(state.store), state.store, self.parts, self.cause, state.max_examples)
        passed, least = state.rows - found.rows, self.key.min_fraction
        if passed < least * state.rows:
            share = f"{percent(passed / state.rows)} of the {counted(state.rows, 'row')} with a key pass"
            yield found.anomaly("" if least == 1 else f": {share}, but at least {percent(float(least))} must")

    def unchecked(self, state: KeyState) -> Iterator[Unchecked]:
        for reason, file in state.misfits.items():
            first = "" if file is None else f", first in {file}"
            yield Unchecked((), self.name, f"it is not checked where {reason}{first}")
        if len(state.are_times) > 1:
            reason = "times cannot be compared with the plain integers of other shards; give the feature a time_domain"
            yield Unchecked((), self.name, reason)

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        yield Unchecked((), self.name, "statistics do not hold the keys of rows")

    def marker(self, state: KeyState) -> KeyMarker:
        """From the state of all the data, what marks the offending rows in later passes."""
        return KeyMarker(self.cause, self.parts, MarkedRows(self.offenders(state.store), state.store))


@dataclass(frozen=True)
class UniqueKey(KeyRule):
    """No row has the key of an earlier one."""

    @property
    def cause(self) -> Cause:
        expected = f"no two rows with the same {listed(self.key.columns, len(self.parts))}"
        hint = "remove the repeats, or add to the key a column that tells these rows apart"
        found = f"the unique key {self.name!r} of an earlier row"
        return Cause((), CUSTOM, found, expected, hint, verb="repeat", rule=self.name)

    def offenders(self, store: KeyStore) -> Iterator[Offenders]:
        return repeats(store)

    def judge_so_far(self, state: KeyState, totals: Totals) -> Iterator[Anomaly]:
        """The keys are searched each time that they have doubled, so all searches take as long as two of the last."""
        if self.key.min_fraction < 1 or totals.leniency.lowers(self.cause):
            return
        if state.has_repeats or state.store.count > 2 * state.searched:
            found = tally_of(repeats(state.store), state.store, self.parts, self.cause, state.max_examples)
            state.searched, state.has_repeats = state.store.count, found.rows > 0
            if state.has_repeats:
                yield found.anomaly()


@dataclass(frozen=True)
class ForeignKey(KeyRule):
    """Each row's key is that of some row of a reference."""

    key: CompiledForeignKey
    known: KnownKeys

    @property
    def cause(self) -> Cause:
        own, theirs = (listed(names, len(names)) for names in (self.key.columns, self.key.reference_columns))
        expected = f"{own} to match {theirs} in some row of {self.key.reference!r}"
        hint = "check that the reference is complete, and as new as the data"
        return Cause((), CUSTOM, f"the foreign key {self.name!r}", expected, hint, verb="break", rule=self.name)

    @property
    def is_judged_last(self) -> bool:
        return self.known.in_memory is None

    def offenders(self, store: KeyStore) -> Iterator[Offenders]:
        assert self.known.on_disk is not None
        return absentees(store, self.known.on_disk)

    def _scan_keys(self, keys: BatchKeys, batch: RuleBatch) -> Scanned:
        if self.known.are_times not in (None, keys.are_times):
            cause = "one holds times where the other holds plain integers"
            raise unfit_reference(self.key, cause, "give the feature a time_domain, to say what those count")
        if self.known.in_memory is None:
            return super()._scan_keys(keys, batch)
        absent = _absent_rows(keys, self.known.in_memory)
        violations = [] if absent is None else [Violation(self.cause, absent, keys.value_at)]
        if self.key.min_fraction == 1:
            return batch.scanned(violations)
        return KeyState(keys.count, offenders=batch.tally(violations) if violations else Tally()), ()


@dataclass(frozen=True)
class ForeignKeyOfWords(ForeignKey, FeatureRule):
    """A foreign key of one BYTES feature that tolerates nothing. As that feature's rule, it keeps the prefilter."""

    reads_values = False  # It says itself where the column has another type.

    def narrow(self, screen: Screen) -> bool:
        if self.known.in_memory is None or self.known.in_memory.words is None:
            return False
        screen.limit_words(self.known.in_memory.words)
        screen.limit_lengths(1, 1)
        return True


def _absent_rows(keys: BatchKeys, known: KeySet) -> Mask | None:
    """Which rows have a key that is not known. None if none does."""
    words, codes = keys.coded()
    absent = ~known.contains(words)
    if codes is not None and absent.any():
        absent = absent.take(codes)
    if not absent.any():
        return None
    if keys.rows is None:
        return absent
    rows = np.zeros(keys.columns[0].size, np.bool_)
    rows[keys.rows] = absent
    return rows


@dataclass(frozen=True)
class KeyMarker:
    """Gives the violation of one key in any batch of the data, once a pass has found its offenders."""

    cause: Cause
    parts: tuple[KeyPart, ...]
    rows: MarkedRows

    def __call__(self, batch: Batch) -> list[Violation]:
        if (marked := self.rows.among(batch)) is None:
            return []
        columns = batch.columns()
        keys = BatchKeys(self.parts, [columns[part.name] for part in self.parts])
        return [Violation(self.cause, marked, keys.value_at)]
