"""Which format a file has: by the user's word, else by its content, else by its name."""

import re

from tfmeta.errors import ReadError
from tfmeta.io.files import InputFile
from tfmeta.io.formats.statistics_files import statistics_form
from tfmeta.io.options import ReadOptions
from tfmeta.storage import filetypes
from tfmeta.storage.encodings import decoded, wide_encoding
from tfmeta.storage.filetypes import ARROW, CSV, JSONL, TFRECORD, Format, looks_binary

_NOT_DATA = {".md", ".rst", ".pbtxt", ".textproto", ".txtpb", ".yaml", ".yml", ".toml", ".py", ".html", ".xml"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]', re.ASCII)
# Before 0.15, an Arrow stream had no signature: it starts with its schema's length, and then its root's offset.
_OLD_ARROW_STREAM = re.compile(rb".{3}\0[\x04-\x40]\0\0\0", re.DOTALL)


def format_named(file: InputFile, options: ReadOptions) -> Format | None:
    """The format that the user or the file's name gives, for which the file is not opened."""
    return filetypes.BY_NAME[options.format] if options.format else filetypes.BY_SUFFIX.get(file.suffix)


def format_of(file: InputFile, options: ReadOptions) -> Format:
    named = format_named(file, options)
    if options.format and named:
        return named
    head = file.head()
    if (named in (None, TFRECORD) or file.suffix == ".json") and statistics_form(head):
        raise ReadError(
            f"{file.name}: this is a file of statistics, which has no rows; where statistics will do, "
            "pass one such file by itself, or merge several with `tfmeta stats FILES -o FILE`"
        )
    signed = filetypes.format_signed(head)
    if signed and (signed is named or looks_binary(head)):  # A signature may also be the name of a CSV column.
        return signed
    if named is not TFRECORD and _OLD_ARROW_STREAM.match(head):
        return ARROW
    if foreign := filetypes.foreign_kind(head):
        raise ReadError(f"{file.name}: this is {foreign}")
    if not head:
        return named or TFRECORD  # The one format in which an empty file is sound, as the empty shards of TFX are.
    if (named and named.is_text) or options.encoding or wide_encoding(head) or not looks_binary(head):
        return _text_format(file, head, named)
    if named is None:
        *others, last = dict.fromkeys(each.title for each in sorted(filetypes.FORMATS, key=lambda each: each.is_text))
        raise ReadError(
            f"{file.name}: the content is not {', '.join(others)} or {last}, or its start is damaged; "
            "if it is one of them, name it with --format"
        )
    return named


def _text_format(file: InputFile, head: bytes, named: Format | None) -> Format:
    if file.suffix in _NOT_DATA:
        raise ReadError(
            f"{file.name}: by its name this is no data file; choose the data with a glob such as 'folder/*.parquet', "
            "or name the format with --format"
        )
    if _JSON_START.match(decoded(head[:4096])):
        return JSONL
    if named is None or named.is_text:
        return named or CSV
    # Text under a binary format's name is an error page, to be refused as damage, unless it is plainly a table.
    first, second, *_ = *head.split(b"\n", 2), b""
    is_table = any(first.count(mark) == second.count(mark) > 0 for mark in b",;\t") and not first.startswith(b"<")
    return CSV if is_table else named
