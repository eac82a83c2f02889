"""What only a column's type can tell. Screens see values, and would miss a unit, a zone or a tensor's shape."""

from collections.abc import Mapping
from typing import NamedTuple

import pyarrow as pa

from tfmeta._native.screen import Screen
from tfmeta.columns import ColumnType, column_type
from tfmeta.columns.shapes import shapes_clash

_REMEMBERED = 4


class NotableColumns(NamedTuple):
    """The screened columns that hold times, with their types, and those of a wrong shape or logical type."""

    times: Mapping[str, ColumnType]
    misfits: list[str]


class StoredTypes:
    """Finds the notable columns of a schema. It remembers a few answers, since batches mostly share one schema."""

    def __init__(self, screens: Mapping[str, tuple[int, Screen]]) -> None:
        self._screens = {name: screen for name, (_, screen) in screens.items() if screen.kind}
        self._recent: list[tuple[pa.Schema, NotableColumns]] = []

    def of(self, schema: pa.Schema) -> NotableColumns:
        for known, notable in self._recent:
            if known.equals(schema):
                return notable
        types = {
            name: column_type(own)
            for name, own in zip(schema.names, schema.types, strict=True)
            if name in self._screens
        }
        notable = NotableColumns(
            {name: own for name, own in types.items() if own.unit is not None},
            [name for name, own in types.items() if not _fits(own, self._screens[name])],
        )
        self._recent = [(schema, notable), *self._recent[: _REMEMBERED - 1]]
        return notable


def _fits(stored: ColumnType, screen: Screen) -> bool:
    if screen.logical is not None and not stored.fits(screen.logical):
        return False
    return not any(shapes_clash(stored.shape, shape) for shape in screen.shapes)
