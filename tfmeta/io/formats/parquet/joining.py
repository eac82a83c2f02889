"""Which small Parquet files Arrow reads alike, so that it need open only one file with all their row groups."""

import base64
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa

from tfmeta._native.joining import Outline, SmallFiles
from tfmeta.io.files import InputFile
from tfmeta.io.formats.pandas_index import may_name_range_index
from tfmeta.io.formats.parquet.footer import Footer
from tfmeta.io.sizing import MAX_ROWS

_STORED_SCHEMA = b"ARROW:schema"


class JoinedFile(NamedTuple):
    """`group_rows` has the rows in each row group of each file that went into `file`."""

    file: InputFile
    group_rows: Sequence[Sequence[int]]

    def reads_as_its_parts(self, footer: Footer) -> bool:
        """Whether Arrow found the same row groups, and nothing is left that is settled file by file."""
        has_same_groups = footer.group_rows() == [rows for own in self.group_rows for rows in own]
        return has_same_groups and groups_stand_alone(footer)


def groups_stand_alone(footer: Footer) -> bool:
    """Whether each row group would be read in the same way in a file with fewer of them."""
    leaves = map(footer.metadata.schema.column, footer.layout.nanosecond_leaves)
    if not any(leaf.physical_type == "INT96" for leaf in leaves):
        return True
    # How far times are counted depends on the others in their file. So does which are far, if Arrow wrote it.
    is_near = all(leaf is None or leaf.is_near for own in footer.far_columns.values() for leaf in own)
    return is_near and not (footer.metadata.created_by or "").startswith("parquet-cpp")


def runs_alike(files: Sequence[InputFile], labels: Sequence[Hashable]) -> Iterator[tuple[range, JoinedFile | None]]:
    """Local files in runs, each as one file if it has several. A run has one label; None stands for a file alone."""
    small = SmallFiles([file.location.path for file in files], [file.size for file in files])
    outlines = small.outlines
    kinds = [kind and label is not None and (kind, label) for kind, label in zip(_kinds(outlines), labels, strict=True)]
    for kind, numbers in groupby(range(len(files)), kinds.__getitem__):
        if not kind:
            yield from ((range(number, number + 1), None) for number in numbers)
            continue
        group_rows = {number: outline.group_rows for number in numbers if (outline := outlines[number])}
        for run in _up_to_a_batch(group_rows):
            if len(run) == 1:
                yield run, None
                continue
            content = small.joined(run.start, run.stop)
            file = InputFile(files[run.start].location, content.size, content=content)
            yield run, JoinedFile(file, [group_rows[number] for number in run])


def _up_to_a_batch(group_rows: dict[int, list[int]]) -> Iterator[range]:
    first, rows = min(group_rows), 0
    for number, own in group_rows.items():
        rows += sum(own)
        if rows > MAX_ROWS and number > first:
            yield range(first, number)
            first, rows = number, sum(own)
    yield range(first, max(group_rows) + 1)


def _kinds(outlines: Sequence[Outline | None]) -> Iterator[Hashable]:
    """For each file, a value that is the same where the columns are. None for one that must be read alone."""
    metadata, meaning = None, None
    for outline in outlines:
        if outline is not None and outline.metadata is not metadata:
            metadata, meaning = outline.metadata, _meaning(outline.metadata)
        yield outline and meaning and (outline.format, meaning)


def _meaning(metadata: list[tuple[bytes, bytes]]) -> Hashable:
    """What key-value metadata says of the columns' types. pandas adds the range of each file's rows to it."""
    texts = dict(metadata)
    if len(texts) < len(metadata) or may_name_range_index(texts):
        return None
    if _STORED_SCHEMA not in texts:
        return tuple(texts), None
    try:
        stored = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(texts[_STORED_SCHEMA], validate=True)))
        columns = stored.remove_metadata().serialize().to_pybytes()
    except Exception:  # An extension type raises whatever it likes. Reading the file alone will report it.
        return None
    return None if may_name_range_index(stored.metadata or {}) else (tuple(texts), columns)
