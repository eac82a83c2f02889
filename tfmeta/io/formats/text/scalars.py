"""Tokens as the numbers or strings that a feature is expected to hold."""

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind, LogicalType, Mask, to_arrow, to_mask
from tfmeta.columns.spelling import SPELLED_TYPES
from tfmeta.columns.strings import byte_lengths
from tfmeta.io.formats.text import logical_cells, numbers
from tfmeta.io.formats.text.json_tokens import JsonTokens
from tfmeta.io.formats.text.json_values import ARRAY, BROKEN, NULL, NUMBER, OBJECT
from tfmeta.io.formats.text.lines import strings_of
from tfmeta.io.formats.text.numbers import POINT, Notation, Parsed
from tfmeta.io.request import Expected
from tfmeta.paths import FeaturePath, dotted

NULL_WORDS = frozenset(["na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "-", "--", "?", "."])

_TRUTHS = {"false": 0, "true": 1}
_BOOLEAN_WORDS = {"f": 0, "t": 1, "n": 0, "y": 1, "no": 0, "yes": 1, "off": 0, "on": 1}


def scalars(
    tokens: JsonTokens, expected: Expected, notation: Notation, path: FeaturePath
) -> tuple[pa.Array, Mask | None]:
    """The values, and which tokens are null among them because they are of another type (None if none is).

    A DECIMAL is left as plain digits, since its column's type depends on all of the batch.
    """
    if expected.logical in SPELLED_TYPES:
        typed = _times_or_digits(tokens, expected.logical, notation, path)
        return typed, _any(to_mask(typed.is_null()) & (tokens.kinds != NULL) & (byte_lengths(tokens.texts) > 0))
    if expected.kind is Kind.NULL:
        return pa.nulls(len(tokens)), _any(tokens.kinds != NULL)
    if expected.kind is Kind.BYTES:
        failed = tokens.kinds >= ARRAY if any(map(tokens.holds, (ARRAY, OBJECT, BROKEN))) else None
        return (tokens if failed is None else tokens.without(failed)).texts, failed
    values, parsed = _numbers(tokens, expected.kind, notation)
    if (failed := numbers.unparsed(tokens.texts, parsed)) is not None:
        values = _with_truths(values, parsed, failed, tokens.texts, expected)
        failed = _any(failed & ~parsed & (byte_lengths(tokens.texts) > 0))  # JSON's "" is an empty cell.
    if expected.logical is LogicalType.BOOLEAN:
        others = parsed & (values != 0) & (values != 1)
        values, parsed, failed = values != 0, parsed & ~others, _any(others if failed is None else others | failed)
    elif expected.dtype is not None:
        values = values.astype(expected.dtype)
    return to_arrow(values, None if np.count_nonzero(parsed) == len(parsed) else parsed), failed


def _any(mask: Mask) -> Mask | None:
    return mask if mask.any() else None


def _times_or_digits(tokens: JsonTokens, logical: LogicalType, notation: Notation, path: FeaturePath) -> pa.Array:
    if logical is not LogicalType.DECIMAL:
        return logical_cells.times(tokens.texts, logical, dotted(path))
    if not tokens.holds(NUMBER) or notation == POINT:
        return logical_cells.digits(tokens.texts, notation)
    bare = tokens.kinds == NUMBER
    others = logical_cells.digits(tokens.without(bare).texts, notation)
    import pyarrow.compute as pc

    return pc.coalesce(logical_cells.digits(tokens.without(~bare).texts, POINT), others)


def _numbers(tokens: JsonTokens, kind: Kind | None, notation: Notation) -> Parsed:
    parse = numbers.integers if kind is Kind.INT else numbers.floats
    if notation.marks == "." or not tokens.holds(NUMBER):
        return parse(tokens.texts, notation)
    bare = tokens.kinds == NUMBER  # JSON's own numbers have a point, whatever the cells around them have.
    values, parsed = parse(tokens.without(~bare).texts, POINT)
    others, also_parsed = parse(tokens.without(bare).texts, notation)
    return np.where(bare, values, others), parsed | also_parsed


def _with_truths(values: np.ndarray, parsed: Mask, failed: Mask, texts: pa.Array, expected: Expected) -> np.ndarray:
    """The values with 0 and 1 for the words that the feature takes for false and true, which join `parsed`."""
    words = _truth_words(expected)
    if not words:
        return values
    values = values.copy()
    places = np.flatnonzero(failed)
    import pyarrow.compute as pc

    folded = pc.utf8_lower(pc.ascii_trim_whitespace(texts.filter(to_arrow(failed))))
    for truth in (0, 1):
        spellings = strings_of([word.encode() for word, meaning in words.items() if meaning == truth])
        spelled = places[to_mask(pc.is_in(folded, spellings))]
        values[spelled], parsed[spelled] = truth, True
    return values


def _truth_words(expected: Expected) -> dict[str, int]:
    if expected.bool_words is not None or expected.logical is LogicalType.BOOLEAN:
        own = {word.lower(): truth for truth, word in enumerate(expected.bool_words or ()) if word}
        return _TRUTHS | _BOOLEAN_WORDS | own
    return _TRUTHS if expected.kind is Kind.INT and not expected.counts else {}


def advice(tokens: JsonTokens, index: int, expected: Expected, notation: Notation) -> str | None:
    """What could be done about a token that `scalars` refused."""
    kind, text = tokens.kinds[index], tokens.texts[index].as_py()
    if kind == BROKEN:
        return "a \\u escape in it is half of a surrogate pair"
    if kind == OBJECT and expected.kind is Kind.BYTES:
        return 'to keep JSON objects as text, give the feature annotation { tag: "json_text" }'
    if expected.kind not in (Kind.INT, Kind.FLOAT):
        return None
    if text.lower() in NULL_WORDS:
        return f"if {text!r} means a missing value, say so with --null-token"
    if expected.logical not in (None, LogicalType.DECIMAL):
        return logical_cells.advice(expected.logical)
    if notation.is_ambiguous(text):
        return f"{text!r} is ambiguous; say with --decimal whether the decimal mark is '.' or ','"
    marks = numbers.marks_of(text)
    if marks and not set(marks) & set(notation.marks):
        return f"the decimal mark is taken to be {notation.marks!r}; if it is {marks!r}, say so with --decimal"
    if expected.logical is not None:
        return logical_cells.advice(expected.logical)
    if marks and expected.kind is Kind.INT:
        return "an INT is a whole number that fits in 64 bits; use FLOAT for fractions, and BYTES for long codes"
    if marks:
        return "it is too large for a 64-bit float"
    if text.lower() in _TRUTHS | _BOOLEAN_WORDS:
        return "words for true and false are read as 1 and 0 where the feature has a bool_domain"
    return None
