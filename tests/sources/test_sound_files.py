"""Sound Parquet and Arrow files that hold more, or decode to more, than their columns show."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tfmeta
from tests.sources.samples import SMALL_X, arrow_bytes, parquet_bytes, put, read, xs
from tests.support import blamed, schema_of

EMBEDDING = pa.list_(pa.float32(), 1536)
WRITERS = {
    "parquet": lambda table: parquet_bytes(table, row_group_size=2),
    "feather": lambda table: arrow_bytes(table, rows=2),
    "stream": lambda table: arrow_bytes(table, stream=True),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_named_range_index_is_a_column(tmp_path, write):
    table = pa.Table.from_pandas(pd.DataFrame({"x": [4, 5, 6]}, pd.RangeIndex(300, 0, -100, name="id")))
    path = put(tmp_path / "a", write(table))
    assert read(path).to_pydict() == {"x": [4, 5, 6], "id": [300, 200, 100]}
    schema = schema_of(f'{SMALL_X} feature {{ name: "id" type: INT int_domain {{ min: 250 }} }}')
    assert blamed(tfmeta.validate(path, schema)) == {("id", "INT_TYPE_SMALL_INT"): [1, 2]}
    assert read(path, SMALL_X).to_pydict() == {"x": [4, 5, 6]}
    # A slice keeps the metadata of the whole, which then says nothing of its rows.
    assert read(put(tmp_path / "b", write(table.slice(1)))).to_pydict() == {"x": [5, 6]}


@pytest.mark.parametrize("description", ["", "[]", '{"index_columns": [{"name": "i", "start": 0, "stop": 1e99}]}'])
def test_other_pandas_metadata_is_ignored(tmp_path, description):
    assert read(put(tmp_path / "a", xs(1).replace_schema_metadata({"pandas": description}))).to_pydict() == {"x": [1]}


def nested(depth):
    arrow_type, value = pa.int64(), 1
    for _ in range(depth):
        arrow_type, value = pa.list_(arrow_type), [value]
    return pa.table({"x": pa.array([value], arrow_type)})


def test_lists_are_read_as_deep_as_the_limit(tmp_path):
    assert read(put(tmp_path / "a", parquet_bytes(nested(64), store_schema=False))).equals(nested(64))
    with pytest.raises(tfmeta.ReadError, match="deeper than the limit of 64"):
        read(put(tmp_path / "a", parquet_bytes(nested(65), store_schema=False)))
    with pytest.raises(tfmeta.ReadError) as caught:
        read(put(tmp_path / "a", parquet_bytes(nested(200), store_schema=False)))
    assert "damaged" not in str(caught.value)


def test_duckdb_s_wide_deltas_are_read_or_named(tmp_path):
    import duckdb

    path = tmp_path / "a.parquet"
    duckdb.sql(f"copy (select (hash(i) >> 32)::uinteger x from range(250) t(i)) to '{path}' (parquet_version v2)")
    try:
        outcome = read(path).equals(read(duckdb.read_parquet(str(path))))
    except tfmeta.ReadError as error:
        outcome = "PARQUET_VERSION V2" in str(error) and "damaged" not in str(error)
    assert outcome
    assert read(duckdb.read_parquet(str(path))).num_rows == 250


def test_a_long_zstd_window_is_named(tmp_path):
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(30 - 10) << 3]) + (8 << 3 | 1).to_bytes(3, "little") + b"x\n1\n2\n3\n"
    with pytest.raises(tfmeta.ReadError, match="window of more than 128 MB"):
        read(put(tmp_path / "a.csv.zst", frame))


@pytest.mark.parametrize(("name", "write"), [("a.parquet", parquet_bytes), ("a.arrow", arrow_bytes)])
def test_a_file_without_its_end_is_called_cut_short(tmp_path, name, write):
    with pytest.raises(tfmeta.ReadError, match="is missing, so the file is damaged or cut short"):
        read(put(tmp_path / name, write(xs(1))[:-3]))


def repeated(piece, times):
    return pa.table({"x": pa.chunked_array([piece] * times)})


def prefixed():
    return pa.array([f"{'p' * 100_000}{row}" for row in range(20)])


def repeated_then_distinct():
    distinct = pa.array([f"{row:0100}" for row in range(20_000)])
    return pa.table({"x": pa.chunked_array([pa.array(["p" * 20_000] * 100)] * 30 + [distinct])})


SWELLING = {
    "dictionary-given-up": lambda: parquet_bytes(repeated_then_distinct(), compression="none"),
    "embeddings": lambda: parquet_bytes(repeated(pa.nulls(500, EMBEDDING), 20)),
    "in-a-struct": lambda: parquet_bytes(repeated(pa.nulls(500, pa.struct({"e": EMBEDDING})), 20)),
    "in-a-list": lambda: parquet_bytes(repeated(pa.array([[None] * 5] * 100, pa.list_(EMBEDDING)), 20)),
    "fixed-binary": lambda: parquet_bytes(repeated(pa.nulls(500, pa.binary(6000)), 20)),
    "prefixes": lambda: parquet_bytes(
        repeated(prefixed(), 30), use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "repeated-json": lambda: parquet_bytes(repeated(pa.array([f'"{"p" * 100_000}"'] * 20, pa.json_()), 30)),
}


@pytest.mark.parametrize("content", SWELLING.values(), ids=SWELLING)
def test_batches_are_sized_by_what_they_decode_to(tmp_path, content):
    import pyarrow.parquet as pq

    stored = content()
    try:
        whole = pq.read_table(io.BytesIO(stored))
    except pa.ArrowInvalid:
        pytest.skip("this pyarrow cannot read null fixed-size lists")
    batches = list(tfmeta.read(put(tmp_path / "a", stored)))
    assert whole.nbytes > 50e6
    assert np.max([batch.get_total_buffer_size() for batch in batches]) < 35e6
    assert pa.Table.from_batches(batches).equals(whole)
