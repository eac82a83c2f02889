"""The good file holds the same values and passes the rules that its rows passed, or an error or a notice says why."""

import random
import warnings
from itertools import cycle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import settings

import tfmeta
from tests.quarantine.arrays import LEAVES, WRAPPERS, Recipe, is_same, random_recipe, values_of
from tests.support import schema_of

TYPED = ["parquet", "arrow", "arrows"]
OUTPUTS = [*TYPED, "csv", "tsv", "jsonl", "tfrecord"]
RULES = {
    "INT": ["", "int_domain { min: 0 }", "int_domain { max: 1700000000 }", "bool_domain {}"],
    "FLOAT": ["", "float_domain { min: 0.1 max: 1024 }", "float_domain { disallow_nan: true }"],
    "BYTES": ["", 'string_domain { value: ["a", "", "NA", "007", "[]"] }'],
    "STRUCT": [""],
    None: [""],
}
COUNTS = ["", "", "presence { min_fraction: 1 }", "value_count { min: 1 max: 1 }", "value_count { max: 2 }"]
OWN_FEATURES = 'feature { name: "id" type: INT } feature { name: "flag" type: INT int_domain { max: 0 } }'

# What may excuse a difference in each format. Any other notice excuses nothing.
EXCUSES = {
    "parquet": ["written as text"],
    "arrow": ["written as text"],
    "arrows": ["written as text"],
    "csv": ["empty text", "read back"],
    "tsv": ["empty text", "read back"],
    "jsonl": ["read back"],
    "tfrecord": ["read back"],
}


def shards_of(rng, recipes, null_shares):
    """Every third row is bad whatever it holds."""
    tables = []
    for number, (recipe, null_share) in enumerate(zip(recipes, null_shares, strict=True)):
        ids = range(6 * number, 6 * number + 6)
        columns = {"id": ids, "flag": [int(row % 3 == 2) for row in ids], "v": recipe.array(rng, 6, null_share)}
        tables.append(pa.table(columns))
    return tables


def saved(folder, tables, extension, schema):
    """The input, and the value of each row by its id. None if the format cannot hold the tables."""
    if extension == "memory":
        values = [value for table in tables for value in values_of(table["v"])]
        return iter([batch for table in tables for batch in table.to_batches()]), dict(enumerate(values))
    paths, values = [folder / f"in{number}.{extension}" for number in range(len(tables))], {}
    try:
        with warnings.catch_warnings(action="ignore"):
            for table, path in zip(tables, paths, strict=True):
                if extension == "parquet":
                    pq.write_table(table, path)
                elif extension in TYPED:
                    with (pa.ipc.new_file if extension == "arrow" else pa.ipc.new_stream)(path, table.schema) as file:
                        file.write(table)
                else:
                    tfmeta.validate(table, schema_of(""), good=path)
                values |= values_in(path, schema)
    except (pa.ArrowException, OSError, tfmeta.Error):
        return None
    return paths, values


def values_in(path, schema):
    """Typed files are read by Arrow itself."""
    if path.suffix == ".parquet":
        table = pq.ParquetFile(path).read()
    elif path.suffix[1:] in TYPED:
        table = (pa.ipc.open_file if path.suffix == ".arrow" else pa.ipc.open_stream)(path).read_all()
    else:
        table = tfmeta.read(path, schema).read_all()
    table.validate(full=True)
    if not table.num_rows:
        return {}
    ids = [one[0] if isinstance(one, list) else one for one in table["id"].to_pylist()]
    return dict(zip(ids, values_of(table["v"]) if "v" in table.schema.names else [None] * len(ids), strict=True))


def check(folder, data, before, schema, extension):
    """Asserts the promise, and returns the error or the notices that excused it, if any did."""
    out = folder / "out"
    out.mkdir()
    good, bad = out / f"good.{extension}", out / f"bad.{extension}"
    refusal = None
    with warnings.catch_warnings(record=True, action="always") as notices:
        try:
            tfmeta.validate(data, schema, good=good, bad=bad)
        except tfmeta.WriteError as error:
            refusal = str(error)
    if refusal is not None:
        assert "column 'v" in refusal, refusal
        assert not list(out.iterdir())
        return refusal
    assert sorted(out.iterdir()) == [bad, good]
    said = [str(notice.message) for notice in notices]
    excuses = [text for text in said if any(excuse in text for excuse in EXCUSES[extension])]
    excused = {path for path in (good, bad) if any(text.startswith(str(path)) for text in excuses)}
    with np.errstate(over="ignore"), warnings.catch_warnings(action="ignore"):
        if good in excused:
            return excuses[0]
        after = values_in(good, schema)
        as_float = (lambda exact: exact) if extension in TYPED else np.float32 if extension == "tfrecord" else float
        assert list(after) == sorted(after)
        assert all(row % 3 != 2 for row in after)
        if extension in TYPED and bad not in excused:
            rejected = values_in(bad, schema)
            assert sorted([*after, *rejected]) == list(before)
            after |= rejected
        for row, value in after.items():
            assert is_same(before[row], value, as_float), (row, before[row], value)
        again = tfmeta.validate(good, schema)
    assert not (broken := [found.message for found in again.anomalies if found.count]), broken
    return None


@pytest.mark.parametrize("extension", ["parquet", "arrow", "csv", "jsonl", "tfrecord"])
def test_every_type_comes_through(tmp_path, extension):
    """Each leaf by itself, and each wrapper round one of them. Arrow files take them all."""
    if extension == "parquet" and pa.cpp_version_info.major == 21:
        pytest.skip("this pyarrow cannot write a null among lists of a fixed size to Parquet")
    few = [leaf for leaf in LEAVES if leaf[0] in (pa.string_view(), pa.time32("s"))]
    recipes = [*map(Recipe, LEAVES), *(Recipe(leaf, (wrapper,)) for wrapper, leaf in zip(WRAPPERS, cycle(few)))]
    for number, recipe in enumerate(recipes):
        rng, folder = random.Random(number), tmp_path / str(number)
        folder.mkdir()
        schema = schema_of(OWN_FEATURES + recipe.feature("v", RULES[recipe.leaf[1]][1 % len(RULES[recipe.leaf[1]])]))
        excuse = check(folder, *saved(folder, shards_of(rng, [recipe], [0.2]), "memory", schema), schema, extension)
        if extension == "arrow" or (extension == "parquet" and recipe.leaf[1] not in (None, "STRUCT")):
            assert excuse is None, recipe


def check_random_shards(folder, seed, source, extension):
    rng = random.Random(seed)
    first = random_recipe(rng)
    others = [first, first, Recipe(rng.choice(LEAVES), first.wrappers), random_recipe(rng)]
    recipes = rng.sample([first, *rng.sample(others, rng.randrange(3))], k=1) + rng.sample(others, rng.randrange(3))
    rule = f"{rng.choice(RULES[first.leaf[1]])} {rng.choice(COUNTS)}"
    schema = schema_of(OWN_FEATURES + first.feature("v", rule))
    tables = shards_of(rng, recipes, [rng.choice([0, 0.2, 0.2, 1]) for _ in recipes])
    if source not in ("memory", *TYPED) and first.leaf[1] is None:
        return
    if (made := saved(folder, tables, source, schema)) is not None:
        check(folder, *made, schema, extension)


@pytest.mark.parametrize("extension", OUTPUTS)
@pytest.mark.parametrize("source", ["memory", *OUTPUTS])
def test_random_shards_come_through(tmp_path_factory, source, extension):
    for seed in range(settings().max_examples // 60):  # One shard set for each pair, and many in the deep profile.
        check_random_shards(tmp_path_factory.mktemp("any"), f"{source} {extension} {seed}", source, extension)


@pytest.mark.parametrize("source", ["memory", "parquet"])
def test_random_shards_come_through_as_row_groups_of_their_own(tmp_path_factory, monkeypatch, source):
    monkeypatch.setattr("tfmeta.jobs.quarantine.row_groups._FEWEST_ROWS", 1)
    for seed in range(settings().max_examples // 6):
        check_random_shards(tmp_path_factory.mktemp("any"), f"{source} {seed}", source, "parquet")


def good_of(tmp_path, arrays, feature, extension="parquet"):
    """The path of the good file of one shard for each array."""
    schema, good = schema_of(f'feature {{ name: "v" {feature} }}'), tmp_path / f"good.{extension}"
    tfmeta.validate((pa.record_batch({"v": array}) for array in arrays), schema, good=good)
    return good


@pytest.mark.parametrize("rejected_first", [False, True])
@pytest.mark.parametrize(
    ("kept", "rejected", "feature"),
    [
        pytest.param(pa.array([1], pa.int8()), pa.array([1.5, None]), "type: INT", id="floats"),
        pytest.param(pa.array([1]), pa.array([None, "a"]).dictionary_encode("encode"), "type: INT", id="words"),
        pytest.param(pa.array([1]), pa.array([["a"], None]), "type: INT", id="lists"),
        pytest.param(pa.array([1]), pa.nulls(2, pa.string()), "type: INT", id="no-values"),
        pytest.param(pa.nulls(1, pa.int8()), pa.array([1.5]), "type: INT", id="no-good-values"),
        pytest.param(pa.array([2**64 - 1], pa.uint64()), pa.array([1]), "type: INT", id="no-wider-type"),
    ],
)
def test_other_shard_does_not_retype_the_good_file(tmp_path, kept, rejected, feature, rejected_first):
    good = good_of(tmp_path, [rejected, kept] if rejected_first else [kept, rejected], feature)
    assert pq.read_schema(good).types == [kept.type]


@pytest.mark.parametrize("extension", ["parquet", "arrow"])
def test_a_tensor_of_run_end_encoded_values_comes_out_as_lists(tmp_path, extension):
    values = pa.RunEndEncodedArray.from_arrays(pa.array([3, 4], pa.int32()), pa.array([1.0, 2.0]))
    lists = pa.FixedSizeListArray.from_arrays(values, 2)
    tensors = pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(values.type, [2]), lists)
    good = good_of(tmp_path, [tensors], "type: FLOAT", extension)
    assert tfmeta.read(good).read_all()["v"].to_pylist() == [[1.0, 1.0], [1.0, 2.0]]


def test_seconds_stay_times_in_parquet_unless_a_rule_needs_their_unit(tmp_path):
    seconds = pa.array([5], pa.timestamp("s"))
    assert pq.read_table(good_of(tmp_path, [seconds], "type: INT int_domain { min: 0 }"))["v"].type.unit == "ms"
    with pytest.warns(tfmeta.Notice, match="'v' is written as integers"):
        good = good_of(tmp_path, [seconds], "type: INT int_domain { max: 9 }")
    assert pq.read_table(good)["v"].to_pylist() == [5]


def test_booleans_are_numbers_in_text_under_a_feature_that_counts(tmp_path):
    good = good_of(tmp_path, [pa.array([[True, False]])], "type: INT int_domain { min: 0 }", "jsonl")
    assert good.read_text() == '{"v":[1,0]}\n'


def test_times_in_two_units_are_not_written_as_bare_integers(tmp_path):
    with pytest.raises(tfmeta.WriteError, match="'v' holds times in ms and us"):
        good_of(tmp_path, [pa.array([1], pa.timestamp(unit)) for unit in ("ms", "us")], "type: INT", "csv")
    shards = [pa.array([1], pa.timestamp("ms")), pa.nulls(1, pa.timestamp("us"))]
    assert good_of(tmp_path, shards, "type: INT", "jsonl").read_text() == '{"v":1}\n{"v":null}\n'


@pytest.mark.parametrize(
    ("array", "feature", "notice"),
    [
        (pa.array(['["a"]']), "type: BYTES", "text will be read back as lists"),
        (pa.array([1, 2**63], pa.uint64()), "type: INT", "row 1 will not pass when read back"),
    ],
)
def test_what_text_would_misread_is_told(tmp_path, array, feature, notice):
    with pytest.warns(tfmeta.Notice, match=notice):
        good_of(tmp_path, [array], feature, "csv")


def test_parquet_of_many_row_groups_holds_its_rows_and_no_word_of_the_others(tmp_path):
    rows = np.arange(400_000)
    words = pa.array(["a", "b", None, "rejected"]).take(np.where(rows % 100 == 0, 3, rows % 3))
    table = pa.table({"n": rows, "v": words, "lists": pa.FixedSizeListArray.from_arrays(rows % 7, 1)})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=100_000)
    schema = schema_of('feature { name: "v" type: BYTES string_domain { value: ["a", "b"] } }')
    tfmeta.validate(tmp_path / "in.parquet", schema, good=tmp_path / "good.parquet")
    good = pq.ParquetFile(tmp_path / "good.parquet", page_checksum_verification=True)
    assert good.num_row_groups > 1
    assert good.read().equals(table.filter(rows % 100 != 0))
    coded = pq.ParquetFile(tmp_path / "good.parquet", read_dictionary=["v"]).read()["v"]
    assert {word for chunk in coded.chunks for word in chunk.dictionary.to_pylist()} == {"a", "b"}


def test_seconds_pass_their_time_domain_again_from_parquet(tmp_path):
    feature = "type: INT time_domain { integer_format: UNIX_SECONDS }"
    good = good_of(tmp_path, [pa.array([1_700_000_000], pa.timestamp("s"))], feature)
    assert tfmeta.validate(good, schema_of(f'feature {{ name: "v" {feature} }}')).ok
