"""The 20-column table as 200,000 Examples in one TFRecord file, and Examples that each have a few of many keys."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import table
from benchmarks.race import Race, Side, Work

ROWS = 200_000
BAD_SHARE = 0.0001  # A few faults, so that the two verdicts have something to agree on.
PEER_BATCH = 8192
SPARSE_ROWS, SPARSE_KEYS, KEYS_A_ROW = 20_000, 5_000, 10
WORDS = ["red", "green", "blue"]


def path_in(folder: Path) -> str:
    return str(folder / f"table-{ROWS}-{BAD_SHARE:g}.tfrecord")


def prepare(folder: Path) -> None:
    from tfmeta.io.writers import open_writer

    if not Path(path_in(folder)).exists():
        with open_writer(path_in(folder), next(table.batches(1)).schema) as writer:
            for batch in table.batches(ROWS, BAD_SHARE):
                writer.write(batch)


def parsed_schema(message: Any) -> Any:
    from google.protobuf import text_format

    return text_format.Parse(table.schema_text(), message)


def digests(batches: list[Any]) -> dict[str, str]:
    """A hash of every value of each column."""
    import hashlib

    import pyarrow as pa

    columns = pa.Table.from_batches(batches).to_pydict()
    return {name: hashlib.sha256(repr(values).encode()).hexdigest() for name, values in columns.items()}


def read_with_tfmeta(folder: Path) -> Work:
    import tfmeta

    schema = parsed_schema(tfmeta.proto.Schema())
    return Work(lambda: list(tfmeta.read(path_in(folder), schema)), digests)


def read_with_tfx_bsl(folder: Path) -> Work:
    import tensorflow as tf
    from tensorflow_metadata.proto.v0 import schema_pb2
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    decoder = ExamplesToRecordBatchDecoder(parsed_schema(schema_pb2.Schema()).SerializeToString())

    def read() -> list[Any]:
        records = tf.data.TFRecordDataset(path_in(folder)).batch(PEER_BATCH).prefetch(2)
        return [decoder.DecodeBatch(batch.tolist()) for batch in records.as_numpy_iterator()]

    return Work(read, digests)


def reasons(anomalies: Any) -> dict[str, list[int]]:
    return {name: sorted(reason.type for reason in info.reason) for name, info in anomalies.anomaly_info.items()}


def validate_with_tfmeta(folder: Path) -> Work:
    import tfmeta

    schema = parsed_schema(tfmeta.proto.Schema())
    return Work(lambda: tfmeta.validate(path_in(folder), schema), lambda report: reasons(report.to_proto()))


def validate_with_tfdv(folder: Path) -> Work:
    import tensorflow_data_validation as tfdv
    from tensorflow_metadata.proto.v0 import schema_pb2

    schema = parsed_schema(schema_pb2.Schema())
    return Work(
        lambda: tfdv.validate_statistics(tfdv.generate_statistics_from_tfrecord(path_in(folder)), schema), reasons
    )


def sparse_path_in(folder: Path) -> str:
    return str(folder / f"sparse-{SPARSE_ROWS}-{SPARSE_KEYS}.tfrecord")


def prepare_sparse(folder: Path) -> None:
    """Keys hold integers, floats and words in turn. One value in 10,000 is out of its domain."""
    import numpy as np
    import pyarrow as pa

    from tfmeta.io.writers.examples import framed
    from tfmeta.proto.example_pb2 import SequenceExample

    if (path := Path(sparse_path_in(folder))).exists():
        return
    random, records = np.random.default_rng(0), []
    for _ in range(SPARSE_ROWS):
        record = SequenceExample()  # With only a context, it has the bytes of an Example.
        for key in random.choice(SPARSE_KEYS, KEYS_A_ROW, replace=False).tolist():
            code = len(WORDS) if random.random() < BAD_SHARE else int(random.integers(len(WORDS)))
            kind = ("int64_list", "float_list", "bytes_list")[key % 3]
            value = [*WORDS, "other"][code].encode() if kind == "bytes_list" else code
            record.context.entry.add(key=f"key_{key}", value={kind: {"value": [value]}})
        records.append(record.SerializeToString())
    path.write_bytes(framed(pa.array(records, pa.large_binary())))


def sparse_schema(message: Any) -> Any:
    kinds = [
        {"type": "INT", "int_domain": {"min": 0, "max": len(WORDS) - 1}},
        {"type": "FLOAT", "float_domain": {"min": 0, "max": len(WORDS) - 1}},
        {"type": "BYTES", "string_domain": {"value": WORDS}},
    ]
    for key in range(SPARSE_KEYS):
        message.feature.add(name=f"key_{key}", value_count={"min": 1, "max": 1}, **kinds[key % 3])
    return message


def value_totals(statistics: Any) -> dict[str, int]:
    def common(feature: Any) -> Any:
        return getattr(feature, feature.WhichOneof("stats")).common_stats

    return {feature.path.step[0]: common(feature).tot_num_values for feature in statistics.datasets[0].features}


def validate_sparse_with_tfmeta(folder: Path) -> Work:
    import tfmeta

    schema = sparse_schema(tfmeta.proto.Schema())
    return Work(
        lambda: tfmeta.validate(sparse_path_in(folder), schema),
        lambda report: {anomaly.feature[0]: anomaly.count for anomaly in report.anomalies},
    )


def sparse_statistics_with_tfmeta(folder: Path) -> Work:
    import tfmeta

    return Work(lambda: tfmeta.compute_statistics(sparse_path_in(folder)), value_totals)


def each_list(folder: Path) -> Iterator[tuple[str, Any]]:
    """Each key of each record, with its values. No checksum is looked at."""
    from tfmeta.proto.example_pb2 import SequenceExample

    content, start = Path(sparse_path_in(folder)).read_bytes(), 0
    while start < len(content):
        end = start + 12 + int.from_bytes(content[start : start + 8], "little")
        for entry in SequenceExample.FromString(content[start + 12 : end]).context.entry:
            yield entry.key, getattr(entry.value, entry.value.WhichOneof("kind")).value
        start = end + 4


def count_faults_in_a_loop(folder: Path) -> Work:
    allowed = {*range(len(WORDS)), *map(str.encode, WORDS)}
    return Work(lambda: Counter(key for key, values in each_list(folder) if not allowed.issuperset(values)))


def count_values_in_a_loop(folder: Path) -> Work:
    return Work(lambda: Counter(key for key, values in each_list(folder) for _ in values))


RACES = [
    Race(
        "read-tfrecord",
        [
            Side("tfmeta", read_with_tfmeta),
            Side("tf.data and tfx-bsl", read_with_tfx_bsl, "tfx-bsl", floor=8, repeats=3),
        ],
        prepare,
    ),
    Race(
        "validate-tfrecord",
        [
            Side("tfmeta", validate_with_tfmeta, memory_limit_mb=400),
            Side("TFDV", validate_with_tfdv, "tfdv", floor=40, goal=100, repeats=2),
        ],
        prepare,
    ),
    Race(
        "validate-tfrecord-sparse",
        [
            Side("tfmeta", validate_sparse_with_tfmeta, memory_limit_mb=400),
            Side("a loop over protobuf", count_faults_in_a_loop),
        ],
        prepare_sparse,
    ),
    Race(
        "statistics-tfrecord-sparse",
        [
            Side("tfmeta", sparse_statistics_with_tfmeta, memory_limit_mb=400, repeats=3),
            Side("a loop that only counts values", count_values_in_a_loop),
        ],
        prepare_sparse,
    ),
]
