"""The values that requests have for one key, as the tokens that a JSON Lines file would have."""

import json
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np

from tfmeta.errors import DataError
from tfmeta.io.batch import ParseFailure
from tfmeta.io.formats.text.json_tokens import JsonTokens, items
from tfmeta.io.formats.text.json_values import ARRAY
from tfmeta.io.formats.text.lines import strings_of
from tfmeta.io.limits import MAX_NESTING
from tfmeta.paths import FeaturePath

MAX_ITEMS = 1 << 20  # In all the lists and objects of one value.
_MAX_COLUMN_BYTES = 1 << 30  # Offsets into tokens have 32 bits.
_CONTAINERS = (list, tuple, dict)


def _as_json(value: Any) -> Any:
    """The types that `json.loads` never gives, but that have one obvious spelling."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufUSO":
        return value.tolist()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    raise TypeError


_encode = json.JSONEncoder(separators=(",", ":"), default=_as_json).encode


def tokens_of(
    name: str, cells: list[Any], prepare: Callable[[Any], Any] | None
) -> tuple[JsonTokens, list[ParseFailure]]:
    """A token for each cell. One that JSON cannot hold, or that is past a limit, is null and a failure.

    `prepare` rewrites a cell, once that is known to be within the limits.
    """
    failures: list[ParseFailure] = []
    if _excess(cells) is not None:
        cells, failures = without_faults(name, cells, lambda cell: _excess([cell]))
    if prepare is not None:
        cells = list(map(prepare, cells))
    if (text := _text_of(cells)) is None:
        cells, unwritable = without_faults(name, cells, _unwritable)
        text, failures = _encode(cells), failures + unwritable
    if len(text) > _MAX_COLUMN_BYTES:
        raise DataError(f"the requests hold more than the limit of 1 GiB for {name!r}; pass fewer at a time")
    _, tokens, _ = items(JsonTokens(np.array([ARRAY], np.uint8), strings_of([text.encode()])))
    return tokens, failures


def without_faults(
    name: str, cells: list[Any], fault_of: Callable[[Any], str | None]
) -> tuple[list[Any], list[ParseFailure]]:
    """The cells with None for each that has a fault, and a failure for each kind of fault."""
    kept, rows_by_fault = list(cells), dict[str, list[int]]()
    for row, cell in enumerate(cells):
        if (fault := fault_of(cell)) is not None:
            rows_by_fault.setdefault(fault, []).append(row)
            kept[row] = None
    return kept, [failure_of((name,), cells, rows, fault) for fault, rows in rows_by_fault.items()]


def failure_of(feature: FeaturePath, cells: Sequence[Any], rows: list[int], cause: str) -> ParseFailure:
    shown = [_shown(cells[row]).encode(errors="backslashreplace") for row in rows]
    return ParseFailure(feature, np.array(rows, np.int64), strings_of(shown), cause)


def _shown(cell: Any) -> str:
    """Anything but a string may be too large or too deep to print."""
    return cell if isinstance(cell, str) else f"<{type(cell).__name__}>"


def _text_of(value: Any) -> str | None:
    try:
        return _encode(value)
    except (TypeError, ValueError, RecursionError):
        return None


def _unwritable(cell: Any) -> str | None:
    return "a value that cannot be written as JSON" if _text_of(cell) is None else None


def _excess(values: list[Any]) -> str | None:
    """The limit that the values pass together, if any. It never looks at more items than the limit allows."""
    count = 0
    for _ in range(MAX_NESTING):
        if not any(issubclass(kind, _CONTAINERS) for kind in set(map(type, values))):
            return None
        containers = [value for value in values if isinstance(value, _CONTAINERS)]
        if (count := count + sum(map(len, containers))) > MAX_ITEMS:
            return f"more than the limit of {MAX_ITEMS:,} items"
        values = list(chain.from_iterable(each.values() if isinstance(each, dict) else each for each in containers))
    return f"lists or objects nested deeper than the limit of {MAX_NESTING} levels"
