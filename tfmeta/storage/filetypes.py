"""The one table of file formats, and of the first bytes by which files are known.

It only names the readers, so that anything may ask what a file is without importing them.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class Format(NamedTuple):
    """A format of data files.

    Attributes:
        name: What `--format` calls it. `aliases` are accepted too.
        title: What messages call it.
        reader: Its module under `tfmeta.io.formats`, which is a `FormatReader`.
        suffixes: The extensions of its files, in lower case.
        output_suffixes: Those of them that an output may have, the usual one first, if the format is written.
        signature: Whether a file that starts with these bytes is one. Text has none.
        is_text: Its values have no types until a schema or a first pass gives them some.
        declares_types: A file states its columns and their types.
        is_indexed: A file lists its parts and their rows, so it is cut into shards without being read.
    """

    name: str
    title: str
    reader: str
    suffixes: tuple[str, ...]
    output_suffixes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    signature: Callable[[bytes], bool] | None = None
    is_text: bool = False
    declares_types: bool = False
    is_indexed: bool = False

    def __reduce__(self) -> tuple[Callable[[str], "Format"], tuple[str]]:
        """A format pickles as its name, so that `is` tells formats apart in every process."""
        return _named, (self.name,)


def _named(name: str) -> Format:
    return BY_NAME[name]


def _starts(*magic: bytes) -> Callable[[bytes], bool]:
    return lambda head: head.startswith(magic)


def is_tfrecord(head: bytes) -> bool:
    """Whether the bytes open with a length and its checksum, which other data does once in 2**32."""
    if len(head) < 12 or head[5:8] != b"\0\0\0":  # The top of the length. Other files are spared the imports.
        return False
    import numpy as np

    from tfmeta._native.crc import masked_crcs

    (checksum,) = masked_crcs(np.frombuffer(head, np.uint8), np.array([0]), np.array([8]))
    return int(checksum) == int.from_bytes(head[8:12], "little")


FORMATS = (
    PARQUET := Format(
        "parquet",
        "Parquet",
        "parquet",
        (".parquet", ".parq", ".pq"),
        output_suffixes=(".parquet", ".pq"),
        signature=_starts(b"PAR1\x15", b"PARE"),
        declares_types=True,
        is_indexed=True,
    ),
    ARROW := Format(
        "arrow",
        "Arrow",
        "ipc",
        (".arrow", ".arrows", ".feather", ".ipc"),
        output_suffixes=(".arrow", ".arrows", ".feather", ".ipc"),
        aliases=("ipc", "feather"),
        signature=_starts(b"ARROW1\0\0", b"FEA1\0", b"\xff\xff\xff\xff"),
        declares_types=True,
    ),
    Format("orc", "ORC", "orc", (".orc",), signature=_starts(b"ORC"), declares_types=True),
    CSV := Format("csv", "CSV", "text.csv", (".csv",), output_suffixes=(".csv",), is_text=True),
    TSV := Format("tsv", "CSV", "text.csv", (".tsv", ".tab"), output_suffixes=(".tsv",), is_text=True),
    JSONL := Format(
        "jsonl",
        "JSON Lines",
        "text.jsonl",
        (".jsonl", ".ndjson", ".json", ".jsonlines"),
        output_suffixes=(".jsonl", ".ndjson"),
        aliases=("json", "ndjson"),
        is_text=True,
    ),
    TFRECORD := Format(
        "tfrecord",
        "TFRecord",
        "tfrecord",
        (".tfrecord", ".tfrecords", ".tfrec", ".tfr"),
        output_suffixes=(".tfrecord", ".tfrecords", ".tfrec", ".tfr"),
        aliases=("tfrecords",),
        signature=is_tfrecord,
    ),
)
BY_NAME = {name: each for each in FORMATS for name in (each.name, *each.aliases)}
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}

COMPRESSIONS = {
    "gzip": (b"\x1f\x8b",),
    "zstd": (b"\x28\xb5\x2f\xfd", *(b"%c\x2a\x4d\x18" % skippable for skippable in range(0x50, 0x60))),
    "bzip2": tuple(b"BZh%d%b" % (level, first) for level in range(1, 10) for first in (b"1AY&SY", b"\x17rE8P\x90")),
    "lz4": (b"\x04\x22\x4d\x18",),
}

ZIP = b"PK\x03\x04"
# What users mistake for data that we read: its first bytes, what it is, and what to do.
_FOREIGN = {
    ZIP: "a ZIP archive or an Excel workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\xfd7zXZ\0": "compressed with xz; decompress it, or pipe it in from xzcat",
    b"Obj\x01": "an Avro file; convert it to Parquet",
    b"SQLite format 3\0": "an SQLite database; export the table as CSV",
    b"\x89HDF": "an HDF5 file; convert it to Parquet",
    b"\x93NUMPY": "a numpy array; convert it to Parquet",
    b"version https://git-lfs.": "a Git LFS pointer; fetch the data with git lfs pull",
}
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def looks_binary(head: bytes) -> bool:
    return _CONTROL_BYTES.search(head, 0, 4096) is not None


def format_signed(head: bytes) -> Format | None:
    """The format whose signature a file starts with."""
    if is_tfrecord(head):  # Its first length may spell any other signature.
        return TFRECORD
    return next((each for each in FORMATS if each.signature and each.signature(head)), None)


def compression_signed(head: bytes) -> str | None:
    return next((name for name, magic in COMPRESSIONS.items() if head.startswith(magic)), None)


def foreign_kind(head: bytes) -> str | None:
    """For a kind of file that is known but not read, what it is and what to do with it."""
    for magic, what in _FOREIGN.items():
        if head.startswith(magic):
            return what
    return "a tar archive; unpack it" if head[257:262] == b"ustar" and looks_binary(head) else None
