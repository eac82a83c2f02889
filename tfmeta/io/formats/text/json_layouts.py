"""Where JSON records start and end: one a line, as the items of one array, or indented one after another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tfmeta.columns import Indices
from tfmeta.io.formats.text.lines import Spans, Text, count_lines, last_line_end, line_ends
from tfmeta.io.formats.text.pieces import TextError, TextFeed
from tfmeta.io.limits import MAX_NESTING

_HEAD_BYTES = 1 << 16
_WINDOW_BYTES = 1 << 18
_INDENTED = rb'\s*\{([^\r\n]*[,{])?[ \t]*[\r\n]\s*"'
# A whole array above more records, or a line such as "[INFO] done" that no array would have above an object.
_BAD_FIRST_LINE = rb"\s*\[([^\r\n]*\][ \t]*[\r\n]\s*[\[{]|[^{\r\n]*[^\s,{][ \t]*[\r\n]\s*\{)"
_SPACE = b" \t\r\n"
_IS_SPACE = np.array([code in _SPACE for code in range(256)])
_IS_MARK = bytes(code in b'[]{},"\r\n' for code in range(256))
_STEPS = np.array([(code in b"[{") - (code in b"]}") for code in range(256)], np.int8)


class JsonLayout(Protocol):
    def cut(self, text: bytearray, last: bool) -> int:
        """See `pieces.Cutter`."""

    def records(self, text: Text) -> Spans: ...


def read_layout(feed: TextFeed) -> JsonLayout:
    """Leaves the feed at the first record."""
    head, _ = feed.peek(_HEAD_BYTES)
    if re.match(_INDENTED, head):
        return Nested(in_array=False)
    opening = re.match(rb"[ \t\r\n]*\[", head)
    if opening is None or re.match(_BAD_FIRST_LINE, head):
        return Lines()
    feed.skip(opening.end())
    return Nested(in_array=True)


def too_deep(lines: int) -> TextError:
    return TextError(f"arrays and objects are nested deeper than the limit of {MAX_NESTING} levels", lines)


@dataclass(frozen=True, slots=True)
class Lines:
    """One record a line."""

    def cut(self, text: bytearray, last: bool) -> int:
        return len(text) if last else last_line_end(text)

    def records(self, text: Text) -> Spans:
        spans = _between(text, line_ends(text), 1)
        return spans[spans.starts < spans.ends]


@dataclass(frozen=True, slots=True)
class Nested:
    """Records that are told apart by their brackets. A broken string or bracket hides all that follows it."""

    in_array: bool

    def cut(self, text: bytearray, last: bool) -> int:
        outline = _outline(text, self.in_array)
        if outline.closing is not None:
            return self._end_of_array(text, outline.closing, last)
        if not last:
            return int(outline.borders[-1]) + self.in_array if len(outline.borders) else 0
        if self.in_array or outline.depth:
            raise TextError("the file ends before its last bracket is closed, so it is cut short", count_lines(text))
        return len(text)

    def _end_of_array(self, text: bytearray, end: int, last: bool) -> int:
        """The closing bracket stays in the feed until nothing is known to follow it."""
        if not self.in_array or text[end] != ord("]"):
            raise TextError("a bracket closes that was never opened, so the file is damaged", count_lines(text[:end]))
        if rest := text[end + 1 :].lstrip(_SPACE):
            cause = "text follows the end of the JSON array; a file holds one array of objects, or one object a line"
            raise TextError(cause, count_lines(text[: len(text) - len(rest)]))
        return end if last else 0

    def records(self, text: Text) -> Spans:
        spans = _between(text, _outline(text, self.in_array).borders, int(self.in_array))
        # Nothing before a comma is an item that was lost. Nothing after the last comma is no item.
        return spans[:-1] if spans.starts[-1] == spans.ends[-1] else spans


class _Outline(NamedTuple):
    borders: Indices  # The commas between an array's items, or else the ends of the outermost values.
    depth: int  # Of brackets, at the end of the text.
    closing: int | None = None  # The first bracket that the text did not open. Nothing after it was looked at.


def _outline(text: Text, in_array: bool) -> _Outline:
    borders, depth = [np.empty(0, np.int64)], 0
    for places, marks in _marks(text):
        depths = np.cumsum(_STEPS[marks], dtype=np.int32) + depth
        for flaw in np.flatnonzero(_IS_SPACE[marks] | (depths < 0) | (depths > MAX_NESTING))[:1].tolist():
            if depths[flaw] < 0:
                return _Outline(borders[0], 0, int(places[flaw]))
            lines = count_lines(text[: places[flaw]])
            if depths[flaw] > MAX_NESTING:
                raise too_deep(lines)
            raise TextError("a string is not closed on its line, so the file is damaged", lines)
        outermost = (depths == 0) & ((marks == ord(",")) == in_array)
        borders.append(places[outermost] + (not in_array))
        depth = int(depths[-1]) if len(depths) else depth
    return _Outline(np.concatenate(borders), depth)


def _marks(text: Text) -> Iterator[tuple[Indices, NDArray[np.uint8]]]:
    """Brackets and commas outside strings, and line ends inside them: places and bytes, a window at a time."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    in_string = False
    for start in range(0, len(text), _WINDOW_BYTES):
        window = text[start : start + _WINDOW_BYTES]
        places = np.flatnonzero(np.frombuffer(window.translate(_IS_MARK), np.bool_))
        marks = np.frombuffer(window, np.uint8)[places]
        quotes = marks == ord('"')
        inside = np.logical_xor.accumulate(quotes) ^ in_string
        in_string = bool(inside[-1]) if len(inside) else in_string
        kept = ~quotes & (inside == _IS_SPACE[marks])
        yield places[kept] + start, marks[kept]


def _between(text: Text, borders: Indices, border_width: int) -> Spans:
    """What stands between the borders, without the space around it."""
    codes = np.frombuffer(text, np.uint8)
    starts, ends = np.append(0, borders + border_width), np.append(borders, len(text))
    for edges, inward, step in ((starts, 0, 1), (ends, -1, -1)):
        padded = np.flatnonzero(starts < ends)
        while len(padded := padded[_IS_SPACE[codes[edges[padded] + inward]]]) > 64:
            edges[padded] += step
            padded = padded[starts[padded] < ends[padded]]
        for index in padded.tolist():  # The few that are left may have long runs of space.
            span = text[starts[index] : ends[index]]
            edges[index] += step * (len(span) - len(span.lstrip(_SPACE) if step > 0 else span.rstrip(_SPACE)))
    return Spans(text, starts, ends)
