"""Splits are listed once, and each can then be read alone, anywhere, with the row numbers of the whole file."""

import gzip
import io
import json
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pytest

import tfmeta
from tests.sources.samples import SMALL_X, parquet_bytes, put, xs
from tests.support import schema_of
from tfmeta.io.sources.files import FileSource
from tfmeta.io.sources.inventory import Inventory
from tfmeta.io.sources.opening import open_source
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.writers import open_writer
from tfmeta.schema.loading import as_compiled

ROWS = 200
SCHEMA = schema_of('feature { name: "x" type: INT } feature { name: "note" type: BYTES }')
TABLE = pa.table({"x": np.arange(ROWS), "note": ["é,\n" * (row % 3) + "a" for row in range(ROWS)]})
# Each row has two lines, and a blank one follows every tenth.
CSV = "x,note\r\n" + "".join(f'{row},"é\r\nb"\r\n' + "\r\n" * (row % 10 == 9) for row in range(ROWS)) + ",\r\n"
JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in TABLE.to_pylist())


def arrow(new_writer):
    sink = io.BytesIO()
    with new_writer(sink, TABLE.schema) as writer:
        writer.write_table(TABLE, max_chunksize=7)
    return sink.getvalue()


SEEKABLE = {
    "a.parquet": parquet_bytes(TABLE, row_group_size=7),
    "a.arrow": arrow(pa.ipc.new_file),
    "a.csv": CSV.encode(),
    "marked.csv": CSV.encode("utf-8-sig"),
    "a.jsonl": JSON_LINES.encode(),
    "array.json": json.dumps(TABLE.to_pylist(), indent=1).encode(),
    "indented.json": "\n".join(json.dumps(row, indent=1) for row in TABLE.to_pylist()).encode(),
    "a.tfrecord": None,
}
UNSEEKABLE = {
    "a.csv.gz": gzip.compress(CSV.encode()),
    "utf16.csv": CSV.encode("utf-16"),
    "cp1252.csv": CSV.encode("cp1252"),
    "a.arrows": arrow(pa.ipc.new_stream),
}
pytestmark = pytest.mark.filterwarnings("ignore::tfmeta.Notice")


def saved(path, content):
    if content is not None:
        return put(path, content)
    with open_writer(path, TABLE.schema) as writer:
        writer.write(TABLE.to_batches()[0])
    return path


def located(batches):
    """The row number, line and value of x of each row."""
    return [
        (example.row, example.line, np.ravel(example.value).item())
        for batch in batches
        for example in batch.examples(np.arange(batch.data.num_rows), batch.data["x"].to_pylist())
    ]


def check_each_alone(source, splits):
    whole = located(source.batches())
    assert [(row, x) for row, _, x in whole] == [(row, row) for row in range(ROWS)]
    assert sum(split.extent.rows for split in splits) == ROWS
    for split in reversed(pickle.loads(pickle.dumps(splits))):
        first, rows = split.extent.first_row, split.extent.rows
        assert located(split.batches(source.request)) == whole[first : first + rows]


@pytest.mark.parametrize("size", [1, 900])
@pytest.mark.parametrize("name", SEEKABLE)
def test_a_split_of_a_file_is_read_alone(tmp_path, monkeypatch, name, size):
    monkeypatch.setattr("tfmeta.io.formats.text.pieces.PIECE_BYTES", 1500)
    source = open_source(saved(tmp_path / name, SEEKABLE[name]), as_compiled(SCHEMA))
    splits = list(source.splits(size))
    assert len(splits) > 2
    assert all(split.seekable and len(pickle.dumps(split)) < 1000 for split in splits)
    check_each_alone(source, splits)


@pytest.mark.parametrize("name", UNSEEKABLE)
def test_a_file_that_cannot_be_entered_in_the_middle_says_so(tmp_path, name):
    source = open_source(put(tmp_path / name, UNSEEKABLE[name]), as_compiled(SCHEMA))
    splits = list(source.splits(100))
    assert [split.seekable for split in splits] == [False]
    check_each_alone(source, splits)


def test_a_split_of_a_table_is_a_range_of_rows():
    source = open_source(TABLE, as_compiled(SCHEMA))
    splits = list(source.splits(500))
    assert len(splits) > 2
    check_each_alone(source, splits)


@pytest.mark.parametrize("name", ["a.csv", "a.tfrecord"])
def test_a_byte_range_is_not_read_from_a_file_that_has_changed(tmp_path, name):
    file = saved(tmp_path / name, SEEKABLE[name])
    source = open_source(file, as_compiled(SCHEMA))
    *_, last = source.splits(900)
    file.write_bytes(file.read_bytes() * 2)
    with pytest.raises(tfmeta.ReadError, match="changed"):
        list(last.batches(source.request))


@dataclass(frozen=True)
class WithoutEvenRows(FileSplit):
    def completed(self, batch):
        kept = np.flatnonzero(batch.rows_in_file(np.arange(batch.data.num_rows)) % 2)
        return replace(batch, data=batch.data.take(kept), row_numbers=batch.rows_in_file(kept))


def test_rows_keep_their_numbers_when_a_split_leaves_others_out(tmp_path):
    plain = open_source(put(tmp_path / "a", parquet_bytes(xs(*range(9)), row_group_size=3)), as_compiled(SMALL_X))
    source = FileSource(Inventory([WithoutEvenRows(plain.files[0])]), plain.request)
    found = [row for shard in source.shards(finest=True) for row in located(shard.batches(source.request))]
    assert found == [(row, None, row) for row in (1, 3, 5, 7)]
