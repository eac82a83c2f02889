"""Finds the types of text columns from the whole input. What is seen of each piece merges, in any grouping."""

import enum
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind, to_arrow
from tfmeta.columns.buffers import text_offsets
from tfmeta.columns.strings import matches
from tfmeta.errors import Notice, ReadError
from tfmeta.io.formats.text import numbers
from tfmeta.io.formats.text.json_tokens import ARRAY, BOOLEAN, BROKEN, NULL, NUMBER, OBJECT, STRING, Tokens, items
from tfmeta.io.formats.text.lines import bytes_of
from tfmeta.io.formats.text.numbers import POINT, Notation
from tfmeta.io.formats.text.scalars import NULL_WORDS
from tfmeta.io.formats.text.values import Conventions
from tfmeta.io.limits import MAX_COLUMNS, MAX_NESTING
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.paths import FeaturePath, dotted

_AS_JSON_TEXT = Expected(Kind.BYTES, single=True, verbatim=True)


class Form(enum.Flag):
    """The kinds of values that a column has held."""

    INTEGER = enum.auto()
    FRACTION = enum.auto()
    LONG = enum.auto()  # An integer from 2**53 on, which a column of floats might round.
    TRUTH = enum.auto()
    STRING = enum.auto()  # In JSON. Also a number that only text can keep, such as 007.
    WORDS = enum.auto()  # A CSV cell that is neither a number nor JSON.
    DOUBT = enum.auto()  # A CSV cell that would be a number, or missing, under another option.
    OBJECT = enum.auto()
    BROKEN = enum.auto()


@dataclass(slots=True)
class Seen:
    """A column so far. `depth` counts its levels of lists, and `shallowest` those above the least nested value."""

    forms: Form = Form(0)  # noqa: RUF009
    depth: int = 0
    shallowest: int = MAX_NESTING
    loose: bool = False  # A CSV cell has shown something else than an array of strings.
    doubt: str | None = None  # The first cell of the form DOUBT.
    children: dict[str, "Seen"] = field(default_factory=dict)


def nothing() -> Seen:
    return Seen()


def merge(earlier: Seen, later: Seen) -> Seen:
    """Changes and returns `earlier`."""
    earlier.forms |= later.forms
    earlier.depth = max(earlier.depth, later.depth)
    earlier.shallowest = min(earlier.shallowest, later.shallowest)
    earlier.loose |= later.loose
    earlier.doubt = earlier.doubt or later.doubt
    for name, child in later.children.items():
        earlier.children[name] = merge(earlier.children[name], child) if name in earlier.children else child
    if len(earlier.children) > MAX_COLUMNS:
        raise ReadError(f"the files have more columns or keys among them than the limit of {MAX_COLUMNS:,}")
    return earlier


def merge_all(parts: Iterable[Seen]) -> Seen:
    return reduce(merge, parts, nothing())


def of_columns(
    columns: Mapping[str, Tokens | pa.Array],
    types: Mapping[str, Expected],
    conventions: Conventions,
    cells: bool,
    parent: FeaturePath = (),
) -> Seen:
    """With `cells`, the tokens are those of CSV, where a string may be a number and a bracket may be text."""
    return Seen(
        children={
            name: _of_column(tokens, types.get(name), conventions, cells, (*parent, name))
            for name, tokens in columns.items()
        }
    )


def _of_column(
    tokens: Tokens, expected: Expected | None, conventions: Conventions, cells: bool, path: FeaturePath
) -> Seen:
    seen, in_csv = Seen(), cells
    if expected is not None and expected.kind not in (None, Kind.STRUCT):
        return seen
    while True:
        lists = tokens.kinds == ARRAY
        if np.any(~lists & (tokens.kinds != NULL)):
            seen.shallowest = min(seen.shallowest, seen.depth)
            seen.loose |= cells or (in_csv and (tokens.holds(NUMBER) or tokens.holds(BOOLEAN)))
            if expected is None or expected.kind is None:
                _add_scalars(seen, tokens, conventions.notation if cells else None)
        if tokens.holds(OBJECT):
            fields, failed = conventions.fields(tokens, path)
            _add_nested(seen, Form.OBJECT, failed[tokens.kinds == OBJECT], cells)
            merge(seen, of_columns(fields, expected.children if expected else {}, conventions, False, path))
        if not lists.any():
            return seen
        _, tokens, broken = items(tokens.without(~lists))
        _add_nested(seen, Form(0), broken[lists], cells)
        seen.depth += not broken[lists].all()
        cells = False


def _add_nested(seen: Seen, form: Form, broken: np.ndarray, cells: bool) -> None:
    if not broken.all():
        seen.forms |= form
    if broken.any():
        seen.forms |= Form.WORDS if cells else Form.BROKEN


def _add_scalars(seen: Seen, tokens: Tokens, notation: Notation | None) -> None:
    for kind, form in ((BOOLEAN, Form.TRUTH), (BROKEN, Form.BROKEN)):
        if tokens.holds(kind):
            seen.forms |= form
    if tokens.holds(NUMBER):
        _add_numbers(seen, _only(tokens, NUMBER), POINT, Form.STRING)
    if tokens.holds(STRING) and notation is None:
        seen.forms |= Form.STRING
    elif tokens.holds(STRING) and notation is not None:
        _add_numbers(seen, _only(tokens, STRING), notation, Form.WORDS)


def _only(tokens: Tokens, kind: int) -> pa.Array:
    chosen = tokens.kinds == kind
    return tokens.texts if np.all(chosen | (tokens.kinds == NULL)) else tokens.texts.filter(to_arrow(chosen))


def _add_numbers(seen: Seen, texts: pa.Array, notation: Notation, otherwise: Form) -> None:
    if any(_is_words(text) for text in texts.slice(0, 8).to_pylist()):  # Saves trying to parse a column of prose.
        seen.forms |= otherwise
        return
    values, parsed = numbers.floats(texts, notation)
    if (rest := numbers.unparsed(texts, parsed)) is not None:
        others = texts.filter(to_arrow(rest)).unique()
        doubts = len(others) < 10_000 and not any(map(_is_words, others.to_pylist()))
        seen.forms |= Form.DOUBT if doubts and otherwise is Form.WORDS else otherwise
        seen.doubt = seen.doubt or others[0].as_py()
        texts, values = texts.filter(to_arrow(parsed)), values[parsed]
    if parsed.any():
        seen.forms |= _number_form(texts, values, notation)


def _is_words(text: str | None) -> bool:
    return text is not None and text.lower() not in NULL_WORDS and not numbers.marks_of(text.replace("\u2212", "-"))


def _number_form(texts: pa.Array, values: np.ndarray, notation: Notation) -> Form:
    offsets = text_offsets(texts)
    spelled = bytes_of(texts)[offsets[0] : offsets[-1]].to_pybytes()
    if b" " in spelled or _has_leading_zeros(texts):  # 555 123 456 is more often a telephone number.
        return Form.STRING
    form = Form.FRACTION if any(mark in spelled for mark in notation.marks.encode() + b"eEnN") else Form.INTEGER
    if (large := np.abs(values) >= 2.0**53).any():
        candidates = texts.filter(to_arrow(large)).drop_null()
        if (whole := matches(candidates, f"^[^{notation.marks}eEnN]*$")).any():
            return form | Form.LONG if numbers.integers(candidates, notation)[1][whole].all() else Form.STRING
    return form


def _has_leading_zeros(texts: pa.Array) -> bool:
    offsets, codes = text_offsets(texts), np.frombuffer(bytes_of(texts), np.uint8)
    first = codes.take(offsets[:-1], mode="clip")
    starts = offsets[:-1] + ((first == ord("-")) | (first == ord("+")))
    zeros = starts[(codes.take(starts, mode="clip") == ord("0")) & (offsets[1:] - starts > 1)]
    return bool(np.any(codes[zeros + 1] - np.uint8(ord("0")) < 10))


def settle(request: ReadRequest, seen: Seen) -> ReadRequest:
    """The request with a type for every column seen, under which none of its values is a fault."""
    return replace(request, types=_settled(request.types, seen, ()))


def _settled(types: Mapping[str, Expected], seen: Seen, parent: FeaturePath) -> dict[str, Expected]:
    found = {name: _expectation(types.get(name), child, (*parent, name)) for name, child in seen.children.items()}
    return {**types, **found}


def _expectation(stated: Expected | None, seen: Seen, path: FeaturePath) -> Expected:
    depth = seen.depth or None
    if stated is not None and stated.kind is not None:
        return replace(stated, children=_settled(stated.children, seen, path))
    if _is_irregular(seen):
        return _AS_JSON_TEXT
    if seen.forms == Form.OBJECT:
        return Expected(Kind.STRUCT, depth, _settled({}, seen, path))
    if seen.forms == Form.TRUTH:
        return Expected(Kind.INT, depth, dtype="bool")
    numeric = Form.INTEGER | (Form.LONG if Form.LONG in seen.forms else Form.FRACTION)
    if seen.forms in numeric:
        return Expected(Kind.FLOAT if Form.FRACTION in seen.forms else Kind.INT if seen.forms else Kind.NULL, depth)
    if seen.forms in numeric | Form.DOUBT and seen.doubt:
        _note_doubt(path, seen.doubt, bool(seen.forms & numeric))
    if depth and seen.loose:  # Under an inferred schema, too few of its cells might look like lists of strings.
        return _AS_JSON_TEXT
    return Expected(Kind.BYTES, depth, single=not depth, bracketed=None if depth else True)


def _is_irregular(seen: Seen) -> bool:
    """Whether no type fits all values, so that they can only be kept as the text that they are."""
    return (
        Form.BROKEN in seen.forms
        or (Form.OBJECT in seen.forms and seen.forms != Form.OBJECT)
        or (seen.depth > 0 and bool(seen.forms & (Form.WORDS | Form.DOUBT)))
        or (seen.depth > 1 and seen.shallowest < seen.depth)
    )


def _note_doubt(path: FeaturePath, cell: str, among_numbers: bool) -> None:
    if cell.lower() in NULL_WORDS and among_numbers:
        remedy = "if that means a missing value, say so with --null-token"
    elif re.search("[0-9][.,][0-9]", cell):
        remedy = "if it is a number, name the decimal mark with --decimal"
    else:
        return
    warnings.warn(f"column {dotted(path)!r} is read as text because it holds {cell!r}; {remedy}", Notice, 2)
