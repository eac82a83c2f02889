import numpy as np
import pytest

import tfmeta
from tests.scoring.fixtures import SCHEMA, SCHEMA_TEXT, echo, onnx_bytes
from tests.support import command, schema_of


@pytest.mark.parametrize(
    ("declared", "source", "cast"),
    [
        ("float[N, 2] pair", "pair", None),
        ("float[N, M] pair", "pair", None),
        ("double[N, 2] pair", "pair", "float32 to float64 (exact)"),
        ("float16[N, 2] pair", "pair", "float32 to float16 (rounded)"),
        ("int32[N] age", "age", "int64 to int32 (a value that would change is refused)"),
        ("string[N] city", "city", None),
        ("int64[K] ids_values", "ids:values", None),
        ('int64[N] "ids:offsets"', "ids:offsets", None),
        ('int64[K, 2] "tags.indices"', "tags:indices", None),
        ("int64[2] mix_dense_shape", "mix:dense_shape", None),
        ("int64[N, 5] tags_dense", "tags:dense", None),
    ],
)
def test_inputs_bind_by_name(declared, source, cast):
    check = tfmeta.check_model(echo(declared), SCHEMA)
    assert (check.problems, [(each.source, each.cast) for each in check.inputs]) == ((), [(source, cast)])


@pytest.mark.parametrize(
    ("inputs", "problem"),
    [
        (["int64[N] aeg"], "no tensor 'aeg'; did you mean 'age'"),
        (["float[N] age"], "it takes float32 [N], but 'age' is int64 [rows]: the dtypes differ (--cast"),
        (["int64[N] city"], "the dtypes differ"),
        (["float[N, 3] pair"], "axis 1 differs"),
        (["int64[N, 1] age"], "the ranks differ (shape"),
        (["int64[N, M] ids"], "tensor 'ids' is ragged"),
        (["int64[7] ids_values"], "axis 0 varies with the data"),
        (["float[N, 4] mix_dense"], "axis 1 differs"),
        (["int64[4] age", "int64[4] ids_row_splits"], "'age' needs 4 rows and input 'ids_row_splits' needs 3"),
        (["int64[N] age", "seq(float) pair"], "its type is sequence"),
        (["int64 age"], "one value for the whole batch"),
    ],
)
def test_what_differs_is_said(inputs, problem):
    check = tfmeta.check_model(echo(*inputs), SCHEMA)
    assert not check
    assert problem in " ".join(check.problems)
    with pytest.raises(tfmeta.SchemaError, match="do not fit the model"):
        check.raise_for_errors()


def test_bind_cast_defaults_and_a_fixed_batch():
    model = onnx_bytes("g (float[8] x, float[1] w) => (float[8] y) { y = Mul(x, w) }", w=np.ones(1, "f4"))
    check = tfmeta.check_model(model, SCHEMA, bind={"x": "ids:lengths"}, cast=True)
    assert (check.ok, check.batch_size, [each.name for each in check.inputs]) == (True, 8, ["x"])
    assert "has no part 'size'" in tfmeta.check_model(model, SCHEMA, bind={"x": "ids:size"}).problems[0]
    assert "input 'w'" in tfmeta.check_model(model, SCHEMA, bind={"x": "age", "w": "gone"}, cast=True).problems[0]
    with pytest.raises(tfmeta.UsageError, match="no input 'z'"):
        tfmeta.check_model(model, SCHEMA, bind={"z": "age"})


def test_a_tensors_own_name_comes_before_a_part_of_another():
    schema = schema_of('feature { name: "a" type: INT } feature { name: "a_dense" type: INT }')
    assert "tensor 'a_dense' is sparse" in tfmeta.check_model(echo("int64[N, M] a_dense"), schema).problems[0]


def test_the_commands_show_and_check(tmp_path):
    model, schema = tmp_path / "m.onnx", tmp_path / "s.pbtxt"
    model.write_bytes(onnx_bytes("g (float[N, 2] x) => (float[N, 2] y) { a = Relu(x) b = Relu(a) y = Sinh(b) }"))
    schema.write_text(SCHEMA_TEXT)
    shown = command("model", "show", model, model)
    lines = [" ".join(line.split()) for line in shown.stdout.splitlines()]
    assert shown.returncode == 0
    assert {"x float32 [N, 2]", "y float32 [N, 2]", "Relu 2", "Sinh 1 unsupported", "Relu 4"} <= set(lines)
    unbound = command("model", "check", model, "--schema", schema)
    assert (unbound.returncode, "no tensor 'x'" in unbound.stdout) == (1, True)
    bound = command("model", "check", model, "--schema", schema, "--bind", "x=pair")
    assert (bound.returncode, "--runtime onnxruntime" in bound.stderr) == (0, True)
    damaged = command("model", "show", schema)
    assert (damaged.returncode, "s.pbtxt: is not an ONNX model" in damaged.stderr) == (2, True)
