"""Lines and records as spans of a piece of text. A line ends in LF, CR LF or a lone CR."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tfmeta._native import text as kernels
from tfmeta.columns import Indices, Mask
from tfmeta.columns.buffers import splits_of
from tfmeta.columns.layouts import taken
from tfmeta.columns.strings import is_utf8
from tfmeta.lazy import lazy

Text = bytes | bytearray

LINE_END = re.compile(rb"\r\n?|\n")
NOT_UTF8 = "holds bytes that are not UTF-8; if the whole file is in another encoding, name it with --encoding"


def count_lines(text: Text) -> int:
    """How many line ends the text holds."""
    if kernels.AVAILABLE:
        return kernels.count_lines(text)
    return text.count(b"\n") + (text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0)


def is_one_a_line(text: Text, line_ends: int, records: int) -> bool:
    """Whether each line is a record, given that no line holds two."""
    return records == line_ends + (not text.endswith((b"\n", b"\r")))


def first_line_end(text: Text, last: bool) -> int:
    """Where the second line starts, or 0 if more text is needed to tell."""
    found = LINE_END.search(text, 0, len(text) if last else last_line_end(text))
    return found.end() if found else len(text) if last else 0


def last_line_end(text: Text) -> int:
    """Where the last whole line ends. A CR at the very end may be half of a CR LF, so it does not count."""
    feed = text.rfind(b"\n")
    return max(feed, text.rfind(b"\r", feed + 1, len(text) - 1)) + 1


def is_plain_ascii(text: Text) -> bool:
    """Whether all bytes lie between 1 and 127."""
    return kernels.is_plain_ascii(text) if kernels.AVAILABLE else text.isascii() and b"\0" not in text


def is_valid_utf8(text: Text) -> bool:
    if isinstance(text, Text) and is_plain_ascii(text):
        return True
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(text)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def strings_of(values: Sequence[Text | None]) -> pa.Array:
    """An array of strings from their UTF-8. Unlike `pa.array`, this does not import pandas."""
    lengths = np.array([-1 if value is None else len(value) for value in values], np.int64)
    offsets = splits_of(np.maximum(lengths, 0)).astype(np.int32)
    buffers = (np.packbits(lengths >= 0, bitorder="little"), offsets, b"".join(filter(None, values)))
    return pa.Array.from_buffers(pa.string(), len(values), [pa.py_buffer(buffer) for buffer in buffers])


def bytes_of(strings: pa.Array) -> pa.Buffer:
    """The buffer into which the offsets of an array of strings point."""
    buffer = strings.buffers()[2]
    return pa.py_buffer(b"") if buffer is None else buffer


@dataclass(frozen=True, slots=True)
class Spans:
    """Stretches of one text, in order and not overlapping: `text[starts[i]:ends[i]]`."""

    text: Text | pa.Buffer
    starts: Indices
    ends: Indices

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Indices | Mask | slice) -> "Spans":
        return Spans(self.text, self.starts[chosen], self.ends[chosen])

    def at(self, index: int) -> bytes:
        return bytes(memoryview(self.text)[self.starts[index] : self.ends[index]])

    def binary(self, rows: Indices | None = None) -> pa.Array:
        """These spans, or all, as large_binary."""
        edges = np.append(np.stack([self.starts, self.ends], axis=1), len(self.text))
        buffers = [None, pa.py_buffer(edges), pa.py_buffer(self.text)]
        with_gaps = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
        return taken(with_gaps, 2 * (np.arange(len(self)) if rows is None else rows))

    def joined(self) -> bytes:
        """The spans, each followed by CR LF, which cannot merge with a line end beside it."""
        view = memoryview(self.text)
        return b"\r\n".join([*map(view.__getitem__, map(slice, self.starts.tolist(), self.ends.tolist())), b""])

    def runs(self, chosen: Mask) -> "Spans":
        """One span for each run of chosen ones, with what lies between them."""
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
        return Spans(self.text, self.starts[edges[::2]], self.ends[edges[1::2] - 1])

    def hold_utf8(self) -> Mask:
        return np.ones(len(self), np.bool_) if is_valid_utf8(self.text) else is_utf8(self.binary())


def line_ends(text: Text | pa.Buffer) -> Indices:
    """The place of the last byte of each line end."""
    if kernels.AVAILABLE:
        return kernels.line_ends(text)
    codes = np.frombuffer(text, np.uint8)
    feeds, returns = codes == ord("\n"), codes == ord("\r")
    returns[:-1] &= ~feeds[1:]
    return np.flatnonzero(feeds | returns)


class TextOriginal:
    """A batch's records as they stand in the file. They are looked for only when they are first needed."""

    def __init__(self, find: Callable[[], Spans], lines_before: int, one_a_line: bool) -> None:
        self._find = find
        self._lines_before, self._one_a_line = lines_before, one_a_line

    @lazy
    def _spans(self) -> Spans:
        return self._find()

    @lazy
    def _line_ends(self) -> Indices:
        return line_ends(self._spans.text)

    def lines(self, rows: Indices) -> Indices:
        within = rows if self._one_a_line else np.searchsorted(self._line_ends, self._spans.starts[rows])
        return within + (self._lines_before + 1)

    def records(self, rows: Indices) -> pa.Array:
        return self._spans.binary(rows)
