"""Finds byte ranges of a text file that hold whole records, and so can be read alone."""

import codecs

import numpy as np

from tfmeta.io.extent import Extent, record_extents
from tfmeta.io.files import InputFile
from tfmeta.io.formats.text.lines import line_ends
from tfmeta.io.formats.text.pieces import TextError, open_feed
from tfmeta.io.formats.text.reading import Opener
from tfmeta.io.request import ReadRequest


def text_extents(file: InputFile, request: ReadRequest, size: int, opener: Opener) -> list[Extent]:
    """One pass, which finds the records and parses none. There are no extents unless the file is plain UTF-8."""
    mark = len(codecs.BOM_UTF8) if file.head().startswith(codecs.BOM_UTF8) else 0
    extents: list[Extent] = []
    with open_feed(file, request.options) as feed:
        reader = opener(feed, request)
        row, line = 0, feed.skipped
        for piece in reader.pieces():
            if piece.refusal is not None:
                raise piece.refusal.located(file.name, line)
            if not feed.is_verbatim:
                return []
            try:
                starts = reader.records(piece.text).starts
            except TextError as refusal:
                raise refusal.located(file.name, line) from None
            first_byte, ends = mark + feed.position - len(piece.text), line_ends(piece.text)
            for extent in record_extents(np.append(starts, len(piece.text)), first_byte, row, size):
                extents.append(extent._replace(first_line=line + int(ends.searchsorted(extent.start - first_byte))))
            row, line = row + len(starts), line + piece.lines
    return extents
