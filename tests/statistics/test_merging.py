"""Merged statistics are those of all the rows."""

import math

import numpy as np
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.statistics.reading import by_name, common, custom, ranked
from tests.support import schema_of
from tfmeta.cli.group import group


def of(values, schema="", **options):
    return tfmeta.compute_statistics(pa.table({"x": values}), schema_of(schema), **options)


def merged(*parts, **options):
    return by_name(tfmeta.merge_statistics([of(part, **options) for part in parts]))["x"]


def state_of(statistics):
    (state,) = [each for each in statistics.datasets[0].features[0].custom_stats if each.name == "tfmeta.state"]
    return state


def without_moments(statistics):
    """The statistics with no mean or deviation, and those apart, since they round by the order of the sums."""
    moments = []
    for feature in (each for dataset in statistics.datasets for each in dataset.features):
        if feature.HasField("num_stats"):
            moments += [feature.num_stats.mean, feature.num_stats.std_dev]
            feature.num_stats.mean = feature.num_stats.std_dev = 0
    return statistics, pytest.approx(moments, nan_ok=True, abs=1e-9)


def worst_rank_error(feature, values):
    edges = [bucket.high_value for bucket in feature.num_stats.histograms[1].buckets[:-1]]
    return max(abs(np.mean(values <= edge) - step / 10) for step, edge in enumerate(edges, 1))


FLOATS = st.floats(-1e3, 1e3) | st.sampled_from([math.nan, math.inf, -math.inf])
WORDS = st.sampled_from([b"", b"a", b"__BYTES_VALUE__", b"\xff", b"\xfe", b"y" * 2000, b"z" * 2000])
COLUMNS = {
    "count": (pa.int64(), st.integers(-5, 5)),
    "score": (pa.float64(), FLOATS),
    "word": (pa.binary(), WORDS),
    "grid": (
        pa.list_(pa.list_(pa.int8())),
        st.lists(st.none() | st.lists(st.none() | st.integers(0, 3), max_size=2), max_size=2),
    ),
    "user": (pa.struct({"land": pa.string()}), st.fixed_dictionaries({"land": st.sampled_from([None, "se", "no"])})),
}
ROWS = st.fixed_dictionaries({name: st.none() | values for name, (_, values) in COLUMNS.items()})
ARROW_SCHEMA = pa.schema({name: arrow_type for name, (arrow_type, _) in COLUMNS.items()})


@settings(max_examples=30)
@given(st.lists(st.lists(ROWS, min_size=1, max_size=6), min_size=2, max_size=4))
def test_a_merge_of_merges_equals_one_pass(parts):
    tables = [pa.Table.from_pylist(rows, ARROW_SCHEMA) for rows in parts]
    first, *others = map(tfmeta.compute_statistics, tables)
    found = tfmeta.merge_statistics([first, tfmeta.merge_statistics(others)], state=False)
    expected = tfmeta.compute_statistics(pa.concat_tables(tables), state=False)
    for statistics in (found, expected):  # Stand-ins break ties in another order than their values.
        words = by_name(statistics)["word"]
        by_name(statistics)["word"].custom_stats.add(name="ranked", str=str(sorted(ranked(words))))
        words.string_stats.ClearField("rank_histogram")
        words.string_stats.ClearField("top_values")
    (found, moments), (expected, close_to_moments) = without_moments(found), without_moments(expected)
    assert found == expected
    assert moments.expected == close_to_moments


@pytest.mark.parametrize("state", [True, False])
def test_counts_extremes_and_moments_are_exact(state):
    feature = merged([[2**60 + 1, 0], None], [[-4], []], pa.nulls(2), state=state)
    assert (common(feature).num_non_missing, common(feature).num_missing, common(feature).tot_num_values) == (3, 3, 3)
    assert (custom(feature)["tfmeta.min"], custom(feature)["tfmeta.max"]) == ("-4", str(2**60 + 1))
    numbers = merged([1.0, 2.0, math.nan], [0.0, 9.0], state=state).num_stats
    assert (numbers.mean, numbers.std_dev) == pytest.approx((3, math.sqrt(12.5)))
    assert (numbers.num_zeros, numbers.histograms[0].num_nan) == (1, 1)


def test_without_a_state_the_rest_is_marked():
    values = np.random.default_rng(0).lognormal(0, 1, 4000)
    feature = merged(values[:3000], values[3000:], state=False)
    assert custom(feature)["tfmeta.quantiles_are_estimates"] == 1
    assert worst_rank_error(feature, values) * len(values) <= custom(feature)["tfmeta.rank_error"]
    words = merged(np.arange(3000).astype(str), ["7"], state=False)
    assert (words.string_stats.unique, custom(words)["tfmeta.unique_is_estimate"]) == (3000, 1)
    assert ranked(merged(["a", "b"], ["b"], state=False)) == [("b", 2), ("a", 1)]


def test_a_running_total_keeps_its_quantiles_and_its_size_for_a_year():
    random = np.random.default_rng(0)
    days = [random.normal(day / 50, 1, 1500) for day in range(365)]
    total = of(days[0])
    for day in days[1:]:
        total = tfmeta.merge_statistics([total, of(day)])
        assert len(state_of(total).str) < 100_000
    feature, values = by_name(total)["x"], np.concatenate(days)
    assert worst_rank_error(feature, values) <= custom(feature)["tfmeta.rank_error"] / len(values) < 0.01


@pytest.mark.parametrize("prefix", [b"w" * 300, b"w" * 2000, b"\xff" * 300], ids=["long", "too-long", "not-utf8"])
def test_a_thousand_large_values_stay_exact_in_a_small_state(prefix):
    parts = [of([prefix + b"%d" % number for number in range(first, first + 1000)]) for first in (0, 600)]
    assert len(state_of(parts[0]).str) < 100_000
    feature = by_name(tfmeta.merge_statistics(parts))["x"]
    assert (feature.string_stats.unique, "tfmeta.unique_is_estimate" in custom(feature)) == (1600, False)
    assert [count for _, count in ranked(feature)] == [2] * 400 + [1] * 600


def test_a_value_counts_once_whether_a_part_is_exact_or_an_estimate():
    values = [b"\xff%d" % number for number in range(5500)]
    feature = merged(values, values[:500])
    assert (feature.string_stats.unique, custom(feature)["tfmeta.unique_is_estimate"]) == (5500, 1)


def test_many_distinct_values_are_estimated_and_frequent_ones_kept():
    parts = [np.append(np.arange(first, first + 20_000), [-1] * 50).astype(str) for first in (0, 10_000)]
    feature = merged(*parts)
    assert feature.string_stats.unique == pytest.approx(30_001, rel=0.05)
    assert (ranked(feature)[0], custom(feature)["tfmeta.frequency_error"]) == (("-1", 100), 2)


@pytest.mark.parametrize("state", [True, False])
def test_times_merge_in_the_finer_unit(state):
    first = tfmeta.merge_statistics([of(pa.array([2], pa.timestamp(unit)), state=state) for unit in ("s", "ms")])
    feature = by_name(tfmeta.merge_statistics([first, of(pa.array([3], pa.timestamp("s")))]))["x"]
    assert (custom(feature)["tfmeta.unit"], feature.num_stats.min, feature.num_stats.max) == ("ms", 2, 3000)
    assert feature.num_stats.median == 2000


def test_times_of_an_unknown_and_unlike_unit_give_a_notice():
    with pytest.warns(tfmeta.Notice, match="others do not say their unit"):
        merged([1_700_000_000], pa.array([1_700_000_000_000], pa.timestamp("ms")))


def test_a_day_of_whole_numbers_joins_the_floats():
    feature = by_name(tfmeta.merge_statistics([tfmeta.merge_statistics([of([1, 2]), of([0.5])]), of([4])]))["x"]
    assert (feature.type, feature.num_stats.mean, feature.num_stats.max) == (feature.FLOAT, 1.875, 4)
    assert custom(feature)["tfmeta.other_types"] == {"INT": 3}


def test_strings_and_numbers_give_a_notice():
    with pytest.warns(tfmeta.Notice, match="'x' is BYTES and INT in different statistics"):
        feature = merged([1, 2], ["a"])
    assert (feature.num_stats.mean, custom(feature)["tfmeta.other_types"]) == (1.5, {"BYTES": 1})


CATEGORICAL = 'feature { name: "x" type: INT int_domain { is_categorical: true } }'


@pytest.mark.parametrize("state", [True, False])
def test_numbers_stay_categorical_only_if_all_parts_counted_them(state):
    assert ranked(merged([1, 2], [2], schema=CATEGORICAL, state=state)) == [("2", 2), ("1", 1)]
    mixed = tfmeta.merge_statistics([of([1, 2], CATEGORICAL, state=state), of([6])])
    assert by_name(mixed)["x"].num_stats.mean == 3


def test_a_mean_that_cannot_be_known_is_an_error():
    with pytest.raises(tfmeta.UsageError, match="compute all of them with the same schema"):
        tfmeta.merge_statistics([of(np.arange(2000), CATEGORICAL, state=False), of([6])])


def test_what_a_schema_adds_merges_too():
    schema = schema_of("""
        feature { name: "ids" type: INT }  feature { name: "weights" type: FLOAT }
        feature { name: "picture" type: BYTES image_domain {} }
        feature { name: "text" type: BYTES natural_language_domain { token_constraints { string_value: "a" } } }
        sparse_feature { name: "bag" index_feature { name: "ids" } value_feature { name: "weights" } }""")
    table = pa.table(
        {
            "ids": [[1, 1], None, [1]],
            "weights": [[0.5], [0.5], [0.5]],
            "picture": [b"\x89PNG\r\n\x1a\n", b"?", b"??"],
            "text": [["a", "b"], ["a"], ["c"]],
        }
    )
    parts = [tfmeta.compute_statistics(part, schema) for part in (table[:1], table[1:])]
    assert tfmeta.merge_statistics(parts, state=False) == tfmeta.compute_statistics(table, schema, state=False)


def test_slices_merge_by_name_and_tell_of_a_part_without_them():
    parts = [of([10, 9], slice_by="x"), of([9], slice_by="x"), of([9])]
    with pytest.warns(tfmeta.Notice, match="some statistics have no slices"):
        datasets = tfmeta.merge_statistics(parts).datasets
    assert [(each.name, each.num_examples) for each in datasets] == [("All Examples", 4), ("x_9", 2), ("x_10", 1)]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        pytest.param(lambda text: text[:-8], "is damaged", id="cut-short"),
        pytest.param(lambda text: text[:30] + "AAAA" + text[34:], "is damaged", id="changed"),
        pytest.param(lambda text: "", "is damaged", id="empty"),
        pytest.param(lambda text: "1:é", "is damaged", id="not-base64"),
        pytest.param(lambda text: state_of(of([1.0])).str, "is damaged", id="of-other-rows"),
        pytest.param(lambda text: "2" + text[1:], "has version 2.*upgrade tfmeta", id="later-version"),
    ],
)
def test_a_damaged_state_is_an_error_that_names_its_file(damage, said, tmp_path):
    statistics, path = of([1.0, 2.0]), tmp_path / "day.pb"
    state_of(statistics).str = damage(state_of(statistics).str)
    tfmeta.save_statistics(statistics, path)
    schema = schema_of('feature { name: "x" type: FLOAT drift_comparator { mean_change { threshold: 1 } } }')
    with pytest.raises(tfmeta.ReadError, match=f"day.pb: the .*state of 'x' {said}"):
        tfmeta.merge_statistics([of([1.0]), path])
    with pytest.raises(tfmeta.ReadError, match=f"day.pb: the .*state of 'x' {said}"):
        tfmeta.validate(pa.table({"x": [1.0]}), schema, previous=path)
    assert CliRunner().invoke(group, ["stats", str(path), "--no-state", "-o", str(tmp_path / "bare.pb")]).exit_code == 0
    assert tfmeta.load_statistics(tmp_path / "bare.pb") == of([1.0, 2.0], state=False)


def test_files_globs_and_folders_in_every_form(tmp_path):
    for number, extension in enumerate(["pb", "pbtxt", "json"]):
        tfmeta.save_statistics(of([number]), tmp_path / "days" / f"{number}.{extension}")
    expected = tfmeta.merge_statistics(of([number]) for number in range(3))
    assert tfmeta.merge_statistics(tmp_path / "days") == expected
    done = CliRunner().invoke(group, ["stats", str(tmp_path / "days" / "*"), "-o", str(tmp_path / "all.pb")])
    assert (done.exit_code, tfmeta.load_statistics(tmp_path / "all.pb")) == (0, expected)


def test_nothing_and_data_are_refused(tmp_path):
    with pytest.raises(tfmeta.UsageError, match="no statistics to merge"):
        tfmeta.merge_statistics([])
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    with pytest.raises(tfmeta.ReadError, match=r"a\.csv"):
        tfmeta.merge_statistics([of([1]), tmp_path / "a.csv"])


def test_without_a_state_a_frequent_number_stays_the_median():
    values = [0.1] * 30 + [0.5] * 60 + [0.9] * 10
    assert merged(values, values, state=False).num_stats.median == 0.5
