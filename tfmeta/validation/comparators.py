"""Drift, skew and row-count comparators: the demands that need a second data set."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from tfmeta.findings import Anomaly, Finding, Measurement, Unchecked
from tfmeta.paths import FeaturePath
from tfmeta.schema.model import Bounds, Comparator, CompiledFeature, CompiledSchema
from tfmeta.validation.concealing import CONCEALED_STATISTICS
from tfmeta.wording import CONTROL_NAMES, DISTANCE_NAMES, counted, listed, number, percent

if TYPE_CHECKING:
    from tfmeta.statistics.distances import Distance
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

Comparison = Literal["drift", "skew"]

# The type of measurement that each of TFDV's fields gives. That of a field of our own is its name in capitals.
_TFDV_DISTANCES = {
    "infinity_norm": "L_INFTY",
    "jensen_shannon_divergence": "JENSEN_SHANNON_DIVERGENCE",
    "normalized_abs_difference": "NORMALIZED_ABSOLUTE_DIFFERENCE",
}


def compared_features(schema: CompiledSchema, environment: str | None, kind: Comparison) -> frozenset[FeaturePath]:
    """The features whose statistics the drift, or the skew, comparators need on both sides."""
    return frozenset(
        feature.path for feature, of_kind, _ in _comparators(schema.features, environment) if of_kind == kind
    )


def idle_controls(schema: CompiledSchema, environment: str | None) -> dict[str, str]:
    """The controls that no comparator reads, each with the comparator that would."""
    kinds = {kind for _, kind, _ in _comparators(schema.features, environment)}
    readers = (
        ("previous", "drift_comparator", "drift" in kinds or "num_examples_drift_comparator" in schema.row_ratios),
        ("serving", "skew_comparator", "skew" in kinds),
        ("previous_version", "num_examples_version_comparator", "num_examples_version_comparator" in schema.row_ratios),
    )
    return {control: comparator for control, comparator, is_there in readers if not is_there}


def compare(
    schema: CompiledSchema,
    environment: str | None,
    current: StoredDataset | None,
    previous: StoredDataset | None,
    serving: StoredDataset | None,
    previous_version: StoredDataset | None,
) -> Iterator[Finding]:
    """Every measurement, every anomaly, and every comparator that could not apply."""
    for feature, kind, comparator in _comparators(schema.features, environment):
        control = previous if kind == "drift" else serving
        if not comparator.thresholds:
            yield Unchecked(feature.path, f"{kind}_comparator", "it sets no threshold")
        elif current is None or control is None:
            yield Unchecked(
                feature.path, f"{kind}_comparator", f"no {CONTROL_NAMES[kind]} data was given to compare with"
            )
        else:
            yield from _compare_feature(feature, kind, comparator, current, control)
    for field, name, control in (
        ("num_examples_drift_comparator", "previous data", previous),
        ("num_examples_version_comparator", "previous version", previous_version),
    ):
        if (bounds := schema.row_ratios.get(field)) is None:
            continue
        if current is None or control is None:
            yield Unchecked((), field, f"no {name} was given to compare with")
        elif current.rows:
            yield from _compare_rows(bounds, field, name, current.rows, control)


def _comparators(
    features: Iterable[CompiledFeature], environment: str | None
) -> Iterator[tuple[CompiledFeature, Comparison, Comparator]]:
    for feature in features:
        if feature.is_skipped or not feature.belongs_to(environment):
            continue
        if feature.drift_comparator is not None:
            yield feature, "drift", feature.drift_comparator
        if feature.skew_comparator is not None:
            yield feature, "skew", feature.skew_comparator
        if feature.children:
            yield from _comparators(feature.children, environment)


def _compare_feature(
    feature: CompiledFeature, kind: Comparison, comparator: Comparator, current: StoredDataset, control: StoredDataset
) -> Iterator[Finding]:
    from tfmeta.statistics.distances import Incomparable
    from tfmeta.statistics.drift import measure, missing_share

    path, name, role = feature.path, f"{kind}_comparator", CONTROL_NAMES[kind]
    mine, theirs = current.features.get(path), control.features.get(path)
    evidence = f"{counted(round(control.rows), 'row')} of {role} data"
    if control.parts > 1:
        evidence += f", merged from {control.parts:,} runs"

    def findings(field: str, distance: Distance) -> Iterator[Finding]:
        measured = Measurement(
            path,
            kind,
            _TFDV_DISTANCES.get(field, field.upper()),
            distance.value,
            comparator.thresholds[field],
            distance.shifts,
            distance.note,
            evidence,
        )
        yield measured
        if not measured.ok:
            yield _too_far(measured, field, distance.found, mine is not None and mine.is_categorical)

    fields = list(comparator.thresholds)
    if "missing_share" in fields and control.rows:  # It alone needs no values.
        fields.remove("missing_share")
        yield from findings("missing_share", missing_share(path, current, control))
    if not fields:
        return
    if mine is None or not mine.value_count:
        yield Unchecked(path, name, "the data has no values of the feature")
    elif feature.kind is not None and mine.kind is not feature.kind:
        yield Unchecked(path, name, f"the column is not of type {feature.kind.name}")
    elif theirs is None or not theirs.value_count:
        yield _control_missing(path, name, role, theirs)
    elif mine.is_concealed or theirs.is_concealed:
        yield Unchecked(path, name, f"{CONCEALED_STATISTICS}; compare data with data")
    else:
        for field in fields:
            try:
                yield from findings(field, measure(field, comparator, mine, theirs))
            except Incomparable as reason:
                yield Unchecked(path, f"{name}.{field}", str(reason))


def _control_missing(path: FeaturePath, name: str, role: str, control: StoredFeature | None) -> Anomaly:
    lack = "has no such column" if control is None else "has no values in this column"
    hint = f"add the feature to the {role} data, or remove the {name}"
    return Anomaly(path, "COMPARATOR_CONTROL_DATA_MISSING", f"the {role} data {lack}", hint=hint)


def _too_far(measured: Measurement, field: str, found: str | None, categorical: bool) -> Anomaly:
    distance, role = DISTANCE_NAMES[measured.type], CONTROL_NAMES[measured.kind]
    value = f"{measured.value:.3g}" if float(f"{measured.value:.3g}") > measured.threshold else repr(measured.value)
    message = f"the {distance} from the {role} data is {value}"
    moves = [
        f"{repr(shift.label[:60]) if categorical else shift.label} went from "
        f"{percent(shift.control_share)} to {percent(shift.share)} of the values"
        for shift in measured.shifts[:2]
        if shift.share != shift.control_share
    ]
    if found or moves:
        message += f": {found or listed(moves)}"
    hint = measured.note or f"find out what changed, or raise the threshold of {measured.kind}_comparator.{field}"
    expected = f"at most {number(measured.threshold)}"
    if field in _TFDV_DISTANCES:
        return Anomaly(measured.feature, f"COMPARATOR_{measured.type}_HIGH", message, expected=expected, hint=hint)
    expected += f", against {measured.evidence}"
    return Anomaly(measured.feature, "CUSTOM_VALIDATION", message, expected=expected, hint=hint, rule=field)


def _compare_rows(
    bounds: Bounds[float], field: str, name: str, rows: float, control: StoredDataset
) -> Iterator[Anomaly]:
    """A window counts with the mean of its parts' rows."""
    control_rows = control.rows / control.parts
    ratio = rows * control.parts / control.rows if control_rows else math.inf
    message = f"the data has {counted(round(rows), 'row')}, and the {name} has {round(control_rows):,}"
    if control.parts > 1:
        message += f" on average over {control.parts:,} runs"
    if control_rows:
        message += f": a ratio of {ratio:.4g}"
    hint = f"look for lost or repeated input, or change {field} in the schema"
    if bounds.min is not None and ratio < bounds.min:
        expected = f"a ratio of at least {number(bounds.min)}"
        yield Anomaly((), "COMPARATOR_LOW_NUM_EXAMPLES", message, expected=expected, hint=hint)
    if bounds.max is not None and ratio > bounds.max:
        expected = f"a ratio of at most {number(bounds.max)}"
        yield Anomaly((), "COMPARATOR_HIGH_NUM_EXAMPLES", message, expected=expected, hint=hint)
