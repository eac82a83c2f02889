"""The least use of each extra, run in an environment that has only that one: python extras.py EXTRA..."""

import os
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import tfmeta
from tfmeta.proto import Schema

ROWS = pa.table({"x": [1, 2, 30]})
X = {"name": "x", "type": "INT", "presence": {"min_fraction": 1}, "shape": {}}
SMALL = Schema(feature=[X | {"int_domain": {"max": 9}}])
ANY = Schema(feature=[X])


def finds_the_bad_row(data, schema=SMALL, **options):
    (anomaly,) = tfmeta.validate(data, schema, **options).anomalies
    return anomaly.count == 1


def scores(runtime):
    import onnx

    model = '<ir_version: 9, opset_import: ["" : 20]> g (int64[N] x) => (int64[N] y) { y = Add(x, x) }'
    onnx.save(onnx.parser.parse_model(model), "model.onnx")
    return tfmeta.Predictor("model.onnx", ANY, runtime=runtime)({"x": 2})["y"].tolist() == [4]


def gives(framework):
    return next(iter(tfmeta.Loader(ROWS, ANY, shuffle=False, to=framework)))["x"].tolist() == [1, 2, 30]


def with_sql():
    return finds_the_bad_row(ROWS, Schema(feature=[X], rule=[{"name": "small", "sql": "x < 9"}]))


def with_scipy():
    (batch,) = tfmeta.materialize(pa.table({"x": [[1, 2], [3]]}), Schema(feature=[{"name": "x", "type": "INT"}]))
    return batch["x"].to_scipy().sum() == 6


def with_fsspec():
    import fsspec

    with fsspec.open("memory://lake/rows.parquet", "wb") as file:
        pq.write_table(ROWS, file)
    return finds_the_bad_row("memory://lake/rows.parquet")


def with_delta():
    import deltalake

    deltalake.write_deltalake("delta", ROWS)
    return finds_the_bad_row("delta")


def with_iceberg():
    """No catalog comes with the extra, so the test has written the table."""
    return finds_the_bad_row("db/t")


def with_dask():
    from dask.distributed import Client

    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        return finds_the_bad_row(Path("rows.parquet").absolute(), engine=client)


def with_spark():
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    with SparkSession.builder.master("local[1]").config(map=local).getOrCreate() as session:
        return finds_the_bad_row(session.read.parquet("rows.parquet"))


USES = {
    "onnx": lambda: scores("builtin"),
    "onnxruntime": lambda: scores("onnxruntime"),
    "torch": lambda: gives("torch"),
    "jax": lambda: gives("jax"),
    "scipy": with_scipy,
    "dask": with_dask,
    "spark": with_spark,
    "fsspec": with_fsspec,
    "sql": with_sql,
    "delta": with_delta,
    "iceberg": with_iceberg,
}

if __name__ == "__main__":
    pq.write_table(ROWS, "rows.parquet")
    for name in sys.argv[1:]:
        assert USES[name](), name
        print("works:", name)
