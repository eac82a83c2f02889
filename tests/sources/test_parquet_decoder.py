"""Usual Parquet columns are decoded by our own code, which must give just what Arrow gives."""

import os
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.sources.decoder_cases import batches
from tests.sources.parquet_cases import damaged, random_file
from tests.sources.samples import parquet_bytes, put
from tests.support import schema_of
from tfmeta._native import core
from tfmeta.io.formats.parquet import reading

pytestmark = pytest.mark.skipif(core is None, reason="without the native module, Arrow decodes every column")
seeds = st.integers(0, 2**32)
batch_rows = st.sampled_from([7, 100, 1 << 18])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("decoder") / "a.parquet"


@given(seeds, batch_rows)
def test_the_batches_are_arrows(path, seed, rows):
    put(path, random_file(random.Random(seed), 300)[1])
    found = batches(path, rows, by_arrow=False)
    assert isinstance(found, list)
    assert found == batches(path, rows, by_arrow=True)


@given(seeds, batch_rows)
def test_damage_is_refused_or_read_as_arrow_does(path, seed, rows):
    chance = random.Random(seed)
    _, content = random_file(chance, 30)
    for _ in range(5):
        put(path, damaged(content, chance))
        assert batches(path, rows, by_arrow=False) == batches(path, rows, by_arrow=True)


def usual_table(rows):
    numbers = np.random.default_rng(0).integers(0, 1000, rows)
    words = pa.array([f"wörd {number}" * (1 + number % 3) for number in range(1000)]).take(numbers)
    splits = np.arange(rows + 1) // 3 * 3
    return pa.table(
        {
            "x": pa.array(numbers, mask=numbers % 7 == 0),
            "small": numbers.astype(np.int16),
            "score": (numbers / 7).astype(np.float32),
            "at": pa.array(numbers, pa.timestamp("us")),
            "word": words,
            "id": pa.array([f"row {row}" for row in range(rows)]),
            "scores": pa.ListArray.from_arrays(splits, pa.array(numbers / 3, mask=numbers % 11 == 0)),
            "words": pa.ListArray.from_arrays(splits, words, mask=pa.array(np.arange(rows) % 3 == 0)),
        }
    )


def write_with_polars(table, path):
    pytest.importorskip("polars").from_arrow(table).write_parquet(path)


def write_with_duckdb(table, path):
    pytest.importorskip("duckdb").from_arrow(table).write_parquet(str(path))


def write_version_2(table, path):
    pq.write_table(table, path, data_page_version="2.0", data_page_size=999, write_page_checksum=True)


@pytest.mark.parametrize("write", [pq.write_table, write_version_2, write_with_polars, write_with_duckdb])
def test_usual_columns_are_not_left_to_arrow(tmp_path, monkeypatch, write):
    write(usual_table(9000), path := tmp_path / "a.parquet")
    expected = batches(path, 2000, by_arrow=True)
    monkeypatch.setattr(reading, "_reader", lambda footer, *_: pytest.fail(f"Arrow decodes {footer.layout.names}"))
    assert batches(path, 2000, by_arrow=False) == expected


def test_arrow_takes_over_a_column_in_the_middle_of_a_group(path):
    """The words outgrow their dictionary, and still compress so well that they are asked for as codes."""
    words = [f"a long word that ends in {max(row, 5000)}" for row in range(9000)]
    table = pa.table({"x": range(9000), "flag": [True, False] * 4500, "word": words})
    put(path, parquet_bytes(table, compression="zstd", dictionary_pagesize_limit=500, write_batch_size=50))
    found = batches(path, 1000, by_arrow=False)
    assert pa.types.is_dictionary(found[0][1].field("word").type)
    assert [word for *_, own in found for word in own] == words
    assert found == batches(path, 1000, by_arrow=True)


def test_a_file_that_is_replaced_while_it_is_read_is_read_as_it_was(tmp_path, monkeypatch):
    for name, first in (("a", 0), ("b", 100)):
        pq.write_table(pa.table({"x": range(first, first + 100)}), tmp_path / name, compression="none")
    runs_of = reading.runs_of

    def replace_first(*arguments):
        if (tmp_path / "b").exists():
            os.replace(tmp_path / "b", tmp_path / "a")
        return runs_of(*arguments)

    monkeypatch.setattr(reading, "runs_of", replace_first)
    schema = schema_of('feature { name: "x" type: INT presence { min_fraction: 1 } shape {} }')
    (batch,) = tfmeta.materialize(tmp_path / "a", schema)
    assert batch["x"].tolist() == list(range(100))
