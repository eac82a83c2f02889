"""Very wide data is measured in strips of columns, which must not show in its statistics."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta

ROWS, COLUMNS = 50, 520


@pytest.mark.parametrize("in_file", [False, True], ids=["table", "partitioned-parquet"])
def test_each_row_of_a_wide_table_is_counted_once(tmp_path, monkeypatch, in_file):
    monkeypatch.setattr("tfmeta.io.sizing.batch_bytes", lambda columns: 1 << 16)
    monkeypatch.setattr("tfmeta.io.sizing.FEW_ROWS", 10)
    data = table = pa.table({f"c{number}": np.arange(ROWS) + number for number in range(COLUMNS)})
    if in_file:
        (folder := tmp_path / "day=7" / "c0=99").mkdir(parents=True)
        pq.write_table(table, folder / "part.parquet")
        data = tmp_path
    (dataset,) = tfmeta.compute_statistics(data).datasets
    found = {f.path.step[0]: (f.num_stats.common_stats.num_non_missing, f.num_stats.min) for f in dataset.features}
    assert dataset.num_examples == ROWS
    assert found == {f"c{number}": (ROWS, number) for number in range(COLUMNS)} | (
        {"day": (ROWS, 7)} if in_file else {}
    )
