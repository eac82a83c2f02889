"""Random Parquet files in all the ways that they are written, each with a schema that most of its rows fit."""

import math

import numpy as np
import pyarrow as pa

import tfmeta
from tests.sources.samples import parquet_bytes
from tfmeta.proto import Schema

INTEGERS = [
    *(pa.from_numpy_dtype(np.dtype(code)) for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")),
    *(pa.date32(), pa.timestamp("us", "UTC"), pa.duration("s")),
]
STRINGS = [pa.string(), pa.large_string(), pa.binary(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())]
TYPES = [*INTEGERS, *STRINGS, *[pa.float32(), pa.float64()] * 2, pa.bool_()]


def _integers(chance, arrow_type, variety):
    is_unsigned, bits = pa.types.is_unsigned_integer(arrow_type), arrow_type.bit_width
    lowest, highest = (0, 2**bits - 1) if is_unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    least, most = chance.choice([0, 3, max(lowest, -50)]), chance.choice([9, 100, min(highest, 2**40)])
    bounds = {name: bound for name, bound in (("min", least), ("max", most)) if chance.random() < 0.8}
    odd = [value for value in (least - 1, most + 1, lowest, highest) if lowest <= value <= highest]
    usual = [least, most, *(chance.randint(least, most) for _ in range(variety))]
    return {"type": "INT", "int_domain": bounds}, usual, odd


def random_values(chance, arrow_type):
    """A feature's type and domain, values that fit it, and values that may not."""
    variety = chance.choice([0, 2, 6, 30, 300, 5000])
    if arrow_type in INTEGERS:
        return _integers(chance, arrow_type, variety)
    if arrow_type == pa.bool_():
        return {"type": "INT", **chance.choice([{}, {"bool_domain": {}}, {"int_domain": {"max": 0}}])}, [False], [True]
    if arrow_type in STRINGS:
        # Far apart, so that damage cannot make two alike. Arrow misreads a dictionary that has a word twice.
        starts = ["w", "é", "a longer word, no. ", "x" * 200]
        words = [chance.choice(starts) + chance.randbytes(4).hex() for _ in range(variety + 1)]
        domain = {"string_domain": {"value": words}} if chance.random() < 0.7 else {}
        if domain and chance.random() < 0.3:
            domain["distribution_constraints"] = {"min_domain_mass": 0.99}
        return (
            {"type": "BYTES", **domain},
            words,
            ["", "odd", words[0] + " ", b"\xff" if arrow_type == pa.binary() else "ü"],
        )
    demands = {"min": -1.5, "max": 2.5, "disallow_nan": True, "disallow_inf": True}
    domain = {name: demand for name, demand in demands.items() if chance.random() < 0.7}
    usual = [-1.5, 2.5, *(chance.uniform(-1.5, 2.5) for _ in range(variety))]
    return {"type": "FLOAT", "float_domain": domain}, usual, [2.51, -7.0, math.nan, math.inf, -math.inf]


def _column(chance, name, rows):
    arrow_type = chance.choice(TYPES)
    feature, usual, odd = random_values(chance, arrow_type)
    odd_share, null_share = chance.choice([0, 0, 0.002, 0.02, 0.5]), chance.choice([0, 0, 0.01, 0.4, 1])
    if chance.random() < 0.4:
        feature["presence"] = chance.choice([{"min_fraction": 1}, {"min_fraction": 0.9}, {"min_count": 5}])
    if chance.random() < 0.04:
        feature = {"type": chance.choice(["INT", "FLOAT", "BYTES"])}

    def value():
        return chance.choice(odd if chance.random() < odd_share else usual)

    def a_list():
        length = chance.randint(0, 6) if chance.random() < odd_share else chance.choice(lengths)
        return [None if chance.random() < gaps else value() for _ in range(size or length)]

    cell, plain = value, pa.string() if pa.types.is_dictionary(arrow_type) else arrow_type
    if chance.random() < 0.35:
        size, gaps = chance.choice([0, 0, 0, 2]), chance.choice([0, 0, 0, 0.01])
        lengths = chance.choice([[2], [1, 2, 3], [0, 1, 40]])
        counts = {"value_count": {"min": min(lengths), "max": max(lengths)}}
        feature.update(chance.choice([{}, counts, {"shape": {"dim": [{"size": 2}]}}]))
        item = pa.field("item", plain, nullable=bool(gaps) or chance.random() < 0.7)
        cell, arrow_type = a_list, pa.list_(item, size) if size else chance.choice([pa.list_, pa.large_list])(item)
        null_share *= not size  # Older versions of Arrow cannot read a null in the place of a fixed-size list.
    cells = []
    while len(cells) < rows:  # Repeats become runs.
        cells += [None if chance.random() < null_share else cell()] * chance.choice([1, 1, 1, 1, 1, 1, 1, 12])
    field = pa.field(name, arrow_type, nullable=bool(null_share) or chance.random() < 0.7)
    return {"name": name, **feature}, field, pa.array(cells[:rows], arrow_type)


def random_table(chance, rows):
    """A schema, and a table."""
    features, fields, arrays = zip(*(_column(chance, f"c{i}", rows) for i in range(chance.randint(1, 4))), strict=True)
    return Schema(feature=features), pa.table(arrays, pa.schema(fields))


def random_file(chance, most_rows=3000):
    """A schema, and the bytes of a file."""
    rows = chance.choice([1, 9, most_rows // 10, most_rows])
    schema, table = random_table(chance, rows)
    options = {
        "compression": chance.choice(["none", "none", "snappy", "snappy", "zstd", "gzip"]),
        "use_dictionary": chance.random() < 0.7,
        "dictionary_pagesize_limit": chance.choice([100, None]),
        "data_page_version": chance.choice(["1.0", "2.0"]),
        "data_page_size": chance.choice([60, 500, None]),
        "write_batch_size": chance.choice([7, 1024]),
        "row_group_size": chance.choice([rows // 3 + 1, None]),
        "write_page_checksum": chance.random() < 0.3,
        "write_statistics": chance.random() < 0.7,
        "store_schema": chance.random() < 0.7,
    }
    return schema, parquet_bytes(table, **options)


def damaged(content, chance):
    """The file with a few bytes changed, and all others in their places."""
    changed = bytearray(content)
    for _ in range(chance.choice([1, 1, 1, 2, 5])):
        place = chance.randrange(len(changed))
        old = changed[place]
        changed[place] = (
            chance.choice([old ^ 1 << chance.randrange(8), old + 1, old - 1, old + 2, old + 16, 0, -1]) % 256
        )
    return bytes(changed)


def outcome(path, schema, *, decoded):
    """The report, or None for a file that is refused. A `decoded` file has been through Arrow first."""
    try:
        data = tfmeta.read(path).read_all() if decoded else path
        report = tfmeta.validate(data, schema).to_dict()
    except tfmeta.ReadError:
        return None
    for anomaly in report["anomalies"]:
        for example in anomaly["examples"]:
            example.pop("file", None)
    return report
