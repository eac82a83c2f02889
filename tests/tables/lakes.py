"""Delta and Iceberg tables for tests, and the parts of them that their libraries read but do not write."""

import json
import struct
import zlib
from base64 import b85encode
from datetime import date
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyroaring import BitMap

from tests.sources.samples import read
from tests.support import schema_of

SCHEMA = schema_of("""
    feature { name: "id" type: INT presence { min_fraction: 1 } shape {} }
    feature { name: "x" type: INT int_domain { max: 99 } }
    feature { name: "day" type: INT }""")


def plays(ids, bad=()):
    """Rows over three days. Those with a `bad` id break SCHEMA."""
    ids = list(ids)
    xs = [100 if each in bad else 1 for each in ids]
    return pa.table({"id": ids, "x": xs, "day": [date(2026, 3, 1 + each % 3) for each in ids]})


def by_id(table):
    return sorted(table.to_pylist(), key=lambda row: row["id"])


def ids_in(data, schema=None, **options):
    table = read(data, schema, **options)
    return sorted(table["id"].to_pylist()) if table.num_rows else []


def blamed_ids(report):
    """The id in the row of the file that each example names."""
    examples = [example for anomaly in report.anomalies for example in anomaly.examples]
    return sorted(pq.ParquetFile(each.file).read().column(0)[each.row].as_py() for each in examples)


def hive(folder, table, *by):
    pq.write_to_dataset(table, folder / "hive", partition_cols=by)
    return folder / "hive"


def delta(folder, table, *by, **options):
    write_deltalake(folder / "delta", table, partition_by=list(by) or None, **{"mode": "append", **options})
    return folder / "delta"


def delta_rows(path):
    return pa.table(QueryBuilder().register("t", DeltaTable(path)).execute("select * from t").read_all())


def delta_actions(path, kind):
    lines = (line for log in sorted(Path(path, "_delta_log").glob("*.json")) for line in log.read_text().splitlines())
    return [action[kind] for action in map(json.loads, lines) if kind in action]


def delta_commit(path, *actions):
    version = len(list(Path(path, "_delta_log").glob("*.json")))
    Path(path, "_delta_log", f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def _roaring(rows):
    """A magic number, and one 32-bit bitmap as a 64-bit one. Delta and Iceberg agree on it."""
    return struct.pack("<IQI", 1681511377, 1, 0) + BitMap(rows).serialize()


def _framed(vector):
    return struct.pack(">I", len(vector)) + vector + struct.pack(">I", zlib.crc32(vector))


def delta_delete(path, add, rows):
    """Delete rows of one file by a deletion vector in a file of its own."""
    vector, name = _roaring(rows), add["path"].encode()[-40:-24]
    z85 = bytes.maketrans(
        b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
        b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#",
    )
    digits = name.hex()
    uuid = "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])
    Path(path, f"deletion_vector_{uuid}.bin").write_bytes(b"\x01" + _framed(vector))
    described = {"storageType": "u", "pathOrInlineDv": b85encode(name).translate(z85).decode(), "offset": 1}
    described |= {"sizeInBytes": len(vector), "cardinality": len(rows)}
    removed = {"path": add["path"], "dataChange": True}
    delta_commit(path, {"remove": removed}, {"add": {**add, "deletionVector": described}})


def iceberg_table(folder, schema, *by, warehouse=None, **properties):
    warehouse = warehouse or f"file://{folder}"
    catalog = SqlCatalog("test", uri=f"sqlite:///{folder}/.catalog", warehouse=warehouse, **properties)
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", schema)
    for name in by:
        table.update_spec().add_identity(name).commit()
    return table


def iceberg(folder, table, *by):
    iceberg_table(folder, table.schema, *by).append(table)
    return folder / "db/t"


def iceberg_delete(table, task, rows, form="PARQUET", content="POSITION_DELETES"):
    """Add a delete file for some rows of one data file."""
    target = task.file.file_path
    path = Path(target.removeprefix("file://")).with_suffix(f".deletes-{rows[0]}")
    if form == "PUFFIN":
        blob = _framed(_roaring(rows))
        described = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1}
        described |= {"offset": 4, "length": len(blob), "properties": {"referenced-data-file": target}}
        footer = json.dumps({"blobs": [described]}).encode()
        path.write_bytes(b"PFA1" + blob + b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1")
    else:
        pq.write_table(pa.table({"file_path": ["other", *[target] * len(rows)], "pos": [0, *rows]}), path)
    file = manifest.DataFile.from_args(
        content=manifest.DataFileContent[content],
        file_path=f"file://{path}",
        file_format=manifest.FileFormat[form],
        partition=task.file.partition,
        record_count=len(rows),
        file_size_in_bytes=path.stat().st_size,
    )
    file.spec_id = task.file.spec_id
    of_deletes = mock.patch.object(manifest.ManifestWriterV2, "content", return_value=manifest.ManifestContent.DELETES)
    with of_deletes, table.transaction() as change, change.update_snapshot().fast_append() as added:
        added.append_data_file(file)
