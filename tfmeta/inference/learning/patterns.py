"""The RE2 pattern that some codes share."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

_SEPARATOR = re.compile(r"([^0-9A-Za-z]+)")
_RUN = re.compile(r"[0-9]+|[A-Za-z]+")
_NEARLY_ALL = 0.98
_VARIED = 20  # Among fewer values, a shared prefix or length may be chance.
_LONGEST = 100


def pattern_of(words: Sequence[str]) -> str | None:
    """A pattern that nearly all of these distinct values match, if they are codes and not words or prose."""
    codes = [word for word in words if 0 < len(word) <= _LONGEST and word.isascii() and word.isprintable()]
    if len(codes) < max(_NEARLY_ALL * len(words), 3):
        return None
    alike = _most_alike(codes, lambda word: tuple(_SEPARATOR.findall(word)))
    if len(alike) >= max(_NEARLY_ALL * len(words), _VARIED):
        pieces = list(zip(*map(_SEPARATOR.split, alike), strict=True))
        has_mark = any(piece[0].strip() for piece in pieces[1::2])
        if has_mark or _look_like_codes(alike):
            return "".join(_escaped(own[0]) if place % 2 else _segment(own) for place, own in enumerate(pieces))
    if any(" " in word for word in codes) or not _look_like_codes(codes):
        return None
    marks = sorted({mark for word in codes for mark in word if not mark.isalnum()})
    return f"[{_ranges(''.join(codes))}{''.join(map(re.escape, marks))}]+"


def _look_like_codes(words: Sequence[str]) -> bool:
    with_digits = sum(any(map(str.isdigit, word)) for word in words)
    return with_digits > len(words) / 2 or (len(set(map(len, words))) == 1 and len(words) >= _VARIED)


def _most_alike(words: Sequence[str], shape: Callable[[str], object]) -> list[str]:
    shapes = list(map(shape, words))
    commonest = Counter(shapes).most_common(1)[0][0]
    return [word for word, own in zip(words, shapes, strict=True) if own == commonest]


def _segment(texts: Sequence[str]) -> str:
    """For what stands between two separators: run by run if letters and digits always take the same turns."""
    runs = [_RUN.findall(text) for text in texts]
    if len({tuple(run[0].isdigit() for run in own) for own in runs}) == 1:
        return "".join(map(_run, zip(*runs, strict=True)))
    return _run(texts)


def _run(texts: Sequence[str]) -> str:
    lengths, joined = set(map(len, texts)), "".join(texts)
    if len(set(texts)) == 1 and joined.isalpha():  # Digits that have not changed yet, such as a year, will.
        return texts[0]
    characters = f"[{_ranges(joined)}]"
    if len(lengths) > 1:
        return characters + ("+" if min(lengths) else "*")
    if joined.isdigit() and not any(text[0] == "0" for text in texts):  # A counter with no padding gains digits.
        return f"{characters}{{{min(lengths)},}}" if min(lengths) > 2 else f"{characters}+"
    return characters if lengths == {1} else f"{characters}{{{min(lengths)}}}"


def _ranges(text: str) -> str:
    seen = set(text)
    ranges = "0-9" * any(map(str.isdigit, seen))
    for first, last_hex, last in ("AFZ", "afz"):
        if letters := [letter for letter in seen if first <= letter <= last]:
            is_hex = "0-9" in ranges and len(letters) == 6 and max(letters) == last_hex
            ranges += f"{first}-{last_hex if is_hex else last}"
    return ranges


def _escaped(text: str) -> str:
    return re.sub(r"[.$*+?(){|}]", r"[\g<0>]", re.sub(r"[\\^\[\]]", r"\\\g<0>", text))
