"""Data and outputs on S3."""

import gzip
import os
import subprocess
import sys

import pytest

import tfmeta
from tests.sources.samples import SMALL_X, parquet_bytes, places, read, xs
from tests.support import command, schema_of
from tests.tables import lakes

pytestmark = pytest.mark.heavy


def test_a_listing_of_more_than_one_page(bucket):
    for index in range(1005):
        bucket.put(f"data/part-{index:04}.csv", b"x\n100\n" if index in (3, 1004) else b"x\n1\n")
    bucket.put("data/_SUCCESS", b"")
    bucket.put("data-old/part-0000.csv", b"x\n100\n")
    report = tfmeta.validate(bucket.url("data"), SMALL_X)
    assert report.rows == 1005
    assert places(report) == [(f"s3://{bucket.name}/data/part-{index:04}.csv", 0) for index in (3, 1004)]
    assert read(bucket.url("data/part-100?.csv"))["x"].to_pylist() == [1, 1, 1, 1, 100]


def test_keys_are_taken_as_they_are_written(bucket):
    bucket.put("data/city=S%C3%A3o Paulo/a+b.parquet", parquet_bytes(xs(1)))
    assert read(bucket.url("data/")).to_pydict() == {"x": [1], "city": ["São Paulo"]}
    assert read(bucket.url("data/city=S%C3%A3o Paulo/a+b.parquet")).num_rows == 1


def test_the_command_takes_data_schema_and_outputs_from_a_bucket(bucket):
    bucket.put("in.csv.gz", gzip.compress(b"x\n1\n100\n2\n"))
    tfmeta.save_schema(SMALL_X, bucket.url("schema.pbtxt"))
    outputs = ["--good", bucket.url("out/good.parquet"), "--bad", bucket.url("out/bad.jsonl")]
    done = command("validate", bucket.url("in.csv.gz"), "--schema", bucket.url("schema.pbtxt"), *outputs)
    assert done.returncode == 1, done.stderr
    assert bucket.listing() == ["in.csv.gz", "out/bad.jsonl", "out/good.parquet", "schema.pbtxt"]
    assert read(bucket.url("out/good.parquet"))["x"].to_pylist() == [1, 2]
    with pytest.raises(tfmeta.UsageError, match="would overwrite the input"):
        tfmeta.validate(bucket.url("out/*.parquet"), SMALL_X, good=bucket.url("out/good.parquet"))


def large_files():
    noise = [os.urandom(500).hex() for _ in range(20_000)]
    text = "".join(f"1,{word}\n" for word in noise).encode()
    table = xs(*[1] * len(noise)).append_column("y", [noise])
    return {
        "csv": b"x,y\n" + text,
        "csv.gz": gzip.compress(b"x,y\n" + text, 1),
        "parquet": parquet_bytes(table, row_group_size=9000),
    }


def test_a_read_that_fails_midway_is_an_error_and_writes_nothing(bucket):
    for suffix, content in large_files().items():
        bucket.put(f"sound.{suffix}", content)
        bucket.put(f"flaky.{suffix}", content)
        assert tfmeta.validate(bucket.url(f"sound.{suffix}"), SMALL_X).rows == 20_000
        with pytest.raises(
            tfmeta.ReadError, match=rf"^s3://{bucket.name}/flaky\.{suffix}: .*byte .*ACCESS_DENIED"
        ) as caught:
            tfmeta.validate(bucket.url(f"flaky.{suffix}"), SMALL_X, good=bucket.url("good.parquet"))
        assert "damaged" not in str(caught.value)
    assert [key for key in bucket.listing() if "good" in key] == []


def test_a_refused_upload_is_a_write_error(bucket):
    with pytest.raises(tfmeta.WriteError, match=r"locked\.pbtxt: cannot be written"):
        tfmeta.save_schema(SMALL_X, bucket.url("locked.pbtxt"))
    assert bucket.listing() == []


def test_an_absent_key(bucket):
    with pytest.raises(tfmeta.ReadError, match=r"absent\.csv: cannot be read: No such file"):
        read(bucket.url("absent.csv"))
    with pytest.raises(tfmeta.SchemaError, match=r"absent\.pbtxt: cannot be read: No such file"):
        tfmeta.load_schema(bucket.url("absent.pbtxt"))


def test_a_file_system_of_the_callers(server, bucket):
    from pyarrow.fs import S3FileSystem

    store = S3FileSystem(endpoint_override=server, region="us-east-1", access_key="dummy", secret_key="dummy")
    bucket.put("a.parquet", parquet_bytes(xs(1)))
    for name in (f"{bucket.name}/a.parquet", f"s3://{bucket.name}"):
        assert read(name, filesystem=store).num_rows == 1


def test_an_empty_object_may_stand_for_a_directory(bucket):
    for marker in ("data.parquet", "data.parquet/day=1.parquet"):
        bucket.put(marker, b"")
    bucket.put("data.parquet/day=1.parquet/a.parquet", parquet_bytes(xs(1)))
    for name in ("data.parquet", "data.parquet/", "data.parquet/*/a.parquet", "data*"):
        assert read(bucket.url(name))["x"].to_pylist() == [1]


def test_a_key_with_two_slashes_is_never_taken_for_another(bucket):
    bucket.put("data//a.csv", b"x\n1\n")
    bucket.put("data/a.csv", b"x\n2\n")
    for name in ("data", "data//a.csv", "data//*.csv"):
        with pytest.raises(tfmeta.ReadError, match=r"data//.\.csv: .*key with // in it"):
            read(bucket.url(name))
    for name, values in {"data": [1, 2], "data//a.csv": [1], "data//*.csv": [1], "data/*.csv": [2]}.items():
        assert read(f"s3a://{bucket.name}/{name}")["x"].to_pylist() == values


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
def test_part_of_a_table_is_refused(bucket, log):
    bucket.put(f"lake/t/{log}", b"{}")
    bucket.put("lake/t/data/day=1/a.parquet", parquet_bytes(xs(1)))
    for name in ("lake/t/data", "lake/t/data/day=1/", "lake/t/data/*/*.parquet", "lake/**/*.parquet"):
        with pytest.raises(tfmeta.ReadError, match=f"table s3://{bucket.name}/lake/t,"):
            read(bucket.url(name))


LOADING = """
import sys, urllib.request
import torch, tfmeta

url, schema, start, endpoint = sys.argv[1:]
dataset = tfmeta.torch_dataset(url, schema, batch_size=10)
urllib.request.urlopen(f"{endpoint}/?workers")
loader = torch.utils.data.DataLoader(dataset, batch_size=None, num_workers=2, multiprocessing_context=start, timeout=90)
batches = iter(loader)
values = sorted(value for batch in batches for value in batch["x"].tolist())
for worker in batches._workers:
    worker.join()
print(values, [worker.exitcode for worker in batches._workers])
"""


@pytest.mark.parametrize("start", ["fork", "spawn"])
@pytest.mark.parametrize("client", ["pyarrow", "fsspec"])
def test_each_worker_of_a_data_loader_has_its_own_connections(server, bucket, tmp_path, start, client):
    for index in range(12):
        bucket.put(f"data/{index:02}.parquet", parquet_bytes(xs(index)))
    (schema := tmp_path / "s.pbtxt").write_text('feature { name: "x" type: INT presence { min_fraction: 1 } shape {} }')
    url = bucket.url("data") if client == "pyarrow" else f"s3a://{bucket.name}/data"
    # torch kills a worker that takes five seconds to exit, as one does on a busy machine.
    patient = "import torch; torch.utils.data._utils.MP_STATUS_CHECK_INTERVAL = 60"
    arguments = [sys.executable, "-W", "ignore", "-c", patient + LOADING, url, schema, start, server]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", f"{list(range(12))} [0, 0]\n")
    ports = [request.port for request in bucket.requests]
    begun = [request.path for request in bucket.requests].index("/?workers")
    assert len(set(ports[:begun])) < begun, "the parent's connections were not kept alive"
    assert not set(ports[:begun]) & set(ports[begun:])


def test_a_shuffled_epoch(bucket):
    for index in range(4):
        bucket.put(f"data/{index}.parquet", parquet_bytes(xs(*range(50 * index, 50 * index + 50))))
    schema = schema_of('feature { name: "x" type: INT presence { min_fraction: 1 } shape {} }')
    loader = tfmeta.Loader(bucket.url("data"), schema, batch_size=16, buffer_bytes=512)
    values = [value for batch in loader for value in batch["x"].tolist()]
    assert values != sorted(values) == list(range(200))


def upload(bucket, folder, prefix):
    for file in filter(os.path.isfile, folder.rglob("*")):
        bucket.put(f"{prefix}/{file.relative_to(folder)}", file.read_bytes())


def test_a_delta_table(server, bucket, tmp_path):
    from deltalake import DeltaTable

    rows = lakes.plays(range(6), bad=[3, 4]).append_column("k", [["a b%"] * 6])
    path = lakes.delta(tmp_path, rows, "day", "k", configuration={"delta.enableDeletionVectors": "true"})
    lakes.delta_delete(path, next(add for add in lakes.delta_actions(path, "add") if "03-01" in add["path"]), [1])
    upload(bucket, path, "lake/t 1")
    options = {"AWS_ENDPOINT_URL": server, "allow_http": "true", "region": "us-east-1"}
    options |= {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    table = DeltaTable(f"s3://{bucket.name}/lake/t%201", storage_options=options)
    for data in (bucket.url("lake/t 1"), bucket.url("lake/"), f"s3a://{bucket.name}/lake/t 1", table):
        assert lakes.ids_in(data) == [0, 1, 2, 4, 5]
        assert lakes.ids_in(data, snapshot=0, where=["day=2026-03-01"]) == [0, 3]
    with pytest.raises(tfmeta.UsageError, match="inside the Delta table"):
        tfmeta.validate(xs(1), SMALL_X, good=bucket.url("lake/t 1/new/good.parquet"))


def test_an_iceberg_table(server, bucket, tmp_path):
    keys = {"s3.endpoint": server, "s3.region": "us-east-1", "s3.access-key-id": "a", "s3.secret-access-key": "b"}
    table = lakes.iceberg_table(tmp_path, lakes.plays([0]).schema, "day", warehouse=f"s3://{bucket.name}", **keys)
    table.append(lakes.plays(range(6), bad=[3, 4]))
    table.delete("id = 3")
    metadata = table.metadata_location.removeprefix(f"s3://{bucket.name}/")
    for data in (bucket.url("db/t"), bucket.url(""), bucket.url(metadata), table):
        assert lakes.ids_in(data) == [0, 1, 2, 4, 5]
        bucket.requests.clear()
        report = tfmeta.validate(data, lakes.SCHEMA, read_options={"where": ["day=2026-03-02"]})
        ((file, row),) = places(report)
        assert (file.startswith(f"s3://{bucket.name}/db/t/data/day=2026-03-02/"), row) == (True, 1)
        assert len({request.path for request in bucket.requests if request.path.endswith(".parquet")}) == 1
