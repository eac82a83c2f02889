"""A cap on the functions that make a value of any size that they are asked for, such as `repeat` and `range`.

DuckDB's memory limit does not count such values. So a macro of the same name stands before each function. Past the
cap it makes nothing and leaves a note, since an error would be caught as the failure of one row.
"""

import threading
from typing import Any

MAX_SIZE = 65_536  # In items of a list, or characters of a string. DuckDB holds 2,048 rows' values at a time.

_SERIES = [
    ("last", "last::DOUBLE"),
    ("first, last", "last::DOUBLE - first::DOUBLE"),
    ("first BIGINT, last BIGINT, step BIGINT", "(last::DOUBLE - first::DOUBLE) / nullif(step, 0)"),
    *(
        (f"first {time}, last {time}, step INTERVAL", "(epoch(last) - epoch(first)) / nullif(epoch(step), 0)")
        for time in ("TIMESTAMP", "TIMESTAMPTZ")
    ),
]
_RESIZE = [("items, size", "size::DOUBLE"), ("items, size, filler", "size::DOUBLE")]
_PAD = [("words, size, filler", "size::DOUBLE")]
# For each function, the parameters of its overloads, and the size that a call asks for.
GROWING_FUNCTIONS = {
    "repeat": [("piece, size", "CASE WHEN size > 1 THEN len(piece::VARCHAR) * size::DOUBLE END")],
    "range": _SERIES,
    "generate_series": _SERIES,
    "list_resize": _RESIZE,
    "array_resize": _RESIZE,
    "lpad": _PAD,
    "rpad": _PAD,
    "bitstring": [("bits, size", "size::DOUBLE")],
}

_notes = threading.local()


def limit_functions(database: Any) -> None:
    database.create_function("tfmeta_too_large", _note, ["VARCHAR", "DOUBLE"], "BOOLEAN")
    for name, overloads in GROWING_FUNCTIONS.items():
        bodies = [_capped(name, parameters, size) for parameters, size in overloads]
        database.execute(f"CREATE MACRO {name}{', '.join(bodies)}").fetchall()


def take_refusal() -> str | None:
    """What a call on this thread asked for past the cap, since this was last called."""
    refusal: str | None = vars(_notes).pop("refusal", None)
    return refusal


def _capped(name: str, parameters: str, size: str) -> str:
    arguments = ", ".join(parameter.split()[0] for parameter in parameters.split(", "))
    fits = f"CASE WHEN {size} > {MAX_SIZE} THEN tfmeta_too_large('{name}', {size}) ELSE true END"
    return f"({parameters}) AS CASE WHEN {fits} THEN system.main.{name}({arguments}) END"


def _note(function: str, size: float) -> bool:
    _notes.refusal = f"{function}() would make a value of {size:,.0f} items or characters, and may make {MAX_SIZE:,}"
    return False
