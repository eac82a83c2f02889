"""From the evidence of all the data to findings. Tolerances are applied here, once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.paths import FeaturePath
from tfmeta.validation.compiled import Rules
from tfmeta.validation.rule import Rule, Totals
from tfmeta.validation.scan import Evidence
from tfmeta.validation.unknown_columns import new_column, with_unknown_columns
from tfmeta.validation.violations import LOW_FRACTION, Tally

NO_DATA = Anomaly((), "NO_DATA_IN_SPAN", "the data has no rows", hint="check the path, and the step that writes it")
STOPPED_EARLY = Unchecked((), "schema", "reading stopped at the first error, so later rows and totals are not checked")


def judge(rules: Rules, evidence: Evidence, rereadable: bool) -> list[Finding]:
    if not evidence.rows:
        return [NO_DATA]
    totals = _totals(rules, evidence, rereadable)
    bad_rows = dict(evidence.violations)

    def judged(each: Iterable[Rule]) -> Iterator[Finding]:
        for rule in each:
            state = evidence.states.get(rule.id) if evidence.states else None
            for found in rule.judge(rule.empty() if state is None else state, totals):
                if isinstance(found, Tally):
                    key = next(iter(found.causes)).anomaly_key
                    bad_rows[key] = bad_rows.get(key, Tally()).merge(found)
                else:
                    yield found

    of_features, of_dataset = list(judged(rules.judging_rules)), list(judged(rules.dataset_rules))
    contradictions = rules.contradictions_among(lambda feature: totals.counts(feature).batches > 0)
    findings = [*contradictions, *of_features, *_anomalies(bad_rows.values(), totals), *of_dataset]
    if not evidence.unknown_columns:
        return findings
    unknown = {path: tally.anomaly().examples for path, tally in evidence.unknown_columns.items()}
    return with_unknown_columns(findings, unknown, [path for path in rules.by_path if not totals.counts(path).batches])


def needs_cleared_rows(rules: Rules, evidence: Evidence, rereadable: bool) -> bool:
    """Whether the verdict blames rows that the prefilter cleared, and so cannot name."""
    if not (with_states := [rule for rule in rules.dataset_rules if rule.id in evidence.states]):
        return False
    totals = _totals(rules, evidence, rereadable)
    return any(rule.needs_cleared_rows(evidence.states[rule.id], totals) for rule in with_states)


def certain_anomalies(rules: Rules, evidence: Evidence) -> Iterator[Anomaly]:
    """The anomalies that no further rows could undo."""
    totals = _totals(rules, evidence, rereadable=True)
    contradictions = rules.contradictions_among(lambda feature: totals.counts(feature).batches > 0)
    yield from (finding for finding in contradictions if isinstance(finding, Anomaly))
    yield from _anomalies(evidence.violations.values(), totals)
    for path, tally in evidence.unknown_columns.items():
        yield new_column(path, None, tally.anomaly().examples)
    for rule_id, rule in rules.by_id.items():
        yield from rule.judge_so_far(evidence.states[rule_id] if rule_id in evidence.states else rule.empty(), totals)


def _totals(rules: Rules, evidence: Evidence, rereadable: bool) -> Totals:
    return Totals(
        evidence.rows,
        evidence.malformed_rows,
        evidence.violations,
        rules.leniency,
        rereadable,
        rules.feature_indexes,
        evidence.feature_counts.tolist(),
    )


def _anomalies(bad_rows: Iterable[Tally], totals: Totals) -> Iterator[Anomaly]:
    """Where a feature has no value at all, its nulls are not blamed row by row, unless a tensor needs them."""
    for tally in bad_rows:
        causes = frozenset(cause for cause in tally.causes if not cause.is_null or totals.counts(cause.feature).present)
        if causes:
            yield (tally if causes == tally.causes else replace(tally, causes=causes)).anomaly()


def one_of_each(anomalies: Iterable[Anomaly]) -> list[Anomaly]:
    """One anomaly for each feature, type and rule."""
    kept: dict[tuple[FeaturePath, str, str | None], Anomaly] = {}
    for anomaly in anomalies:
        key = anomaly.feature, anomaly.type, anomaly.rule
        kept[key] = _joined(kept[key], anomaly) if key in kept else anomaly
    return list(kept.values())


def _joined(first: Anomaly, second: Anomaly) -> Anomaly:
    # Rows that were tallied apart may overlap, so their number is known only where both blame the missing ones.
    same_rows = first.type == LOW_FRACTION or None in (first.count, second.count)
    blaming = first if first.count is not None or second.count is None else second
    return replace(
        blaming,
        message="; ".join(dict.fromkeys((first.message, second.message))),
        expected="; ".join(dict.fromkeys(filter(None, (first.expected, second.expected)))) or None,
        severity="ERROR" if "ERROR" in (first.severity, second.severity) else "WARNING",
        count=blaming.count if same_rows else None,
        tensor=second.tensor if first.tensor is None else first.tensor,
    )
