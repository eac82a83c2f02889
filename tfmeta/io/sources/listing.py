"""The files and tables that a list of paths stands for."""

import os
import re
import sys
import warnings
from collections.abc import Sequence
from itertools import groupby

from tfmeta import storage
from tfmeta.errors import MissingExtraError, Notice, ReadError, UsageError
from tfmeta.io.files import InputFile, file_of, standard_input
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.companions import without_companions
from tfmeta.io.sources.folder_keys import in_folders
from tfmeta.io.sources.inventory import Inventory, combined
from tfmeta.io.sources.tables.opening import snapshot_at
from tfmeta.wording import counted

_STANDARD_INPUT = storage.Entry(storage.Location("-", "-"), None)


def take_inventory(paths: Sequence[storage.PathLike], request: ReadRequest) -> Inventory:
    """The data files of each path in turn. Those of a table are the live ones."""
    entries: list[storage.Entry] = []
    for path in paths:
        found = [_STANDARD_INPUT] if path == "-" else storage.expand(storage.locate(path, request.options.filesystem))
        entries += [entry._replace(table="Iceberg") if _is_iceberg_metadata(entry) else entry for entry in found]
    named = [entry.location for entry in entries if not (entry.depth or entry.table or entry.size is None)]
    check_named_files(named, request)
    entries = without_companions(entries, request.sensitivity())
    if request.options.snapshot is not None and (tables := sum(bool(entry.table) for entry in entries)) > 1:
        raise UsageError(f"a snapshot is a version of one table, but the data has {counted(tables, 'table')}")

    columns, places = in_folders(entries, request)
    parts, numbered = [], zip(entries, places, strict=True)
    for is_table, run in groupby(numbered, lambda pair: bool(pair[0].table)):
        if is_table:
            parts += [place.around(snapshot_at(entry, request.options.snapshot), columns) for entry, place in run]
        else:
            parts.append(Inventory([place.split_of(_file_of(entry)) for entry, place in run], columns))
    return combined(parts)


def _file_of(entry: storage.Entry) -> InputFile:
    return standard_input(sys.stdin) if entry is _STANDARD_INPUT else file_of(entry)


def _is_iceberg_metadata(entry: storage.Entry) -> bool:
    if entry.depth or entry.size is None or not entry.location.path.endswith((".metadata.json", ".metadata.json.gz")):
        return False
    is_in_place = entry.location.path.split("/")[-2:-1] == ["metadata"] and storage.tables_around([entry.location])[0]
    return bool(is_in_place) or b'"table-uuid"' in InputFile(entry.location, entry.size).head()


def check_named_files(named: Sequence[storage.Location], request: ReadRequest) -> None:
    """Give a notice of files that belong to a table. Those that a shell's glob took, dead and live, are refused."""
    by_table: dict[storage.TableRoot, set[str]] = {}
    for location, root in zip(named, storage.tables_around(named), strict=True):
        if root is not None:
            by_table.setdefault(root, set()).add(location.path)
    for root, paths in by_table.items():
        if len(paths) > 1 and _have_dead_rows(paths, root):
            raise storage.inside_table(f"{os.path.commonpath(paths)}/*", root)
        recipe = request.sensitivity().concealed_folders(storage.recipe(root))
        warnings.warn(
            f"reading {counted(len(paths), 'file')} of the {root.kind} table {root.location.name} without its log, "
            f"so deleted rows may be among the data; for the live rows, {recipe}",
            Notice,
            stacklevel=2,
        )


def _have_dead_rows(paths: set[str], root: storage.TableRoot) -> bool:
    """Whether the files are known to hold rows that are no longer the table's."""
    if root.kind == "Hudi":  # Each version of a group of rows has the group's id before the first underscore.
        return len({re.sub(r"_[^/]*$", "", path) for path in paths}) < len(paths)
    try:
        live = snapshot_at(storage.Entry(root.location, None, True, table=root.kind), None).wholes
    except (MissingExtraError, ReadError):  # Naming its files is then the one way to read the table.
        return False
    named = {os.path.basename(path) for path in paths}  # Writers give each file a name of its own.
    folders = {_folder_name(path) for path in paths}
    neighbours = [whole.file.location.path for whole in live if _folder_name(whole.file.location.path) in folders]
    if not named.issuperset(map(os.path.basename, neighbours)):  # No glob, but perhaps the files of an older version.
        return False
    intact = {os.path.basename(whole.file.location.path) for whole in live if not whole.drops_rows}
    return not named <= intact


def _folder_name(path: str) -> str:
    return os.path.basename(os.path.dirname(os.path.abspath(path)))
