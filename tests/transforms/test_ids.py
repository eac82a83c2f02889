"""Hashes and vocabularies."""

import mmh3
import pyarrow as pa
import pytest

import tfmeta
from tests.support import schema_of
from tests.transforms.support import feature, of_x, specs, tensors, transform, words, xs
from tfmeta._native.hashes import fingerprint64, murmur3

TEXTS = [bytes((7 * place + size) % 256 for place in range(size)) for size in range(200)]
MANY = 2**63 - 1


def hashed(values, function):
    return tensors(xs(values), of_x("BYTES", f"hash {{ buckets: {MANY} reserved: 0 function: {function} }}"))["t"]


def test_murmur3_is_that_of_the_mmh3_package():
    expected = [mmh3.hash(text, signed=False) for text in TEXTS]
    assert hashed(TEXTS, "MURMUR3").tolist() == list(map(murmur3, TEXTS)) == expected


# From the pyfarmhash package, at one length for each branch of the function.
@pytest.mark.parametrize(
    ("size", "expected"),
    [
        (0, 11160318154034397263),
        (3, 4662423180930907492),
        (7, 17233423938440663304),
        (16, 9887023220782602712),
        (32, 3992320350721670009),
        (64, 11083064061832698092),
        (65, 444801980686921533),
        (128, 15838856113771212233),
        (199, 1435051143988835581),
    ],
)
def test_fingerprint64(size, expected):
    assert fingerprint64(TEXTS[size]) == expected


def test_the_twins_of_fingerprint64_agree():
    assert hashed(TEXTS, "FARMHASH").tolist() == [fingerprint64(text) % MANY for text in TEXTS]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([True, False, True], ["1", "0"]),
        (pa.array([2**64 - 1, 2**64 - 2, 2**64 - 1], pa.uint64()), [str(2**64 - 1), str(2**64 - 2)]),
        ([-(2**63), 2**63 - 1, -(2**63)], [str(-(2**63)), str(2**63 - 1)]),
        (pa.array([-128, -127, -128], pa.int8()), ["-128", "-127"]),
    ],
)
def test_integers_count_as_their_text(values, texts):
    fitted = tfmeta.fit(xs(values), of_x("INT", "vocabulary {}"))
    assert (words(fitted), tensors(xs(values), fitted)["t"].tolist()) == (texts, [2, 3, 2])


def test_a_dictionary_is_counted_by_its_codes():
    codes = pa.array([3, 0, None, 3, 2, 4, 1], pa.int8())
    data = xs(pa.DictionaryArray.from_arrays(codes, ["a", "unused", "a", "b", None]).slice(0, 6))
    fitted = tfmeta.fit(data, of_x("BYTES", "vocabulary {}"))
    assert tfmeta.vocabulary(fitted, "t").to_pydict() == {"id": [2, 3], "value": ["b", "a"], "count": [2, 2]}
    assert tensors(data, fitted)["t"].tolist() == [2, 3, 0, 2, 3, 0]


def test_each_input_has_its_own_vocabulary_unless_it_is_named():
    data, features = pa.table({"a": list("xxy"), "b": list("zzz")}), feature("a", "BYTES") + feature("b", "BYTES")
    apart = tfmeta.fit(data, schema_of(features + transform("t", ["a", "b"], "vocabulary {}")))
    spec = specs(data, apart)["t"]
    assert (words(apart, "t:a"), words(apart, "t:b"), spec.num_ids, spec.num_ids_by_input) == (
        ["x", "y"],
        ["z"],
        4,
        (4, 3),
    )
    with pytest.raises(tfmeta.UsageError, match="'t:a' or 't:b'"):
        words(apart)
    together = tfmeta.fit(data, schema_of(features + transform("t", ["a", "b"], 'vocabulary { name: "v" }')))
    assert words(together) == words(together, "v") == ["z", "x", "y"]


def test_given_values_have_no_counts_and_need_no_fit():
    table = tfmeta.vocabulary(of_x("BYTES", 'vocabulary { value: ["b", "a"] oov_last: true reserved: 0 }'), "t")
    assert table.to_pydict() == {"id": [0, 1], "value": ["b", "a"], "count": [None, None]}


def test_a_vocabulary_may_be_empty():
    fitted = tfmeta.fit(xs(["a"]), of_x("BYTES", "vocabulary { min_count: 2 }"))
    assert (words(fitted), tensors(xs(["a", None]), fitted)["t"].tolist()) == ([], [1, 0])


def test_asking_for_a_vocabulary_that_is_not_there():
    with pytest.raises(tfmeta.SchemaError, match="fit"):
        words(of_x("BYTES", "vocabulary {}"))
    with pytest.raises(tfmeta.UsageError, match="did you mean 'items'"):
        words(of_x("BYTES", 'vocabulary { name: "items" }'), "itmes")


def test_past_the_limit_on_distinct_values_the_error_suggests_hash(monkeypatch):
    monkeypatch.setattr("tfmeta.transforms.learning.MAX_DISTINCT_VALUES", 5)
    with pytest.raises(tfmeta.DataError, match=r"'t'.*use a hash"):
        tfmeta.fit(xs(list(range(6))).to_reader(2), of_x("INT", "vocabulary { top_k: 2 }"))
