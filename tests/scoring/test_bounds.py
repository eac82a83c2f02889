"""`check_model` proves that ids stay inside the model's tables, and lists inside its padded inputs."""

import pyarrow as pa
import pytest

import tfmeta
from tests.scoring.fixtures import echo, onnx_bytes
from tests.support import schema_of

SCALAR = "presence { min_fraction: 1 } shape {}"


def looking_up(before="a = Identity(x)", shape="N"):
    """A model with a table of four rows, which looks up the value `a`."""
    constants = "float[4] table = {1, 2, 3, 4}, int64[1] one = {1}, int64[1] flat = {-1}, int64 two = {2}"
    return onnx_bytes(f"g (int64[{shape}] x) => (float[M] y) <{constants}> {{ {before} y = Gather(table, a) }}")


def check(model, feature):
    return tfmeta.check_model(model, schema_of(f'feature {{ name: "x" type: INT {feature} }}'))


@pytest.mark.parametrize(
    "before", ["a = Identity(x)", "a = Cast<to = 6>(x)", "b = Unsqueeze(x, one) a = Reshape(b, flat)"]
)
@pytest.mark.parametrize(
    ("domain", "problem", "note"),
    [
        ("min: 0 max: 3", None, None),
        ("min: 0 max: 4", "ids up to 4", None),
        ("min: -5 max: 3", "ids down to -5", None),
        ("min: 0", None, "no maximum"),
        ("max: 3", None, "reads -1"),
        ("min: -1 max: 3", None, "reads -1"),
    ],
)
def test_ids_are_held_to_the_table(before, domain, problem, note):
    result = check(looking_up(before), f"{SCALAR} int_domain {{ {domain} }}")
    assert [problem in each for each in result.problems] == [True] * bool(problem)
    assert [note in each for each in result.notes] == [True] * bool(note)
    assert bool(result.inputs[0].problem) == bool(problem)


def test_ids_that_the_model_changes_are_not_judged():
    result = check(looking_up("a = Div(x, two)"), f"{SCALAR} int_domain {{ min: 0 max: 7 }}")
    assert (result.problems, result.notes) == ((), ())


@pytest.mark.parametrize(("value", "notes"), [(0, 0), (-1, 1)])
def test_padding_counts_as_an_id(value, notes):
    schema = schema_of(f"""
        feature {{ name: "words" type: BYTES }}
        transform {{ name: "x" input: "words" step {{ vocabulary {{}} }}
                    step {{ pad {{ length: 2 value: {value} }} }} }}""")
    result = tfmeta.check_model(looking_up(shape="N, 2"), tfmeta.fit(pa.table({"words": [["a"]]}), schema))
    assert (result.problems, ["reads -1" in note for note in result.notes]) == ((), [True] * notes)


def test_a_default_counts_as_an_id():
    schema = schema_of("""
        feature { name: "x" type: INT int_domain { min: 0 max: 3 } }
        tensor_representation_group { key: "" value { tensor_representation { key: "x" value {
            dense_tensor { column_name: "x" shape {} default_value { int_value: 4 } } } } } }""")
    assert "ids up to 4" in tfmeta.check_model(looking_up(), schema).problems[0]


@pytest.mark.parametrize(
    ("count", "fits", "is_proved"),
    [("value_count { max: 5 }", True, True), ("value_count { max: 6 }", False, True), ("", True, False)],
)
def test_lists_are_held_to_a_padded_input(count, fits, is_proved):
    result = check(echo("int64[N, 5] x_dense"), count)
    assert (result.ok, not result.notes) == (fits, is_proved)


@pytest.mark.parametrize(("column", "fits"), [(0, True), (1, False)])
def test_each_input_of_a_transform_has_its_own_bound(column, fits):
    schema = schema_of(f"""
        feature {{ name: "few" type: BYTES {SCALAR} }} feature {{ name: "many" type: BYTES {SCALAR} }}
        transform {{ name: "x" input: ["few", "many"] step {{ vocabulary {{}} }} }}""")
    fitted = tfmeta.fit(pa.table({"few": list("aab"), "many": list("abc")}), schema)
    model = looking_up(f"k = Constant<value_int = {column}>() a = Gather<axis = 1>(x, k)", "N, 2")
    assert tfmeta.check_model(model, fitted).ok == fits
