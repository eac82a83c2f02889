"""Numbers as people write them. Plain ones take a fast path, and only the others are matched against patterns."""

import decimal
import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import text as kernels
from tfmeta.columns import Mask, to_arrow, to_mask, to_numpy
from tfmeta.columns.buffers import validity
from tfmeta.columns.strings import matches, parse_integers
from tfmeta.io.formats.text.lines import bytes_of

Parsed = tuple[NDArray[Any], Mask]  # The numbers, and which slots hold one.

_SPACES = "\u00a0\u202f\u2009 "
_OTHER_MARK = {".": ",", ",": "."}


class Notation(NamedTuple):
    """`marks` are the decimal marks that a number may have.

    A number such as 1,234 reads differently under the two marks, and is refused if its mark is among `doubtful`.
    """

    marks: str
    doubtful: str = ""

    def is_ambiguous(self, text: str) -> bool:
        return bool(self.doubtful and re.fullmatch(_ambiguous(self.doubtful), text))


POINT = Notation(".", doubtful=",")  # Where nothing shows that a comma sets off thousands.


def _ambiguous(marks: str) -> str:
    return rf"[+-]?[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}}"


def _separators(mark: str) -> str:
    return _OTHER_MARK[mark] + _SPACES + "'’"


def _spelling(mark: str) -> str:
    """Every number with this decimal mark, in the syntax that Python and RE2 share."""
    grouped = [rf"[1-9][0-9]{{0,2}}(?:[{separator}][0-9]{{3}})+" for separator in _separators(mark)]
    lakhs = [r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"] if mark == "." else []
    whole = "|".join(["[0-9]+", *grouped, *lakhs])
    return rf"[+-]?(?:(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:nan|inf|infinity))"


def marks_of(text: str) -> str:
    """The decimal marks under which the text is a number."""
    return "".join(mark for mark in ".," if _compiled(mark).fullmatch(text))


@cache
def _compiled(mark: str) -> re.Pattern[str]:
    return re.compile(_spelling(mark), re.ASCII)


def integers(texts: pa.Array, notation: Notation) -> Parsed:
    """Whole numbers of 64 bits, however they are written: 480.0 and 4.8e2 are 480."""
    if kernels.AVAILABLE:
        plain = kernels.plain_integers(texts, notation.marks[0])
    else:
        plain = _cast_if_plain(texts, pa.int64(), b"0123456789-")
    return _with_the_rest(plain, texts, notation, whole=True)


def floats(texts: pa.Array, notation: Notation) -> Parsed:
    """The nearest doubles. A number too large for one is none, whereas "nan" and "inf" are."""
    mark = notation.marks[0]
    if kernels.AVAILABLE:
        plain = kernels.plain_floats(texts, mark, mark in notation.doubtful)
    else:
        point = b"." if mark == "." and mark not in notation.doubtful else b""
        numbers, parsed = _cast_if_plain(texts, pa.float64(), b"0123456789-eE" + point)
        plain = numbers, parsed & np.isfinite(numbers)
    return _with_the_rest(plain, texts, notation, whole=False)


def _cast_if_plain(texts: pa.Array, arrow_type: pa.DataType, characters: bytes) -> Parsed:
    """Arrow's cast of all the texts, or of none. It takes 0x10 for a number, so only these characters may occur."""
    valid = validity(texts)
    if not bytes_of(texts).to_pybytes().translate(None, characters):
        try:
            return to_numpy(texts.cast(arrow_type)), np.ones(len(texts), np.bool_) if valid is None else valid
        except pa.ArrowInvalid:
            pass
    return np.zeros(len(texts), np.int64 if arrow_type == pa.int64() else np.float64), np.zeros(len(texts), np.bool_)


def unparsed(texts: pa.Array, parsed: Mask) -> Mask | None:
    """Which texts are neither null nor parsed, or None if none is."""
    if np.count_nonzero(parsed) == len(texts) - texts.null_count:
        return None
    valid = validity(texts)
    return ~parsed if valid is None else valid & ~parsed


def _with_the_rest(plain: Parsed, texts: pa.Array, notation: Notation, whole: bool) -> Parsed:
    """Adds the numbers that the fast path left, such as +1 or 1,234.5, to those that it found."""
    numbers, parsed = plain
    if (rest := unparsed(texts, parsed)) is None:
        return plain
    numbers = numbers.copy()
    coded = texts.filter(to_arrow(rest)).dictionary_encode()  # What is wrong in one row is often wrong in many.
    canonical = canonical_numbers(coded.dictionary, notation)
    found, known = _exact_integers(canonical) if whole else _finite_floats(canonical)
    codes = to_numpy(coded.indices)
    numbers[rest], parsed[rest] = found[codes], known[codes]
    return numbers, parsed


def canonical_numbers(texts: pa.Array, notation: Notation) -> pa.Array:
    """Each number with a decimal point, and no padding, plus sign or separators. Null for what is no number."""
    import pyarrow.compute as pc

    texts = _replaced(pc.utf8_trim(texts, _SPACES + "\t"), "\u2212", "-")
    undecided = np.ones(len(texts), np.bool_)
    if notation.doubtful:
        undecided = ~matches(texts, f"^{_ambiguous(notation.doubtful)}$")
    canonical = pa.nulls(len(texts), pa.string())
    for mark in notation.marks:
        spelled = undecided & to_mask(pc.match_substring_regex(texts, f"^{_spelling(mark)}$"))
        chosen = pc.ascii_ltrim(texts.filter(to_arrow(spelled)), "+")
        for separator in _separators(mark):
            chosen = _replaced(chosen, separator, "")
        canonical = pc.replace_with_mask(canonical, to_arrow(spelled), _replaced(chosen, ",", "."))
        undecided &= ~spelled
    return canonical


def _replaced(texts: pa.Array, old: str, new: str) -> pa.Array:
    import pyarrow.compute as pc

    return pc.replace_substring(texts, old, new) if old.encode() in bytes_of(texts).to_pybytes() else texts


def _finite_floats(canonical: pa.Array) -> Parsed:
    doubles = canonical.cast(pa.float64())
    numbers, known = to_numpy(doubles), to_mask(doubles.is_valid())
    if (infinite := known & np.isinf(numbers)).any():
        known = known & ~(infinite & matches(canonical, "[0-9]"))
    return numbers, known


def _exact_integers(canonical: pa.Array) -> Parsed:
    import pyarrow.compute as pc

    numbers, known = parse_integers(pc.replace_substring_regex(canonical, r"^(-?[0-9]*)\.0*$", r"\1"))
    # Doubles only pick the candidates among the rest: they would round 9007199254740993e0 and 1.00000000000000001e0.
    doubles, finite = _finite_floats(canonical)
    candidates = np.flatnonzero(finite & ~known & (np.abs(doubles) <= 2.0**63) & (doubles == np.floor(doubles)))
    for index, text in zip(candidates, canonical.take(to_arrow(candidates)).to_pylist(), strict=True):
        if (number := _whole_number(text)) is not None:
            numbers[index], known[index] = number, True
    return numbers, known


def _whole_number(text: str) -> int | None:
    try:
        exact = decimal.Decimal(text)
    except decimal.InvalidOperation:  # Its exponent has too many digits.
        return None if text.lower().partition("e")[0].strip("-0.") else 0
    return int(exact) if exact == exact.to_integral_value() and -(2**63) <= exact < 2**63 else None
