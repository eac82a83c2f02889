"""Random columns of every Arrow type, and what any column holds as plain Python values."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

LOOKALIKES = ["NA", "null", "nan", "007", "1.10", "+47", "1,5", "true", '["a"]', "[]", "{}"]
TEXTS = ["a", "", " ", "#", 'q"\\', "é\n𝄞", *LOOKALIKES]
FLOATS = [0.0, -0.0, 1.0, 0.5, -1.25, 1024.0, math.nan, math.inf, -math.inf]
UNITS = {"day": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def _integers(bits, signed):
    return [0, 1, 7, *([-1, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1] if signed else [2**bits - 1])]


LEAVES = [
    (pa.null(), "INT", [None]),
    (pa.bool_(), "INT", [True, False]),
    *((getattr(pa, f"int{bits}")(), "INT", _integers(bits, True)) for bits in (8, 32, 64)),
    *((getattr(pa, f"uint{bits}")(), "INT", _integers(bits, False)) for bits in (16, 64)),
    (pa.float16(), "FLOAT", FLOATS),
    (pa.float32(), "FLOAT", [*FLOATS, 2.0**100]),
    (pa.float64(), "FLOAT", [*FLOATS, 0.1, 41.836150155, 1e300, 5e-324]),
    (pa.decimal32(5, 2), "FLOAT", [Decimal("1.10"), Decimal("-999.99"), Decimal(0)]),
    (pa.decimal64(12, -2), "FLOAT", [Decimal("1E+2"), Decimal("-25E+5")]),
    (pa.decimal128(20, 0), "FLOAT", [Decimal(0), Decimal(2**53 + 1), Decimal(-(10**19))]),
    (pa.decimal256(50, 20), "FLOAT", [Decimal(0), Decimal("1E-20"), Decimal("1.23456789012345678901")]),
    *((pa.timestamp(unit), "INT", [0, -1, 1_700_000_000, 2**62]) for unit in ("s", "ms", "us", "ns")),
    (pa.timestamp("s", "Europe/Oslo"), "INT", [0, 1_700_000_000]),
    *((pa.duration(unit), "INT", [0, -1, 2**62]) for unit in ("s", "ns")),
    *((time, "INT", [0, 86_399]) for time in (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"))),
    (pa.date32(), "INT", [0, -1, 20_000]),
    (pa.date64(), "INT", [0, -86_400_000, 86_400_000 * 20_000]),
    *((text, "BYTES", TEXTS) for text in (pa.string(), pa.large_string(), pa.string_view(), pa.json_())),
    *((raw, "BYTES", [b"a", b"", b"\0", b"\xff"]) for raw in (pa.binary(), pa.large_binary(), pa.binary_view())),
    (pa.binary(2), "BYTES", [b"ab", b"\xff\0"]),
    (pa.struct([]), "STRUCT", [{}]),
    (pa.uuid(), "BYTES", [b"0123456789abcdef", b"\xff" * 16]),
    (pa.bool8(), "INT", [0, 1]),
    (pa.month_day_nano_interval(), None, [(1, 2, 3)]),
]
CONTAINERS = ["list", "large_list", "list_view", "large_list_view", "fixed", "tensor", "struct", "map"]
WRAPPERS = [*CONTAINERS, "dictionary", "null word", "runs", "extension"]


@dataclass(frozen=True)
class Recipe:
    """How to make a column: a leaf of `LEAVES` inside `wrappers`, the outermost first."""

    leaf: tuple
    wrappers: tuple = ()

    @property
    def inner(self):
        return Recipe(self.leaf, self.wrappers[1:])

    def feature(self, name, rule):
        """The feature that the column fits, with `rule` on its leaf. Nothing for a type that no feature takes."""
        if self.leaf[1] is None:
            return ""
        if not self.wrappers:
            return f'feature {{ name: "{name}" type: {self.leaf[1]} {rule} }}'
        if self.wrappers[0] == "struct":
            children = self.inner.feature("a", rule) + 'feature { name: "n" type: INT }'
        elif self.wrappers[0] == "map":
            children = 'feature { name: "key" type: BYTES }' + self.inner.feature("value", rule)
        else:
            return self.inner.feature(name, rule)
        return f'feature {{ name: "{name}" type: STRUCT struct_domain {{ {children} }} }}'

    def array(self, rng, size, null_share=0.2):
        """It is cut out of a longer one, so that it has an offset."""
        return self._array(rng, size + 1, null_share).slice(1)

    def _array(self, rng, size, null_share):
        nulls = [rng.random() < null_share for _ in range(size)]
        if not self.wrappers:
            arrow_type, _, pool = self.leaf
            return _leaf_array(arrow_type, [None if null else rng.choice(pool) for null in nulls])
        wrapper, mask = self.wrappers[0], pa.array(nulls, pa.bool_())

        def items(count):
            return self.inner.array(rng, count, null_share if wrapper in ("runs", "extension") else null_share / 2)

        if wrapper == "struct":
            return pa.StructArray.from_arrays([items(size), pa.array(range(size), pa.int8())], ["a", "n"], mask=mask)
        if wrapper in ("dictionary", "null word"):
            words = self.inner.array(rng, 3, 0.4 if wrapper == "null word" else 0)
            codes = pa.array([None if null else rng.randrange(3) for null in nulls], pa.int8())
            return pa.DictionaryArray.from_arrays(codes, words)
        if wrapper == "runs":
            ends = [*range(2, size, 2), size]
            return pa.RunEndEncodedArray.from_arrays(pa.array(ends, pa.int32()), items(len(ends)))
        if wrapper == "extension":
            storage = items(size)
            if isinstance(storage, pa.ExtensionArray):  # No format has one extension directly over another.
                return storage
            return pa.ExtensionArray.from_storage(pa.opaque(storage.type, "thing", "tests"), storage)
        if wrapper in ("fixed", "tensor"):
            lists = pa.FixedSizeListArray.from_arrays(items(2 * size), 2, mask=mask)
            if wrapper == "fixed":
                return lists
            return pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(lists.type.value_type, [2, 1]), lists)
        lengths = [0 if null else rng.randrange(3) for null in nulls]
        offsets, values = [0, *accumulate(lengths)], items(sum(lengths))
        if wrapper == "map":
            keys = pa.array([f"k{number}" for number in range(len(values))], pa.string())
            return pa.MapArray.from_arrays(pa.array(offsets, pa.int32()), keys, values, mask=mask)
        if wrapper.endswith("view"):
            kind = pa.ListViewArray if wrapper == "list_view" else pa.LargeListViewArray
            return kind.from_arrays(offsets[:-1], lengths, values, mask=mask)
        return (pa.ListArray if wrapper == "list" else pa.LargeListArray).from_arrays(offsets, values, mask=mask)


def _leaf_array(arrow_type, values):
    if isinstance(arrow_type, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(arrow_type, pa.array(values, arrow_type.storage_type))
    if pa.types.is_float16(arrow_type):
        return pa.array(values, pa.float32()).cast(arrow_type)
    return pa.array(values, arrow_type)


def random_recipe(rng):
    """Arrow cannot store an encoding directly inside another."""
    wrappers = []
    for wrapper in rng.choices(WRAPPERS, k=rng.choice([0, 0, 1, 1, 2, 3])):
        if wrapper in CONTAINERS or not wrappers or wrappers[-1] in CONTAINERS:
            wrappers.append(wrapper)
    return Recipe(rng.choice(LEAVES), tuple(wrappers))


@dataclass(frozen=True)
class Time:
    count: int
    unit: str


def values_of(array):
    """Text is bytes, a map is a list of structs, and a time keeps its unit."""
    arrow_type = array.type
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in values_of(chunk)]
    if isinstance(arrow_type, pa.BaseExtensionType):
        return values_of(array.storage)
    if isinstance(arrow_type, pa.DictionaryType):
        words = values_of(array.dictionary)
        return [None if code is None else words[code] for code in array.indices.to_pylist()]
    if isinstance(arrow_type, pa.RunEndEncodedType):
        runs, ends = values_of(array.values), array.run_ends.to_pylist()
        return [runs[bisect_right(ends, array.offset + row)] for row in range(len(array))]
    if arrow_type.num_fields or isinstance(arrow_type, pa.StructType):
        held = zip(_nested_values(array), array.is_valid().to_pylist(), strict=True)
        return [value if is_valid else None for value, is_valid in held]
    if pa.types.is_temporal(arrow_type) and not pa.types.is_interval(arrow_type):
        unit = getattr(arrow_type, "unit", "day" if pa.types.is_date32(arrow_type) else "ms")
        return [Time(time.value, unit) if time.is_valid else None for time in array]
    if pa.types.is_float16(arrow_type) or pa.types.is_float32(arrow_type):
        return [None if value is None else np.float32(value) for value in array.cast(pa.float32()).to_pylist()]
    values = array.to_pylist()
    return [value.encode() if isinstance(value, str) else value for value in values]


def _nested_values(array):
    rows = range(len(array))
    if isinstance(array.type, pa.StructType):
        children = {field.name: values_of(array.field(field.name)) for field in array.type}
        return [{name: values[row] for name, values in children.items()} for row in rows]
    items = values_of(array.values)
    if isinstance(array.type, pa.FixedSizeListType):
        size = array.type.list_size
        return [items[(array.offset + row) * size :][:size] for row in rows]
    starts = array.offsets.to_pylist()
    sizes = array.sizes.to_pylist() if hasattr(array, "sizes") else [end - start for start, end in pairwise(starts)]
    return [items[starts[row] :][: sizes[row]] for row in rows]


def is_same(before, after, as_float=lambda number: number):
    """Whether a value came through. `as_float` is how the format's reader rounds, if the format has no decimals."""
    if isinstance(after, list):
        before = before if isinstance(before, list) or before is None else [before]  # A flat value is a list of one.
        is_as_long = before is not None and len(before) == len(after)
        return is_as_long and all(is_same(*pair, as_float) for pair in zip(before, after, strict=True))
    if isinstance(before, dict) and isinstance(after, dict):
        return all(is_same(before.get(name), after.get(name), as_float) for name in before)
    if isinstance(before, Time):
        if isinstance(after, Time):
            return before.count * UNITS[before.unit] == after.count * UNITS[after.unit]
        return before.count == after
    if isinstance(before, np.float32) and isinstance(after, float | np.float32):
        as_float = np.float32  # Text has the fewest digits that give a float32 back.
    if isinstance(after, float | np.float32) and isinstance(before, float | np.float32 | Decimal | int):
        return (math.isnan(before) and math.isnan(after)) or as_float(before) == as_float(after)
    return before == after
