"""Lets deltalake and pyarrow, which each have clients of their own, reach the same table."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from tfmeta import storage
from tfmeta.concurrency import ordered_map
from tfmeta.io.sources.tables.logs import located

StorageOptions = dict[str, str] | None

# The arguments of pyarrow's S3FileSystem, and deltalake's names for each, less their optional "aws_".
_S3_OPTIONS = {
    "access_key": ("access_key_id",),
    "secret_key": ("secret_access_key",),
    "session_token": ("session_token", "token"),
    "region": ("region", "default_region"),
    "endpoint_override": ("endpoint_url", "endpoint"),
}


@contextmanager
def reached(root: storage.Location) -> Iterator[tuple[str, StorageOptions]]:
    """A URI and options under which deltalake finds the log. That is a copy where it has no client for the store."""
    if root.filesystem is None and "%" not in os.path.realpath(root.path):  # deltalake would take that for an escape.
        yield Path(root.path).resolve().as_uri(), None
    elif root.filesystem is not None and (options := _s3_options(root.filesystem)) and "%" not in root.path:
        yield f"s3://{quote(root.path)}", options
    else:
        with tempfile.TemporaryDirectory(prefix="tfmeta-") as folder:
            _copy_log(root, Path(folder))
            yield Path(folder).as_uri(), None


def _s3_options(filesystem: Any) -> StorageOptions:
    if filesystem.type_name != "s3":
        return None
    (settings,) = filesystem.__reduce__()[1]  # The arguments that would make this client again.
    if settings.get("role_arn"):
        return None
    options = {f"aws_{names[0]}": settings[own] for own, names in _S3_OPTIONS.items() if settings.get(own)}
    if endpoint := options.get("aws_endpoint_url"):
        options["aws_endpoint_url"] = endpoint if "://" in endpoint else f"{settings['scheme']}://{endpoint}"
        options["aws_allow_http"] = str(options["aws_endpoint_url"].startswith("http:")).lower()
    if settings.get("anonymous"):
        options["aws_skip_signature"] = "true"
    return options


def _copy_log(root: storage.Location, folder: Path) -> None:
    from pyarrow.fs import LocalFileSystem

    stored = root if root.filesystem else replace(root, filesystem=LocalFileSystem())

    def copy(steps: tuple[str, ...]) -> None:
        target = folder.joinpath(*steps)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(storage.read_bytes(root / "/".join(steps)))

    files = (steps for steps in storage.sizes_below(stored) if ".." not in steps)
    list(ordered_map(copy, (s for s in files if s[0] == "_delta_log" or s[-1].startswith("deletion_vector_"))))


def root_of(table: Any) -> tuple[storage.Location, StorageOptions]:
    """Where a DeltaTable is, reached with the credentials that it was given."""
    options: StorageOptions = table._storage_options  # deltalake has no public way to them.
    uri = unquote(table.table_uri).rstrip("/")
    scheme, _, path = uri.partition("://")
    if scheme == "file" or (not options and scheme in ("s3", "s3a", "gs")):
        return located(uri), options
    from pyarrow import fs

    if options and scheme in ("s3", "s3a"):
        given = {name.lower().removeprefix("aws_"): value for name, value in options.items()}
        settings = {own: given[name] for own, names in _S3_OPTIONS.items() for name in names[::-1] if name in given}
        if endpoint := os.environ.get("AWS_ENDPOINT_URL"):
            settings.setdefault("endpoint_override", endpoint)
        anonymous = given.get("skip_signature", "").lower() == "true"
        return storage.Location(uri, path, fs.S3FileSystem(anonymous=anonymous, **settings)), options
    from deltalake.fs import DeltaStorageHandler

    return storage.Location(uri, "", fs.PyFileSystem(DeltaStorageHandler(table.table_uri, options))), options
