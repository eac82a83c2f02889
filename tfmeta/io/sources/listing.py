"""The data that a list of paths stands for."""

import warnings
from collections.abc import Sequence
from typing import Any

from tfmeta import storage
from tfmeta.errors import Notice, ReadError
from tfmeta.io.sources.companions import without_companions

STANDARD_INPUT = storage.Entry(storage.Location("-", "-"), None)


def list_data(paths: Sequence[storage.PathLike], filesystem: Any) -> list[storage.Entry]:
    """The data files of each path in turn. "-" gives `STANDARD_INPUT`."""
    entries: list[storage.Entry] = []
    for path in paths:
        entries += [STANDARD_INPUT] if path == "-" else storage.expand(storage.locate(path, filesystem))
    for entry in entries:
        if entry.table:
            root = storage.TableRoot(entry.location, entry.table)
            raise ReadError(
                f"{entry.location.name}: is a table of {entry.table}, whose files may hold deleted rows; "
                f"{storage.recipe(root)}"
            )
    _note_files_of_tables([entry.location for entry in entries if not entry.depth and entry.size is not None])
    return without_companions(entries)


def _note_files_of_tables(named: Sequence[storage.Location]) -> None:
    for root in dict.fromkeys(filter(None, storage.tables_around(named))):
        warnings.warn(
            f"files of the {root.kind} table {root.location.name} are read as plain files, deleted rows and all; "
            f"for its live rows, {storage.recipe(root)}",
            Notice,
            stacklevel=2,
        )
