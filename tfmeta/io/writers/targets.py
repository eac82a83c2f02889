"""What an output's name asks for."""

import os
from dataclasses import dataclass

from tfmeta.errors import UsageError
from tfmeta.storage import Location, PathLike, locate
from tfmeta.storage.filetypes import BY_SUFFIX, CSV, FORMATS, TSV, Format

_COMPRESSIONS = {".gz": "gzip", ".zz": "zlib", ".zlib": "zlib", ".zst": "zstd", ".bz2": "bzip2"}


@dataclass(frozen=True, slots=True)
class Target:
    """An output's name, and how it is written. `is_stream` tells Arrow's stream from its file."""

    name: str
    format: Format
    compression: str | None
    is_stream: bool

    @property
    def is_columnar(self) -> bool:
        return self.format.declares_types

    @property
    def is_delimited(self) -> bool:
        return self.format in (CSV, TSV)

    @property
    def record_format(self) -> Format:
        """The `Batch.record_format` of the rows that can be copied here as they stand."""
        return CSV if self.is_delimited else self.format


def target_of(path: PathLike | Location) -> Target:
    """The format and compression that a path's extensions name, or a UsageError."""
    name = locate(path).name
    stem, suffix = os.path.splitext(name.lower())
    if compression := _COMPRESSIONS.get(suffix):
        suffix = os.path.splitext(stem)[1]
    file_format = BY_SUFFIX.get(suffix)
    if file_format is None or suffix not in file_format.output_suffixes:
        *usual, last = (each.output_suffixes[0] for each in FORMATS if each.output_suffixes)
        raise UsageError(
            f"{name}: the name does not say what format to write; end it with {', '.join(usual)} or {last}, "
            "and add .gz, .zst or .bz2 to compress one of the last four"
        )
    target = Target(name, file_format, compression, is_stream=suffix == ".arrows")
    if compression and target.is_columnar:
        raise UsageError(f"{name}: a {suffix} file cannot be read once compressed whole; drop that extension")
    return target
