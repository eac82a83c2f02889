"""Outputs that appear whole or not at all, and never in place of an input or inside a table."""

import os
import posixpath
import re
import stat
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from tfmeta.errors import ReadError, UsageError, WriteError
from tfmeta.storage.listing import expand
from tfmeta.storage.locations import Location, PathLike, cause_of, is_path, locate
from tfmeta.storage.tables import tables_around

_STANDARD_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_DESCRIPTOR = r"/(?:dev|proc/self)/fd/(\d+)"
# An object in these stores appears only once its upload is complete, whereas renaming one means copying it.
_ATOMIC_UPLOADS = ("s3", "gcs")


@contextmanager
def atomic_output(path: PathLike | Location, *, filesystem: Any = None, begun: str | None = None) -> Iterator[BinaryIO]:
    """A seekable file whose content appears under `path` whole when the block ends, or not at all.

    It is empty, unless it takes over the local file `begun`.
    """
    location = _writable(path, filesystem)
    try:
        direct = location.filesystem is None and not _is_special(location)
        with _replacing(location.path, begun) if direct else _spooling(location, begun) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _failure(location, error) from None


def _writable(path: PathLike | Location, filesystem: Any) -> Location:
    try:
        location = locate(path, filesystem)
    except ReadError as error:
        raise WriteError(str(error)) from None
    if _descriptor(location) is None and (root := tables_around([location])[0]):
        raise UsageError(
            f"{location.name}: lies inside the {root.kind} table {root.location.name}, which only its own library "
            "may write to; put the output elsewhere"
        )
    return location


def nearest_folder(path: str) -> str:
    """The nearest place above a local path that exists already."""
    folder = os.path.dirname(os.path.realpath(path))
    return folder if os.path.lexists(folder) else nearest_folder(folder)


def _failure(location: Location, error: Exception) -> WriteError:
    return WriteError(f"{location.name}: cannot be written: {cause_of(error)}")


def _descriptor(location: Location) -> int | None:
    numbered = re.fullmatch(_DESCRIPTOR, location.name)
    return int(numbered[1]) if numbered else _STANDARD_STREAMS.get(location.name)


def _is_special(location: Location) -> bool:
    """Whether a local name is a stream, a pipe or a device, which is written to and never replaced."""
    path = location.path
    return _descriptor(location) is not None or (
        os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    )


def _hidden_beside(path: str, ending: str) -> str:
    """A fresh name that reading the directory skips. It has no wildcard, which fsspec would expand to move it."""
    name = os.path.basename(path)
    plain = re.sub(r"[*?\[]", "_", name[:40])
    return f"{path.removesuffix(name)}.{plain}.{os.urandom(6).hex()}.{ending}"


def _opened(path: str, begun: str | None, buffering: int = -1) -> Any:
    if begun is not None:
        import shutil

        shutil.move(begun, path)
    return open(path, "xb" if begun is None else "r+b", buffering)


@contextmanager
def _replacing(path: str, begun: str | None) -> Iterator[BinaryIO]:
    if os.path.isdir(path) or path.endswith("/"):
        raise IsADirectoryError("it is a directory")
    target = os.path.realpath(path)  # A symbolic link stays, and what it points to changes.
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise PermissionError("it is read-only")
    partial = _hidden_beside(os.path.join(nearest_folder(target), os.path.basename(target)), "partial")
    try:
        # A second descriptor, since the caller may close the file that it is given.
        with _opened(partial, begun, buffering=0) as keeper:
            with suppress(OSError):
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            with open(keeper.fileno(), "wb", closefd=False) as file:
                yield file
            os.fsync(keeper.fileno())
        os.makedirs(os.path.dirname(target), exist_ok=True)  # Only now, so that a failure leaves no folder behind.
        os.replace(partial, target)
    finally:
        with suppress(OSError):
            os.remove(partial)
    _sync_folder(os.path.dirname(target))


def _sync_folder(folder: str) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _spooling(location: Location, begun: str | None) -> Iterator[BinaryIO]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="tfmeta-") as folder:
        spool = os.path.join(folder, "output")
        with _opened(spool, begun) as file:
            yield file
        if location.filesystem is None:
            _pour(spool, location)
        else:
            _upload(spool, location)


def _pour(spool: str, location: Location) -> None:
    import shutil

    descriptor = _descriptor(location)
    if descriptor is not None:
        sys.stdout.flush()
    with open(spool, "rb") as content, open(location.path if descriptor is None else os.dup(descriptor), "wb") as sink:
        shutil.copyfileobj(content, sink)


def _upload(spool: str, location: Location) -> None:
    from pyarrow import fs

    store = location.client
    partial = None if store.type_name in _ATOMIC_UPLOADS else _hidden_beside(location.path, "partial")
    try:
        if partial and (folder := location.parent) is not None and not folder.exists():
            store.create_dir(folder.path)
        fs.copy_files(
            spool, partial or location.path, source_filesystem=fs.LocalFileSystem(), destination_filesystem=store
        )
        if partial:
            store.move(partial, location.path)
            partial = None
            if not store.get_file_info(location.path).is_file:
                raise OSError("no file has the name after the move, perhaps because a directory's name has * or ?")
    except Exception as error:  # An fsspec file system raises whatever its client does.
        raise _failure(location, error) from None
    finally:
        if partial:
            with suppress(Exception):
                store.delete_file(partial)


@contextmanager
def scratch_folder(beside: PathLike | Location, *, filesystem: Any = None) -> Iterator[Location]:
    """A hidden folder next to an output, where the workers of a cluster can put parts of it. It is removed after."""
    import shutil
    import tempfile

    output = _writable(beside, filesystem)
    store, path = output.client, _hidden_beside(output.path, "parts")
    try:
        if store is not None:
            store.create_dir(path)
        elif _is_special(output):
            path = tempfile.mkdtemp(prefix="tfmeta-")
        else:
            os.mkdir(path := os.path.join(nearest_folder(output.path), os.path.basename(path)))
    except Exception as error:
        raise _failure(output, error) from None
    try:
        yield Location(output.name.removesuffix(os.path.basename(output.path)) + os.path.basename(path), path, store)
    finally:
        with suppress(Exception):
            shutil.rmtree(path, ignore_errors=True) if store is None else store.delete_dir(path)


def refuse_overwriting(
    outputs: Iterable[PathLike | Location | None], inputs: Iterable[object], *, filesystem: Any = None
) -> None:
    """Raise a UsageError if two outputs are one file, or if an output is an input or lies inside a table.

    A local output that plainly cannot be made is a WriteError, so that users learn of it before the work.
    An input may be a path, directory, glob, Location or list of them. Anything else is ignored. Paths of both
    kinds are in `filesystem`.
    """
    written: dict[Hashable, Location] = {}
    for output in (_writable(path, filesystem) for path in outputs if path is not None):
        if output.filesystem is None and _descriptor(output) is None and _is_special(output):
            continue
        if output.filesystem is None and _descriptor(output) is None:
            _check_place(output)
        if (twin := written.setdefault(_identity(output), output)) is not output:
            raise UsageError(f"{twin.name} and {output.name} are the same file; give each output a name of its own")
    for file in _input_files(inputs, filesystem) if written else ():
        if (clash := written.get(_identity(file))) is not None:
            raise UsageError(f"{clash.name} would overwrite the input {file.name}; give the output another name")


def _check_place(output: Location) -> None:
    if os.path.isdir(output.path):
        raise WriteError(f"{output.name}: cannot be written: it is a directory")
    if not os.path.isdir(above := nearest_folder(output.path)):
        raise WriteError(f"{output.name}: cannot be written: {above} is no directory")


def _input_files(inputs: Iterable[Any], filesystem: Any) -> Iterator[Location]:
    for item in inputs:
        if isinstance(item, list | tuple):
            yield from _input_files(item, filesystem)
        elif isinstance(item, Location):
            yield item
        elif isinstance(item, str) and item == "-":
            if os.path.isfile("/dev/stdin"):
                yield locate("/dev/stdin")
        elif is_path(item):
            with suppress(ReadError):  # Reading it will say so.
                yield from (entry.location for entry in expand(locate(item, filesystem)))


def _identity(location: Location) -> Hashable:
    store, path = _unwrapped(location.filesystem, location.path)
    if store is not None and not _is_local(store):
        return posixpath.normpath(path.strip("/"))
    try:
        descriptor = _descriptor(location)
        status = os.stat(path if descriptor is None else descriptor)
    except OSError:
        return os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else descriptor or path


def _unwrapped(store: Any, path: str) -> tuple[Any, str]:
    """The file system and the path behind pyarrow's or fsspec's view of one directory."""
    if store is not None and store.type_name == "subtree":
        return _unwrapped(store.base_fs, f"{store.base_path}{path}")
    if store is not None and store.type_name == "py::fsspec+dir":
        view = store.handler.fs
        whole = locate(f"{view.path}/{path}", view.fs)
        return _unwrapped(whole.filesystem, whole.path)
    return store, path


def _is_local(store: Any) -> bool:
    return bool(store.type_name in ("local", "py::fsspec+file", "py::fsspec+('file', 'local')"))
