"""A column of Python objects as an Arrow array, with the cells that do not fit it left null.

`pyarrow.array` refuses a whole column for one such cell, or bends the cell: 5 among datetimes becomes 1970.
So values are sorted into families by their class, and Arrow is given one family at a time.
"""

import datetime
import decimal
import math
import uuid
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind, Mask, to_arrow
from tfmeta.columns.buffers import splits_of
from tfmeta.io.limits import MAX_NESTING
from tfmeta.io.request import Expected

REFUSALS = (pa.ArrowException, ValueError, TypeError, OverflowError)
_UNTYPED = Expected(None)
_INTEGERS, _FLOATS = (int, np.integer), (float, np.floating)
_COARSE_CLASSES = {datetime.datetime, datetime.time, datetime.timedelta, type(None)}  # These have no nanoseconds.


class _Family(NamedTuple):
    """Classes whose values can share an array, and the kinds of feature that such an array can meet."""

    name: str
    classes: tuple[type, ...]
    kinds: tuple[Kind, ...]


_ZONED = _Family("a time with a zone", (), (Kind.INT,))
_NAIVE = _Family("a time without a zone", (datetime.datetime,), (Kind.INT,))
_NUMPY_TIME = _Family("a numpy time", (np.datetime64,), (Kind.INT,))
_NUMBER = _Family("a number", (int, float, decimal.Decimal, np.integer, np.floating), (Kind.INT, Kind.FLOAT))
_LIST = _Family("a list", (list, tuple, set, np.ndarray, type({}.values())), tuple(Kind))
_DICT = _Family("a dict", (dict,), (Kind.STRUCT,))
_MISSING = _Family("missing", (type(None),), ())
_FOREIGN = _Family("a Python object that Arrow has no type for", (), ())
# A class is of the first family that has it. Of two families that are as common in a column, the first wins.
_FAMILIES = (
    _ZONED,
    _NAIVE,
    _Family("a date", (datetime.date,), (Kind.INT,)),
    _Family("a time of day", (datetime.time,), (Kind.INT,)),
    _Family("a duration", (datetime.timedelta,), (Kind.INT,)),
    _NUMPY_TIME,
    _Family("a numpy duration", (np.timedelta64,), (Kind.INT,)),
    _Family("a boolean", (bool, np.bool_), (Kind.INT,)),
    _NUMBER,
    _Family("text", (str, bytes, bytearray, memoryview), (Kind.BYTES,)),
    _Family("a UUID", (uuid.UUID,), (Kind.BYTES,)),
    _LIST,
    _DICT,
    _MISSING,
)


class Converted(NamedTuple):
    """`misfits` says of each position that was left null what it holds, such as "a value that is not a number"."""

    array: pa.Array
    misfits: dict[int, str]


def from_objects(values: Sequence[Any], expected: Expected | None, depth: int = 0) -> Converted:
    """The array has the commonest family of the values that can meet the feature, or else the commonest of all."""
    expected = expected or _UNTYPED
    classes = set(map(type, values))
    families = set(map(_family_of, classes))
    if families - {_MISSING} == {_NAIVE}:
        families = {_ZONED if has_zone else _NAIVE for has_zone in {bool(time.tzinfo) for time in values if time}}
    misfits: dict[int, str] = {}
    if _FOREIGN in families or len(families - {_MISSING}) > 1:
        family, values, misfits = _of_one_family(values, expected)
    else:
        family = next(iter(families - {_MISSING}), _MISSING)
    if family is _MISSING:
        return Converted(pa.nulls(len(values)), misfits)
    if family not in (_LIST, _DICT):
        converted = _flat(values, classes, family, expected)
    elif depth == MAX_NESTING:
        held = [position for position, value in enumerate(values) if value is not None]
        converted = Converted(pa.nulls(len(values)), dict.fromkeys(held, f"more than {MAX_NESTING} levels of nesting"))
    else:
        converted = (_lists if family is _LIST else _structs)(values, expected, depth + 1)
    return Converted(converted.array, misfits | converted.misfits)


@lru_cache(maxsize=256)
def _family_of(kind: type) -> _Family:
    if kind.__name__ in ("NAType", "NaTType") and kind.__module__.startswith("pandas"):
        return _FOREIGN  # So that each value is looked at, and these become None.
    return next((family for family in _FAMILIES if issubclass(kind, family.classes)), _FOREIGN)


def _family_of_value(value: Any) -> _Family:
    family = _family_of(value.__class__)
    if family is _NAIVE and value.tzinfo is not None:
        return _ZONED
    if family is _FOREIGN and type(value).__name__ in ("NAType", "NaTType"):
        return _MISSING
    return family


def _of_one_family(values: Sequence[Any], expected: Expected) -> tuple[_Family, list[Any], dict[int, str]]:
    """The family that wins, the values with None for all others, and what is wrong with those."""
    families = list(map(_family_of_value, values))
    nans = [position for position, value in enumerate(values) if isinstance(value, float) and np.isnan(value)]
    counts = Counter(families)
    counts[_NUMBER] -= len(nans)  # Among anything but numbers, NaN is how pandas spells a missing value.
    present = [family for family in _FAMILIES if counts[family] and family is not _MISSING]
    winner = max(
        present,
        key=lambda family: (expected.kind in family.kinds, family is _LIST and bool(expected.depth), counts[family]),
        default=_NUMBER if nans else _MISSING,
    )
    if winner is not _NUMBER:
        for position in nans:
            families[position] = _MISSING
    misfits = {
        position: family.name if family is _FOREIGN else f"a value that is not {winner.name}"
        for position, family in enumerate(families)
        if family is not winner and family is not _MISSING
    }
    kept = [
        value if family is winner and family is not _MISSING else None
        for value, family in zip(values, families, strict=True)
    ]
    return winner, kept, misfits


def _flat(values: Sequence[Any], classes: set[type], family: _Family, expected: Expected) -> Converted:
    """`classes` has those of all the values, and perhaps more."""
    if (
        family is _NUMBER
        and expected.kind is not Kind.FLOAT
        and (integers := _mostly_integers(values, classes, expected))
    ):
        return integers
    if family is _NUMPY_TIME:  # Arrow takes none that is coarser than seconds.
        values = [value if value is None else value + np.timedelta64(0, "s") for value in values]
    try:
        array = _array(values)
    except REFUSALS:
        return _one_by_one(values, _number_type(values, expected) if family is _NUMBER else _commonest_type(values))
    if (
        getattr(array.type, "unit", None) == "us"
        and not classes <= _COARSE_CLASSES
        and any(map(_has_nanoseconds, values))
    ):
        fine = pa.timestamp("ns", array.type.tz) if pa.types.is_timestamp(array.type) else pa.duration("ns")
        return _one_by_one(values, fine)
    return Converted(array, {})


def _mostly_integers(values: Sequence[Any], classes: set[type], expected: Expected) -> Converted | None:
    """Integers with a few floats among them, which should not turn them all into floats. None for other numbers.

    NaN among integers is how pandas spells a missing one. Other floats are misfits of an INT feature, unless whole.
    """
    if not all(any(issubclass(own, wanted) for own in classes) for wanted in (_INTEGERS, _FLOATS)):
        return None
    known = [None if isinstance(value, _FLOATS) and math.isnan(value) else value for value in values]
    floats = sum(isinstance(value, _FLOATS) for value in known)
    if not floats:
        return _flat(known, set(map(type, known)), _NUMBER, expected)
    if expected.kind is Kind.INT and floats < sum(isinstance(value, _INTEGERS) for value in known):
        return _one_by_one(known, _number_type(known, expected))
    return None


def _array(values: Sequence[Any], arrow_type: pa.DataType | None = None) -> pa.Array:
    array = pa.array(values, arrow_type, from_pandas=False)
    if isinstance(array, pa.ChunkedArray):  # More than 2 GB of text.
        return array.cast(pa.large_string() if array.type == pa.string() else pa.large_binary()).combine_chunks()
    return array


def _has_nanoseconds(value: Any) -> bool:
    """pandas' times and durations have digits that Arrow drops unless it is told the unit."""
    return bool(getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0))


def _number_type(values: Sequence[Any], expected: Expected) -> pa.DataType:
    """The type for numbers that no one type holds."""
    integers = [int(value) for value in values if isinstance(value, int | np.integer)]
    others = sum(value is not None for value in values) - len(integers)
    if expected.kind is Kind.FLOAT or (expected.kind is not Kind.INT and others > len(integers)):
        return pa.float64()
    are_unsigned = min(integers, default=-1) >= 0 and any(2**63 <= integer < 2**64 for integer in integers)
    return pa.uint64() if are_unsigned else pa.int64()


def _commonest_type(values: Sequence[Any]) -> pa.DataType:
    types: Counter[pa.DataType] = Counter()
    for value in values:
        try:
            types[pa.scalar(value).type] += value is not None
        except REFUSALS:
            continue
    return max(types, key=types.__getitem__, default=pa.null())


def _one_by_one(values: Sequence[Any], arrow_type: pa.DataType) -> Converted:
    kept, misfits = [], {}
    for position, value in enumerate(values):
        try:
            kept.append(pa.scalar(_as_number(value, arrow_type), arrow_type))
        except REFUSALS:
            kept.append(pa.scalar(None, arrow_type))
            misfits[position] = f"a value that {arrow_type} cannot hold" if arrow_type != pa.null() else _FOREIGN.name
    return Converted(_array(kept, arrow_type), misfits)


def _as_number(value: Any, arrow_type: pa.DataType) -> Any:
    """The value as the Python number for a numeric type. Arrow would cut 2.5 down to 2."""
    if value is None or not (pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type)):
        return value
    number = int(value) if pa.types.is_integer(arrow_type) else float(value)
    if number != value and (pa.types.is_integer(arrow_type) or isinstance(value, int)):
        raise ValueError(value)
    return number


def _lists(values: Sequence[Any], expected: Expected, depth: int) -> Converted:
    missing = _missing(values)
    cells = [value for value in values if value is not None] if missing.any() else values
    classes = set(map(type, cells))
    lengths = np.zeros(len(values), np.int64)
    if classes == {np.ndarray} and _are_alike_arrays(cells):
        lengths[~missing] = list(map(len, cells))
        items = Converted(_from_numpy(np.concatenate(cells)), {})
    else:
        if any(issubclass(own, np.ndarray) for own in classes):
            cells = [_items_of(cell) if isinstance(cell, np.ndarray) else cell for cell in cells]
        lengths[~missing] = list(map(len, cells))
        of_items = Expected(expected.kind, max((expected.depth or 0) - 1, 0), expected.children)
        items = from_objects(list(chain.from_iterable(cells)), of_items, depth)
    splits = splits_of(lengths)
    owners = np.searchsorted(splits, list(items.misfits), side="right") - 1
    misfits = dict(zip(owners.tolist(), items.misfits.values(), strict=True))
    missing[list(misfits)] = True
    lists = _list_array(splits, items.array, missing)
    # Taking drops the items behind the new nulls, which Parquet cannot write.
    return Converted(lists.take(to_arrow(np.arange(len(lists)))) if misfits else lists, misfits)


def _are_alike_arrays(cells: Sequence[Any]) -> bool:
    """Whether these numpy arrays hold numbers, and can be laid end to end as they are."""
    dtypes, shapes = set(map(attrgetter("dtype"), cells)), set(map(attrgetter("shape"), cells))
    if len(dtypes) > 1 or () in shapes or len({shape[1:] for shape in shapes}) > 1:
        return False
    (dtype,) = dtypes
    return dtype.kind in "biu" or dtype in (np.float16, np.float32, np.float64)


def _items_of(cell: Any) -> list[Any]:
    if isinstance(cell, np.ma.MaskedArray):
        return list(np.ma.atleast_1d(cell).tolist())
    return list(np.atleast_1d(np.asarray(cell)))


def _from_numpy(values: Any) -> pa.Array:
    """One level of lists for each dimension after the first."""
    if values.ndim == 1:
        return to_arrow(values.astype(values.dtype.newbyteorder("="), copy=False))
    rows, length, *rest = values.shape
    return _list_array(np.arange(rows + 1) * length, _from_numpy(values.reshape(rows * length, *rest)), None)


def _list_array(splits: Any, items: pa.Array, missing: Mask | None) -> pa.Array:
    mask = to_arrow(missing) if missing is not None and missing.any() else None
    if len(items) < 2**31:
        return pa.ListArray.from_arrays(to_arrow(splits.astype(np.int32)), items, mask=mask)
    return pa.LargeListArray.from_arrays(to_arrow(splits), items, mask=mask)


def _structs(values: Sequence[Any], expected: Expected, depth: int) -> Converted:
    cells = [value or {} for value in values]
    keys = dict.fromkeys(chain.from_iterable(cells))
    names = {key: key.decode(errors="replace") if isinstance(key, bytes) else key for key in keys}
    children = {}
    misfits: dict[int, str] = {}
    for key, name in names.items():
        if isinstance(name, str) and name not in children:
            children[name], found = from_objects([cell.get(key) for cell in cells], expected.children.get(name), depth)
            misfits |= found
    if odd_keys := {key for key, name in names.items() if not isinstance(name, str) or (name != key and name in keys)}:
        holders = [position for position, cell in enumerate(cells) if not odd_keys.isdisjoint(cell)]
        misfits |= dict.fromkeys(holders, "a dict with a key that is not text")
    missing = _missing(values)
    missing[list(misfits)] = True
    arrow_type = pa.struct({name: child.type for name, child in children.items()})
    validity = to_arrow(~missing).buffers()[1]
    return Converted(pa.Array.from_buffers(arrow_type, len(cells), [validity], children=[*children.values()]), misfits)


def _missing(values: Sequence[Any]) -> Mask:
    return np.array([value is None for value in values], np.bool_)
