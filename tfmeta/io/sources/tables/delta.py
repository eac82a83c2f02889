"""Delta tables, planned by deltalake."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyarrow as pa

from tfmeta import storage
from tfmeta.columns import Indices
from tfmeta.errors import ReadError
from tfmeta.extras import require
from tfmeta.io.files import InputFile
from tfmeta.io.sources.inventory import Inventory
from tfmeta.io.sources.tables import delta_stores
from tfmeta.io.sources.tables.columns import TableColumn, inner_fields, plain_type
from tfmeta.io.sources.tables.layout import TableLayout
from tfmeta.io.sources.tables.logs import is_absolute, located, planning, short_cause, without_scheme
from tfmeta.io.sources.tables.splits import TableSplit
from tfmeta.io.sources.where import PartitionColumn, parse_as
from tfmeta.wording import listed

_READER_VERSION = 3
# What each of these asks of a reader is done here, or by deltalake as it reads the log.
_READER_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
}


def snapshot_at(root: storage.Location, version: int | None) -> Inventory:
    """The table in a folder, at its latest version unless one is given."""
    deltalake = require("deltalake", "delta", f"{root.name} is a Delta table, and reading one")
    with planning(root.name, "Delta"), delta_stores.reached(root) as (uri, options):
        with _finding(root, version):
            table = deltalake.DeltaTable(uri, version, options)
        return _snapshot(table, root)


def snapshot_of(table: Any, version: int | None) -> Inventory:
    """A DeltaTable, at the version that it holds unless another is given."""
    root, options = delta_stores.root_of(table)
    with planning(root.name, "Delta"):
        if version is not None:
            with _finding(root, version):
                table = type(table)(table.table_uri, version, options)
        return _snapshot(table, root)


@contextmanager
def _finding(root: storage.Location, version: int | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if version is None:
            raise
        cause = "versions count from 0" if version < 0 else short_cause(error)
        raise ReadError(f"{root.name}: this Delta table has no version {version} that can be read: {cause}") from None


def _snapshot(table: Any, root: storage.Location) -> Inventory:
    _check_protocol(table.protocol(), root)
    _check_last_commit(table.version(), root)
    metadata = table.metadata()
    mapping = metadata.configuration.get("delta.columnMapping.mode", "none").lower()
    layout = TableLayout([_column(field, mapping) for field in pa.schema(table.schema().to_arrow())])
    types = {name: layout.schema.field(name).type for name in metadata.partition_columns}
    columns = {name: PartitionColumn(name, partial(parse_as, own), name) for name, own in types.items()}
    adds = pa.table(table.get_add_actions())
    if not adds.num_rows:
        return Inventory([], columns, str(table.version()), layout.schema)

    paths = [unquote(path) for path in adds["path"].to_pylist()]
    sizes, counts = adds["size_bytes"].to_pylist(), adds["num_records"].to_pylist()
    arrays = {name: _partition_values(adds, name, own, paths) for name, own in types.items()}
    values = {name: array.to_pylist() for name, array in arrays.items()}
    deleted = _deletion_vectors(table, adds, paths, root)
    files = []
    for index in sorted(range(len(paths)), key=paths.__getitem__):
        path = paths[index]
        constants = {name: pa.concat_arrays([array[index : index + 1]]) for name, array in arrays.items()}
        files.append(
            TableSplit(
                InputFile(located(path, root) if is_absolute(path) else root / path, sizes[index]),
                partition_values={name: own[index] for name, own in values.items()},
                layout=layout,
                stored_rows=counts[index],
                constants=constants,
                deleted=deleted.get(index),
            )
        )
    return Inventory(files, columns, str(table.version()), layout.schema)


def _check_protocol(protocol: Any, root: storage.Location) -> None:
    unknown = sorted(set(protocol.reader_features or ()) - _READER_FEATURES)
    if protocol.min_reader_version > _READER_VERSION:
        unknown.append(f"reader version {protocol.min_reader_version}")
    if unknown:
        raise ReadError(
            f"{root.name}: this Delta table needs {listed(unknown)}, which tfmeta cannot apply; "
            "read it with Spark, and pass the DataFrame"
        )


def _check_last_commit(version: int, root: storage.Location) -> None:
    """A writer that dies can leave an empty commit, which deltalake takes for a version that changes nothing."""
    commit = root / f"_delta_log/{version:020}.json"
    if commit.exists():  # A checkpoint may have taken its place.
        with commit.open() as file:
            if not file.size():
                raise ReadError(
                    f"{commit.name}: this commit of the Delta table is empty, so its log is damaged; "
                    "restore the file, or choose an earlier version with --snapshot"
                )


def _column(field: pa.Field, mapping: str) -> TableColumn:
    notes = field.metadata or {}
    children = tuple(_column(inner, mapping) for inner in inner_fields(field.type))
    physical = notes.get(b"delta.columnMapping.physicalName") if mapping != "none" else None
    number = notes.get(b"delta.columnMapping.id") if mapping == "id" else None
    return TableColumn(
        field.name,
        plain_type(field.type, children),
        id=None if number is None else int(number),
        stored_names=(field.name if physical is None else physical.decode(),),
        children=children,
    )


def _partition_values(adds: pa.Table, name: str, arrow_type: pa.DataType, paths: list[str]) -> pa.Array:
    values = adds["partition"].combine_chunks().field(name).cast(arrow_type)
    if arrow_type != pa.string() or not values.null_count:
        return values
    # The plan gives null for empty text, though deltalake writes and reads the two apart. The folder tells.
    empty = f"/{quote(name, safe='')}=/"
    texts = ["" if empty in f"/{path}" else text for path, text in zip(paths, values.to_pylist(), strict=True)]
    return pa.array(texts, arrow_type)


def _deletion_vectors(table: Any, adds: pa.Table, paths: list[str], root: storage.Location) -> dict[int, Any]:
    """By a file's position in the plan, what gives its deleted rows."""
    if "deletionVectors" not in (table.protocol().reader_features or ()):
        return {}
    base = unquote(table.table_uri).rstrip("/")
    positions = {without_scheme(path if is_absolute(path) else f"{base}/{path}"): at for at, path in enumerate(paths)}
    found = {}
    for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors()):
        for uri, kept in zip(batch["filepath"].to_pylist(), batch["selection_vector"], strict=True):
            if (position := positions.get(without_scheme(unquote(uri)))) is None:
                raise ReadError(f"{root.name}: the table has a deletion vector for {uri}, which is none of its files")
            bits = np.packbits(~kept.values.to_numpy(zero_copy_only=False))
            found[position] = partial(_set_bits, zlib.compress(bits.tobytes(), 1))  # Small, to hold and to send.
    if "deletion_vector" in adds.column_names and len(found) != adds.num_rows - adds["deletion_vector"].null_count:
        raise ReadError(f"{root.name}: deltalake did not hand over every deletion vector of this table")
    return found


def _set_bits(compressed: bytes) -> Indices:
    return np.flatnonzero(np.unpackbits(np.frombuffer(zlib.decompress(compressed), np.uint8)))
