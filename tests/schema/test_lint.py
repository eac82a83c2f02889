"""Finding faults in a schema without data."""

import json

import pytest
from hypothesis import given

import tfmeta
from tests.schema.messages import messages
from tests.schema.sound import sound_schemas
from tests.support import command, schema_of
from tfmeta.schema.compiler import compile_schema
from tfmeta.validation import compile_rules


def x(body, kind="INT"):
    return f'feature {{ name: "x" type: {kind} {body} }} '


def tensor(body, group=""):
    entry = f'tensor_representation {{ key: "t" value {{ {body} }} }}'
    return f'tensor_representation_group {{ key: "{group}" value {{ {entry} }} }} '


def dense(size, group=""):
    return tensor(f'dense_tensor {{ column_name: "x" shape {{ dim {{ size: {size} }} }} }}', group)


def language(body):
    return x(f"natural_language_domain {{ {body} }}", "BYTES")


Y = 'feature { name: "y" type: INT value_count { min: 4 } int_domain { min: 5 max: 9 } } '
SPARSE = 'sparse_feature { name: "s" index_feature { name: "x" } value_feature { name: "y" } }'
ERRORS = {
    "no-type": ('feature { name: "x" }', "x", "no type"),
    "counts": (x("value_count { min: 3 max: 2 }") + dense(7), "x", "max 2, below its min of 3"),
    "int-range": (x("int_domain { min: 5 max: 1 }"), "x", "int_domain has min 5, above its max 1"),
    "float-range": (x("float_domain { min: 0.3 max: 0.1 }", "FLOAT"), "x", "min 0.3, above its max 0.1"),
    "nan-bound": (x("float_domain { max: nan }", "FLOAT"), "x", "has max nan"),
    "shared-range": (x('domain: "d"') + 'int_domain { name: "d" min: 1 max: 0 }', "x", "domain 'd' has min 1"),
    "empty-domain": (x("string_domain {}", "BYTES"), "x", "has no values"),
    "wordless-bool": (x("bool_domain {}", "BYTES"), "x", "no true_value or false_value"),
    "mass": (
        x('string_domain { value: "a" } distribution_constraints { min_domain_mass: 90 }', "BYTES"),
        "x",
        "min_domain_mass 90",
    ),
    "uniques-of-numbers": (x("unique_constraints { max: 3 }"), "x", "not categorical"),
    "uniques-past-domain": (x("bool_domain {} unique_constraints { min: 3 }"), "x", "the domain holds 2 values"),
    "threshold": (x("drift_comparator { infinity_norm { threshold: -1 } }", "BYTES"), "x", "threshold -1"),
    "rows": (x("") + "dataset_constraints { min_examples_count: 9 max_examples_count: 8 }", "", "above its max_"),
    "count-past-rows": (x("presence { min_count: 9 }") + "dataset_constraints { max_examples_count: 8 }", "x", "of 8"),
    "token": (language('token_constraints { string_value: "a" min_per_sequence: 2 max_per_sequence: 1 }'), "x", "2"),
    "token-type": (language("token_constraints { int_value: 1 min_per_sequence: 1 }"), "x", "not of the feature's"),
    "tokens-past-length": (
        language(
            'token_constraints { string_value: "a" min_per_sequence: 3 } '
            "sequence_length_constraints { max_sequence_length: 2 }"
        ),
        "x",
        "need 3 tokens",
    ),
    "embedding": (x("value_count { min: 5 max: 7 } float_domain { embedding_dim: 4 }", "FLOAT"), "x", "embedding_dim"),
    "dangling-domain": (x('domain: "colour"', "BYTES"), "x", "no domain named 'colour'"),
    "dangling-part": (x("") + SPARSE, "s", "made of 'y', which the schema lacks"),
    "dangling-weight": (
        x("") + 'weighted_feature { name: "w" feature { step: "x" } weight_feature { step: "xx" } }',
        "w",
        "did you mean 'x'",
    ),
    "dangling-tensor": (Y + dense(1), "x", "reads feature 'x', which the schema lacks"),
    "twice": (x("") + x(""), "x", "more than one feature"),
    "twice-in-a-struct": (x(f"struct_domain {{ {Y} {Y} }}", "STRUCT"), "x.y", "more than one feature"),
    "domain-twice": (x('domain: "d"') + 'int_domain { name: "d" } ' * 2, "", "more than one domain named 'd'"),
    "dense-past-counts": (x("value_count { max: 3 }") + dense(4, "g"), "x", "tensor 'g/t' needs 4 values"),
    "dense-past-nested-counts": (
        x("value_counts { value_count { min: 2 } value_count { min: 3 } }") + dense(5),
        "x",
        "hold a total of at least 6",
    ),
    "no-room-for-an-image": (
        x("image_domain { minimum_supported_image_fraction: 1 max_image_byte_size: 0 }", "BYTES"),
        "x",
        "needs images",
    ),
    "groups-disagree": (x("") + dense(2) + dense(3, "g"), "x", "needs 2 values; tensor 'g/t' needs 3"),
    "wrong-default": (
        x("") + tensor('dense_tensor { column_name: "x" default_value { float_value: 1 } }'),
        "x",
        "tensor 't'",
    ),
    "optional-shape": (x("shape {}"), "x", "may be missing"),
    "unequal-parts": (x("value_count { max: 3 }") + Y + SPARSE, "y", "sparse feature 's' needs equal lengths"),
    "indices-outside": (
        x("")
        + Y
        + tensor('sparse_tensor { dense_shape { dim { size: 5 } } index_column_names: "y" value_column_name: "x" }'),
        "y",
        "needs indices from 0 to 4",
    ),
    "row-lengths-too-long": (
        x("value_count { max: 19 }")
        + Y
        + tensor('ragged_tensor { feature_path { step: "x" } partition { row_length: "y" } }'),
        "y",
        "needs 'y' to add up to the length of 'x'",
    ),
}
WARNINGS = {
    "no-features": ("", "", "no features"),
    "unused-domain": (x("") + 'string_domain { name: "d" }', "", "no feature uses domain 'd'"),
    "repeated-value": (x('string_domain { value: ["a", "a"] }', "BYTES"), "x", "lists 'a' more than once"),
    "environment-typo": (x('not_in_environment: "SERVE"') + 'default_environment: "SERVING"', "x", "mean 'SERVING'"),
    "no-default-environment": (x('in_environment: "A"') + Y, "", "no environment has 'y'"),
    "idle-comparator": (x("skew_comparator { infinity_norm { threshold: 0.1 } }"), "x", "cannot apply"),
}


@pytest.mark.parametrize(
    ("text", "feature", "said", "severity"),
    [pytest.param(*case, "ERROR", id=name) for name, case in ERRORS.items()]
    + [pytest.param(*case, "WARNING", id=name) for name, case in WARNINGS.items()],
)
def test_a_fault_is_found_once(text, feature, said, severity):
    (found,) = tfmeta.lint_schema(schema_of(text))
    assert (".".join(found.feature), found.severity) == (feature, severity)
    assert said in found.message


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(x("int_domain { min: 5 max: 1 } lifecycle_stage: DEPRECATED"), id="skipped-feature"),
        pytest.param(x("int_domain { min: 5 }"), id="unset-max-is-not-0"),
        pytest.param(x("") + dense(2, "g") + dense(3, "h"), id="named-groups-stand-apart"),
        pytest.param(x("value_count { min: 5 max: 8 } float_domain { embedding_dim: 4 }", "FLOAT"), id="one-length"),
    ],
)
def test_what_can_be_met_is_no_fault(text):
    assert tfmeta.lint_schema(schema_of(text)) == []


@given(sound_schemas)
def test_a_schema_that_data_fits_has_no_error(schema):
    assert [found for found in tfmeta.lint_schema(schema) if found.severity == "ERROR"] == []


@given(sound_schemas.flatmap(messages))
def test_lint_knows_every_contradiction_that_validation_reports(schema):
    found = {(fault.feature, fault.type) for fault in tfmeta.lint_schema(schema)}
    schema.ClearField("tensor_representation_group")
    for field in ("transform", "rule", "unique_key", "foreign_key"):  # Validation raises for a faulty one.
        schema.ClearField(field)
    try:
        contradictions = compile_rules(compile_schema(schema)).contradictions
    except tfmeta.SchemaError:  # As for a pattern on a feature of numbers.
        assert any(fault.severity == "ERROR" for fault in tfmeta.lint_schema(schema))
        return
    assert {(fault.feature, fault.type) for fault in contradictions} <= found


def test_the_command_fails_on_errors_only(tmp_path):
    path = tmp_path / "s.pbtxt"
    path.write_text(WARNINGS["unused-domain"][0])
    done = command("schema", "lint", path, "--output-format", "json")
    assert (done.returncode, json.loads(done.stdout)["problems"][0]["severity"]) == (0, "WARNING")
    path.write_text('feature { name: "\\033[2J" type: INT int_domain { min: 5 max: 1 } }')
    done = command("schema", "lint", path)
    assert done.returncode == 1
    assert done.stdout.splitlines()[2:4] == ["\\x1b[2J", "  error    int_domain has min 5, above its max 1"]
