"""Iceberg tables, planned by pyiceberg. Importing this module imports that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.expressions.visitors import bind, extract_field_ids
from pyiceberg.io.pyarrow import expression_to_pyarrow, schema_to_pyarrow
from pyiceberg.manifest import DataFileContent, ManifestContent
from pyiceberg.table import DataScan

from tfmeta import storage
from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.errors import ReadError, UsageError
from tfmeta.io.files import InputFile, reading
from tfmeta.io.sources.inventory import Inventory
from tfmeta.io.sources.tables import iceberg_stores
from tfmeta.io.sources.tables.columns import TableColumn, plain_type
from tfmeta.io.sources.tables.iceberg_partitions import Partitioning, array_of_one
from tfmeta.io.sources.tables.layout import TableLayout
from tfmeta.io.sources.tables.logs import planning
from tfmeta.io.sources.tables.splits import TableSplit

Locator = Callable[[str], storage.Location]

_WITH_SPARK = "rewrite the table's data files, or read it with Spark and pass the DataFrame"


def snapshot_at(location: storage.Location, snapshot_id: int | None, *, is_folder: bool) -> Inventory:
    """The table of a folder or of a metadata file, at its current snapshot unless one is given."""
    with planning(location.name, "Iceberg"):
        metadata, files = iceberg_stores.open_metadata(location, is_folder=is_folder)
        return _snapshot(DataScan(metadata, files), snapshot_id, location.name, files.locate)


def snapshot_of(scan: Any, snapshot_id: int | None) -> Inventory:
    name = scan.table_metadata.location.removeprefix("file://")
    with planning(name, "Iceberg"):
        return _snapshot(scan, snapshot_id, name, partial(iceberg_stores.located_by, scan.io))


def _snapshot(scan: Any, snapshot_id: int | None, name: str, locate: Locator) -> Inventory:
    metadata = scan.table_metadata
    if snapshot_id is not None:
        if not isinstance(scan, DataScan):
            raise UsageError("an incremental scan has snapshots of its own; leave the snapshot out")
        scan = scan.update(snapshot_id=snapshot_id)
    read_id = _snapshot_id(scan, name)
    whole = scan.update(selected_fields=("*",)).projection()
    names = metadata.name_mapping() or ()
    columns, partitioning = _columns(scan.projection().fields, names), Partitioning(metadata, whole)
    unread = {each.source for each in partitioning.columns.values()} - {column.name for column in columns}
    layout = TableLayout(columns, _filter_of(scan, whole, names), unread)
    files = []
    for task in sorted(_tasks(scan, name), key=lambda task: task.file.file_path):
        stored = task.file
        if stored.file_format.name != "PARQUET":
            raise ReadError(f"{name}: this Iceberg table has {stored.file_format.name} data files; {_WITH_SPARK}")
        deleted = _deletes(task, name, locate) if task.delete_files else None
        keys, constants = partitioning.values_of(stored)
        file = InputFile(locate(stored.file_path), stored.file_size_in_bytes)
        files.append(
            TableSplit(
                file,
                partition_values=keys,
                layout=layout,
                stored_rows=stored.record_count,
                constants=constants,
                deleted=deleted,
            )
        )
    return Inventory(files, partitioning.columns, None if read_id is None else str(read_id), layout.schema)


def _snapshot_id(scan: Any, name: str) -> int | None:
    metadata = scan.table_metadata
    wanted: int | None = scan.snapshot_id if isinstance(scan, DataScan) else scan.to_snapshot_id
    wanted = metadata.current_snapshot_id if wanted is None else wanted
    if wanted is not None and metadata.snapshot_by_id(wanted) is None:
        latest = ", ".join(str(snapshot.snapshot_id) for snapshot in metadata.snapshots[-3:]) or "none"
        raise ReadError(f"{name}: this Iceberg table has no snapshot {wanted}; its latest are: {latest}")
    return wanted


def _tasks(scan: Any, name: str) -> list[Any]:
    try:
        return list(scan.plan_files())
    except ValueError:
        snapshot = scan.snapshot() if isinstance(scan, DataScan) else None
        for manifest in snapshot.manifests(scan.io) if snapshot else ():
            entries = manifest.fetch_manifest_entry(scan.io) if manifest.content == ManifestContent.DELETES else ()
            for entry in entries:
                _check_delete_file(entry.data_file, name)
        raise


def _columns(fields: Sequence[Any], mapped: Sequence[Any]) -> tuple[TableColumn, ...]:
    """`mapped` is the table's name mapping, which serves files that were written without field ids."""
    by_id = {entry.field_id: entry for entry in mapped}
    return tuple(_column(field, by_id.get(field.field_id)) for field in fields)


def _column(field: Any, mapped: Any) -> TableColumn:
    own = field.field_type
    parts = [getattr(own, part) for part in ("element_field", "key_field", "value_field") if hasattr(own, part)]
    children = _columns(own.fields if own.is_struct else parts, () if mapped is None else mapped.fields)
    arrow_type = plain_type(schema_to_pyarrow(own, include_field_ids=False), children)
    default = None if field.initial_default is None else array_of_one(field.initial_default, arrow_type)
    names = () if mapped is None else tuple(mapped.names)
    return TableColumn(field.name, arrow_type, field.field_id, names, children, default)


@dataclass(frozen=True, slots=True)
class _ScanFilter:
    columns: Sequence[TableColumn]
    expression: Any

    def rows_in(self, data: pa.RecordBatch) -> Mask:
        plain = pa.schema([(column.name, column.type) for column in self.columns])  # Not all tests take dictionaries.
        number = max(plain.names, key=len, default="") + "#"
        table = pa.table(data).cast(plain) if plain else pa.table(data)
        passed = table.append_column(number, to_arrow(np.arange(data.num_rows))).filter(self.expression)
        rows = np.zeros(data.num_rows, np.bool_)
        rows[passed[number].to_numpy()] = True
        return rows


def _filter_of(scan: Any, whole: Any, names: Sequence[Any]) -> _ScanFilter | None:
    """A plan only leaves out the files in which no row can pass."""
    bound = bind(whole, scan.row_filter, scan.case_sensitive)
    if bound == AlwaysTrue():
        return None
    used = whole.select(*map(whole.find_column_name, extract_field_ids(bound)))
    return _ScanFilter(_columns(used.fields, names), expression_to_pyarrow(bound, whole))


def _check_delete_file(file: Any, name: str) -> None:
    if file.content == DataFileContent.EQUALITY_DELETES:
        raise ReadError(f"{name}: this Iceberg table has equality delete files, which cannot be applied; {_WITH_SPARK}")
    if file.file_format.name not in ("PARQUET", "PUFFIN"):
        raise ReadError(f"{name}: this Iceberg table has delete files in {file.file_format.name}; {_WITH_SPARK}")


def _deletes(task: Any, name: str, locate: Locator) -> Callable[[], Indices]:
    for file in task.delete_files:
        _check_delete_file(file, name)
    readers = {"PARQUET": _position_deletes, "PUFFIN": _deletion_vector}
    sources = sorted({(file.file_path, file.file_format.name) for file in task.delete_files})
    return partial(_deleted_rows, [(readers[form], locate(path)) for path, form in sources], task.file.file_path)


def _deleted_rows(sources: Sequence[tuple[Any, storage.Location]], data_path: str) -> Indices:
    """Worked out by whoever reads the data file, so that a plan stays small."""
    found = [np.zeros(0, np.int64)]
    for read, location in sources:
        with reading(location.name, "this delete file"):
            found.append(read(location, data_path).cast(pa.int64()).to_numpy())
    return np.unique(np.concatenate(found))


def _position_deletes(location: storage.Location, data_path: str) -> pa.ChunkedArray:
    import pyarrow.parquet as pq

    with location.open() as file:
        return pq.read_table(file, columns=["pos"], filters=[("file_path", "=", data_path)])["pos"]


def _deletion_vector(location: storage.Location, data_path: str) -> pa.ChunkedArray:
    from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
    from pyiceberg.table.puffin import PuffinFile

    vectors = deletion_vectors_from_puffin_file(PuffinFile(storage.read_bytes(location)))
    own = [vector.to_vector().cast(pa.int64()) for vector in vectors if vector.referenced_data_file == data_path]
    return pa.chunked_array([chunk for positions in own for chunk in positions.chunks], pa.int64())
