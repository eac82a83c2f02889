"""The good file holds the same values and passes the rules that its rows passed, or an error or a notice says why."""

import random
import warnings
from itertools import product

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
    """Each leaf by itself, and each wrapper round a few leaves. Arrow files take them all."""
    few = [leaf for leaf in LEAVES if leaf[0] in (pa.bool_(), pa.string_view(), pa.time32("s"))]
    recipes = [*map(Recipe, LEAVES), *(Recipe(leaf, (wrapper,)) for wrapper, leaf in product(WRAPPERS, few))]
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
    for seed in range(settings().max_examples // 20):  # The deep profile runs many more.
        check_random_shards(tmp_path_factory.mktemp("any"), f"{source} {extension} {seed}", source, extension)
