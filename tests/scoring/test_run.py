import runpy
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.graph.models import model_of
from tests.graph.test_loading import external_model
from tests.scoring.fixtures import SCHEMA, SCHEMA_TEXT, echo, onnx_bytes, rows
from tests.support import command, schema_of
from tfmeta.graph import Graph, Operation

pytestmark = pytest.mark.filterwarnings("ignore::tfmeta.Notice")

RUNTIMES = pytest.mark.parametrize("runtime", ["builtin", "onnxruntime"])
TABLE = np.array([[1], [10], [100]], "f4")


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    output = tmp_path_factory.mktemp("scores") / "out.parquet"

    def run(model, data=None, schema=SCHEMA, **options):
        summary = tfmeta.run_model(model, rows() if data is None else data, schema, output, **options)
        table = pq.read_table(output)
        assert (summary.rows, summary.columns) == (len(table), tuple(table.column_names))
        return table.to_pydict()

    return run


@given(
    lists=st.lists(st.tuples(st.integers(-1, 3), st.lists(st.integers(0, 2), max_size=3)), min_size=1, max_size=12),
    chunk=st.integers(1, 5),
    batch_size=st.integers(1, 5),
    size=st.sampled_from(["N", 1, 4]),
)
def test_each_row_gets_its_own_score_or_its_reasons(score, lists, chunk, batch_size, size):
    text = f"""g (int64[K] ids_values, int64[{size}] ids_offsets) => (float[{size}, 1] y) {{
        y = ATen<operator = "embedding_bag">(table, ids_values, ids_offsets) }}"""
    schema = schema_of("""represent_variable_length_as_ragged: true
        feature { name: "age" type: INT int_domain { min: 0 } } feature { name: "ids" type: INT }""")
    types = pa.schema({"n": pa.int8(), "age": pa.int64(), "ids": pa.list_(pa.int64())})
    table = pa.Table.from_pylist([{"n": n, "age": age, "ids": ids} for n, (age, ids) in enumerate(lists)], types)
    data = pa.RecordBatchReader.from_batches(types, table.to_batches(chunk))
    found = score(onnx_bytes(text, table=TABLE), data, schema, keep=["n"], on_invalid="null", batch_size=batch_size)
    assert found["n"] == list(range(len(lists)))
    assert found["y"] == [None if age < 0 else sum(10**i for i in ids) for age, ids in lists]
    assert [["age" in reason for reason in reasons] for reasons in found["tfmeta_reasons"]] == [
        [True] * (age < 0) for age, _ in lists
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("ids:values", [2, 0, 1]),
        ("ids:offsets", [0, 2, 2]),
        ("ids:lengths", [2, 0, 1]),
        ("ids:row_splits", [0, 2, 2, 3]),
        ("ids:row_splits_0", [0, 2, 2, 3]),
        ("ids:dense", [[2, 0], [0, 0], [1, 0]]),
        ("tags:row_splits", [0, 1, 3, 3]),
        ("tags:dense_shape", [3, 2]),
        ("mix:values", [0.75, 0.25, 1]),
        ("mix:columns", [0, 2, 1]),
        ("mix:offsets", [0, 2, 2]),
        ("mix:indices", [[0, 0], [0, 2], [2, 1]]),
        ("mix:dense", [[0.75, 0, 0.25], [0, 0, 0], [0, 1, 0]]),
    ],
)
def test_parts(score, source, expected):
    seen = []
    watch = Operation(lambda x, age: seen.append(x) or age, ["x", "age"], "y")
    score(Graph([watch], ["x", "age"], "y"), bind={"x": source})
    assert seen[0].tolist() == expected


def test_a_graph_of_kernels_takes_whole_tensors(score):
    nodes = [
        Operation(tfmeta.ops.embedding_bag, ["table", "ids"], "bag"),
        Operation(tfmeta.ops.sparse_dense_matmul, ["mix", "table"], "product"),
    ]
    graph = Graph(nodes, ["ids", "mix"], ["bag", "product"], {"table": TABLE})
    assert score(graph) == {"bag": [101, 0, 10], "product": [25.75, 0, 10]}
    found = score(graph, rows(age=[-1, -1, 1]), on_invalid="null", batch_size=1, select="bag")
    assert (list(found), found["bag"]) == (["bag", "tfmeta_reasons"], [None, None, 10])


@RUNTIMES
def test_outputs_of_every_rank_and_strings(score, runtime):
    text = """g (float[N, 2] pair, string[N] city) => (float[N, 2] same, float[N, 1, 2] deep, string[N] name) {
        same = Identity(pair) deep = Unsqueeze(pair, one) name = Identity(city) }"""
    found = score(onnx_bytes(text, one=[1]), rows(age=[1, 1, -1]), runtime=runtime, on_invalid="null")
    assert found["same"] == [[1, 2], [3, 4], None]
    assert found["deep"] == [[[1, 2]], [[3, 4]], None]
    assert found["name"] == ["Oslo", "Zürich", None]


@pytest.mark.parametrize(
    ("declared", "column", "reason"),
    [
        pytest.param("int32[N] age", [1, 2**31, 3], "does not fit int32", id="narrowing"),
        pytest.param("bool[N] age", [1, 2, 0], "does not fit bool", id="to-bool"),
        pytest.param("int64[N] age", np.uint64([1, 2**63, 3]), "does not fit int64", id="sign"),
        pytest.param("float[N] age", [1, 2**24 + 1, 3], "does not fit float32", id="int-to-float"),
        pytest.param("double[N] age", [1, 2**63 - 1, 3], "does not fit float64", id="int-to-double"),
        pytest.param("float16[N] age", [1, 2**17, 3], "does not fit float16", id="int-to-infinity"),
        pytest.param("float[N, 2] pair", [[1.0, np.inf], [1e39, 2], [np.nan, 2]], "does not fit", id="overflow"),
        pytest.param("int64[N, 2] pair", [[1.0, 2], [0.5, 2], [1, 2]], "does not fit int64", id="fraction"),
        pytest.param("int64[N, 2] pair", [[1.0, 2], [np.nan, 2], [1, 2]], "does not fit int64", id="nan-to-int"),
        pytest.param("string[N] city", [b"a", b"\xff", b"c"], "not UTF-8", id="bytes"),
        pytest.param("int64[N, 2] ids_dense", [[1], [1, 2, 3], [1, 2]], "too long", id="padding-never-cuts"),
    ],
)
def test_a_value_that_an_input_cannot_take_makes_its_row_invalid(score, declared, column, reason):
    model, data = echo(declared), rows(**{declared.split()[-1].removesuffix("_dense"): column})
    with pytest.raises(tfmeta.DataError, match=f"row 1: input .*{reason}"):
        score(model, data, cast=True)
    found = score(model, data, cast=True, on_invalid="null")
    assert [value is None for value in found["y"]] == [False, True, False]
    assert [[reason in text for text in texts] for texts in found["tfmeta_reasons"]] == [[], [True], []]


@pytest.mark.parametrize("batch_size", [1, 2, 100])
@pytest.mark.parametrize(
    ("declared", "columns", "reason"),
    [
        ("int8[K] ids_values", {"ids": [[1, 2], [], [3, 300], [400], [5]]}, "does not fit int8: 300"),
        ("int8[K] tags_values", {"tags": [[1, 2], [], [3, 300], [400], [5]]}, "does not fit int8: 300"),
        ("int8[N] ids_lengths", {"ids": [[1, 2], [], [0] * 300, [0] * 400, [5]]}, "does not fit int8: 300"),
        ("int64[N, 2] tags_dense", {"tags": [[1, 2], [], [1, 2, 3], [1, 2, 3, 4], [5]]}, "too long"),
        ("int64[N, 2, 1] ids_dense", {"ids": [[[1], [2]], [], [[1, 2]], [[], [], []], [[5]]]}, "too long"),
    ],
)
def test_an_unfit_item_is_blamed_on_its_own_row(score, declared, columns, reason, batch_size):
    (name,), age = columns, SCHEMA_TEXT.splitlines()[1]
    levels = "value_counts { value_count {} value_count {} }" * (declared.count(",") == 2)
    as_ragged = "represent_variable_length_as_ragged: true" * (name == "ids")
    schema = schema_of(f'{age} feature {{ name: "{name}" type: INT {levels} }} {as_ragged}')
    data, model = pa.table({"age": [0, 1, 2, 3, -1], **columns}), echo("int64[N] age", declared)
    with pytest.raises(tfmeta.DataError, match=f"row 2: input .*{reason}"):  # Not row 4, which breaks the schema.
        score(model, data, schema, batch_size=batch_size)
    found = score(model, data, schema, on_invalid="null", batch_size=batch_size)
    assert found["y"] == [0, 1, None, None, None]
    assert [len(reasons) for reasons in found["tfmeta_reasons"]] == [0, 0, 1, 1, 1]


def test_a_kept_column_that_nothing_checks_loses_no_cell(score, tmp_path):
    (data := tmp_path / "a.csv").write_text("age,key\n1,7\n2,x8\n")
    schema = schema_of(SCHEMA_TEXT.splitlines()[1] + 'feature { name: "key" type: INT deprecated: true }')
    assert score(echo("int64[N] age"), data, schema, keep=["key"]) == {"key": ["7", "x8"], "y": [1, 2]}


@pytest.mark.parametrize("keys", [["+47", "1"], ["1.10", "1e3"], ["1.5", "2"], ["1.5", "2.0"]])
def test_a_kept_column_outside_the_schema_keeps_its_spelling(tmp_path, keys):
    (data := tmp_path / "a.csv").write_text(f"age,key\n1,{keys[0]}\n2,{keys[1]}\n")
    schema = schema_of(SCHEMA_TEXT.splitlines()[1])
    tfmeta.run_model(echo("int64[N] age"), data, schema, tmp_path / "out.csv", keep=["key"])
    assert (tmp_path / "out.csv").read_text().split() == ["key,y", f"{keys[0]},1", f"{keys[1]},2"]


def test_data_without_rows_leaves_no_file(tmp_path):
    with pytest.raises(tfmeta.DataError, match="no rows"):
        tfmeta.run_model(echo("int64[N] age"), rows().slice(0, 0), SCHEMA, tmp_path / "out.parquet")
    assert not list(tmp_path.iterdir())


def test_rounding_is_stated(score):
    with pytest.warns(tfmeta.Notice, match=r"input 'pair' from float64 to float32 \(rounded\)"):
        found = score(echo("float[N, 2] pair"), rows(pair=[[0.1, 1]] * 3))
    assert found["y"][0] == [np.float32(0.1).item(), 1]


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("y = Transpose(pair)", id="as-long-as-the-batch-by-chance"),
        pytest.param("y = ReduceSum(pair)", id="summed"),
        pytest.param("y = Concat<axis = 0>(pair, pair)", id="doubled"),
    ],
)
def test_an_output_that_is_not_one_a_row_is_refused(tmp_path, body):
    model = onnx_bytes(f"g (float[N, 2] pair) => (float[A, B] y) {{ {body} }}")
    with pytest.raises(tfmeta.OpError, match=r"^output 'y' has shape .* one item for each row"):
        tfmeta.run_model(model, rows().slice(0, 2), SCHEMA, tmp_path / "out.parquet")
    assert not list(tmp_path.iterdir())


def test_rows_that_affect_each_other_get_a_notice(score):
    text = "g (float[N, 2] pair) => (float[N, 2] y) { y = Softmax<axis = AXIS>(pair) }"
    with pytest.warns(tfmeta.Notice, match="depends on the other rows"):
        score(onnx_bytes(text.replace("AXIS", "0")))
    with warnings.catch_warnings(action="error"):
        score(onnx_bytes(text.replace("AXIS", "1")))


def test_a_model_that_squeezes_survives_a_last_batch_of_one(score):
    model = onnx_bytes("g (int64[N] age) => (int64[N] y) { y = Squeeze(age) }")
    assert score(model, batch_size=2) == {"y": [1, 2, 3]}


@RUNTIMES
def test_a_failure_of_the_model_names_its_row(score, runtime):
    model = onnx_bytes("g (int64[N] age) => (float[N, 1] y) { y = Gather(table, age) }", table=TABLE)
    with pytest.raises(tfmeta.OpError, match=r"row 2: the model failed on this row: .*Gather"):
        score(model, runtime=runtime, on_invalid="null")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": ["kye"]}, "no column 'kye' to keep"),
        ({"keep": ["y"]}, "an output of the same name"),
        ({"select": ["z"]}, "no output 'z'"),
        ({"on_invalid": "skip"}, "on_invalid must be"),
        ({"runtime": "other"}, "runtime must be"),
        ({"batch_size": 0}, "batch_size must be"),
    ],
)
def test_wrong_settings(score, options, message):
    with pytest.raises(tfmeta.UsageError, match=message):
        score(echo("int64[N] age"), **options)


@RUNTIMES
def test_external_weights_stay_inside_the_folder_and_are_not_overwritten(score, tmp_path, runtime):
    (folder := tmp_path / "model").mkdir()
    for place in (folder, tmp_path):
        (place / "w.arrow").write_bytes(np.float32([1, 2]).tobytes())
    schema = schema_of('feature { name: "x" type: FLOAT presence { min_fraction: 1 } shape {} }')
    data, model = pa.table({"x": [5.0, 5.0]}), external_model(folder, "w.arrow")
    assert score(model, data, schema, runtime=runtime) == {"y": [6, 7]}
    with pytest.raises(tfmeta.UsageError, match=r"w\.arrow"):
        tfmeta.run_model(model, data, schema, folder / "w.arrow", runtime=runtime)
    with pytest.raises(tfmeta.ReadError, match="inside the model's folder"):
        score(external_model(folder, "../w.arrow"), data, schema, runtime=runtime)


def test_the_command(tmp_path):
    model, schema, data, output = (tmp_path / name for name in ("m.onnx", "s.pbtxt", "d.csv", "o.parquet"))
    model.write_bytes(model_of("g (int64[N] x) => (int64[N] y) { y = BitwiseNot(x) }").SerializeToString())
    schema.write_text(SCHEMA_TEXT.splitlines()[1])
    data.write_text("key,age\n007,1\n008,old\n009,3\n")
    arguments = ["run", model, data, "--schema", schema, "--bind", "x=age", "--keep", "key", "-o", output]
    refused = command(*arguments)
    assert (refused.returncode, "--runtime onnxruntime" in refused.stderr) == (2, True)
    stopped = command(*arguments, "--runtime", "onnxruntime")
    assert (stopped.returncode, "d.csv, line 3" in stopped.stderr, output.exists()) == (1, True, False)
    done = command(*arguments, "--runtime", "onnxruntime", "--on-invalid", "null")
    assert (done.returncode, "1 of 3 rows" in done.stderr) == (0, True)
    found = pq.read_table(output).to_pydict()
    assert (found["key"], found["y"]) == (["007", "008", "009"], [-2, None, -4])


def test_the_example(tmp_path):
    project = Path(__file__).parents[2]
    runpy.run_path(str(project / "examples" / "score_with_onnx.py"))["main"](tmp_path)
    scores = pq.read_table(tmp_path / "scores.parquet")["score"].to_pylist()
    report = tfmeta.validate(project / "examples" / "listens.jsonl", project / "schemas" / "listens.pbtxt")
    faulty = {example.row for anomaly in report.anomalies for example in anomaly.examples}
    assert {row for row, value in enumerate(scores) if value is None} == faulty
    assert all(0 < value < 1 for value in scores if value is not None)


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore")
def test_torchs_looped_export_of_an_embedding_bag(score, tmp_path):
    import torch

    bag, path = torch.nn.EmbeddingBag.from_pretrained(torch.from_numpy(TABLE), mode="sum"), tmp_path / "bag.onnx"
    axes = {"ids_values": {0: "ids"}, "ids_offsets": {0: "batch"}, "y": {0: "batch"}}
    names = {"input_names": ["ids_values", "ids_offsets"], "output_names": ["y"], "dynamic_axes": axes}
    torch.onnx.export(bag, (torch.tensor([0, 1, 2]), torch.tensor([0, 1])), path, dynamo=False, **names)
    assert np.ravel(score(path)["y"]).tolist() == [101, 0, 10]
    assert np.ravel(score(path, runtime="onnxruntime")["y"]).tolist() == [101, 0, 10]


@pytest.mark.parametrize("output", [None, 3])
def test_an_output_must_be_named(output):
    with pytest.raises(tfmeta.UsageError, match="must"):
        tfmeta.run_model(b"", rows(), SCHEMA, output)


def test_auto_takes_onnxruntime_for_an_op_that_is_missing(score):
    model = onnx_bytes("g (float[N, 2] pair) => (float[N, 2] y) { y = Sign(pair) }")
    with pytest.raises(tfmeta.OpError, match=r"Sign.*--runtime onnxruntime"):
        score(model)
    assert score(model, runtime="auto")["y"] == [[1, 1]] * 3
