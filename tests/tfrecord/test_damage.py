import gzip
from random import Random

import pyarrow as pa
import pytest

import tfmeta
from fuzz import tfrecord as fuzzing
from tests.support import command, schema_of
from tests.tfrecord.wire import example, field, framed, header, masked_crc
from tfmeta import _native
from tfmeta.io.writers import open_writer

SCHEMA = 'feature { name: "x" type: INT }'
RECORD = framed(example(x=[1]))


def validate(tmp_path, content, schema=SCHEMA):
    (tmp_path / "data.tfrecord").write_bytes(content)
    return tfmeta.validate(tmp_path / "data.tfrecord", schema_of(schema))


def test_reference_checksum_gives_the_published_check_value():
    crc = 0xE3069283  # CRC-32C of "123456789"
    assert masked_crc(b"123456789") == ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def test_every_flipped_byte_is_refused_at_its_record(tmp_path):
    for position in range(2 * len(RECORD)):
        content = bytearray(RECORD * 2)
        content[position] ^= 0x10
        row = position // len(RECORD)
        with pytest.raises(
            tfmeta.ReadError, match=rf"data\.tfrecord, row {row} \(at byte {row * len(RECORD)}\).*checksum"
        ):
            validate(tmp_path, content)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_every_cut_is_refused(tmp_path, compress):
    for kept in range(1, len(RECORD)):
        with pytest.raises(tfmeta.ReadError, match=r"row 1 .*cut short"):
            validate(tmp_path, compress(RECORD + RECORD[:kept]))


def test_damage_is_located_megabytes_into_a_file(tmp_path):
    wide = framed(example(pad=[bytes(3000)]))
    with pytest.raises(tfmeta.ReadError, match=rf"row 3000 \(at byte {3000 * len(wide):,}\)"):
        validate(tmp_path, wide * 3000 + RECORD[:-1] + b"!" + wide)


@pytest.mark.parametrize("length", [400 << 20, 40 << 30, 2**64 - 1])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_length_that_the_file_cannot_hold_is_refused(tmp_path, compress, length):
    with pytest.raises(tfmeta.ReadError, match=rf"row 1 .*length is {length:,} bytes"):
        validate(tmp_path, compress(RECORD + header(length) + bytes(5 << 20)))


def test_record_longer_than_a_block_is_read(tmp_path):

    batch = pa.record_batch({"x": [[b"a"], [b"\xfe" * (20 << 20)], [b"b"]]})
    with open_writer(tmp_path / "long.tfrecord", batch.schema) as writer:
        writer.write(batch)
    assert tfmeta.read(tmp_path / "long.tfrecord").read_all().to_pydict() == batch.to_pydict()


def test_too_many_feature_names_are_refused_unless_a_schema_drops_them(tmp_path):
    rows = [field(1, *(b"\n\x08\n\x06%06d" % key for key in range(row * 50, row * 50 + 50))) for row in range(2100)]
    with pytest.raises(tfmeta.ReadError, match=r"row 2000 .*more than 100,000 feature names"):
        validate(tmp_path, framed(*rows))
    assert tfmeta.read(tmp_path / "data.tfrecord", schema_of(SCHEMA)).read_all().num_rows == 2100


def test_one_record_with_over_a_million_entries_is_refused(tmp_path):
    with pytest.raises(tfmeta.ReadError, match=r"row 1 .*feature names"):
        validate(tmp_path, RECORD + framed(field(1, b"\n\0" * 1_000_001)))


def test_scattered_keys_give_short_batches_with_the_same_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("tfmeta.io.formats.tfrecord.examples._BATCH_CELLS", 20)
    (tmp_path / "data.tfrecord").write_bytes(framed(*(example(**{f"k{row % 7}": [row]}) for row in range(30))))
    batches = list(tfmeta.read(tmp_path / "data.tfrecord"))
    assert len(batches) > 1
    assert [value for batch in batches for value in batch["k3"].to_pylist()] == [
        [row] if row % 7 == 3 else None for row in range(30)
    ]


def test_empty_file_has_no_rows_and_is_not_ok(tmp_path):
    report = validate(tmp_path, b"")
    assert (report.rows, report.ok) == (0, False)


def test_command_exits_2_on_a_cut_file(tmp_path):
    (tmp_path / "schema.pbtxt").write_text(SCHEMA)
    (tmp_path / "data.tfrecord").write_bytes(RECORD + RECORD[:-2])
    done = command("validate", "data.tfrecord", "--schema", "schema.pbtxt", cwd=tmp_path)
    assert done.returncode == 2
    assert "data.tfrecord, row 1" in done.stderr


@pytest.mark.skipif(_native.core is None, reason="compares the native module with its fallback")
@pytest.mark.skipif(not fuzzing.ORACLE_IS_STRICT, reason="needs protobuf 7")
def test_native_kernels_agree_with_their_fallbacks_on_fuzzed_input():
    assert sum(fuzzing.check(Random(seed)) for seed in range(150)) > 1000
