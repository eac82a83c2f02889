"""The files and tables that a path, a directory or a glob stands for."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tfmeta.errors import Error, ReadError
from tfmeta.storage.locations import Location, cause_of
from tfmeta.storage.tables import TableKind, TableRoot, inside_table, marked_table, table_kind, tables_around

Steps = tuple[str, ...]

_WILDCARD = r"[*?\[]"
_SEPARATOR = r"[/\\]" if os.name == "nt" else "/"


class Entry(NamedTuple):
    """A file or directory. `size` is None for a pipe. `depth` counts the steps of its path that were not given.

    A directory is the root of a `table` if it holds a log that says which of its files are live.
    """

    location: Location
    size: int | None
    is_folder: bool = False
    depth: int = 0
    table: TableKind | None = None


def expand(location: Location) -> list[Entry]:
    """The files and tables, in order of their paths. There is at least one.

    A name that exists is never taken for a glob. A table is one entry, and a directory or glob inside one is refused.
    """
    try:
        _check_key(location)
        if (entry := _look_up(location)) is not None:
            found, nothing = _contents(entry), "the directory holds no files but those whose names start with _ or ."
        elif re.search(_WILDCARD, location.name):
            found, nothing = _globbed(location), "no files match this pattern"
        else:
            raise FileNotFoundError
        files = sorted(found, key=lambda file: file.location.path.split("/"))
        for file in files:
            _check_key(file.location)
    except Error:
        raise
    except Exception as error:  # An fsspec file system raises whatever its client does.
        culprit = getattr(error, "filename", None)
        name = location.name if culprit in (None, location.path) else culprit
        raise ReadError(f"{name}: cannot be read: {cause_of(error)}") from None
    if not files:
        raise ReadError(f"{location.name}: {nothing}")
    return files


def _check_key(location: Location) -> None:
    if location.filesystem is not None and location.filesystem.type_name == "s3" and "//" in location.path:
        raise ReadError(
            f"{location.name}: pyarrow's S3 client cannot read a key with // in it; if the key is spelled so, "
            "install s3fs and write s3a:// for s3://"
        )


def _refuse_inside(asked: Location, places: list[Location]) -> None:
    if places and (root := next(filter(None, tables_around(places)), None)):
        raise inside_table(asked.name, root)


def _look_up(location: Location, depth: int = 0) -> Entry | None:
    if location.filesystem is None:
        try:
            return _local_entry(location, depth)
        except OSError as error:
            if isinstance(error, FileNotFoundError | NotADirectoryError) or re.search(_WILDCARD, location.name):
                return None
            raise
    info = location.client.get_file_info(location.path.rstrip("/") or location.path)
    if info.type.name == "NotFound":
        return None
    # Some tools stand for a directory in an object store by an empty object of its name.
    is_folder = not info.is_file or (info.size == 0 and _has_flat_keys(location) and bool(location.names()))
    return Entry(location, info.size, is_folder, depth)


def _has_flat_keys(location: Location) -> bool:
    """Whether the store has keys rather than directories, so that a/b and a//b are two objects."""
    return location.filesystem is not None and bool(re.search(r"\b(s3|gcs|abfs)\b", location.filesystem.type_name))


def _local_entry(location: Location, depth: int) -> Entry:
    status = os.stat(location.path)
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    return Entry(location, size, stat.S_ISDIR(status.st_mode), depth)


def _is_hidden(name: str) -> bool:
    """Bookkeeping, such as _SUCCESS. A partition column may start with an underscore all the same."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name) or name.endswith("_$folder$")


def _contents(entry: Entry) -> Iterator[Entry]:
    """What a file or directory that the user named stands for."""
    if not entry.is_folder:
        yield entry
    elif kind := table_kind(entry.location):
        yield entry._replace(table=kind)
    else:
        _refuse_inside(entry.location, [entry.location])
        is_local = entry.location.filesystem is None
        yield from _local_contents(entry) if is_local else _remote_matches(entry, [], entry.location)


def _local_contents(entry: Entry, ancestors: tuple[str, ...] = ()) -> Iterator[Entry]:
    if not entry.is_folder:
        yield entry
    elif kind := table_kind(entry.location):
        yield entry._replace(table=kind)
    elif (real := os.path.realpath(entry.location.path)) not in ancestors:
        with os.scandir(entry.location.path) as listing:
            items = [item for item in listing if not _is_hidden(item.name)]
        links = [entry.location / item.name for item in items if item.is_symlink()]
        _refuse_inside(entry.location, links)  # A link may lead into a table from anywhere.
        for item in items:
            child = _local_entry(entry.location / item.name, entry.depth + 1)
            if child.is_folder:
                yield from _local_contents(child, (*ancestors, real))
            elif child.size is not None:
                yield child


def sizes_below(folder: Location) -> dict[Steps, int]:
    """The size of every file in a folder of a store. A whole prefix takes far fewer requests than level by level."""
    from pyarrow.fs import FileSelector

    base = folder.path.rstrip("/")
    prefix = f"{base}/".lstrip("/")
    sizes = {
        tuple(info.path.lstrip("/").removeprefix(prefix).split("/")): info.size
        for info in folder.client.get_file_info(FileSelector(base or folder.path, recursive=True))
        if info.is_file and info.path.strip("/") != base.strip("/")
    }
    folders = {steps[:length] for steps in sizes for length in range(1, len(steps))}
    return {steps: size for steps, size in sizes.items() if size or (steps[-1] and steps not in folders)}


def _remote_matches(folder: Entry, patterns: list[str], asked: Location) -> Iterator[Entry]:
    """The files and tables below a directory of a store that the patterns cover."""
    base = folder.location

    def at(steps: Steps) -> Location:
        relative = "/" + "/".join(steps) if steps else ""
        path = base.path.rstrip("/") + relative if base.path else relative[1:]
        return replace(base, name=base.name.rstrip("/") + relative if base.name else relative[1:], path=path)

    sizes = sizes_below(base)
    tables = dict(filter(None, map(marked_table, sizes)))
    taken: set[Steps] = set()
    for steps, size in sizes.items():
        roots = [steps[:length] for length in range(len(steps)) if steps[:length] in tables]
        if (root := next((root for root in roots if _covers(patterns, root)), None)) is not None:
            taken.add(root)
        elif _covers(patterns, steps):
            if roots:
                raise inside_table(asked.name, TableRoot(at(roots[-1]), tables[roots[-1]]))
            yield Entry(at(steps), size, False, folder.depth + len(steps))
    for root in taken:
        yield Entry(at(root), None, True, folder.depth + len(root), tables[root])


def _globbed(pattern: Location) -> Iterator[Entry]:
    steps = re.split(_SEPARATOR, pattern.name.rstrip("/"))
    first = next(index for index, step in enumerate(steps) if re.search(_WILDCARD, step))
    while _has_flat_keys(pattern) and first and not steps[first - 1]:
        first -= 1
    tail = len("/".join(steps[first:]))
    base = replace(pattern, name=pattern.name.rstrip("/")[:-tail], path=pattern.path.rstrip("/")[:-tail])
    if (folder := _look_up(base)) is None or not folder.is_folder:
        return
    wanted = [step for step in steps[first:] if step or _has_flat_keys(pattern)]
    if pattern.filesystem is None:
        found = list({file.location.path: file for file in _local_matches(folder, wanted)}.values())
        _refuse_inside(pattern, [entry.location for entry in found if not entry.table])
    else:
        found = list(_remote_matches(folder, wanted, pattern))  # It sees the tables below the base for itself.
        _refuse_inside(pattern, [] if all(entry.table for entry in found) else [base])
    yield from found


def _matches(name: str, pattern: str) -> bool:
    if name == pattern:  # Such as a directory with brackets in its name.
        return True
    from fnmatch import fnmatchcase

    return fnmatchcase(name, pattern) and (pattern.startswith((".", "_")) or not _is_hidden(name))


def _covers(patterns: list[str], steps: Steps) -> bool:
    """Whether the patterns match a file's steps, or those of a directory that it is in."""
    if not patterns:
        return not any(map(_is_hidden, steps))
    if patterns[0] == "**":
        return _covers(patterns[1:], steps) or (
            bool(steps) and _matches(steps[0], "*") and _covers(patterns, steps[1:])
        )
    return bool(steps) and _matches(steps[0], patterns[0]) and _covers(patterns[1:], steps[1:])


def _local_matches(entry: Entry, patterns: list[str]) -> Iterator[Entry]:
    if patterns in ([], ["**"]):
        yield from _local_contents(entry)
        return
    if not entry.is_folder:
        return
    pattern, rest = patterns[0], patterns[1:]
    if pattern == "**":
        yield from _local_matches(entry, rest)
    for name in [pattern] if pattern in (".", "..") else os.listdir(entry.location.path):
        if pattern == "**":
            child = entry.location / name
            if _matches(name, "*") and os.path.isdir(child.path) and not os.path.islink(child.path):
                yield from _local_matches(_local_entry(child, entry.depth + 1), patterns)
        elif _matches(name, pattern):
            yield from _local_matches(_local_entry(entry.location / name, entry.depth + 1), rest)
