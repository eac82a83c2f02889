"""What fit learns from, how it extends, and the stored form of what it learned."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.support import command, schema_of
from tests.transforms.support import LISTS, feature, of_x, tensors, transform, words, xs


def test_the_first_invalid_row_is_named_or_all_are_skipped_in_every_pass(tmp_path):
    text = feature("x", "INT") + feature("gate", "INT", "int_domain { max: 0 }")
    schema = schema_of(text + transform("t", "x", "fill { statistic: MEAN }", "min_max {}"))
    pq.write_table(pa.table({"x": [0, 99, 4, None], "gate": [0, 1, 0, 0]}), path := tmp_path / "a.parquet")
    with pytest.raises(tfmeta.DataError, match=r"row 1.*'gate'"):
        tfmeta.fit(path, schema)
    with pytest.warns(tfmeta.Notice, match="skipped 1 of 4 rows"):
        fitted = tfmeta.fit(path, schema, on_invalid="skip")
    assert tensors(xs([4, None]), fitted)["t"].tolist() == [1, 0.5]


def test_a_later_pass_sees_every_row_of_files_that_lack_its_column(tmp_path):
    pq.write_table(pa.table({"x": [1, 3], "y": [0, 0]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"y": [0] * 6}), tmp_path / "b.parquet")
    text = feature("x", "INT") + feature("y", "INT") + transform("t", "x", "fill { statistic: MEAN }", "z_score {}")
    assert tensors(pa.table({"x": [3], "y": [0]}), tfmeta.fit(tmp_path, schema_of(text)))["t"].tolist() == [2]


def test_a_shared_vocabulary_waits_for_the_steps_before_each_of_its_uses():
    text = feature("x", "INT") + transform("raw", "x", 'vocabulary { name: "v" }')
    text += transform("cut", "x", "bucketize { count: 2 }", 'vocabulary { name: "v" }')
    assert tfmeta.vocabulary(tfmeta.fit(xs([1, 7]), schema_of(text)), "v")["count"].to_pylist() == [2, 1, 1]
    with pytest.raises(tfmeta.SchemaError, match="its own ids"):
        tfmeta.fit(xs([1]), of_x("INT", *['vocabulary { name: "v" }'] * 2))


def test_a_large_offset_costs_the_deviation_no_digits():
    data = xs([1e12 + step for step in (0.0, 2.0) * 50])
    assert tensors(data[:2], tfmeta.fit(data.to_reader(7), of_x("FLOAT", "z_score {}")))["t"].tolist() == [-1, 1]


def test_no_rows_and_numbers_that_overflow():
    with pytest.raises(tfmeta.DataError, match="no rows to fit transform 't'"):
        tfmeta.fit(xs([], pa.int64()), of_x("INT", "z_score {}"))
    with pytest.raises(tfmeta.DataError, match="'t' has values too large"):
        tfmeta.fit(xs([-1e308, 1e308]), of_x("FLOAT", "z_score {}"))


def test_an_edit_unfits_the_steps_from_there_on_and_no_others():
    fitted = tfmeta.fit(xs([[0, 4]]), of_x("INT", "clip { max: 9 }", "min_max {}", size=LISTS))
    fitted.transform[0].name = "renamed"
    fitted.transform[0].step.add().pad.length = 2
    assert tensors(xs([[1]]), fitted)["renamed"].tolist() == [[0.25, 0]]
    fitted.transform[0].step[0].clip.max = 2
    with pytest.raises(tfmeta.SchemaError, match=r"edited since.*fit"):
        tensors(xs([[1]]), fitted)


def test_extend_follows_a_raised_top_k_and_keeps_later_steps():
    fitted = tfmeta.fit(xs(list("aabbc")), of_x("BYTES", "vocabulary { top_k: 2 }", "min_max {}"))
    fitted.transform[0].step[0].vocabulary.top_k = 3
    grown = tfmeta.fit(xs(list("azzzy")).to_reader(), fitted, extend=True)
    assert tfmeta.vocabulary(grown, "t").to_pydict() == {"id": [2, 3, 4], "value": ["b", "a", "z"], "count": [2, 3, 3]}
    assert tensors(xs(list("bz")), grown)["t"].tolist() == [0.5, 1.5]


def test_extend_refuses_an_edit_that_would_move_ids():
    fitted = tfmeta.fit(xs(["a"]), of_x("BYTES", "vocabulary {}"))
    assert words(tfmeta.fit(xs([None], pa.string()), fitted, extend=True)) == ["a"]
    fitted.transform[0].step[0].vocabulary.reserved = 4
    with pytest.raises(tfmeta.UsageError, match="edited"):
        tfmeta.fit(xs(["a"]), fitted, extend=True)


def test_extend_fits_what_was_added_and_reaches_outside_its_environment():
    shared = 'vocabulary { name: "v" }'
    text = 'default_environment: ["A", "B"]' + feature("x", "BYTES") + feature("y", "BYTES", 'not_in_environment: "B"')
    fitted = tfmeta.fit(pa.table({"x": ["a"], "y": ["a"]}), schema_of(text + transform("y", "y", shared)))
    fitted.MergeFrom(schema_of(transform("t", "x", shared)))
    grown = tfmeta.fit(xs(["b"]), fitted, extend=True, environment="B")
    assert words(grown, "t") == words(grown, "y") == ["a", "b"]


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda fitted: setattr(fitted, "version", 2), "later tfmeta"),
        (lambda fitted: setattr(fitted.vocabulary[0], "text", b"a"), "damaged"),
        (lambda fitted: setattr(fitted.vocabulary[0], "size", 3), "damaged"),
        (lambda fitted: setattr(fitted.vocabulary[0], "counts", b"junk"), "damaged"),
        (lambda fitted: fitted.ClearField("vocabulary"), "damaged"),
        (lambda fitted: fitted.learned[1].number.pop(), "damaged"),
        (lambda fitted: setattr(fitted.input[0], "dtype", "complex"), "damaged"),
    ],
)
def test_a_damaged_fit_is_refused_until_it_is_fitted_again(damage, complaint):
    data = xs(["a", "b"])
    schema = tfmeta.fit(data, of_x("BYTES", "vocabulary {}", "z_score {}"))
    damage(schema.fitted)
    with pytest.raises(tfmeta.SchemaError, match=complaint):
        tensors(data, schema)
    assert tensors(data, tfmeta.fit(data, schema))["t"].tolist() == [1, -1]


def test_the_command_shows_what_was_learned_but_not_of_a_sensitive_feature(tmp_path):
    text = feature("x", "BYTES") + feature("pay", "INT", "sensitive: true") + feature("n", "INT")
    text += transform("t", "x", "vocabulary { top_k: 1 }") + transform("d", ["pay", "n"], "min_max {}")
    (tmp_path / "s.pbtxt").write_text(text)
    (tmp_path / "a.csv").write_text("x,pay,n\na,777,1\na,777,2\na,777,2\nb,888,5\n")
    shown = command("fit", "a.csv", "--schema", "s.pbtxt", "-o", "f.pb", cwd=tmp_path).stdout
    assert [part for part in ("dense int64 [?], 3 ids", "25% outside", "min 1, max 5") if part not in shown] == []
    assert "777" not in shown


@given(
    st.binary(max_size=12), st.lists(st.lists(st.sampled_from([b"\0", b"\xff", b"a" * 7])).map(b"".join), min_size=1)
)
def test_values_as_frequent_as_each_other_are_in_falling_order_of_their_bytes(start, ends):
    values = [start + end for end in ends]
    fitted = tfmeta.fit(xs(values, pa.binary()), of_x("BYTES", "vocabulary {}"))
    found = tfmeta.vocabulary(fitted, "t")["value"].cast(pa.binary()).to_pylist()
    assert found == sorted(set(values), key=lambda value: (values.count(value), value), reverse=True)
