"""Random columns for the encoder of row groups, and a check of what it makes of them. The fuzzer uses it too."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfmeta.io.writers.parquet import ParquetSink, RowGroupEncoder

INTEGERS = [pa.int8(), pa.uint8(), pa.int16(), pa.uint16(), pa.int32(), pa.uint32(), pa.int64(), pa.uint64()]
TIMES = [pa.date32(), pa.timestamp("ns"), pa.timestamp("ms", "UTC"), pa.duration("s")]
TEXTS = [pa.string(), pa.large_string(), pa.binary(), pa.large_binary()]
TYPES = [*INTEGERS, *TIMES, *TEXTS, *TEXTS, pa.float32(), pa.float64(), pa.bool_(), pa.decimal128(20, 0)]


def _distinct_values(random, numbers, arrow_type, count):
    if arrow_type in TEXTS:
        tails = ["", "é", "\0", "~" * random.choice([1, 30, 5000 if count < 10 else 2])]
        words = pa.array(numbers.integers(0, 10**9, count)).cast(pa.string())
        words = pc.binary_join_element_wise(pa.array(tails).take(numbers.integers(0, 4, count)), words, "")
        return pa.concat_arrays([pa.array([""]), words]).cast(arrow_type)
    if arrow_type == pa.bool_():
        return pa.array(numbers.random(count) < 0.5)
    if pa.types.is_decimal(arrow_type):
        return pa.array(numbers.integers(-99, 99, count)).cast(arrow_type)
    if pa.types.is_floating(arrow_type):
        odd = random.sample([0.0, -0.0, np.inf, -np.inf, np.nan], random.randrange(3))
        return pa.array(np.append(odd, numbers.normal(random.choice([-9, 0, 9]), 1, count - 1 or 1)), arrow_type)
    return pa.Array.from_buffers(arrow_type, count, [None, pa.py_buffer(numbers.bytes(8 * count))])


def _nulls(random, numbers, count, is_nullable):
    return numbers.random(count) < (random.choice([0, 0, 0.02, 0.5, 1]) if is_nullable else 0)


def _leaves(random, numbers, arrow_type, count, is_nullable):
    values = _distinct_values(random, numbers, arrow_type, random.choice([1, 2, 5, 300, count // 5 + 1, count + 1]))
    codes = numbers.integers(0, len(values), count + 3, np.int32)
    codes = np.repeat(codes, random.choice([1, 1, 7, 12, 45]))[: count + 3]
    codes = pa.array(codes, mask=_nulls(random, numbers, count + 3, is_nullable))
    is_coded = arrow_type in TEXTS and random.random() < 0.5
    return (pa.DictionaryArray.from_arrays(codes, values) if is_coded else values.take(codes))[3:]


def random_column(random, name, rows):
    """A field, and a slice of an array that fits it."""
    numbers = np.random.default_rng(random.getrandbits(32))
    leaf, is_nullable = random.choice(TYPES), random.random() < 0.7
    layout = random.choice(["flat", "flat", "flat", "list", "large list", "fixed"])
    if layout == "flat":
        return pa.field(name, leaf, is_nullable), _leaves(random, numbers, leaf, rows, is_nullable)
    item = pa.field("element", leaf, random.random() < 0.7)
    lengths = np.full(rows + 2, 2) if layout == "fixed" else numbers.integers(0, random.choice([1, 3, 9]), rows + 2)
    items = _leaves(random, numbers, leaf, int(lengths.sum()), item.nullable)
    if layout == "fixed":
        array = pa.FixedSizeListArray.from_arrays(items, type=pa.list_(item.with_type(items.type), 2))
        return pa.field(name, pa.list_(item, 2), is_nullable), array[2:]
    make, kind = (pa.list_, pa.ListArray) if layout == "list" else (pa.large_list, pa.LargeListArray)
    nulls = pa.array(_nulls(random, numbers, rows + 2, is_nullable))  # These hide their items.
    array = kind.from_arrays(np.append(0, lengths.cumsum()), items, make(item.with_type(items.type)), mask=nulls)
    return pa.field(name, make(item), is_nullable), array[2:]


def _random_file(random, rows):
    """A file of two row groups, its schema, and the rows of each group."""
    fields, arrays = zip(*(random_column(random, name, rows) for name in ("a", "b.c", "é", "d")), strict=True)
    batch, schema = pa.record_batch(list(arrays), [field.name for field in fields]), pa.schema(fields)
    numbers = np.random.default_rng(random.getrandbits(32))
    some = np.union1d(np.flatnonzero(numbers.random(rows) < random.choice([0.1, 0.99])), [random.randrange(rows)])
    file, encoder = io.BytesIO(), RowGroupEncoder(schema)
    sink = ParquetSink(file, encoder)
    sink.append(encoder.encode_rows(batch, some))
    sink.append(encoder.encode([batch[:1], batch[1:]]))
    sink.finish()
    return file, schema, [batch.take(some), batch]


def check_random_columns(random, rows):
    file, schema, groups = _random_file(random, rows)
    ours = pq.ParquetFile(file, page_checksum_verification=True)
    for number, wanted in enumerate(groups):
        for position, field in enumerate(schema):
            found = ours.reader.read_row_group(number, [position]).column(0).combine_chunks()
            expected = wanted.column(position).cast(field.type)
            assert found.type == field.type
            assert _comparable(found) == _comparable(expected), field
            _check_statistics(ours.metadata.row_group(number).column(position), expected)


def _comparable(array):
    """Floats as their bits, and lists as their lengths and items."""
    if array.type.num_fields:
        return pc.list_value_length(array), _comparable(array.flatten())
    return array.view(f"int{array.type.bit_width}") if pa.types.is_floating(array.type) else array


def _check_statistics(chunk, array):
    values = (array.flatten() if array.type.num_fields else array).drop_null()
    statistics = chunk.statistics
    assert statistics.null_count == chunk.num_values - len(values)
    if pa.types.is_temporal(values.type):
        values = values.view(f"int{values.type.bit_width}")
    if statistics.has_min_max:
        extremes = statistics.min_raw, statistics.max_raw
        if array.type not in TIMES and getattr(array.type, "value_type", None) not in TIMES:
            extremes = statistics.min, statistics.max
        assert extremes == (pc.min(values).as_py(), pc.max(values).as_py())
    elif len(values) and values.type in TEXTS:
        assert pc.max(pc.binary_length(values)).as_py() > 4096
    elif len(values):
        assert pc.any(pc.is_nan(values)).as_py()
