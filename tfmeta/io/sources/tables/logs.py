"""What reading the log of either kind of table needs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tfmeta import storage
from tfmeta.errors import Error, ReadError

_URL = r"(?s)(?P<scheme>[a-zA-Z][\w+.-]+):(?://(?P<host>[^/]*))?(?P<path>/.*)"
_SAME_STORE = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}


@contextmanager
def planning(name: str, kind: storage.TableKind) -> Iterator[None]:
    """Turns whatever a table's library raises into a ReadError."""
    try:
        yield
    except (Error, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a library's Rust is no Exception.
        raise ReadError(f"{name}: the log of this {kind} table cannot be read: {short_cause(error)}") from None


def short_cause(error: BaseException) -> str:
    """A library's message without its colours, or the numbered frames of a backtrace."""
    cause = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    return " ".join(re.split(r"\n\s*0: ", cause)[0].split())[:500] or type(error).__name__


def is_absolute(stored: str) -> bool:
    return stored.startswith("/") or re.fullmatch(_URL, stored) is not None


def located(stored: str, root: storage.Location | None = None) -> storage.Location:
    """Where an absolute path from a log points. In the root's own store, it is reached by the root's client."""
    url = re.fullmatch(_URL, stored)
    if url is None or url["scheme"] == "file":
        path = stored if url is None else url["path"]
        return storage.locate(path)
    scheme, path = _SAME_STORE.get(url["scheme"], url["scheme"]), f"{url['host'] or ''}{url['path']}"
    if root is not None and root.filesystem is not None:
        own, has_scheme, _ = root.name.partition("://")
        if not has_scheme or _SAME_STORE.get(own, own) == scheme:
            return replace(root, name=f"{scheme}://{path}", path=path)
    return storage.locate(f"{scheme}://{path}")


def without_scheme(path: str) -> str:
    """Writers differ in how they spell one place: file:/a, file:///a and /a, or s3:// and s3a://."""
    return re.sub(r"^([a-zA-Z][\w+.-]+:)?/*", "", path)
