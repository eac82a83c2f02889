"""From the evidence of all the data to findings. Tolerances are applied here, once."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.paths import FeaturePath
from tfmeta.validation.dataset import NO_DATA, judge_size, likely_match, new_column
from tfmeta.validation.evidence import Evidence, FeatureEvidence, Tally
from tfmeta.validation.plan import FeaturePlan
from tfmeta.validation.presence import (
    LOW_FRACTION,
    MISSING,
    MISSING_COLUMN,
    NOT_PRESENT,
    WRONG_TYPE,
    out_of_environment,
)
from tfmeta.validation.rules import UNKNOWN, Rules
from tfmeta.validation.sizes import BAD_SHAPE

STOPPED_EARLY = Unchecked((), "schema", "reading stopped at the first error, so later rows and totals are not checked")
_NONE_SO_FAR = "the rows that were read have no such column"


def judge(rules: Rules, evidence: Evidence, max_examples: int, rereadable: bool) -> Iterator[Finding]:
    if not evidence.rows:
        yield NO_DATA
        return
    yield from rules.contradictions_among(lambda plan: bool(evidence.feature_counts[plan.line, 0]))
    verdict = _Verdict(evidence, max_examples)
    yield from verdict.among(rules.plans, (), evidence.rows - evidence.malformed_rows)
    yield from (tally.anomaly() for tally in verdict.violations.values())
    for joint in rules.joint:
        yield from joint.judge(evidence.labelled.get((), {}), rereadable)
    yield from judge_size(evidence.rows, *rules.row_limits)


def certain_anomalies(rules: Rules, evidence: Evidence) -> Iterator[Anomaly]:
    """What no further data could make good."""
    contradictions = rules.contradictions_among(lambda plan: bool(evidence.feature_counts[plan.line, 0]))
    yield from (finding for finding in contradictions if isinstance(finding, Anomaly))
    for (feature, anomaly_type), tally in evidence.violations.items():
        plan = rules.by_path.get(feature)
        if (
            plan is None
            or evidence.feature_counts[plan.line, 1]
            or any(cause.tensor is not None for cause in tally.causes)
        ):
            yield tally.anomaly()
        elif anomaly_type == LOW_FRACTION and plan.presence is not None:
            # Later rows settle which of these it is, so it is an error for certain only if each of them is.
            has_column = evidence.feature_counts[plan.line, 0]
            outcomes = [LOW_FRACTION, NOT_PRESENT] if has_column else [LOW_FRACTION, NOT_PRESENT, MISSING_COLUMN]
            if not any(rules.leniency.covers(feature, outcome) for outcome in outcomes):
                yield tally.anomaly() if has_column else replace(plan.presence.no_column(None), message=_NONE_SO_FAR)
        elif anomaly_type != BAD_SHAPE:
            yield tally.anomaly()
    for path, tallies in evidence.labelled.items():
        if UNKNOWN in tallies:
            yield new_column(path, None, tallies[UNKNOWN].anomaly().examples)
        yield from out_of_environment(tallies)


def judge_part(rules: Rules, evidence: Evidence) -> Iterator[Finding]:
    """The findings of a scan that stopped early."""
    yield from certain_anomalies(rules, evidence)
    yield STOPPED_EARLY


class _Verdict:
    """Judges features from the top down. `violations` is left with those that stand as they were tallied."""

    def __init__(self, evidence: Evidence, max_examples: int) -> None:
        self._evidence, self._max_examples = evidence, max_examples
        self._feature_counts: list[list[int]] = evidence.feature_counts.tolist()
        self.violations = dict(evidence.violations)
        self._unknown: dict[FeaturePath, list[str]] = {}
        for path, tallies in evidence.labelled.items():
            if UNKNOWN in tallies:
                self._unknown.setdefault(path[:-1], []).append(path[-1])

    def among(self, plans: Mapping[str, FeaturePlan | None], parent: FeaturePath, expected: int) -> Iterator[Finding]:
        unknown = sorted(self._unknown.get(parent, ()))
        absent = []
        for name, plan in plans.items():
            if plan is None:
                continue
            seen, present, values = self._feature_counts[plan.line]
            if present:
                yield from self._present(plan, expected, present, values)
                continue
            absent += [name] * (not seen)
            blamed = self._waive(plan)
            if plan.presence is not None and expected:
                yield (
                    plan.presence.never_present(blamed)
                    if seen
                    else plan.presence.no_column(likely_match(name, unknown))
                )
            if seen and plan.children:
                yield from self.among(plan.children, plan.path, 0)
        for name in unknown:
            examples = self._evidence.labelled[(*parent, name)][UNKNOWN].anomaly().examples
            yield new_column((*parent, name), likely_match(name, absent), examples)

    def _present(self, plan: FeaturePlan, expected: int, present: int, values: int) -> Iterator[Finding]:
        tallies = self._evidence.labelled.get(plan.path, {})
        evidence = FeatureEvidence(expected, present, values, tallies, self._evidence.distinct.get(plan.path))
        is_mistyped = not values and (plan.path, WRONG_TYPE) in self.violations
        for constraint in plan.structure if is_mistyped else plan.constraints:
            yield from constraint.judge(evidence)
        if plan.shape is not None and (odd := plan.shape.odd_layouts(tallies)):
            tally = self.violations.get((plan.path, BAD_SHAPE), Tally())
            for other in odd:
                tally = tally.merge(other, self._max_examples)
            self.violations[plan.path, BAD_SHAPE] = tally
        if plan.children or plan.path in self._unknown:
            yield from self.among(plan.children, plan.path, values)

    def _waive(self, plan: FeaturePlan) -> Anomaly | None:
        """A column without a value gets no other check, unless a tensor needs it. Returns the rows that lack it."""
        lacking = self._evidence.labelled.get(plan.path, {}).get(MISSING)
        for anomaly_type in (BAD_SHAPE, LOW_FRACTION):
            if (tally := self.violations.pop((plan.path, anomaly_type), None)) is None:
                continue
            if anomaly_type == LOW_FRACTION:
                lacking = tally
            if needs := frozenset(cause for cause in tally.causes if cause.tensor is not None):
                self.violations[plan.path, anomaly_type] = replace(tally, causes=needs)
        return None if lacking is None else lacking.anomaly()


def one_of_each(anomalies: Iterable[Anomaly]) -> list[Anomaly]:
    """One anomaly for each feature and type."""
    kept: dict[tuple[FeaturePath, str], Anomaly] = {}
    for anomaly in anomalies:
        first = kept.setdefault((anomaly.feature, anomaly.type), anomaly)
        if first is not anomaly:
            kept[anomaly.feature, anomaly.type] = _joined(first, anomaly)
    return list(kept.values())


def _joined(first: Anomaly, second: Anomaly) -> Anomaly:
    # Rows that were tallied apart may overlap, so their number is known only where both blame the missing ones.
    same_rows = first.type == LOW_FRACTION or None in (first.count, second.count)
    blaming = first if first.count is not None or second.count is None else second
    return replace(
        blaming,
        message="; ".join(dict.fromkeys((first.message, second.message))),
        expected="; ".join(dict.fromkeys(filter(None, (first.expected, second.expected)))) or None,
        count=blaming.count if same_rows else None,
        tensor=second.tensor if first.tensor is None else first.tensor,
    )
