"""Cuts a text file between records, into pieces that are parsed at the same time."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from tfmeta.errors import ReadError
from tfmeta.io.files import InputFile
from tfmeta.io.formats.text.encoding import Utf8Stream
from tfmeta.io.formats.text.lines import Text, count_lines, first_line_end
from tfmeta.io.options import ReadOptions
from tfmeta.io.row_offsets import BlockOffset, RowOffsets

PIECE_BYTES = 4 << 20
PIECE_LINES = 1 << 18  # A line costs tens of bytes in arrays of offsets, even if it is blank.
MAX_RECORD_BYTES = 64 << 20
# A short row still takes a slot in every column, so a batch is bounded in cells as well as in bytes.
MAX_BATCH_CELLS = 1 << 23


class TextError(Exception):
    """Why the rest of a file cannot be read. `lines` counts those before the place, in the text that was looked at."""

    def __init__(self, cause: str, lines: int = 0) -> None:
        super().__init__(cause, lines)
        self.cause, self.lines = cause, lines

    def located(self, name: str, lines_before: int) -> ReadError:
        return ReadError(f"{name}, line {lines_before + self.lines + 1}: {self.cause}")


def too_long() -> TextError:
    return TextError(
        f"the record is longer than the limit of {MAX_RECORD_BYTES >> 20} MB; check that the file has line ends "
        "and is in the format that its name says, or name the format with --format"
    )


class TextFeed:
    """The unread part of a text file, as UTF-8.

    `position` counts the bytes that were handed out and not given back, and `skipped` the lines that `skip` passed.
    """

    def __init__(self, name: str, stream: Utf8Stream) -> None:
        self.name, self.stream = name, stream
        self.position = self.skipped = 0
        self._chunks: Iterator[bytes] = filter(None, stream)
        self._pending: deque[memoryview] = deque()

    @property
    def ended(self) -> bool:
        if not self._pending and (chunk := next(self._chunks, None)):
            self._pending.append(memoryview(chunk))
        return not self._pending

    @property
    def is_verbatim(self) -> bool:
        """Whether all text so far is the file's own bytes, apart from a byte order mark."""
        return self.stream.encoding in (None, "utf-8", "utf-8-sig")

    def pass_through(self, change: Callable[[Iterator[bytes]], Iterator[bytes]]) -> None:
        """From here on, hand out what `change` leaves of the chunks. It may only cut off their end."""
        unread = chain(map(bytes, self._pending), self._chunks)
        self._chunks, self._pending = filter(None, change(unread)), deque()

    def take(self, size: int) -> bytearray:
        parts = []
        while size and not self.ended:
            part = self._pending.popleft()
            self.position += len(part)
            self.give_back(part[size:])
            parts.append(part[:size])
            size -= len(parts[-1])
        return bytearray().join(parts)

    def give_back(self, text: Text | memoryview) -> None:
        if len(text):
            self._pending.appendleft(memoryview(text))
            self.position -= len(text)

    def peek(self, size: int) -> tuple[bytes, bool]:
        """The next bytes, and whether they are the last."""
        text = bytes(self.take(size))
        last = self.ended
        self.give_back(text)
        return text, last

    def skip(self, size: int) -> None:
        self.skipped += count_lines(self.take(size))

    def skip_line(self) -> None:
        size = 256
        while not (end := first_line_end(*self.peek(size))) and not self.ended:
            if size > MAX_RECORD_BYTES:
                raise too_long().located(self.name, self.skipped)
            size = min(16 * size, MAX_RECORD_BYTES + 1)
        self.skip(end)


@contextmanager
def open_feed(file: InputFile, options: ReadOptions) -> Iterator[TextFeed]:
    with file.stream() as stream:
        feed = TextFeed(file.name, Utf8Stream(stream, file.name, options.encoding))
        for _ in range(options.skip_rows or 0):
            if feed.ended:
                break
            feed.skip_line()
        yield feed


class TextPiece(NamedTuple):
    """Whole records, their number of line ends, and their offset. With a `refusal`, the file ends in an error here."""

    text: Text
    lines: int
    block_offset: BlockOffset
    refusal: TextError | None = None


# Gets text that starts at a record, and whether it is the last. Says how much of it is whole records: 0 asks for
# more text. Of the last text, whatever is left over is dropped.
Cutter = Callable[[bytearray, bool], int]


def pieces(feed: TextFeed, cut: Cutter, columns: int = 1) -> Iterator[TextPiece]:
    """At least one piece. Those of a wide table are larger, since each column has a fixed cost in every batch."""
    row_offsets = RowOffsets(line=feed.skipped)
    size = min(PIECE_BYTES * min(1 + columns // 1000, 8), MAX_RECORD_BYTES)
    last = False
    while not last:
        try:
            text, lines, last = _whole_records(feed, cut, size)
        except TextError as refusal:
            yield TextPiece(b"", 0, row_offsets.next_block(), refusal)
            return
        yield TextPiece(text, lines, row_offsets.next_block())


def _whole_records(feed: TextFeed, cut: Cutter, size: int) -> tuple[bytearray, int, bool]:
    """The next piece's text, its line ends, and whether it is the last. It exceeds `size` only if one record does."""
    text = feed.take(size)
    while (lines := count_lines(text)) > PIECE_LINES:
        size = len(text) * PIECE_LINES // (lines + lines // 8)
        feed.give_back(text[size:])
        del text[size:]
    while True:
        last = feed.ended and len(text) <= MAX_RECORD_BYTES
        if (end := cut(text, last)) or last:
            feed.give_back(rest := text[end:])
            del text[end:]
            final = text[-1:]  # It may be the first half of a CR LF.
            return text, lines - count_lines(final + rest) + count_lines(final), last
        if size > MAX_RECORD_BYTES:
            raise too_long()
        feed.give_back(text)
        size = min(4 * size, MAX_RECORD_BYTES + 1)
        text = feed.take(size)
        lines = count_lines(text)
