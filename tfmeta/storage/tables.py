"""Recognising the folders of Delta, Iceberg and Hudi tables, whose data files may hold rows that were deleted."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tfmeta.errors import ReadError
from tfmeta.storage.locations import Location

TableKind = Literal["Delta", "Iceberg", "Hudi"]

_LOG_FOLDERS: dict[str, TableKind] = {"_delta_log": "Delta", ".hoodie": "Hudi"}
_ICEBERG_FOLDER = "metadata"
_ICEBERG_METADATA = r"(v\d+|\d+-[\w-]+|[0-9a-f-]{36})(\.gz)?\.metadata\.json(\.gz)?"
_REQUESTS_AT_ONCE = 16


class TableRoot(NamedTuple):
    """The folder at the top of a table."""

    location: Location
    kind: TableKind


def marked_table(steps: Sequence[str]) -> tuple[tuple[str, ...], TableKind] | None:
    """If a file with these steps is part of a table's log, the steps to that table's root, and its kind."""
    for index, step in enumerate(steps[:-1]):
        if step in _LOG_FOLDERS:
            return tuple(steps[:index]), _LOG_FOLDERS[step]
    if len(steps) > 1 and steps[-2] == _ICEBERG_FOLDER and re.fullmatch(_ICEBERG_METADATA, steps[-1]):
        return tuple(steps[:-2]), "Iceberg"
    return None


def table_kind(folder: Location) -> TableKind | None:
    """The kind of the table whose root is this folder, if there is one."""
    for name, kind in _LOG_FOLDERS.items():
        if _is_folder(folder / name):
            return kind
    metadata = folder / _ICEBERG_FOLDER
    if _is_folder(metadata) and any(re.fullmatch(_ICEBERG_METADATA, name) for name in metadata.names()):
        return "Iceberg"
    return None


def _is_folder(location: Location) -> bool:
    if location.filesystem is None:
        return os.path.isdir(location.path)
    try:
        return bool(location.client.get_file_info(location.path).type.name == "Directory")
    except Exception:  # Keys are often good for one prefix only, and those above it are then out of sight.
        return False


def tables_around(locations: Iterable[Location]) -> list[TableRoot | None]:
    """For each file or folder, the nearest table that it lies inside. Each folder above them is looked at once."""
    parents = [_unlinked(location).parent for location in locations]
    above: dict[Location, Location | None] = {}
    for folder in parents:
        while folder is not None and folder not in above:
            above[folder] = _unlinked(folder).parent
            folder = above[folder]
    folders = list(above)
    if any(folder.filesystem is not None for folder in folders):
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            kinds = dict(zip(folders, pool.map(table_kind, folders), strict=True))
    else:
        kinds = {folder: table_kind(folder) for folder in folders}

    def nearest(folder: Location | None) -> TableRoot | None:
        while folder is not None:
            if kind := kinds[folder]:
                return TableRoot(folder, kind)
            folder = above[folder]
        return None

    return list(map(nearest, parents)) if any(kinds.values()) else [None] * len(parents)


def inside_table(name: str, root: TableRoot) -> ReadError:
    """The refusal of a directory, a glob or a list of files that takes some of a table's files without its log."""
    from urllib.parse import unquote

    above = root.location.path.split("/")
    keys = [step for step in name.split("/") if re.fullmatch(r"[^=*?\[]+=[^*?\[]+", step) and step not in above]
    problem = f"{name}: lies inside the {root.kind} table {root.location.name}, whose files may hold deleted rows"
    return ReadError(f"{problem}; {recipe(root, [unquote(key) for key in keys])}")


def recipe(root: TableRoot, conditions: Sequence[str] = ()) -> str:
    """How to get at a table's live rows, or at those of some partitions."""
    import shlex

    name = root.location.name
    if root.kind == "Hudi":
        return f"pass spark.read.format('hudi').load({name!r}) in Python, or export its rows to Parquet"
    flags = "".join(f" --where {shlex.quote(condition)}" for condition in conditions)
    return (
        f"pass {shlex.quote(name)}{flags}" if flags else f"pass {shlex.quote(name)}, and choose partitions with --where"
    )


def _unlinked(location: Location) -> Location:
    if location.filesystem is None and os.path.islink(location.path):
        return Location(location.name, os.path.realpath(location.path))
    return location
