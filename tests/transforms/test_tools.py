"""Transforms under lint, diff, export and generate."""

import pyarrow as pa
import pytest

import tfmeta
from tests.support import schema_of
from tests.transforms.support import LISTS, declared, feature, of_x, transform, xs
from tfmeta.schema.exporting import without_own_fields

WORDS = feature("x", "BYTES", LISTS)


@pytest.mark.parametrize(
    ("text", "severity", "words"),
    [
        (WORDS + transform("t", "x", "hash { buckets: 4 reserved: 0 }", "pad { length: 2 }"), "WARNING", "padding"),
        (WORDS + transform("t", "x", "vocabulary { reserved: 0 }", "pad { length: 2 }"), "WARNING", "padding"),
        (WORDS + transform("t", "x", 'vocabulary { value: "a" top_k: 3 }'), "WARNING", "do nothing"),
        (WORDS + feature("t", "INT") + transform("t", "x"), "WARNING", "hides"),
        (feature("x", "BYTES", "sensitive: true") + transform("t", "x", "vocabulary {}"), "WARNING", "sensitive"),
        (feature("x", "INT", "shape {}") + transform("t", "x", "fill { number: 0 }"), "WARNING", "refuses nulls"),
        (WORDS + transform("t", "x") * 2, "ERROR", "two transforms"),
        (WORDS + transform("t", "x", "z_score {}"), "ERROR", "takes numbers"),
        (WORDS + transform("t", "random()", key="sql"), "ERROR", "random"),
        (WORDS + transform("t", "x", *['vocabulary { name: "v" }'] * 2), "ERROR", "own ids"),
    ],
)
def test_lint(text, severity, words):
    found = [fault for fault in tfmeta.lint_schema(schema_of(text)) if "'t'" in fault.message]
    assert [(fault.severity, words in fault.message) for fault in found] == [(severity, True)]


def test_lint_passes_a_sound_schema_before_and_after_fit_and_notices_a_later_edit():
    text = WORDS + transform("t", "x", "vocabulary {}", "pad { length: 2 }")
    schema = schema_of(text + declared("d", 'dense_tensor { column_name: "t" shape { dim { size: 2 } } }'))
    fitted = tfmeta.fit(xs([["a"]]), schema)
    assert tfmeta.lint_schema(schema) == tfmeta.lint_schema(fitted) == []
    fitted.transform[0].step[0].vocabulary.min_count = 2
    assert ["not fitted" in fault.message for fault in tfmeta.lint_schema(fitted)] == [True]


def breaks(old, new):
    changes = tfmeta.diff_schemas(old, new)
    assert changes
    return any(change.breaking for change in changes)


@pytest.mark.parametrize(
    ("kind", "step", "before", "after", "is_breaking"),
    [
        pytest.param("BYTES", "vocabulary {}", list("aab"), list("aaabbc"), False, id="grown"),
        pytest.param("BYTES", "vocabulary {}", list("aab"), list("aaab"), False, id="other-counts"),
        pytest.param("BYTES", "vocabulary {}", list("aab"), list("abb"), True, id="reordered"),
        pytest.param("BYTES", "vocabulary {}", list("aab"), list("a"), True, id="shrunk"),
        pytest.param("BYTES", "vocabulary { oov_last: true }", list("aab"), list("aaabbc"), True, id="oov-moves"),
        pytest.param("INT", "z_score {}", [1, 3], [1, 5], True, id="scale"),
        pytest.param("INT", "bucketize { count: 2 }", [1, 3], [1, 5], True, id="boundary"),
        pytest.param("FLOAT", "log1p {}", [1.0], pa.array([1.0], pa.float32()), True, id="width"),
    ],
)
def test_diff_of_two_fits(kind, step, before, after, is_breaking):
    assert breaks(*(tfmeta.fit(xs(values), of_x(kind, step)) for values in (before, after))) is is_breaking


@pytest.mark.parametrize(
    ("old", "new", "is_breaking"),
    [
        (["hash { buckets: 4 }"], ["hash { buckets: 5 }"], True),
        (["hash { buckets: 4 }"], ["hash { buckets: 4 reserved: 1 }"], False),
        (["hash { buckets: 4 }"], ["hash { buckets: 4 }", "log1p {}"], True),
        (["vocabulary { top_k: 4 }"], ["vocabulary { top_k: 5 }"], False),
        (["vocabulary {}"], ["vocabulary { oov_buckets: 2 }"], True),
        (['vocabulary { value: "1" }'], ['vocabulary { value: ["1", "2"] }'], False),
        (['vocabulary { value: "1" }'], ['vocabulary { value: ["2", "1"] }'], True),
    ],
)
def test_diff_of_edited_steps(old, new, is_breaking):
    assert breaks(of_x("INT", *old), of_x("INT", *new)) is is_breaking


def test_fitting_is_safe_and_losing_the_fit_is_not():
    schema = of_x("FLOAT", "z_score {}", size="")
    fitted = tfmeta.fit(xs([[1.0]], pa.list_(pa.float32())), schema)
    assert (breaks(schema, fitted), breaks(fitted, schema)) == (False, True)


def test_diff_of_added_and_removed_transforms():
    text = feature("x", "INT") + transform("t", "x", "log1p {}")
    added = schema_of(text + transform("h", "x", "hash { buckets: 2 }"))
    assert (breaks(schema_of(text), added), breaks(added, schema_of(text))) == (False, True)
    scalar = feature("x", "INT", "presence { min_fraction: 1 } shape {}")
    assert breaks(schema_of(scalar), schema_of(scalar + transform("x", "x", "hash { buckets: 2 }")))


def test_export_leaves_out_the_tensors_that_read_transforms():
    text = WORDS + transform("x", "x", "vocabulary {}") + declared("d", 'varlen_sparse_tensor { column_name: "x" }')
    exported, left_out = without_own_fields(tfmeta.fit(xs([["a"]]), schema_of(text)))
    assert [each.field for each in left_out] == ["tensor 'd'", "transform 'x'", "fitted"]
    assert not exported.tensor_representation_group[""].tensor_representation


def test_generate_says_which_transforms_it_does_not_satisfy():
    with pytest.warns(tfmeta.Notice, match="transform 't' may refuse"):
        data = tfmeta.generate(of_x("INT", "z_score {}"), 5)
    assert tfmeta.validate(data, of_x("INT", "z_score {}")).ok
