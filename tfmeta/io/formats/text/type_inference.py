"""Finds the types of text columns from the whole input. What is seen of each piece merges, in any grouping."""

import enum
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfmeta.columns import Kind, to_arrow, to_mask
from tfmeta.columns.buffers import text_offsets
from tfmeta.columns.strings import matches
from tfmeta.errors import Notice, ReadError
from tfmeta.io.byte_pieces import number_text
from tfmeta.io.formats.text import numbers
from tfmeta.io.formats.text.json_tokens import JsonTokens, items
from tfmeta.io.formats.text.json_values import ARRAY, BOOLEAN, BROKEN, NULL, NUMBER, OBJECT, STRING
from tfmeta.io.formats.text.lines import bytes_of
from tfmeta.io.formats.text.numbers import POINT, Notation
from tfmeta.io.formats.text.scalars import NULL_WORDS
from tfmeta.io.formats.text.values import Conventions
from tfmeta.io.limits import MAX_COLUMNS, MAX_NESTING
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.sensitivity import Sensitivity

_AS_JSON_TEXT = Expected(Kind.BYTES, single=True, verbatim=True)


class ValueForm(enum.Flag):
    """The kinds of values that a column has held."""

    INTEGER = enum.auto()
    FRACTION = enum.auto()
    LONG = enum.auto()  # An integer from 2**53 on, which a column of floats might round.
    WHOLE_CELL = enum.auto()  # A CSV cell such as 2 that must keep its spelling, and so cannot become 2.0.
    TRUTH = enum.auto()
    STRING = enum.auto()  # In JSON. Also a number that only text can keep, such as 007.
    WORDS = enum.auto()  # A CSV cell that is neither a number nor JSON.
    DOUBT = enum.auto()  # A CSV cell that would be a number, or missing, under another option.
    OBJECT = enum.auto()
    BROKEN = enum.auto()


_INTEGERS = ValueForm.INTEGER | ValueForm.LONG | ValueForm.WHOLE_CELL
_FLOATS = ValueForm.INTEGER | ValueForm.FRACTION


@dataclass(slots=True)
class SeenValues:
    """What the values of one column have shown so far.

    `depth` counts its levels of lists, and `shallowest` those above its least nested value.
    """

    forms: ValueForm = ValueForm(0)  # noqa: RUF009
    depth: int = 0
    shallowest: int = MAX_NESTING
    loose: bool = False  # A CSV cell has shown something else than an array of strings.
    keep_spelling: bool = False
    doubt: str | None = None  # The first cell of the form DOUBT.
    children: dict[str, "SeenValues"] = field(default_factory=dict)


def merge(earlier: SeenValues, later: SeenValues) -> SeenValues:
    """Changes and returns `earlier`."""
    earlier.forms |= later.forms
    earlier.depth = max(earlier.depth, later.depth)
    earlier.shallowest = min(earlier.shallowest, later.shallowest)
    earlier.loose |= later.loose
    earlier.keep_spelling |= later.keep_spelling
    earlier.doubt = earlier.doubt or later.doubt
    for name, child in later.children.items():
        earlier.children[name] = merge(earlier.children[name], child) if name in earlier.children else child
    if len(earlier.children) > MAX_COLUMNS:
        raise ReadError(f"the files have more columns or keys among them than the limit of {MAX_COLUMNS:,}")
    return earlier


def merge_all(parts: Iterable[SeenValues]) -> SeenValues:
    return reduce(merge, parts, SeenValues())


def of_columns(
    columns: Mapping[str, JsonTokens | pa.Array], request: ReadRequest, conventions: Conventions, cells: bool
) -> SeenValues:
    """With `cells`, the tokens are those of CSV, where a string may be a number and a bracket may be text."""
    return _of_fields(columns, request.types, request.keep_spelling, conventions, cells, ())


def _of_fields(
    fields: Mapping[str, JsonTokens | pa.Array],
    types: Mapping[str, Expected],
    keep_spelling: bool,
    conventions: Conventions,
    cells: bool,
    parent: FeaturePath,
) -> SeenValues:
    unknown = Expected(None, keep_spelling=keep_spelling)
    seen = SeenValues()
    for name, tokens in fields.items():
        expected = types.get(name, unknown)
        if expected.kind in (None, Kind.STRUCT):
            seen.children[name] = _of_column(tokens, expected, keep_spelling, conventions, cells, (*parent, name))
        else:
            seen.children[name] = SeenValues()
    return seen


def _of_column(
    tokens: JsonTokens,
    expected: Expected,
    keep_spelling: bool,
    conventions: Conventions,
    cells: bool,
    path: FeaturePath,
) -> SeenValues:
    """`keep_spelling` is for the keys of its objects that `expected` does not name."""
    seen, in_csv = SeenValues(keep_spelling=expected.keep_spelling), cells
    keep_spelling |= expected.keep_spelling
    while True:
        lists = tokens.kinds == ARRAY
        if np.any(~lists & (tokens.kinds != NULL)):
            seen.shallowest = min(seen.shallowest, seen.depth)
            seen.loose |= cells or (in_csv and (tokens.holds(NUMBER) or tokens.holds(BOOLEAN)))
            if expected.kind is None:
                _add_scalars(seen, tokens, conventions.notation if cells else None)
        if tokens.holds(OBJECT):
            fields, failed = conventions.fields(tokens, path)
            _add_nested(seen, ValueForm.OBJECT, failed[tokens.kinds == OBJECT], cells)
            merge(seen, _of_fields(fields, expected.children, keep_spelling, conventions, False, path))
        if not lists.any():
            return seen
        _, tokens, broken = items(tokens.without(~lists))
        _add_nested(seen, ValueForm(0), broken[lists], cells)
        seen.depth += not broken[lists].all()
        cells = False


def _add_nested(seen: SeenValues, form: ValueForm, broken: np.ndarray, cells: bool) -> None:
    if not broken.all():
        seen.forms |= form
    if broken.any():
        seen.forms |= ValueForm.WORDS if cells else ValueForm.BROKEN


def _add_scalars(seen: SeenValues, tokens: JsonTokens, notation: Notation | None) -> None:
    for kind, form in ((BOOLEAN, ValueForm.TRUTH), (BROKEN, ValueForm.BROKEN)):
        if tokens.holds(kind):
            seen.forms |= form
    if tokens.holds(NUMBER):
        _add_numbers(seen, _only(tokens, NUMBER), POINT, ValueForm.STRING)
    if tokens.holds(STRING) and notation is None:
        seen.forms |= ValueForm.STRING
    elif tokens.holds(STRING) and notation is not None:
        _add_numbers(seen, _only(tokens, STRING), notation, ValueForm.WORDS)


def _only(tokens: JsonTokens, kind: int) -> pa.Array:
    chosen = tokens.kinds == kind
    return tokens.texts if np.all(chosen | (tokens.kinds == NULL)) else tokens.texts.filter(to_arrow(chosen))


def _add_numbers(seen: SeenValues, texts: pa.Array, notation: Notation, otherwise: ValueForm) -> None:
    if any(_is_words(text) for text in texts.slice(0, 8).to_pylist()):  # Saves trying to parse a column of prose.
        seen.forms |= otherwise
        return
    values, parsed = numbers.floats(texts, notation)
    if (rest := numbers.unparsed(texts, parsed)) is not None:
        others = texts.filter(to_arrow(rest)).unique()
        doubts = len(others) < 10_000 and not any(map(_is_words, others.to_pylist()))
        seen.forms |= ValueForm.DOUBT if doubts and otherwise is ValueForm.WORDS else otherwise
        seen.doubt = seen.doubt or others[0].as_py()
        texts, values = texts.filter(to_arrow(parsed)), values[parsed]
    if not parsed.any():
        return
    form = _number_form(texts, values, notation)
    if seen.keep_spelling and form is not ValueForm.STRING:
        form = _spelled_form(texts.drop_null(), form, are_cells=otherwise is ValueForm.WORDS)
    seen.forms |= form


def _spelled_form(texts: pa.Array, form: ValueForm, are_cells: bool) -> ValueForm:
    """The form of these numbers where they must keep their spelling: STRING if a writer would change one."""
    if ValueForm.FRACTION in form:
        whole = matches(texts, "^(0|-?[1-9][0-9]*)$")
        if not _are_written_back(texts.filter(to_arrow(~whole)), are_cells):
            return ValueForm.STRING
        if not whole.any():
            return form
    else:
        values, _ = numbers.integers(texts, POINT)
        if not to_mask(pc.equal(to_arrow(values).cast(pa.string()), texts)).all():
            return ValueForm.STRING
    return form | ValueForm.WHOLE_CELL if are_cells else form


def _are_written_back(fractions: pa.Array, are_cells: bool) -> bool:
    """Whether each is spelled as our writers spell its double. A JSON number needs only the same digits."""
    values, parsed = numbers.floats(fractions, POINT)
    written, given = number_text(to_arrow(values)), fractions.cast(pa.large_string())
    same = parsed & to_mask(pc.equal(written, given))
    if are_cells or same.all():
        return bool(same.all())
    has_same_digits = parsed & to_mask(pc.equal(_digits(written), _digits(given))) & np.isfinite(values)
    return bool((same | (has_same_digits & ~matches(given, r"\.[0-9]+0([eE]|$)"))).all())


def _digits(spelled: pa.Array) -> pa.Array:
    """The significant digits of each number."""
    return pc.ascii_trim(pc.replace_substring_regex(spelled.cast(pa.large_string()), r"[eE].*|[-.]", ""), "0")


def _is_words(text: str | None) -> bool:
    return text is not None and text.lower() not in NULL_WORDS and not numbers.marks_of(text.replace("\u2212", "-"))


def _number_form(texts: pa.Array, values: np.ndarray, notation: Notation) -> ValueForm:
    offsets = text_offsets(texts)
    spelled = bytes_of(texts)[offsets[0] : offsets[-1]].to_pybytes()
    if b" " in spelled or _has_leading_zeros(texts):  # 555 123 456 is more often a telephone number.
        return ValueForm.STRING
    has_fractions = any(mark in spelled for mark in notation.marks.encode() + b"eEnN")
    form = ValueForm.FRACTION if has_fractions else ValueForm.INTEGER
    if (large := np.abs(values) >= 2.0**53).any():
        candidates = texts.filter(to_arrow(large)).drop_null()
        if (whole := matches(candidates, f"^[^{notation.marks}eEnN]*$")).any():
            return form | ValueForm.LONG if numbers.integers(candidates, notation)[1][whole].all() else ValueForm.STRING
    return form


def _has_leading_zeros(texts: pa.Array) -> bool:
    offsets, codes = text_offsets(texts), np.frombuffer(bytes_of(texts), np.uint8)
    first = codes.take(offsets[:-1], mode="clip")
    starts = offsets[:-1] + ((first == ord("-")) | (first == ord("+")))
    zeros = starts[(codes.take(starts, mode="clip") == ord("0")) & (offsets[1:] - starts > 1)]
    return bool(np.any(codes[zeros + 1] - np.uint8(ord("0")) < 10))


def settle(request: ReadRequest, seen: SeenValues) -> ReadRequest:
    """The request with a type for every column seen, under which all of its values can be read."""
    return replace(request, types=_settled(request.types, seen, (), request.sensitivity()))


def _settled(
    types: Mapping[str, Expected], seen: SeenValues, parent: FeaturePath, sensitivity: Sensitivity
) -> dict[str, Expected]:
    settled = dict(types)
    for name, child in seen.children.items():
        found = _expectation(types.get(name), child, (*parent, name), sensitivity)
        settled[name] = replace(found, is_sensitive=True) if sensitivity.covers((*parent, name)) else found
    return settled


def _expectation(stated: Expected | None, seen: SeenValues, path: FeaturePath, sensitivity: Sensitivity) -> Expected:
    depth = seen.depth or None
    if stated is not None and stated.kind is not None:
        return replace(stated, children=_settled(stated.children, seen, path, sensitivity))
    if _is_irregular(seen):
        return _AS_JSON_TEXT
    if seen.forms == ValueForm.OBJECT:
        return Expected(Kind.STRUCT, depth, _settled({}, seen, path, sensitivity))
    if seen.forms == ValueForm.TRUTH:
        return Expected(Kind.INT, depth, dtype="bool")
    if not seen.forms:
        return Expected(Kind.NULL, depth)
    if seen.forms in _INTEGERS:
        return Expected(Kind.INT, depth)
    if seen.forms in _FLOATS:
        return Expected(Kind.FLOAT, depth)
    numeric = _FLOATS if ValueForm.FRACTION in seen.forms else _INTEGERS
    if seen.forms in numeric | ValueForm.DOUBT and seen.doubt and not sensitivity.covers(path):
        _note_doubt(path, seen.doubt, bool(seen.forms & numeric))
    if depth and seen.loose:  # Under an inferred schema, too few of its cells might look like lists of strings.
        return _AS_JSON_TEXT
    return Expected(Kind.BYTES, depth, single=not depth, bracketed=None if depth else True)


def _is_irregular(seen: SeenValues) -> bool:
    """Whether no type fits all values, so that they can only be kept as the text that they are."""
    return (
        ValueForm.BROKEN in seen.forms
        or (ValueForm.OBJECT in seen.forms and seen.forms != ValueForm.OBJECT)
        or (seen.depth > 0 and bool(seen.forms & (ValueForm.WORDS | ValueForm.DOUBT)))
        or (seen.shallowest < seen.depth and (seen.depth > 1 or seen.keep_spelling))
    )


def _note_doubt(path: FeaturePath, cell: str, among_numbers: bool) -> None:
    if cell.lower() in NULL_WORDS and among_numbers:
        remedy = "if that means a missing value, say so with --null-token"
    elif re.search("[0-9][.,][0-9]", cell):
        remedy = "if it is a number, name the decimal mark with --decimal"
    else:
        return
    warnings.warn(f"column {dotted(path)!r} is read as text because it holds {cell!r}; {remedy}", Notice, 2)
