"""Patterns and lengths are screened in native code, and no verdict may differ from RE2's."""

from itertools import product

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tfmeta
from tfmeta.proto import Schema

# Fewer than the suspects that the prefilter always has room for, so that it never hands the column back.
WORDS = [
    *("".join(letters) for size in range(4) for letters in product("ab1", repeat=size)),
    *(
        "A",
        "aB",
        "]",
        "a]",
        "-",
        "\n",
        "a\n",
        " ",
        "é",
        "aé",
        "éé",
        "𝄞",
        "\u212a",
        "a{01}",
        "a{,1}",
        "aaaa",
        "abab",
        ".",
    ),
]
PIECES = [
    *"aaabb1.|()*+?^$]-é",
    *(r"\d", r"\W", r"\.", r"\x61", r"\pL", r"\p{Lu}", r"\b", r"\z", r"\Qa", "(?:", "(?i)", "(?s)", "(?P<n>", "(a|b)"),
    *("[ab]", "[^a]", "[]a]", "[^]]", "[[:alpha:]]", "[+-[:alpha:]]", r"[\]a]", "[a-]", "[[:a]", "(a*)", "(|1)"),
    *("{2}", "{0}", "{1,}", "{2,}", "{0,2}", "{1,3}", "{01}", "{,1}"),
]


def schema_of_strings(domain=None, **limits):
    feature = {"name": "x", "type": "BYTES", "string_constraints": limits}
    return Schema(feature=[feature | ({"string_domain": {"value": domain}} if domain else {})])


def blamed(data, schema):
    report = tfmeta.validate(data, schema, max_examples=100)
    return {found.rule or found.type: [each.row for each in found.examples] for found in report.anomalies}


def mismatches(pattern):
    """None if RE2 refuses the pattern."""
    try:
        pc.match_substring_regex(pa.array([""]), pattern)
        matched = pc.match_substring_regex(pa.array(WORDS), rf"\A(?:{pattern})\z").to_pylist()
    except pa.ArrowInvalid:
        return None
    return [row for row, matches in enumerate(matched) if not matches]


@pytest.fixture(scope="module", params=[True, False], ids=["coded", "plain"])
def words_file(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "words.parquet"
    pq.write_table(pa.table({"x": WORDS}), path, use_dictionary=request.param)
    return path


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
def test_a_pattern_blames_the_rows_that_re2_does(words_file, pattern):
    assume((expected := mismatches(pattern)) is not None)
    assert blamed(words_file, schema_of_strings(pattern=pattern)).get("pattern", []) == expected


@pytest.mark.parametrize("pattern", ["(?i)[a-k]+", "a{01}", "[+-[:alpha:]]*", "[ab]*a[ab]{12}|b", "a{0,700}", "^a|b$"])
def test_odd_and_large_patterns(words_file, pattern):
    assert blamed(words_file, schema_of_strings(pattern=pattern)) == {"pattern": mismatches(pattern)}


@pytest.mark.parametrize(("shortest", "longest"), [(1, 1), (2, 2), (2, 4), (3, 3)])
def test_lengths_count_code_points(words_file, shortest, longest):
    assert blamed(words_file, schema_of_strings(min_length=shortest, max_length=longest)) == {
        "min_length": [row for row, word in enumerate(WORDS) if len(word) < shortest],
        "max_length": [row for row, word in enumerate(WORDS) if len(word) > longest],
    }


def test_a_word_must_both_be_in_the_domain_and_match(words_file):
    found = blamed(words_file, schema_of_strings(["a", "1"], pattern="[ab]"))
    assert found["pattern"] == mismatches("[ab]")
    assert found["ENUM_TYPE_UNEXPECTED_STRING_VALUES"] == mismatches("[a1]")


@pytest.mark.parametrize("values", [[b"ab", b"\xff"], [["a"], ["b", "1"]], pa.array(["a", "1"]).dictionary_encode()])
def test_other_layouts(values):
    assert blamed(pa.table({"x": values}), schema_of_strings(pattern="[^1]+")) == {"pattern": [1]}
