"""On random schemas, a request gives what `materialize` gives for its row, or is refused just when that row is."""

import math
from types import MappingProxyType

import pyarrow as pa
from hypothesis import assume, given
from hypothesis import strategies as st

import tfmeta
from tests.serving.support import bits, blamed, refusal
from tests.support import schema_of
from tests.transforms.support import FLAT, LISTS, declared, feature, tensors, transform

NUMBER_STEPS = [
    *(f"fill {{ {how} }}" for how in ("number: 3", "statistic: MEAN")),
    *(f"clip {{ {bounds} }}" for bounds in ("min: 0 max: 4", "min: -0.5", "max: -1")),
    *(f'cast {{ dtype: "{dtype}" }}' for dtype in ("float16", "float32", "float64", "int32", "int64")),
    *("log1p {}", "z_score {}", "min_max {}", "min_max { min: 1 max: 1 }", "is_missing {}"),
    *("bucketize { count: 3 }", "bucketize { boundary: [0.1, 2] }"),
]
ID_STEPS = [
    *("vocabulary {}", "vocabulary { top_k: 2 oov_buckets: 3 oov_last: true }", "vocabulary { oov_buckets: 0 }"),
    *("vocabulary { reserved: 0 }", "hash { buckets: 7 }", "hash { buckets: 9 reserved: 0 function: FARMHASH }"),
]
PADS = ["pad { length: 2 }", "pad { length: 3 side: LEFT keep: LAST value: 2 }"]
# The steps, the stored types, values to fit on, other values, and a domain.
KINDS = {
    "BYTES": (
        [*ID_STEPS, 'fill { text: "b" }'],
        [pa.string()],
        ["a", "é", "", "a"],
        ["b", "a long word"],
        'string_domain { value: ["a", "é", ""] }',
    ),
    "INT": (
        NUMBER_STEPS + ID_STEPS,
        [pa.int32(), pa.int64()],
        [0, 1, 5, 1],
        [-1, -7, 70000, 2**31 - 1],
        "int_domain { min: -1 max: 5 }",
    ),
    "FLOAT": (
        NUMBER_STEPS,
        [pa.float32(), pa.float64()],
        [0.0, 0.1, 3.0, 0.7],
        [-0.0, -1.0, 2, 0.10000001, 1e-46, 1e6, 3e38, math.nan, math.inf],
        "float_domain { min: -1 max: 3 }",
    ),
}
SIZES = [
    FLAT,
    LISTS,
    "presence { min_fraction: 1 } shape {}",
    "shape { dim { size: 2 } }",
    "presence { min_fraction: 0.5 }",
]
TENSORS = [
    'varlen_sparse_tensor { column_name: "t" }',
    'ragged_tensor { feature_path { step: "t" } row_partition_dtype: INT32 }',
]


@st.composite
def cases(draw):
    """A fitted schema, the Arrow schema that it was fitted on, and requests."""
    kind, size = draw(st.sampled_from(list(KINDS))), draw(st.sampled_from(SIZES))
    choices, types, usual, others, domain = KINDS[kind]
    has_lists = size == LISTS or "dim" in size
    steps = draw(st.lists(st.sampled_from(choices), max_size=3))
    if has_lists and draw(st.booleans()):
        steps.insert(draw(st.integers(0, len(steps))), draw(st.sampled_from(PADS)))
    text = "".join(feature(name, kind, f"{size} {draw(st.sampled_from(['', domain]))}") for name in "xy")
    text += transform("t", draw(st.sampled_from([["x"], ["x"] if has_lists else ["x", "y"]])), *steps)
    text += draw(st.sampled_from(["", "", *(declared("d", each) for each in TENSORS)]))
    value_type = draw(st.sampled_from(types))
    column = pa.array([usual[:2], usual[2:]], pa.list_(value_type)) if has_lists else pa.array(usual, value_type)
    data = pa.table({"x": column, "y": column})
    try:
        fitted = tfmeta.fit(data, schema_of(text))
        tfmeta.Preprocessor(fitted)
    except (tfmeta.SchemaError, tfmeta.DataError):  # The steps do not suit one another.
        assume(False)
    value = st.sampled_from([*usual, *others, None])
    cell = (st.none() | st.lists(value, min_size=2, max_size=2) | st.lists(value, max_size=4)) if has_lists else value
    return fitted, data.schema, draw(st.lists(st.fixed_dictionaries({"x": cell, "y": cell}), min_size=2, max_size=3))


@given(cases())
def test_requests_give_what_materialize_gives(case):
    fitted, arrow_schema, requests = case
    prepare, validator, valid, invalid = tfmeta.Preprocessor(fitted), tfmeta.Validator(fitted, group=""), [], []
    for row, request in enumerate(requests):
        data = pa.Table.from_pylist([request], arrow_schema)
        spellings = request, MappingProxyType(request), data  # Only a dict can take the quick way.
        try:
            wanted = bits(tensors(data, fitted))
        except tfmeta.DataError:
            invalid.append(row)
            assert all({row for _, row in blamed(refusal(prepare, each).report)} == {0} for each in spellings)
            assert not validator.validate(data).ok
        else:
            valid.append(request)
            assert [bits(prepare(each)) for each in spellings] == [wanted] * 3
        for one_row in (data, pa.Table.from_pylist([request])):  # A list of tables is never cleared the quick way.
            assert validator.validate(one_row).to_dict() == validator.validate([one_row]).to_dict()
    if invalid:
        assert sorted({row for _, row in blamed(refusal(prepare, requests).report)}) == invalid
    for many in (valid, valid * 40) if valid else ():
        assert bits(prepare(many)) == bits(tensors(pa.Table.from_pylist(many, arrow_schema), fitted))
