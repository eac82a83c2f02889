import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import tfmeta
from tests.sources.samples import SMALL_X, arrow_bytes, parquet_bytes, places, put, read, xs
from tests.support import schema_of


def pandas_frame(table):
    return table.to_pandas()


def polars_frame(table):
    import polars

    return polars.from_arrow(table)


def duckdb_relation(table):
    import duckdb

    return duckdb.connect().from_arrow(table)


FORMS = {
    "table": lambda table: table,
    "chunked": lambda table: pa.Table.from_batches(table.to_batches(7)),
    "batch": lambda table: table.to_batches()[0],
    "reader": lambda table: table.to_reader(1000),
    "list": lambda table: table.to_batches(9000),
    "generator": lambda table: iter(table.to_batches(3)),
    "tables": lambda table: [table.slice(0, 1), table.slice(1)],
    "frames": lambda table: (part.to_pandas() for part in (table.slice(0, 1), table.slice(1))),
    "dataset": ds.dataset,
    "scanner": lambda table: ds.dataset(table).scanner(),
    "pandas": pandas_frame,
    "polars": polars_frame,
    "duckdb": duckdb_relation,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("rows", [4, 40_000])
def test_every_form_gives_the_same_rows(form, rows):
    table = xs(0, 100, *[0] * (rows - 3), 100)
    report = tfmeta.validate(form(table), SMALL_X)
    assert (report.rows, places(report)) == (rows, [(None, 1), (None, rows - 1)])
    assert read(form(table)).equals(table)


@pytest.mark.parametrize("data", [[], iter([]), xs(), xs().to_reader()], ids=["list", "iterator", "table", "reader"])
def test_no_rows_is_no_data(data):
    assert [found.type for found in tfmeta.validate(data, SMALL_X).anomalies] == ["NO_DATA_IN_SPAN"]


@pytest.mark.parametrize("through_parquet", [False, True])
def test_a_pandas_index_is_data_only_if_it_has_a_name(tmp_path, through_parquet):
    frame = pa.table({"key": [7, 9, 8], "x": [1, 2, 3]}).to_pandas()

    def columns(frame):
        return read(put(tmp_path / "data", frame.to_parquet()) if through_parquet else frame).to_pydict()

    assert columns(frame.iloc[[2, 0, 1]]) == {"key": [8, 7, 9], "x": [3, 1, 2]}
    assert columns(frame.set_index("key")) == {"key": [7, 9, 8], "x": [1, 2, 3]}


def test_a_named_range_index_is_a_column():
    assert read(xs(5, 6).to_pandas().rename_axis("id")).to_pydict() == {"id": [0, 1], "x": [5, 6]}


def test_a_pandas_column_of_mixed_objects_is_named():
    frame = xs(1, 2).to_pandas().assign(mixed=[1, "a"])
    with pytest.raises(tfmeta.DataError, match="row 1: feature 'mixed'"):
        read(frame)
    assert read(frame, SMALL_X).to_pydict() == {"x": [1, 2]}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: {"x": [1]}, r"pyarrow\.table\(columns\)"),
        (lambda: [{"x": 1}], "item 0 of the data is of type dict"),
        (lambda: None, "of type NoneType"),
        (lambda: ["a.csv", xs(1)], "both paths and other things"),
    ],
)
def test_what_is_not_data_gets_advice(make, message):
    with pytest.raises(tfmeta.UsageError, match=message):
        tfmeta.validate(make(), SMALL_X)


def test_an_error_of_the_callers_generator_is_theirs():
    def batches():
        yield from xs(1).to_batches()
        raise KeyError("theirs")

    with pytest.raises(KeyError, match="theirs"):
        tfmeta.validate(batches(), SMALL_X)


def test_a_stream_is_read_only_a_little_ahead(monkeypatch):
    monkeypatch.setenv("TFMETA_THREADS", "2")
    (batch,) = xs(*[0] * 10_000).to_batches()
    remaining = iter([batch] * 1000)
    next(tfmeta.read(remaining))
    assert len(list(remaining)) > 990


def test_small_batches_whose_dictionaries_cannot_be_joined():
    words = [[f"{part}-{word}" for word in range(100)] for part in range(3)]
    coded = pa.dictionary(pa.int8(), pa.string())
    batches = [pa.record_batch({"s": pa.array(part).dictionary_encode().cast(coded)}) for part in words]
    assert read(batches)["s"].to_pylist() == [word for part in words for word in part]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("parquet", parquet_bytes),
        ("ipc", arrow_bytes),
        ("csv", lambda table: table.to_pandas().to_csv(index=False)),
    ],
)
def test_a_dataset_keeps_the_columns_of_later_files(tmp_path, name, write):
    put(tmp_path / "day=1/a", write(xs(1)))
    later = put(tmp_path / "day=2/a", write(pa.table({"x": [2, 100], "late": [5, 6]})))
    dataset = ds.dataset(tmp_path, format=name, partitioning="hive")
    assert read(dataset).to_pydict() == {"x": [1, 2, 100], "day": [1, 2, 2], "late": [None, 5, 6]}
    assert (str(later), 1) in places(tfmeta.validate(dataset, SMALL_X))


def test_a_dataset_keeps_the_users_choices(tmp_path):
    put(tmp_path / "1/a", parquet_bytes(pa.table({"x": [1, 2, 3], "y": [4, 5, 6]}), row_group_size=1))
    put(tmp_path / "2/a", pa.table({"x": [7], "y": [8]}))
    dataset = ds.dataset(tmp_path, partitioning=["day"])
    assert read(dataset)["day"].to_pylist() == [1, 1, 1, 2]
    assert read(dataset.filter((ds.field("y") > 4) & (ds.field("day") == 1)))["x"].to_pylist() == [2, 3]
    assert read(dataset.filter(ds.field("day") == 3)).to_pydict() == {"x": [], "y": [], "day": []}
    assert read(ds.dataset(tmp_path, schema=pa.schema({"y": pa.int8()}))).to_pydict() == {"y": [4, 5, 6, 8]}
    last_groups = next(dataset.get_fragments()).split_by_row_group()[1:]
    subset = ds.FileSystemDataset(last_groups, dataset.schema, dataset.format, dataset.filesystem)
    assert read(subset, schema_of('feature { name: "x" }')).to_pydict() == {"x": [2, 3]}
    assert read(ds.dataset([dataset, dataset])).num_rows == 8
