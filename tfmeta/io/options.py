"""What a user can say of how files are to be read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from tfmeta.errors import UsageError
from tfmeta.storage import filetypes
from tfmeta.wording import listed, suggestion


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """Settles what tfmeta would otherwise work out from each file. A plain dict with these keys does as well.

    Attributes:
        format: "parquet", "arrow", "orc", "csv", "tsv", "jsonl" or "tfrecord".
        delimiter: The character between the cells of a CSV file, or "tab".
        decimal: The decimal mark of a CSV file, "." or ",".
        encoding: The encoding of a text file, by any name that Python knows.
        null_tokens: The CSV cells that mean a missing value, beside the empty cell.
        skip_rows: How many lines at the top of a text file are neither header nor data.
        quote: The character that quotes the cells of a CSV file, or "none".
        escape: What stands before a quote inside a quoted cell: the quote itself, or a backslash.
        keep_spaces: Whether the spaces around an unquoted CSV cell belong to it.
        keep_blank_rows: Whether rows with no values at the end of a CSV file are data.
        column_names: The names of the columns of a CSV file that has no header.
        filesystem: A pyarrow or fsspec file system in which the paths are to be found.
        where: Conditions on partition columns, such as "day>=2026-03-01". Only partitions that meet all are read.
        snapshot: The version of a Delta table, or the snapshot id of an Iceberg table, to read.
    """

    format: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    null_tokens: Sequence[str] | None = None
    skip_rows: int | None = None
    quote: str | None = None
    escape: str | None = None
    keep_spaces: bool | None = None
    keep_blank_rows: bool | None = None
    column_names: Sequence[str] | None = None
    filesystem: Any = None
    where: Sequence[str] | None = None
    snapshot: int | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            object.__setattr__(self, "format", _format_named(self.format))
        for name in ("null_tokens", "column_names", "where"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, _strings(name, value))
        if self.snapshot is not None:  # A report gives it as text, since JSON's readers round long numbers.
            _insist(bool(re.fullmatch(r"-?[0-9]+", str(self.snapshot))), "snapshot", self.snapshot, "a whole number")
            object.__setattr__(self, "snapshot", int(self.snapshot))
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.quote not in (None, "none"):
            _insist(_is_mark(self.quote), "quote", self.quote, 'one ASCII character, or "none"')
        _insist(self.escape is None or _is_mark(self.escape), "escape", self.escape, "one ASCII character")
        if self.delimiter is not None:
            usable = _is_mark(self.delimiter) and self.delimiter != (self.quote or '"')
            _insist(usable, "delimiter", self.delimiter, "one ASCII character other than the quote or a line end")
        for name in ("keep_spaces", "keep_blank_rows"):
            _insist(getattr(self, name) in (None, True, False), name, getattr(self, name), "True or False")
        _insist(self.decimal in (None, ".", ","), "decimal", self.decimal, '"." or ","')
        if self.skip_rows is not None:
            _insist(type(self.skip_rows) is int and self.skip_rows >= 0, "skip_rows", self.skip_rows, "0 or more")
        if self.encoding is not None:
            _insist(_is_text_encoding(self.encoding), "encoding", self.encoding, "a name such as utf-8 or cp1252")


ReadOptionsLike = ReadOptions | Mapping[str, Any] | None


def as_read_options(options: ReadOptionsLike) -> ReadOptions:
    if options is None:
        return _DEFAULTS
    if isinstance(options, ReadOptions):
        return options
    _insist(isinstance(options, Mapping), "read_options", options, "a tfmeta.ReadOptions or a dict")
    known = [field.name for field in fields(ReadOptions)]
    for name in options:
        if name not in known:
            raise UsageError(f"there is no read option {name!r}, only {listed(known, 10)}{suggestion(name, known)}")
    return ReadOptions(**options)


def for_other_data(options: ReadOptions) -> ReadOptions:
    """The options for a control or a reference: `where` and `snapshot` choose from the data itself only."""
    return replace(options, where=None, snapshot=None)


def refuse_choosing(options: ReadOptionsLike) -> None:
    """For stored statistics, which would otherwise seem to have been narrowed."""
    given = as_read_options(options)
    if given.where or given.snapshot is not None:
        raise UsageError("statistics have no partitions or snapshots to choose from; pass the data itself")


def _format_named(name: object) -> str:
    spelled = str(name).lower().removeprefix(".")
    names = [each.name for each in filetypes.FORMATS]
    _insist(spelled in filetypes.BY_NAME, "format", name, f"one of {listed(names, len(names))}")
    return filetypes.BY_NAME[spelled].name


def _strings(name: str, value: Any) -> tuple[str, ...]:
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    _insist(all(isinstance(item, str) for item in items), name, value, "a list of strings")
    return items


def _is_mark(value: object) -> bool:
    return isinstance(value, str) and len(value) == 1 and value.isascii() and value not in "\r\n"


def _is_text_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _insist(holds: bool, name: str, value: object, expected: str) -> None:
    if not holds:
        raise UsageError(f"{name} is {value!r}, but must be {expected}")


_DEFAULTS = ReadOptions()
