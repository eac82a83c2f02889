"""Finding an Iceberg table's metadata without a catalog, and letting pyiceberg and pyarrow reach the same files."""

import io
import re
from typing import Any

import pyarrow as pa
from pyiceberg.io import FileIO
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.serializers import FromByteStream

from tfmeta import storage
from tfmeta.errors import ReadError
from tfmeta.io.files import InputFile
from tfmeta.io.sources.tables.logs import located, without_scheme
from tfmeta.wording import listed

_HINT = "version-hint.text"
_NUMBERED = r"v?(?P<number>\d+)(-[\w-]+)?(\.gz)?\.metadata\.json(\.gz)?"
_ENDINGS = ("", ".metadata.json", ".gz.metadata.json", ".metadata.json.gz")
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\..*"


def open_metadata(location: storage.Location, *, is_folder: bool) -> tuple[Any, "StoredFiles"]:
    """The metadata of a table's folder or in a named file, and the way to the files that it names."""
    file = _current_metadata(location / "metadata") if is_folder else location
    content = storage.read_bytes(file)
    with InputFile(file, len(content), content=pa.py_buffer(content)).stream() as stream:
        metadata = FromByteStream.table_metadata(stream)
    root = location if is_folder else (file.parent or file).parent or file
    files = StoredFiles(root, metadata.location)
    # A log holds absolute paths. Those of a table that was copied or moved must not lead back to the original.
    if not is_folder and metadata.snapshots and not files.locate(metadata.snapshots[-1].manifest_list).exists():
        files = StoredFiles(root, None)  # Only this file was copied.
    return metadata, files


def _current_metadata(folder: storage.Location) -> storage.Location:
    names = folder.names()
    if _HINT in names:
        hint = storage.read_bytes(folder / _HINT).decode(errors="replace").strip()
        found = [name for start in (f"v{hint}", hint) for ending in _ENDINGS if (name := start + ending) in names]
        found = found or (hint.isdecimal() and _numbered(names).get(int(hint))) or []
        if not found:
            raise ReadError(f"{(folder / _HINT).name}: says {hint[:80]!r}, but there is no such metadata file")
        return folder / found[0]
    numbered = _numbered(names)
    latest = numbered[max(numbered)] if numbered else [name for name in sorted(names) if ".metadata.json" in name]
    if len(latest) != 1:
        raise ReadError(
            f"{folder.name}: only the table's catalog knows which of {listed(latest, 3)} is current; "
            "name that file, or pass the table from pyiceberg"
        )
    return folder / latest[0]


def _numbered(names: list[str]) -> dict[int, list[str]]:
    numbered: dict[int, list[str]] = {}
    for name in sorted(names):
        if (match := re.fullmatch(_NUMBERED, name)) and not re.fullmatch(_UUID, name):
            numbered.setdefault(int(match["number"]), []).append(name)
    return numbered


class StoredFiles(FileIO):  # type: ignore[misc]
    """Gives pyiceberg the files of a table at `root`, whose log says that it is at `recorded_root`. It only reads."""

    def __init__(self, root: storage.Location, recorded_root: str | None) -> None:
        super().__init__()
        self._root = root
        self._prefix = None if recorded_root is None else without_scheme(recorded_root).rstrip("/") + "/"

    def locate(self, stored: str) -> storage.Location:
        if self._prefix is not None and (path := without_scheme(stored)).startswith(self._prefix):
            return self._root / path.removeprefix(self._prefix)
        return located(stored, self._root)

    def new_input(self, location: str) -> "_Manifest":
        return _Manifest(location, self.locate(location))

    def new_output(self, location: str) -> Any:
        raise PermissionError("tables are only read")

    def delete(self, location: Any) -> None:
        raise PermissionError("tables are only read")


class _Manifest:
    """As much of pyiceberg's InputFile as it needs to read a manifest or a list of them."""

    def __init__(self, recorded: str, file: storage.Location) -> None:
        self.location, self._file = recorded, file

    def open(self, seekable: bool = True) -> io.BytesIO:
        return io.BytesIO(storage.read_bytes(self._file))


def located_by(file_io: Any, stored: str) -> storage.Location:
    """A file of a table from a catalog, reached with the credentials that the catalog gave."""
    scheme, host, path = PyArrowFileIO.parse_location(stored, file_io.properties)
    if scheme != "file" and isinstance(file_io, PyArrowFileIO):
        return storage.Location(stored, path, file_io.fs_by_scheme(scheme, host))
    if scheme != "file" and hasattr(file_io, "get_fs"):
        return storage.locate(stored, file_io.get_fs(scheme))
    return located(stored)
