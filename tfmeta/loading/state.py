"""A loader's place as plain JSON, with what must be the same for that place to mean the same batches."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from tfmeta.errors import UsageError
from tfmeta.io.files import InputFile
from tfmeta.tensors import TensorSpec

FORMAT, VERSION = "tfmeta-loader-state", 1

# For each entry that must match, in the order of comparing: what differs, and whether its values are worth showing.
_DIFFERENCES = {
    "files": ("other data: another number of files", True),
    "file_names": ("other data: the files have other names below their common folder, or another order", False),
    "file_sizes": ("other data: the files have other sizes", False),
    "rows": ("other data: another number of rows", True),
    "tensor_names": ("other tensors: their names differ", False),
    "tensor_specs": ("other tensors: their kinds, dtypes, shapes or numbers of ids differ", False),
    "valid_rows": ("another number of valid rows", True),
    "seed": ("another seed", True),
    "batch_size": ("another batch_size", True),
    "last": ("another value of last", True),
    "shuffle": ("another value of shuffle", True),
    "buffer_bytes": ("another buffer_bytes", True),
}
# These may change between epochs.
_DIVISIONS = {"world_size": "another world_size", "worker": "another worker of a DataLoader, as [id, num_workers]"}


@dataclass
class Cursor:
    """The epoch, and how many of its batches were handed out. `is_loaded` until a pass goes on from there."""

    epoch: int = 0
    batches: int = 0
    is_loaded: bool = False


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def describe_files(files: Sequence[InputFile]) -> dict[str, Any]:
    """Digests keep the state small, however many files there are."""
    paths = [_path_of(file).split("/") for file in files]
    levels = zip(*(path[:-1] for path in paths), strict=False)
    common = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    names, sizes = [path[common:] for path in paths], [file.size for file in files]
    return {"files": len(files), "file_names": _digest(names), "file_sizes": _digest(sizes)}


def _path_of(file: InputFile) -> str:
    if file.spooled:
        return file.name
    location = file.location
    return location.path if location.filesystem is not None else os.path.abspath(location.path).replace(os.sep, "/")


def describe_tensors(specs: Mapping[str, TensorSpec]) -> dict[str, Any]:
    names = sorted(specs)
    forms = [(spec.kind, spec.dtype.name, spec.shape, spec.num_ids_by_input) for spec in map(specs.__getitem__, names)]
    return {"tensor_names": _digest(names), "tensor_specs": _digest(forms)}


def state_of(cursor: Cursor, description: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, "epoch": cursor.epoch, "batches": cursor.batches, **description}


def cursor_of(state: object, description: Mapping[str, Any], most_batches: int | None) -> Cursor:
    """The place in a state, or a UsageError that says why a loader of this description cannot go there."""
    if not isinstance(state, Mapping) or state.get("format") != FORMAT:
        raise UsageError("this is no state of a loader; pass what state_dict() gave, or its copy through JSON")
    if state.get("version") != VERSION:
        raise UsageError(
            f"the state has version {state.get('version')!r}, but this tfmeta reads version {VERSION}; upgrade tfmeta"
        )
    for key in ("epoch", "batches"):
        if type(state.get(key)) is not int or state[key] < 0:
            raise UsageError(f"the state is damaged: its {key!r} is {state.get(key)!r}, which is no count")
    for key in description:
        if key not in state:
            raise UsageError(f"the state has no {key!r}: it is damaged, or from another kind of loader")
    _refuse_differences(state, description)
    if most_batches is not None and state["batches"] > most_batches:
        raise UsageError(f"the state is damaged: it counts {state['batches']:,} batches of only {most_batches:,}")
    return Cursor(state["epoch"], state["batches"], is_loaded=True)


def _refuse_differences(state: Mapping[str, Any], description: Mapping[str, Any]) -> None:
    for key, (difference, is_shown) in _DIFFERENCES.items():
        if key in description and state[key] != description[key]:
            values = f" ({state[key]!r} there, {description[key]!r} here)" if is_shown else ""
            raise UsageError(
                f"the state is from {difference}{values}; resume with the same data, schema and arguments, "
                "or start an epoch afresh with set_epoch"
            )
    for key, difference in _DIVISIONS.items():
        if state["batches"] and state.get(key) != description.get(key):
            raise UsageError(
                f"the state is from {difference} ({state.get(key)!r} there, {description.get(key)!r} here), "
                "which can change only at the start of an epoch"
            )
