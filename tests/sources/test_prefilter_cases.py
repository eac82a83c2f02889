"""Parquet is screened in its pages under fail-fast, for tensors and in stores too, and must say what decoding does."""

import base64
import io
import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import fs

import tfmeta
from tests.sources.parquet_cases import damaged, random_file
from tests.sources.samples import SMALL_X, parquet_bytes, places, put
from tests.support import schema_of
from tfmeta._native import core
from tfmeta.io.sources import shards
from tfmeta.validation.prefilter import source

pytestmark = pytest.mark.skipif(core is None, reason="without the native module, every column is decoded")
seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("cases") / "a.parquet"


def said(data, schema, **options):
    try:
        return tfmeta.validate(data, schema, **options).to_json()
    except tfmeta.ReadError as error:
        return str(error)


def assert_as_decoded(data, schema, **options):
    screened = said(data, schema, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "prefiltered", lambda plain, *_, **__: plain)
        assert screened == said(data, schema, **options)


def with_tensors(schema, chance):
    tensors = schema.tensor_representation_group[""].tensor_representation
    for number, feature in enumerate(chance.choices(schema.feature, k=3)):
        tensor, kind = tensors[f"t{number}"], chance.choice(["dense", "dense", "varlen", "ragged"])
        if kind == "varlen":
            tensor.varlen_sparse_tensor.column_name = feature.name
        elif kind == "ragged":
            tensor.ragged_tensor.feature_path.step.append(feature.name)
        else:
            tensor.dense_tensor.column_name = feature.name
            for size in chance.choice([(), (), (1,), (2,), (1, 2)]):
                tensor.dense_tensor.shape.dim.add(size=size)
            if chance.random() < 0.5:
                default = {
                    1: {"bytes_value": b""},
                    2: {"int_value": chance.choice([0, -1, 300])},
                    3: {"float_value": 0},
                }
                tensor.dense_tensor.default_value.MergeFrom(
                    type(tensor.dense_tensor.default_value)(**default[feature.type])
                )
    return schema


@settings(max_examples=max(80, settings().max_examples))
@given(seeds, st.sampled_from([{}, {}, {"max_bad": 0.1}, {"fail_fast": True}]))
def test_tensors_columns(path, seed, options):
    chance = random.Random(seed)
    schema, content = random_file(chance, 300)
    assert_as_decoded(put(path, content), with_tensors(schema, chance), **options)


def test_tensors_columns_are_not_decoded(path):
    rows = 200_000
    lists = pa.ListArray.from_arrays(
        np.arange(rows + 1) // 2 * 2, pa.array(np.arange(rows), mask=np.arange(rows) == 70)
    )
    put(path, pa.table({"x": pa.array(np.arange(rows), mask=np.arange(rows) == 5), "ids": lists}))
    schema = schema_of("""
        feature { name: "x" type: INT } feature { name: "ids" type: INT }
        tensor_representation_group { key: "" value {
          tensor_representation { key: "x" value { dense_tensor { column_name: "x" } } }
          tensor_representation { key: "ids" value { ragged_tensor { feature_path { step: "ids" } } } }
        } }
    """)
    before = pa.default_memory_pool().total_bytes_allocated()
    assert places(tfmeta.validate(path, schema)) == [(str(path), 5), (str(path), 71)]
    assert pa.default_memory_pool().total_bytes_allocated() - before < rows


@pytest.mark.parametrize("files", [2, 10])
def test_rows_are_named_where_files_disagree_on_a_tensors_type(tmp_path, files):
    for number in range(files):
        kind = pa.uint64() if number < files // 2 else pa.int64()
        put(tmp_path / f"{number}.parquet", pa.table({"x": pa.array([None, 1], kind)}))
    schema = schema_of("""
        feature { name: "x" type: INT }
        tensor_representation_group { key: "" value {
          tensor_representation { key: "x" value { varlen_sparse_tensor { column_name: "x" } } }
        } }
    """)
    assert places(tfmeta.validate(tmp_path, schema))[0] == (str(tmp_path / f"{files // 2}.parquet"), 1)
    assert_as_decoded(tmp_path, schema)


@given(seeds)
def test_fail_fast(path, seed):
    schema, content = random_file(random.Random(seed), 300)
    assert_as_decoded(put(path, content), schema, fail_fast=True)


@pytest.mark.parametrize("in_a_store", [False, True])
@pytest.mark.parametrize("row_group", [1_000, 50_000, 700_000])
@pytest.mark.parametrize("fault_in", ["x", "day"])
def test_fail_fast_stops_where_decoding_would(tmp_path, row_group, fault_in, in_a_store):
    numbers = np.random.default_rng(0).integers(0, 100, 700_000)
    numbers[300_000] = 100 if fault_in == "x" else 0
    content = parquet_bytes(pa.table({"x": numbers, "y": numbers % 7}), row_group_size=row_group, use_dictionary=False)
    path = put(tmp_path / f"day={9 if fault_in == 'day' else 1}" / "a.parquet", content)
    schema = schema_of("""
        feature { name: "x" type: INT int_domain { max: 99 } } feature { name: "y" type: INT }
        feature { name: "day" type: INT int_domain { max: 7 } }
    """)
    options = {"fail_fast": True, "read_options": {"filesystem": fs.LocalFileSystem()} if in_a_store else None}
    assert tfmeta.validate(path, schema, **options).rows < 500_000
    assert_as_decoded(path, schema, **options)


@given(seeds, st.booleans())
def test_stores(path, seed, is_damaged):
    chance = random.Random(seed)
    schema, content = random_file(chance, 300)
    put(path, damaged(content, chance) if is_damaged else content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "SMALL_FILE_BYTES", 0)  # A smaller file is fetched whole.
        assert_as_decoded(path, schema, read_options={"filesystem": fs.LocalFileSystem()})


def test_encrypted_columns_in_a_store_are_refused(path):
    encryption = pytest.importorskip("pyarrow.parquet.encryption")

    class Keys(encryption.KmsClient):
        def wrap_key(self, key, master):
            return base64.b64encode(key)

    setting = encryption.EncryptionConfiguration(footer_key="f", column_keys={"c": ["x"]}, plaintext_footer=True)
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), setting)
    put(path, parquet_bytes(pa.table({"x": np.arange(300_000) * 7919}), encryption_properties=properties))
    with pytest.raises(tfmeta.ReadError, match="decrypt"):
        tfmeta.validate(path, SMALL_X, read_options={"filesystem": fs.LocalFileSystem()})


class _CountingStore(fs.FSSpecHandler):
    fetched = 0

    def open_input_file(self, path):
        store = self

        class Counted(io.FileIO):
            def read(self, size=-1):
                store.fetched += len(content := super().read(size))
                return content

        return pa.PythonFile(Counted(path), "r")


@pytest.mark.parametrize("row_group", [100_000, 600_000])
def test_a_store_sends_a_column_that_is_not_clear_only_once(path, row_group):
    store = _CountingStore(pytest.importorskip("fsspec").filesystem("file"))
    put(path, parquet_bytes(pa.table({"x": np.arange(600_000) * 7919}), row_group_size=row_group))
    report = tfmeta.validate(path, SMALL_X, read_options={"filesystem": fs.PyFileSystem(store)})
    assert report.anomalies[0].count == 599_999
    assert 0.95 < store.fetched / path.stat().st_size < 1.1
