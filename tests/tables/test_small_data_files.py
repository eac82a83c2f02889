"""The small files of a table are validated by the group, with the report of reading them one by one."""

from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import schema_of
from tests.tables.lakes import blamed_ids, delta, delta_actions, delta_delete, iceberg
from tfmeta._native import core
from tfmeta.io.sources import shards

SCHEMA = schema_of("""
    feature { name: "id" type: INT } feature { name: "x" type: INT int_domain { max: 99 } }
    feature { name: "day" type: INT int_domain { max: 20549 } }
    feature { name: "site" type: BYTES presence { min_fraction: 1 } }
""")
ROWS = pa.table(
    {
        "id": range(64),
        "x": [100 * (row in (5, 40)) for row in range(64)],
        "day": [date(2026, 4, 30 if row // 2 == 9 else 1 + row // 2 % 2) for row in range(64)],
        "site": [None if row // 2 == 30 else f"s{row // 2}" for row in range(64)],
    }
)


def checked(table):
    report = tfmeta.validate(table, SCHEMA)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "SMALL_FILE_BYTES", 0)
        assert tfmeta.validate(table, SCHEMA).to_json() == report.to_json()
    return report


@pytest.mark.parametrize("write", [delta, iceberg])
def test_each_file_keeps_its_partition_values(tmp_path, monkeypatch, write):
    table = write(tmp_path, ROWS, "day", "site")
    assert blamed_ids(checked(table)) == [5, 18, 19, 40, 60, 61]
    opened, reader = [], pq.ParquetReader
    monkeypatch.setattr(pq, "ParquetReader", lambda: opened.append(None) or reader())
    tfmeta.validate(table, SCHEMA)
    assert core is None or len(opened) < 16


def test_deleted_rows_stay_out(tmp_path):
    table = delta(tmp_path, ROWS, "site", configuration={"delta.enableDeletionVectors": "true"})
    delta_delete(table, next(add for add in delta_actions(table, "add") if "site=s2/" in add["path"]), [1])
    assert blamed_ids(checked(table)) == [18, 19, 40, 60, 61]


def test_a_file_with_other_rows_than_its_log_counts(tmp_path):
    table = delta(tmp_path, ROWS, "site")
    (path,) = (table / "site=s2").iterdir()
    log = next((table / "_delta_log").glob("*.json"))
    lines = log.read_text().splitlines()
    log.write_text(
        "\n".join(
            line.replace('Records\\":2', 'Records\\":3') if path.name in line and "s2/" in line else line
            for line in lines
        )
    )
    with pytest.raises(tfmeta.ReadError, match=r"site=s2/.*holds 2 rows, but its table's log counts 3"):
        tfmeta.validate(table, SCHEMA)
