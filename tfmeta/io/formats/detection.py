"""Which reader a file needs: by the user's word, else by its content, else by its name."""

import importlib
import re
from collections.abc import Iterator
from typing import Protocol, cast

from tfmeta.errors import ReadError
from tfmeta.io.batch import Block
from tfmeta.io.compression import is_tfrecord, looks_binary
from tfmeta.io.files import InputFile
from tfmeta.io.formats.statistics_files import statistics_form
from tfmeta.io.options import ReadOptions
from tfmeta.io.request import ReadRequest


class Reader(Protocol):
    """The module of a format. TYPED_FORMATS also have `declared_schema`, and TEXT_FORMATS `inference_tasks`."""

    def blocks(self, file: InputFile, request: ReadRequest) -> Iterator[Block]: ...


TYPED_FORMATS = ("parquet", "arrow")
TEXT_FORMATS = ("csv", "tsv", "jsonl")
_MODULES = {
    "parquet": "parquet",
    "arrow": "ipc",
    "csv": "text.csv",
    "tsv": "text.csv",
    "jsonl": "text.jsonl",
    "tfrecord": "tfrecord",
}
_SUFFIXES = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], "arrow"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json", ".jsonlines"], "jsonl"),
    **dict.fromkeys([".tfrecord", ".tfrecords", ".tfrec", ".tfr"], "tfrecord"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
}
_NOT_DATA = {".md", ".rst", ".pbtxt", ".textproto", ".txtpb", ".yaml", ".yml", ".toml", ".py", ".html", ".xml"}
_FOREIGN = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\xfd7zXZ\0": "compressed with xz; decompress it, or pipe it in from xzcat",
    b"ORC\x0a": "an ORC file; pass pyarrow.dataset.dataset(path, format='orc'), or convert it to Parquet",
    b"Obj\x01": "an Avro file; convert it to Parquet",
    b"SQLite format 3\0": "an SQLite database; export the table as CSV",
    b"\x89HDF": "an HDF5 file; convert it to Parquet",
    b"\x93NUMPY": "a numpy array; convert it to Parquet",
    b"version https://git-lfs.": "a Git LFS pointer; fetch the data with git lfs pull",
}
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*["}]')
_SCHEMA_MESSAGE = re.compile(rb".{3}\0[\x04-\x40]\0\0\0", re.DOTALL)  # Its length, then its root's offset.


def reader(format_name: str) -> Reader:
    return cast(Reader, importlib.import_module(f"tfmeta.io.formats.{_MODULES[format_name]}"))


def format_named(file: InputFile) -> str | None:
    return _SUFFIXES.get(file.suffix)


def format_of(file: InputFile, options: ReadOptions) -> str:
    if options.format is not None:
        return options.format
    head, named = file.head(), format_named(file)
    if head.startswith((b"PAR1\x15", b"PARE")) and (named == "parquet" or looks_binary(head)):
        return "parquet"
    if (named in (None, "tfrecord") or file.suffix == ".json") and statistics_form(head):
        raise ReadError(
            f"{file.name}: this is a file of statistics, which has no rows; where statistics will do, "
            "pass one such file by itself, and not a list, a directory or a glob"
        )
    if is_tfrecord(head):
        return "tfrecord"
    if head.startswith((b"ARROW1\0\0", b"FEA1\0", b"\xff\xff\xff\xff")) or (
        named != "tfrecord" and _SCHEMA_MESSAGE.match(head)
    ):
        return "arrow"
    _refuse_foreign(file, head)
    if not head:
        return named or "tfrecord"  # The one format in which an empty file is sound, as the empty shards of TFX are.
    if named in TEXT_FORMATS or _is_text(head) or options.encoding:
        return _text_format(file, head, named)
    if named is None:
        raise ReadError(
            f"{file.name}: the content is not Parquet, Arrow, TFRecord, CSV or JSON Lines, or its start is damaged; "
            "if it is one of them, name it with --format"
        )
    return named


def _refuse_foreign(file: InputFile, head: bytes) -> None:
    for magic, what in _FOREIGN.items():
        if head.startswith(magic) and (magic != b"ORC\x0a" or looks_binary(head)):
            raise ReadError(f"{file.name}: this is {what}")
    if head[257:262] == b"ustar" and looks_binary(head):
        raise ReadError(f"{file.name}: this is a tar archive; unpack it")


def _is_text(head: bytes) -> bool:
    if head.startswith(_BYTE_ORDER_MARKS) or not looks_binary(head):
        return True
    start = head[:64]
    return any(not any(start[side::2]) and all(start[1 - side :: 2]) for side in (0, 1))  # UTF-16 without a mark.


def _text_format(file: InputFile, head: bytes, named: str | None) -> str:
    if file.suffix in _NOT_DATA:
        raise ReadError(
            f"{file.name}: by its name this is no data file; choose the data with a glob such as 'folder/*.parquet', "
            "or name the format with --format"
        )
    if _JSON_START.match(head[:4096].lstrip(b"\0\xef\xbb\xbf\xfe\xff").replace(b"\0", b"")):
        return "jsonl"
    if named in (None, *TEXT_FORMATS):
        return named or "csv"
    # Text under a binary format's name is an error page, to be refused as damage, unless it is plainly a table.
    first, second, *_ = *head.split(b"\n", 2), b""
    is_table = any(first.count(mark) == second.count(mark) > 0 for mark in b",;\t") and not first.startswith(b"<")
    return "csv" if is_table else named
