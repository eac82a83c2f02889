"""Random columns of structs and lists, each with a schema that most of its rows fit."""

from unittest import mock

import pyarrow as pa

import tfmeta
from tests.sources.parquet_cases import TYPES, random_values
from tests.sources.samples import parquet_bytes
from tfmeta.proto import Schema

# Arrow cannot build nested dictionaries from rows, or write views in structs.
PLAIN_TYPES = [own for own in TYPES if not (pa.types.is_dictionary(own) or pa.types.is_string_view(own))]


def _leaf(chance, odd_share):
    arrow_type = chance.choice(TYPES)
    feature, usual, odd = random_values(chance, arrow_type)
    plain = arrow_type if arrow_type in PLAIN_TYPES else pa.string()
    return feature, plain, lambda: chance.choice(odd if chance.random() < odd_share else usual)


def _struct(chance, odd_share, depth):
    names = [f"f{place}" for place in range(chance.choice([1, 2, 3]))]
    features, fields, cells = zip(*(_feature(chance, name, odd_share, depth - 1) for name in names), strict=True)
    features = list(features)
    match chance.randrange(40):
        case 0:
            features.pop()
        case 1 | 2:
            features.append({"name": "absent", "type": "INT", "presence": {"min_fraction": chance.choice([0, 1])}})
        case 3 | 4 | 5:
            features[0]["deprecated"] = True
    feature = {"type": "STRUCT", "struct_domain": {"feature": features}}
    return feature, pa.struct(fields), lambda: {name: cell() for name, cell in zip(names, cells, strict=True)}


def _map(chance, odd_share):
    key, key_type, a_key = _leaf(chance, odd_share)
    value, field, a_value = _feature(chance, "value", odd_share, 0)
    feature = {"type": "STRUCT", "struct_domain": {"feature": [{"name": "key", **key}, value]}}
    return feature, pa.map_(key_type, field), lambda: [(a_key(), a_value()) for _ in range(chance.randrange(3))]


def _lists(chance, odd_share, feature, item_type, item):
    lengths, gaps = chance.choice([[2], [1, 2, 3], [0, 1, 9]]), chance.choice([0, 0, 0, odd_share, 0.3])
    counts = {"min": min(lengths), "max": max(lengths)}
    limits = chance.choice([{}, {"value_count": counts}, {"value_count": {"max": max(lengths)}}])
    if lengths == [2] and chance.random() < 0.5:
        limits = {"shape": {"dim": [{"size": 2}]}}

    def a_list():
        length = chance.randint(0, 11) if chance.random() < odd_share else chance.choice(lengths)
        return [None if chance.random() < gaps else item() for _ in range(length)]

    field = pa.field("item", item_type, nullable=bool(gaps) or chance.random() < 0.6)
    return feature | limits, chance.choice([pa.list_, pa.large_list])(field), a_list


def _feature(chance, name, odd_share, depth):
    """A feature, its field, and a function that makes one of its entries."""
    if depth and chance.random() < 0.08:
        feature, arrow_type, entry = _map(chance, odd_share)
    else:
        is_struct = chance.random() < (0, 0.3, 0.8)[depth]
        feature, arrow_type, entry = _struct(chance, odd_share, depth) if is_struct else _leaf(chance, odd_share)
        if chance.random() < (0.2, 0.3, 0.7)[depth]:
            feature, arrow_type, entry = _lists(chance, odd_share, feature, arrow_type, entry)
    null_share = chance.choice([0, 0, odd_share, odd_share, 0.3])
    if chance.random() < (0.1 if null_share == 0.3 else 0.6):
        feature["presence"] = chance.choice([{"min_fraction": 1}, {"min_fraction": 0.9}, {"min_count": 40}])
    field = pa.field(name, arrow_type, nullable=bool(null_share) or chance.random() < 0.6)
    return {"name": name, **feature}, field, lambda: None if chance.random() < null_share else entry()


def random_table(chance, rows):
    """A schema, and a table of one column."""
    feature, field, entry = _feature(chance, "c", chance.choice([0, 0.002, 0.02, 0.1]), 2)
    return Schema(feature=[feature]), pa.table(
        [pa.array([entry() for _ in range(rows)], field.type)], pa.schema([field])
    )


def random_file(chance, most_rows=300):
    """A schema, and the bytes of a file."""
    schema, table = random_table(chance, chance.choice([1, 9, most_rows]))
    options = {
        "compression": chance.choice(["none", "none", "snappy", "zstd"]),
        "use_dictionary": chance.random() < 0.6,
        "dictionary_pagesize_limit": chance.choice([100, None]),
        "data_page_version": chance.choice(["1.0", "1.0", "2.0"]),
        "data_page_size": chance.choice([20, 60, 500, None]),
        "write_batch_size": chance.choice([1, 7, 1024]),
        "row_group_size": chance.choice([len(table) // 3 + 1, None]),
        "write_statistics": False,
        "write_page_index": False,  # With one, no row goes on in the next page.
        "store_schema": chance.random() < 0.5,
    }
    return schema, parquet_bytes(table, **options)


def outcome(data, schema, *, is_screened):
    """The report, or None for a file that is refused. Unless the data `is_screened`, every rule sees every row."""
    try:
        if is_screened:
            return tfmeta.validate(data, schema).to_dict()
        with mock.patch("tfmeta._native.screen.core", None):
            return tfmeta.validate(data, schema).to_dict()
    except tfmeta.ReadError:
        return None
