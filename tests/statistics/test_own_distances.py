"""The comparators that TFDV lacks, and windows of control data."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.support import schema_of


def table(values):
    return pa.table({"x": values})


def stored(values, **options):
    return tfmeta.compute_statistics(table(values), **options)


def schema(*fields, kind="FLOAT", threshold=0.1, more=""):
    limits = " ".join(f"{field} {{ threshold: {threshold} }}" for field in fields)
    return schema_of(f'feature {{ name: "x" type: {kind} drift_comparator {{ {limits} }} {more} }}')


def distance(field, data, previous, **settings):
    (measured,) = tfmeta.validate(data, schema(field, **settings), previous=previous).drift
    return measured.value


def plain_ks(values, control):
    return max(abs(np.mean(np.less_equal(values, x)) - np.mean(np.less_equal(control, x))) for x in [*values, *control])


def plain_psi(values, control):
    edges = np.quantile(control, np.arange(1, 10) / 10)
    p, q = (
        np.maximum(np.bincount(edges.searchsorted(side), minlength=10) / len(side), 1e-4) for side in (values, control)
    )
    return np.sum((p - q) * np.log(p / q))


NUMBERS = st.lists(st.integers(0, 30).map(math.sqrt), min_size=1, max_size=30)


@settings(max_examples=30)
@given(NUMBERS, NUMBERS)
def test_kolmogorov_smirnov_of_few_numbers_is_exact(values, control):
    assert distance("kolmogorov_smirnov", table(values), stored(control)) == pytest.approx(plain_ks(values, control))


@pytest.mark.parametrize("state", [True, False])
@pytest.mark.parametrize("rows", [37, 20_000])
def test_population_stability_of_numbers(rows, state):
    random = np.random.default_rng(0)
    values, control = random.lognormal(0.3, 1, 9000), random.lognormal(0, 1, rows)
    if state or rows > 100:
        found = distance("population_stability", table(values), stored(control, state=state))
        assert found == pytest.approx(plain_psi(values, control), rel=0.1)
    (measured,) = tfmeta.validate(
        table(values), schema("population_stability"), previous=stored(control, state=state)
    ).drift
    assert (measured.note is None) == state


def test_population_stability_of_cut_lists_sees_a_new_value_and_no_other_drift():
    random = np.random.default_rng(0)
    control, values = (random.integers(0, 5000, 20_000).astype("U8") for _ in range(2))
    assert distance("population_stability", table(values), stored(control), kind="BYTES") < 0.05
    values[:2000] = "unknown"
    assert distance("population_stability", table(values), stored(control), kind="BYTES") > 0.4


def test_float32_and_float64_of_the_same_numbers_do_not_drift():
    assert distance("kolmogorov_smirnov", table(pa.array([0.1, 0.2], pa.float32())), stored([0.1, 0.2])) == 0


@pytest.mark.parametrize("field", ["kolmogorov_smirnov", "population_stability", "mean_change"])
@pytest.mark.parametrize("domain", ["", "time_domain { integer_format: UNIX_SECONDS }"])
def test_the_same_times_in_other_units_do_not_drift(field, domain):
    seconds = pa.array(range(1_700_000_000, 1_700_000_020), pa.timestamp("s"))
    milliseconds = stored(seconds.cast(pa.timestamp("ms")))
    assert distance(field, milliseconds, stored(seconds), kind="INT", more=domain) == pytest.approx(0)


def test_missing_share_needs_no_values_and_meets_its_threshold():
    assert distance("missing_share", pa.table({"y": [1]}), table([1.0, None])) == 0.5
    assert distance("missing_share", table([1.0, None]), pa.table({"y": [1]})) == 0.5
    assert distance("missing_share", table([None] * 4 + [1.0] * 6), stored([None] * 3 + [1.0] * 7)) == 0.1


@pytest.mark.parametrize(
    ("field", "values", "previous", "reason"),
    [
        ("kolmogorov_smirnov", [1.0], lambda: stored([1.0], state=False), "no state"),
        ("kolmogorov_smirnov", [1.0], lambda: [stored([1.0]), stored([2.0], state=False)], "no state"),
        ("kolmogorov_smirnov", [math.nan], lambda: stored([1.0]), "only NaN"),
        ("kolmogorov_smirnov", [2**62], lambda: stored([2**62 + 9]), "too close together"),
        ("kolmogorov_smirnov", ["a"], lambda: stored(["a"]), "compares numbers"),
        ("mean_change", [1.0], lambda: stored([-0.3, 0.1, 0.2]), "is 0"),
        ("mean_change", [math.inf], lambda: stored([1.0]), "infinity"),
    ],
)
def test_what_cannot_be_measured_is_unchecked(field, values, previous, reason):
    kind = {float: "FLOAT", int: "INT", str: "BYTES"}[type(values[0])]
    report = tfmeta.validate(table(values), schema(field, kind=kind), previous=previous())
    assert [(each.constraint, reason in each.reason) for each in report.unchecked] == [
        (f"drift_comparator.{field}", True)
    ]
    assert report.drift == []


def test_each_alarm_has_its_rule_its_evidence_and_the_features_own_units():
    fields = ["kolmogorov_smirnov", "population_stability", "missing_share", "mean_change"]
    report = tfmeta.validate(table([1250.0, None]), schema(*fields), previous=[stored([12.5]), stored([12.5, 12.5])])
    assert {anomaly.rule: anomaly.message.partition(": ")[2] for anomaly in report.anomalies} == {
        "kolmogorov_smirnov": "0% of the values are at most 12.5, against 100%; the median is 1,250, against 12.5",
        "population_stability": "0% of the values are at most 12.5, against 100%; the median is 1,250, against 12.5",
        "missing_share": "the feature is missing from 50% of the rows, against 0%",
        "mean_change": "the mean is 1,250, against 12.5",
    }
    assert {each.expected for each in report.anomalies} == {
        "at most 0.1, against 3 rows of previous data, merged from 2 runs"
    }
    assert {(each["type"], each["rule"]) for each in report.to_dict()["anomalies"]} == {
        ("CUSTOM_VALIDATION", f) for f in fields
    }
    assert len(report.to_proto().drift_skew_info[0].drift_measurements) == 4
    assert "CUSTOM_VALIDATION (mean_change)" in str(report)


def test_a_window_is_its_merge_and_its_mean_rows(tmp_path):
    for day, values in enumerate([[1.0], [2.0] * 5]):
        tfmeta.save_statistics(stored(values), tmp_path / f"{day}.pb")
    against = schema("mean_change")
    against.dataset_constraints.num_examples_drift_comparator.min_fraction_threshold = 1
    for previous in (tmp_path, str(tmp_path / "*.pb"), sorted(tmp_path.iterdir())):
        report = tfmeta.validate(table([2.0] * 2), against, previous=previous)
        assert report.drift[0].value == pytest.approx(1 / 11)
        assert [each.message for each in report.anomalies] == [
            "the data has 2 rows, and the previous data has 3 on average over 2 runs: a ratio of 0.6667"
        ]


def test_the_schema_tools_know_them():
    warned = tfmeta.lint_schema(schema("mean_change", "missing_share", "population_stability", kind="BYTES"))
    assert [each.message for each in warned] == [
        "drift_comparator.mean_change cannot apply, since the feature is not numeric"
    ]
    loose, tight = (schema("kolmogorov_smirnov", threshold=threshold) for threshold in (0.2, 0.1))
    assert [
        [change.breaking for change in tfmeta.diff_schemas(*pair)] for pair in ((loose, tight), (tight, loose))
    ] == [[True], [False]]
