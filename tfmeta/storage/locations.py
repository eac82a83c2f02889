"""From the name that a user gives to a file system and a path in it."""

import os
import re
import sys
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from tfmeta.errors import ReadError, UsageError
from tfmeta.extras import require
from tfmeta.storage.clients import for_this_process

PathLike = str | os.PathLike[str]

# Only a tail of key=value pairs is a query: a lone question mark is a wildcard.
_URL = r"(?s)(?P<scheme>[a-zA-Z][\w+.:-]+)://(?P<user>[^/@]*@)?(?P<path>.*?)(?P<query>\?\w+=[^?]*)?"
_BUCKET_SCHEMES = ("s3", "gs", "gcs")


@dataclass(frozen=True, slots=True)
class Location:
    """`name` is for users, and holds no credentials. Without a `filesystem`, `path` is local and absolute."""

    name: str
    path: str
    filesystem: Any = field(default=None, hash=False)
    process: int = field(default_factory=os.getpid, compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.name, self.path, self.filesystem)

    @property
    def client(self) -> Any:
        """The file system to send requests through. In a forked process, it is a copy of `filesystem`."""
        return for_this_process(self.filesystem, self.process)

    def __truediv__(self, relative: str) -> "Location":
        def joined(folder: str) -> str:
            return f"{folder}{relative}" if not folder or folder.endswith(("/", os.sep)) else f"{folder}/{relative}"

        return Location(joined(self.name), joined(self.path), self.filesystem, self.process)

    @property
    def parent(self) -> "Location | None":
        """The folder that it lies in. A local one is named by its absolute path."""
        if self.filesystem is None:
            above, last = os.path.split(os.path.abspath(self.path))
            return Location(above, above) if last else None
        above, _, last = self.path.rstrip("/").rpartition("/")
        # Above a bucket there is nothing, but a view of one directory has a top.
        if not last or not (above or self.filesystem.type_name in ("subtree", "py::fsspec+dir")):
            return None
        return replace(self, name=self.name.rstrip("/").removesuffix(last).rstrip("/"), path=above)

    def exists(self) -> bool:
        if self.filesystem is None:
            return os.path.exists(self.path)
        return bool(self.client.get_file_info(self.path).type.name != "NotFound")

    def open(self) -> Any:
        """A seekable pyarrow file. Raises OSError."""
        if self.filesystem is not None:
            return self.client.open_input_file(self.path)
        import pyarrow as pa

        return pa.OSFile(os.fsencode(self.path) if os.name == "posix" else self.path)

    def names(self) -> list[str]:
        """The names of what lies directly in this folder, or none if it cannot be listed."""
        try:
            if self.filesystem is None:
                return os.listdir(self.path)
            from pyarrow.fs import FileSelector

            return [info.base_name for info in self.client.get_file_info(FileSelector(self.path))]
        except OSError:
            return []


def _unpickled(name: str, path: str, filesystem: Any) -> Location:
    if filesystem is not None:
        # Importing it is what makes pyarrow shut its S3 client down at exit. Without that, the process crashes.
        import pyarrow.fs  # noqa: F401
    return Location(name, path, filesystem)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def locate(path: PathLike | Location, filesystem: Any = None) -> Location:
    """Where a local path or URL points, or a path in `filesystem`."""
    if isinstance(path, Location):
        return path
    if not isinstance(path, str | bytes | os.PathLike):
        raise UsageError(f"a file's name must be a string or a path, not {type(path).__name__}")
    name = os.fsdecode(path)
    if not name or "\0" in name:
        raise UsageError(f"{name!r} is no file name")
    if filesystem is not None:
        return _in_filesystem(name, filesystem)
    url = re.fullmatch(_URL, name) if "://" in name else None
    if url is None:
        local = os.path.expanduser(name)
        return Location(name, local if os.path.isabs(local) else os.path.join(os.getcwd(), local))
    if url["scheme"] == "file":
        from urllib.request import url2pathname

        return locate(url2pathname(url["path"].removeprefix("localhost")))
    try:
        return _in_bucket(url) if url["scheme"] in _BUCKET_SCHEMES else _through_fsspec(url)
    except (OSError, ValueError, NotImplementedError, ImportError) as error:
        cause = cause_of(error).replace(name, _shown(url)).replace(url["user"] or "\0", "")
        raise ReadError(f"{_shown(url)}: cannot be reached: {cause}") from None


def shown_name(path: PathLike) -> str:
    """The `name` of the path's location, without reaching for its store."""
    name = os.fsdecode(path)
    return _shown(url) if "://" in name and (url := re.fullmatch(_URL, name)) else name


def _shown(url: re.Match[str]) -> str:
    return f"{url['scheme']}://{url['path']}"


def _in_bucket(url: re.Match[str]) -> Location:
    root = f"{url['scheme']}://{url['user'] or ''}{url['path'].partition('/')[0]}{url['query'] or ''}"
    settings = tuple((key, os.environ[key]) for key in os.environ if key.startswith(("AWS_", "GOOGLE_", "CLOUD_")))
    return Location(_shown(url), url["path"], _bucket_client(root, settings, os.getpid()))


@lru_cache(maxsize=16)
def _bucket_client(root: str, _settings: object, _process: int) -> Any:
    """One client for each bucket, since making one may take a request. Other settings or a fork need a new one."""
    from pyarrow.fs import FileSystem

    return FileSystem.from_uri(root)[0]


def _through_fsspec(url: re.Match[str]) -> Location:
    fsspec = require("fsspec", "fsspec", f"A name that starts with {url['scheme']}://")
    filesystem, path = fsspec.core.url_to_fs(url.string)
    return Location(_shown(url), path, _as_arrow(filesystem))


def _in_filesystem(name: str, filesystem: Any) -> Location:
    arrow, url = _as_arrow(filesystem), re.fullmatch(_URL, name)
    if arrow is not filesystem:
        # fsspec's own documentation tells implementers that this method is how a name becomes a path.
        return Location(_shown(url) if url else name, filesystem._strip_protocol(name), arrow)
    return Location(_shown(url), url["path"], arrow) if url else Location(name, name, arrow)


def _as_arrow(filesystem: Any) -> Any:
    from pyarrow import fs

    if isinstance(filesystem, fs.FileSystem):
        return filesystem
    fsspec = sys.modules.get("fsspec")
    if fsspec is None or not isinstance(filesystem, fsspec.AbstractFileSystem):
        raise UsageError(f"filesystem is a {type(filesystem).__name__}, but must be a pyarrow or fsspec file system")
    return fs.PyFileSystem(fs.FSSpecHandler(filesystem))


def cause_of(error: BaseException) -> str:
    """What went wrong, in one line and without the path, which the caller shows as the user wrote it."""
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno)
    if isinstance(error, FileNotFoundError):
        return "No such file or directory"
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


def read_bytes(path: PathLike | Location, *, filesystem: Any = None) -> bytes:
    location = locate(path, filesystem)
    try:
        with open(location.path, "rb") if location.filesystem is None else location.open() as file:
            return file.read()
    except Exception as error:  # An fsspec file system raises whatever its client does.
        raise ReadError(f"{location.name}: cannot be read: {cause_of(error)}") from None
