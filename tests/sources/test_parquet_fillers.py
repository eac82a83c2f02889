"""Required strings in structs that are null throughout a row group are no damage."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.sources.samples import parquet_bytes, put
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.opening import open_source

NAMED = pa.struct([pa.field("name", pa.string(), nullable=False), ("n", pa.int64())])
ANN = {"name": "ann", "n": 1}
WRAPPINGS = {
    "struct": (NAMED, lambda entry: entry),
    "list": (pa.list_(NAMED), lambda entry: [entry, entry]),
    "map": (pa.map_(pa.string(), NAMED), lambda entry: [("key", entry)]),
    "deep": (pa.struct([pa.field("inner", NAMED, nullable=False)]), lambda entry: entry and {"inner": entry}),
}


@pytest.mark.parametrize("entries", [[None] * 3, [None] * 3 + [ANN, None, ANN]], ids=["file", "row-group"])
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_they_are_read_as_pyarrow_reads_them(tmp_path, wrapping, entries):
    arrow_type, wrapped = WRAPPINGS[wrapping]
    table = pa.table({"s": pa.array(map(wrapped, entries), arrow_type)})
    path = put(tmp_path / "a.parquet", parquet_bytes(table, row_group_size=3))
    rows = [row for batch in open_source(path, ReadRequest()).batches() for row in batch.data.to_pylist()]
    assert rows == pq.read_table(path).to_pylist()


def test_a_filler_is_not_counted_as_a_value(tmp_path):
    table = pa.table({"s": pa.array([None] * 3 + [ANN], NAMED)})
    path = put(tmp_path / "a.parquet", parquet_bytes(table, row_group_size=3))
    (name,) = (own for own in tfmeta.compute_statistics(path).datasets[0].features if own.path.step == ["s", "name"])
    assert [(top.value, top.frequency) for top in name.string_stats.top_values] == [("ann", 1)]
