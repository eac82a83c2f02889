"""What only a column's type can tell. Screens see values, and would miss a unit, a zone or a tensor's shape."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa

from tfmeta._native.screen import Screen
from tfmeta.columns import ColumnType, column_type
from tfmeta.columns.shapes import shapes_clash
from tfmeta.paths import FeaturePath

_REMEMBERED = 4


class NotableColumns(NamedTuple):
    """The screened features that hold times, with their types, and the columns with a wrong shape or logical type."""

    times: Mapping[FeaturePath, ColumnType]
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
        features = [
            feature
            for name, own in zip(schema.names, schema.types, strict=True)
            if name in self._screens
            for feature in checked_features((name,), column_type(own), self._screens[name])
        ]
        notable = NotableColumns(
            {path: own for path, own, _ in features if own.unit is not None},
            [path[0] for path, own, screen in features if not _fits(own, screen)],
        )
        self._recent = [(schema, notable), *self._recent[: _REMEMBERED - 1]]
        return notable


def checked_features(
    path: FeaturePath, own: ColumnType, screen: Screen
) -> Iterator[tuple[FeaturePath, ColumnType, Screen]]:
    """A feature, and the checked fields of its structs."""
    yield path, own, screen
    for name, (_, field) in screen.fields.items():
        if field.kind and name in own.children:
            yield from checked_features((*path, name), own.children[name], field)


def _fits(stored: ColumnType, screen: Screen) -> bool:
    if not stored.children.keys() <= screen.fields.keys():  # Native code reads a name only up to a zero byte.
        return False
    if screen.logical is not None and not stored.fits(screen.logical):
        return False
    if screen.type_tests and not all(test(stored) for test in screen.type_tests):
        return False
    return not any(shapes_clash(stored.shape, shape) for shape in screen.shapes)
