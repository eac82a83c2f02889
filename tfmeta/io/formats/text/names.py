"""Notices about column names: those that are all but a feature's, and those that stand among the rows."""

import unicodedata
import warnings
from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow, to_mask
from tfmeta.errors import Notice
from tfmeta.io.formats.text.lines import strings_of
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
    import pyarrow.compute as pc

    (first_name, first), *others = cells.items()
    repeats = np.ones(len(first), np.bool_)
    for name, column in reversed(others):
        repeats &= to_mask(pc.equal(column, strings_of([name.encode()])[0]))
        if not repeats.any():
            return
    if any((cell or "").strip('\ufeff"') == first_name for cell in first.filter(to_arrow(repeats)).to_pylist()):
        notice = "a row repeats the header and is read as data; pass the files one by one, rather than joined"
        warnings.warn(f"{file}: {notice}", Notice, 2)
