"""Random chains of steps on random layouts, against the reference. Validation must blame just the invalid rows."""

import json
import math
import warnings

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.transforms import reference
from tests.transforms.support import FLAT, LISTS, invalid_rows, of_x, plain, xs


def step(kind, **fields):
    return st.fixed_dictionaries(
        {"kind": st.just(kind)} | {name: st.sampled_from(each) for name, each in fields.items()}
    )


def maybe(*steps):
    return st.lists(st.one_of(steps), max_size=1)


IDS = st.one_of(
    step("hash", buckets=[1, 7], reserved=[0, 2]),
    step("vocabulary", top_k=[2, 9], min_count=[1, 2], reserved=[0, 1], oov_buckets=[0, 1, 3], oov_last=[False, True]),
)
PAD = step("pad", length=[1, 3], side=["LEFT", "RIGHT"], keep=["FIRST", "LAST"], value=[0, 2])
SCALES = step("z_score"), step("min_max"), step("is_missing"), step("bucketize", boundary=[[-0.37, 1.13]])
VALUES = {
    "BYTES": (st.sampled_from(["", "a", "b", "é", "a long word", "a long ward"]), pa.string()),
    "INT": (st.integers(-2, 5), pa.int32()),
    "FLOAT": (st.sampled_from([-2.0, -1.0, 0.0, 0.5, 3.0, 40.0, math.nan, math.inf]), pa.float32()),
}


@st.composite
def chains(draw, kind, has_lists):
    if kind == "BYTES" or (kind == "INT" and draw(st.booleans())):
        steps, pad_from = [draw(IDS), *draw(maybe(step("fill", number=[1])))], int(kind == "BYTES")
    else:
        steps, pad_from = draw(maybe(step("clip", min=[-1, 0], max=[4]), step("cast", dtype=['"int32"']))), 0
        steps += draw(maybe(step("log1p")))
        steps += draw(maybe(step("fill", number=[3]), step("fill", statistic=["MEAN"])))
        # A constant column that a mean has filled is constant only up to rounding, which scaling would magnify.
        steps += draw(maybe(*SCALES[2 * any("statistic" in each for each in steps) :]))
    if has_lists and draw(st.booleans()):
        steps.insert(draw(st.integers(pad_from, len(steps))), draw(PAD))
    return steps


def spelled(step):
    fields = (f"{name}: {value if isinstance(value, str) else json.dumps(value)}" for name, value in step.items())
    return f"{step['kind']} {{ {' '.join(field for field in fields if not field.startswith('kind'))} }}"


@st.composite
def layouts(draw, cells, value_type, has_lists):
    """The cells as one table of several chunks, each a slice. Flat ones may be stored as lists of one."""
    if value_type == pa.string():
        value_type = draw(st.sampled_from([value_type, pa.string_view(), pa.dictionary(pa.int8(), value_type)]))
    if not has_lists and draw(st.booleans()):
        cells, has_lists = [[] if cell is None else [cell] for cell in cells], True
    array = pa.array([cells[-1], *cells], pa.list_(value_type) if has_lists else value_type)[1:]
    cut = draw(st.integers(0, len(cells)))
    return xs(pa.chunked_array([array[:cut], array[cut:]]))


@given(st.data(), st.sampled_from(list(VALUES)), st.booleans())
def test_tensors_and_invalid_rows_are_those_of_the_reference(data, kind, has_lists):
    values, value_type = VALUES[kind]
    cell = st.none() | (st.lists(st.none() | values | values, max_size=4) if has_lists else values)
    learned_from, cells = (data.draw(st.lists(cell, min_size=1, max_size=8)) for _ in range(2))
    steps = data.draw(chains(kind, has_lists))
    schema = of_x(kind, *map(spelled, steps), size=LISTS if has_lists else FLAT)
    training, table = (data.draw(layouts(each, value_type, has_lists)) for each in (learned_from, cells))
    rows = reference.expected(
        steps, *([cell or [] for cell in each] if has_lists else each for each in (learned_from, cells))
    )
    if rows is None:
        with pytest.raises(tfmeta.DataError, match="no value to fit"):
            tfmeta.fit(training, schema)
        return
    fitted = tfmeta.fit(training, schema)
    assert invalid_rows(table, fitted) == [number for number, row in enumerate(rows) if row is None]
    with warnings.catch_warnings(action="ignore", category=tfmeta.Notice):
        batches = list(tfmeta.materialize(table, fitted, batch_size=3, on_invalid="skip"))
    found = [row for batch in batches for row in plain(batch["t"])]
    for got, wanted in zip(found, [row for row in rows if row is not None], strict=True):
        assert got == pytest.approx(wanted, rel=1e-6, abs=1e-9, nan_ok=True)
