"""Parquet files that are odd or damaged in one way each, made by hand."""

import base64
import os
import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.sources import parquet_wire as wire
from tests.sources.parquet_cases import outcome
from tests.sources.parquet_wire import Group, Long, column, dictionary, file_of, levels, list_column, longs, page
from tests.sources.samples import SMALL_X, parquet_bytes, put, read
from tests.support import blamed, schema_of
from tests.tfrecord.wire import varint
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.opening import open_source

BIG = ("x", "INT_TYPE_BIG_INT")
TEXT = schema_of('feature { name: "x" type: BYTES }')
TWO = Group(2, 2, page(2, longs(1, 2)))


def as_arrow(arrow_type):
    """The footer's field in which Arrow keeps its own types."""
    return {5: [{1: b"ARROW:schema", 2: base64.b64encode(pa.schema({"x": arrow_type}).serialize())}]}


def lists(repetitions, definitions, *values):
    return page(len(repetitions), levels(*repetitions) + levels(*definitions) + longs(*values))


@pytest.mark.parametrize(
    ("content", "schema"),
    [
        pytest.param(file_of(column(), Group(3, 3, TWO.pages)), SMALL_X, id="too-few-values"),
        pytest.param(file_of(column(), Group(3, 2, TWO.pages)), SMALL_X, id="too-few-rows"),
        pytest.param(file_of(column(), Group(2, 2, page(2, longs(1)))), SMALL_X, id="short-page"),
        pytest.param(
            file_of(column(), Group(1, 1, dictionary(1, longs(1)) + page(1, b"\1\2\1", encoding=8))),
            SMALL_X,
            id="code-outside-the-dictionary",
        ),
        pytest.param(
            file_of(column(wire.BYTE_ARRAY, converted=0), Group(1, 1, page(1, wire.prefixed(b"\xc3(")))),
            TEXT,
            id="not-utf8",
        ),
        pytest.param(
            file_of(list_column(), Group(1, 2, lists([0, 1], [2, 2], 1, 2)), footer=as_arrow(pa.list_(pa.int64(), 3))),
            SMALL_X,
            id="short-fixed-size-list",
        ),
        pytest.param(
            file_of(list_column(), Group(1, 1, page(1, levels(0) + wire.prefixed(b"\3\3\0") + longs(1)))),
            SMALL_X,
            id="level-too-high",
        ),
        pytest.param(file_of(column(), TWO, codec=3), SMALL_X, id="unknown-codec"),
        pytest.param(
            file_of(column(), Group(2, 2, page(2, longs(1, 2), more={9: (9, b"\x0f")}))),
            SMALL_X,
            id="unknown-thrift-type",
        ),
        pytest.param(
            file_of(column(), Group(2, 2, page(2, b"\x10\x3c" + longs(1, 2)[:-1], size=16)), codec=1),
            SMALL_X,
            id="short-snappy",
        ),
        pytest.param(
            file_of(column(), Group(2, 2, page(2, b"\x10\x1c" + longs(1) + b"\x11\x09", size=16)), codec=1),
            SMALL_X,
            id="snappy-copy-from-before-the-start",
        ),
        pytest.param(
            file_of(column(), Group(2, 2, page(2, pa.compress(longs(1), "zstd", asbytes=True), size=16)), codec=6),
            SMALL_X,
            id="short-zstd",
        ),
    ],
)
def test_damage_is_refused(tmp_path, content, schema):
    with pytest.raises(tfmeta.ReadError, match=r"a\.parquet"):
        tfmeta.validate(put(tmp_path / "a.parquet", content), schema)


@pytest.mark.parametrize(
    ("content", "schema"),
    [
        pytest.param(
            file_of(list_column(), Group(1, 2, lists([0, 1], [2, 1], 1))),
            schema_of('feature { name: "x" type: INT value_count { min: 2 } }'),
            id="empty-list-inside-a-list",
        ),
        pytest.param(
            file_of(list_column(), Group(1, 2, lists([1, 0], [2, 2], 1, 2))), SMALL_X, id="item-before-any-list"
        ),
        pytest.param(
            file_of(column(), TWO, TWO._replace(more={12: {5: b"\1", 6: b"\1"}})), SMALL_X, id="short-statistics"
        ),
        pytest.param(file_of(column(), TWO, TWO._replace(more={16: {3: [Long(1)] * 3}})), SMALL_X, id="long-histogram"),
        pytest.param(file_of(column(), TWO, TWO._replace(more={1: wire.INT32})), SMALL_X, id="chunk-of-another-type"),
        pytest.param(
            file_of(
                column(),
                Group(2, 2, wire.page_said_to_be_uncompressed(2, longs(1, 2))),
                codec=1,
                writer=b"parquet-cpp version 1.5.1",
            ),
            SMALL_X,
            id="old-arrow-always-compressed",
        ),
        pytest.param(
            file_of(
                column(wire.BYTE_ARRAY, converted=0),
                Group(200, 200, page(200, b"".join(wire.prefixed(b"%d" % i) for i in range(200)))),
                footer=as_arrow(pa.dictionary(pa.int8(), pa.string())),
            ),
            TEXT,
            id="more-words-than-codes",
        ),
    ],
)
def test_what_the_format_leaves_open_goes_as_arrow_has_it(tmp_path, content, schema):
    path = put(tmp_path / "a.parquet", content)
    assert outcome(path, schema, decoded=False) == outcome(path, schema, decoded=True)


@pytest.mark.parametrize("claimed", [2, 3])
def test_a_surplus_value_does_not_shift_the_next_row_group(tmp_path, claimed):
    content = file_of(column(), Group(2, claimed, page(3, longs(1, 2, 3))), Group(2, 2, page(2, longs(4, 100))))
    path = put(tmp_path / "a.parquet", content)
    assert read(path)["x"].to_pylist() == [1, 2, 4, 100]
    assert blamed(tfmeta.validate(path, SMALL_X)) == {BIG: [3]}


def test_pages_that_claim_billions_of_nulls_are_not_gone_through(tmp_path):
    nulls = page(2**24, wire.prefixed(varint(2**25) + b"\0"))
    content = file_of(column(repetition=wire.OPTIONAL), Group(10, 2**24 * 20_000, nulls * 20_000))
    assert tfmeta.validate(put(tmp_path / "a.parquet", content), SMALL_X).rows == 10


@pytest.mark.parametrize(("most", "expected"), [(3, {}), (2, {("x", "FEATURE_TYPE_HIGH_NUMBER_VALUES"): [0]})])
def test_a_list_may_span_pages(tmp_path, most, expected):
    pages = lists([0, 1], [2, 2], 1, 2) + lists([1, 0], [2, 2], 3, 4)
    path = put(tmp_path / "a.parquet", file_of(list_column(), Group(2, 4, pages)))
    schema = schema_of(f'feature {{ name: "x" type: INT value_count {{ max: {most} }} }}')
    assert blamed(tfmeta.validate(path, schema)) == expected


def test_a_narrow_integer_is_what_is_left_of_a_wide_one(tmp_path):
    content = file_of(column(wire.INT32, converted=15), Group(2, 2, page(2, struct.pack("<2i", 1, 200))))
    schema = schema_of('feature { name: "x" type: INT int_domain { min: 0 } }')
    (anomaly,) = tfmeta.validate(put(tmp_path / "a.parquet", content), schema).anomalies
    assert [(example.row, example.value) for example in anomaly.examples] == [(1, -56)]


@pytest.mark.parametrize(
    ("values", "demand", "expected"),
    [
        (pa.array([1, 2**64 - 1], pa.uint64()), "int_domain { max: 99 }", {BIG: [1]}),
        (pa.array([1, 2]), "value_count { min: 2 }", {("x", "FEATURE_TYPE_LOW_NUMBER_VALUES"): [0, 1]}),
        (pa.array([None, []], pa.list_(pa.int64())), "presence { min_count: 1 }", {}),
    ],
    ids=["unsigned", "flat-is-one-value", "empty-list-is-present"],
)
def test_edges_of_sound_columns(tmp_path, values, demand, expected):
    schema = schema_of(f'feature {{ name: "x" type: INT {demand} }}')
    assert blamed(tfmeta.validate(put(tmp_path / "a.parquet", pa.table({"x": values})), schema)) == expected


def test_null_lists_are_not_counted_as_present(tmp_path):
    put(tmp_path / "a.parquet", pa.table({"x": [[1]] * 9 + [None]}))
    schema = schema_of('feature { name: "x" type: INT presence { min_count: 10 } }')
    assert blamed(tfmeta.validate(tmp_path, schema)) == {("x", "FEATURE_TYPE_LOW_NUMBER_PRESENT"): []}


@pytest.mark.parametrize("opening", [1, 2, 3])
def test_a_file_that_is_replaced_meanwhile_is_not_mixed_with_the_new_one(tmp_path, monkeypatch, opening):
    wrong, right = np.full(80_000, 500), np.zeros(80_000, np.int64)
    plain = {"compression": "none", "use_dictionary": False}
    path = put(tmp_path / "a.parquet", parquet_bytes(pa.table({"x": wrong, "y": right}), **plain))
    new = put(tmp_path / "new", parquet_bytes(pa.table({"y": right, "x": wrong}), **plain))
    openings = []

    def replacing(opener):
        def opened(*arguments):
            file = opener(*arguments)
            openings.append(file)
            if len(openings) == opening:
                new.replace(path)
            return file

        return opened

    monkeypatch.setattr(pa, "OSFile", replacing(pa.OSFile))
    monkeypatch.setattr(os, "open", replacing(os.open))
    schema = schema_of(f'{SMALL_X} feature {{ name: "y" type: INT }}')
    assert blamed(tfmeta.validate(path, schema, max_examples=1)) == {BIG: [0]}


def test_fail_fast_stops_after_the_first_row_group(tmp_path):
    put(tmp_path / "a.parquet", parquet_bytes(pa.table({"x": np.full(200_000, 100)}), row_group_size=20_000))
    assert tfmeta.validate(tmp_path, SMALL_X, fail_fast=True).rows == 20_000


@pytest.mark.parametrize(("distinct", "is_coded"), [(400_000, False), (70_000, True)])
def test_strings_are_decoded_plainly_where_the_writer_gave_its_dictionary_up(tmp_path, distinct, is_coded):
    words = pa.array([f"w{number % distinct:07}" for number in range(400_000)])
    pq.write_table(pa.table({"x": words}), tmp_path / "a.parquet", compression="zstd")
    batches = list(open_source(tmp_path / "a.parquet", ReadRequest()).batches())
    assert {pa.types.is_dictionary(batch.data["x"].type) for batch in batches} == {is_coded}
    assert pa.concat_arrays([batch.data["x"].cast(pa.string()) for batch in batches]) == words
