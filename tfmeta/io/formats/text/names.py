"""Notices about column names: those that are all but a feature's, and those that stand among the rows."""

import unicodedata
import warnings
from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np
import pyarrow as pa

from tfmeta.columns.buffers import text_offsets
from tfmeta.errors import Notice
from tfmeta.io.formats.text.lines import bytes_of
from tfmeta.io.request import ReadRequest
from tfmeta.wording import listed


@lru_cache(maxsize=1 << 13)  # Every file of a data set has the same names.
def folded(name: str) -> str:
    """The name without its case, spaces and punctuation."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
    return "".join(filter(str.isalnum, name.casefold())) or name


def note_near_misses(file: str, names: Collection[str], request: ReadRequest) -> None:
    """Gives a notice of each dropped column whose name differs from a missing feature's only in case or spaces."""
    if request.keep_others or not (absent := request.types.keys() - names):
        return
    features = {folded(feature): feature for feature in absent}
    near = [name for name in names if name not in request.types and folded(name) in features]
    if near:
        pairs = listed([f"{name!r} is likely meant as {features[folded(name)]!r}" for name in near])
        warnings.warn(f"{file}: columns are matched by their exact names, so these are not read: {pairs}", Notice, 2)


def note_repeated_header(file: str, cells: Mapping[str, pa.Array]) -> None:
    """Gives a notice if a row equals the header, as in files that were joined end to end."""
    if len(cells) < 2:
        return
    (first_name, first), *others = cells.items()
    rows = np.arange(len(first))
    for name, column in reversed(others):
        offsets, codes = text_offsets(column), np.frombuffer(bytes_of(column), np.uint8)
        rows = rows[np.diff(offsets)[rows] == len(name.encode())]
        for place, code in enumerate(name.encode()):
            rows = rows[codes[offsets[rows] + place] == code]
        if not len(rows):
            return
    if any((first[row].as_py() or "").strip('\ufeff"') == first_name for row in rows.tolist()):
        notice = "a row repeats the header and is read as data; pass the files one by one, rather than joined"
        warnings.warn(f"{file}: {notice}", Notice, 2)
