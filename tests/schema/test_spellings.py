"""Numbers and escapes in schema files mean what they say, or the user is told."""

import json
import math
import warnings

import numpy as np
import pyarrow as pa
import pytest
from google.protobuf import json_format, text_format
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tfmeta.proto import Schema

SUM = 'feature { float_domain { max: %s } name: "sum" type: FLOAT }'
SUM_JSON = '{"feature": [{"floatDomain": {"max": %s}, "name": "sum", "type": "FLOAT"}]}'


def written(folder, content):
    (folder / "schema").write_text(content, encoding="utf-8")
    return folder / "schema"


def loaded_in_silence(path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return tfmeta.load_schema(path)


def rounded(path):
    return [found for found in tfmeta.lint_schema(path) if "float32" in found.message]


@pytest.mark.parametrize("template", [SUM, SUM_JSON], ids=["text", "json"])
@pytest.mark.parametrize(
    ("bound", "applied", "neighbours"),
    [
        ("999999.99", "1000000.0", "999999.94 or 1000000.0"),
        ("16777217", "16777216.0", "16777216.0 or 16777218.0"),
        ("-1e-50", "-0.0", "-1e-45 or -0.0"),
    ],
)
def test_a_bound_that_float32_changes_is_named(tmp_path, template, bound, applied, neighbours):
    path = written(tmp_path, template % bound)
    message = f"float_domain.max is {bound}, which float32 cannot hold, so it is applied as {applied}"
    with pytest.warns(tfmeta.Notice, match=f"feature 'sum': {message}; write {neighbours}"):
        tfmeta.load_schema(path)
    assert [(found.feature, found.severity, found.message) for found in tfmeta.lint_schema(path)] == [
        (("sum",), "WARNING", message)
    ]


@pytest.mark.parametrize(
    "route",
    [
        tfmeta.validate,
        tfmeta.read,
        tfmeta.materialize,
        tfmeta.compute_statistics,
        pytest.param(lambda data, path: tfmeta.update_schema(path, data), id="update_schema"),
        pytest.param(lambda data, path: tfmeta.Validator(path), id="Validator"),
        pytest.param(lambda data, path: tfmeta.generate(path, 1), id="generate"),
    ],
)
def test_every_route_gives_the_notice(tmp_path, route):
    with pytest.warns(tfmeta.Notice, match="'sum'.*999999.99"):
        route(pa.table({"sum": [1e6]}), written(tmp_path, SUM % "999999.99"))


@pytest.mark.parametrize(
    ("text", "features"),
    [
        ('feature { name: "s" struct_domain { feature { name: "x" float_domain { min: N } } } }', [("s", "x")]),
        (
            'float_domain { name: "d" max: N } feature { name: "a" domain: "d" } feature { name: "b" domain: "d" }',
            [("a",), ("b",)],
        ),
        ('float_domain { name: "unused" max: N }', [()]),
        ('feature {} feature { name: "i" image_domain { minimum_supported_image_fraction: N } }', [("i",)]),
        ('feature { name: "t" natural_language_domain { coverage { min_coverage: N } } }', [("t",)]),
        (
            'feature { name: "t" natural_language_domain { token_constraints { max_fraction_of_sequences: N } } }',
            [("t",)],
        ),
        ('feature { name: "double" presence { min_fraction: N } }', []),
    ],
)
def test_every_float32_field_is_traced_to_its_features(tmp_path, text, features):
    as_json = json_format.MessageToJson(text_format.Parse(text.replace("N", "0.5"), Schema()))
    for content in (text.replace("N", "0.99999999"), as_json.replace("0.5", "0.99999999")):
        assert [found.feature for found in rounded(written(tmp_path, content))] == features


def test_many_rounded_bounds_do_not_flood_the_terminal(tmp_path):
    path = written(tmp_path, "".join(SUM.replace("sum", f"f{number}") % "999999.99" for number in range(50)))
    with pytest.warns(tfmeta.Notice) as notices:
        tfmeta.load_schema(path)
    assert (len(notices), len(rounded(path))) == (11, 50)


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_float32s_own_spellings_pass_in_silence(tmp_path_factory, number):
    folder = tmp_path_factory.mktemp("own")
    for spelling in (str(np.float32(number)), f"{number:.9g}", f"{number:.12g}", repr(number)):
        for template in (SUM, SUM_JSON):
            assert loaded_in_silence(written(folder, template % spelling)).feature[0].float_domain.max == number


@pytest.mark.parametrize("bound", ["1e39", "-1e39", '"1e39"', "1e999", '"1e999"', "1" + "0" * 40])
def test_json_refuses_a_bound_that_would_become_infinite(tmp_path, bound):
    with pytest.raises(tfmeta.SchemaError, match="line 1: the max of 'sum' is too large for float32"):
        tfmeta.load_schema(written(tmp_path, SUM_JSON % bound))


@pytest.mark.parametrize("bound", ["1e39", "1e999"])
def test_text_says_that_a_bound_becomes_infinite(tmp_path, bound):
    with pytest.warns(tfmeta.Notice, match=f"'sum'.* is {bound}, .* applied as inf"):
        tfmeta.load_schema(written(tmp_path, SUM % bound))


@pytest.mark.parametrize("content", [SUM % "inf", SUM_JSON % '"Infinity"', SUM_JSON % "Infinity"])
def test_infinity_may_be_asked_for(tmp_path, content):
    assert loaded_in_silence(written(tmp_path, content)).feature[0].float_domain.max == math.inf


@pytest.mark.parametrize(
    ("document", "said"),
    [
        ({"floatDomain": [{"max": True}]}, "max needs a number"),
        ({"feature": [{"type": 2.5}]}, "type needs one of"),
        ({"feature": [{"type": 9}]}, "type needs one of"),
        ({"stringDomain": [{"value": ["a", 1]}]}, "value needs text in quotes, not 1"),
        ({"annotation": {"extraMetadata": [{"typeUrl": "x/y", "value": "no base64!"}]}}, "value needs text"),
    ],
)
def test_a_json_value_of_the_wrong_type_is_refused(tmp_path, document, said):
    with pytest.raises(tfmeta.SchemaError, match=f"line 1: {said}"):
        tfmeta.load_schema(written(tmp_path, json.dumps(document)))


@pytest.mark.parametrize(
    ("escaped", "name"),
    [
        (r"caf\u00e9", "café"),
        (r"\u00c3\u00a9", "Ã©"),
        (r"é\u4e2d\u6587\303\251", "é中文é"),
        (r"\U0001F600\ud83d\ude00", "😀😀"),
        (r"\\u00e9\\\u00e9", "\\u00e9\\é"),
        (r"\x9\x41\0\'\"", "\tA\0'\""),
        (r"C:\data", "C:\\data"),
    ],
)
def test_escapes_mean_the_same_on_every_protobuf(tmp_path, escaped, name):
    schema = loaded_in_silence(
        written(tmp_path, f'feature {{ name: "{escaped}" }} string_domain {{ value: "{escaped}" }}')
    )
    assert schema.feature[0].name == schema.string_domain[0].value[0] == name


@pytest.mark.parametrize("escaped", [r"\u00e", r"\ud83d", r"\U00110000", r"\U0000d800", r"\xg", r"\777", r"C:\users"])
def test_a_broken_escape_is_refused(tmp_path, escaped):
    with pytest.raises(tfmeta.SchemaError, match=r"line 1: .* has a broken escape"):
        tfmeta.load_schema(written(tmp_path, f'feature {{ name: "{escaped}" }}'))
