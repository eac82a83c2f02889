"""Requests as a batch. The reader of JSON Lines types them, so a value means the same in a file and in a server."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind
from tfmeta.columns.spelling import Spelling
from tfmeta.errors import ReadError
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.io.conversions import for_digits
from tfmeta.io.formats.text.depths import Depths
from tfmeta.io.formats.text.json_tokens import TooWide
from tfmeta.io.formats.text.numbers import POINT
from tfmeta.io.formats.text.values import Conventions, Typing
from tfmeta.io.limits import check_column_count
from tfmeta.io.recast import converted
from tfmeta.io.request import Expected, each_expected, expected_types
from tfmeta.jobs.serving.cells import failure_of, tokens_of, without_faults
from tfmeta.jobs.serving.widths import counts_times, to_fitted_width, with_time_counts
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath
from tfmeta.schema.model import CompiledSchema
from tfmeta.transforms.compiler import still_suited
from tfmeta.transforms.inputs import SeenTypes
from tfmeta.transforms.stored import FittedReader

_ORIGIN = "the requests"
_UNKNOWN = Expected(None)


@dataclass(frozen=True)
class RequestReader:
    """Types dicts by a schema. In `types`, the depth, unit and dtype are those that `fit` saw, where it saw any."""

    types: Mapping[str, Expected]

    @staticmethod
    def of(
        schema: CompiledSchema,
        in_tensors: Collection[FeaturePath] = (),
        depths: Mapping[FeaturePath, int] | None = None,
    ) -> "RequestReader":
        """Integers are held to their fitted width only `in_tensors`. `depths` are for features that `fit` never saw."""
        seen = still_suited(FittedReader(schema.proto.fitted).types(), schema)
        types = _with_widths(expected_types(schema), (), seen, in_tensors)
        for name, expected in types.items():
            depth = seen[name,].depth if (name,) in seen else (depths or {}).get((name,))
            if depth is not None and expected.kind is not Kind.STRUCT and schema.by_path[name,].shape is None:
                types[name] = _with_depth(expected, depth)
        return RequestReader(types)

    @lazy
    def _as_text(self) -> dict[str, Expected]:
        return {name: _for_text(expected) for name, expected in self.types.items()}

    @lazy
    def _with_times(self) -> set[str]:
        return {path[0] for path, expected in each_expected(self.types) if counts_times(expected)}

    def read(self, requests: Sequence[Any], keep_others: bool = False) -> Batch:
        """A row for each request, and a column for each feature. What cannot be typed is a parse failure."""
        failures = []
        if malformed := [row for row, request in enumerate(requests) if not isinstance(request, Mapping)]:
            failures.append(failure_of((), requests, malformed, "something other than an object with keys"))
            requests = [request if isinstance(request, Mapping) else {} for request in requests]
        keys = dict.fromkeys(chain(self.types, *(requests if keep_others else ())))
        check_column_count(len(keys), _ORIGIN)
        columns = {}
        for key in keys:
            name = key if key in self.types else str(key).encode(errors="backslashreplace").decode()
            columns[name], own = self._column(name, [request.get(key) for request in requests])
            failures += own
        # A batch of no columns would forget its number of rows.
        data = pa.RecordBatch.from_pydict(columns or {"": pa.nulls(len(requests))}).select(list(columns))
        batch = Batch(data, failures=tuple(failures))
        if (with_decimals := converted(batch, self.types, for_digits)) is not batch:
            batch = replace(with_decimals, spelling=Spelling(digits=data))
        return converted(batch, self.types, to_fitted_width)

    def _column(self, name: str, cells: list[Any]) -> tuple[pa.Array, list[ParseFailure]]:
        expected, failures = self.types.get(name, _UNKNOWN), list[ParseFailure]()
        if expected.depth and not expected.single and not expected.verbatim:
            cells, failures = without_faults(name, cells, _string_for_list)
        tokens, unwritable = tokens_of(
            name, cells, partial(with_time_counts, expected) if name in self._with_times else None
        )
        typing, rows = Typing(Conventions(_ORIGIN, POINT, None), Depths()), np.arange(len(cells))
        try:
            typed = typing.struct({name: tokens}, self._as_text, (), rows, np.ones(len(cells), np.bool_))
        except (TooWide, ReadError):
            present = [row for row, cell in enumerate(cells) if cell is not None]
            return pa.nulls(len(cells)), [failure_of((name,), cells, present, "objects with too many different keys")]
        return typed.field(0), failures + unwritable + typing.failures


def _string_for_list(cell: Any) -> str | None:
    """A file would give a list of one. From a client it is far more likely a list that was joined or encoded."""
    return "a string in the place of a list" if isinstance(cell, str) else None


def _with_widths(
    types: Mapping[str, Expected], parent: FeaturePath, seen: SeenTypes, in_tensors: Collection[FeaturePath]
) -> dict[str, Expected]:
    fitted = {}
    for name, expected in types.items():
        path = (*parent, name)
        if expected.children:
            expected = replace(expected, children=_with_widths(expected.children, path, seen, in_tensors))
        elif path in seen and expected.logical is None and expected.kind is not Kind.BYTES:
            dtype, unit = seen[path].dtype, seen[path].unit
            # Steps work on 64 bits, so an id that is larger than any before it is merely unknown.
            if dtype.kind in "fb" or dtype == np.uint64 or unit is not None or path in in_tensors:
                expected = replace(expected, dtype=dtype.name, unit=expected.unit or unit)
        fitted[name] = expected
    return fitted


def _with_depth(expected: Expected, depth: int) -> Expected:
    """In a file most rows decide an open depth, but one request must not decide what is wrong with another."""
    if expected.levels is not None and expected.levels > 1:
        return expected
    return replace(expected, levels=max(depth, 1), depth=expected.depth or (None if expected.single else depth or None))


def _for_text(expected: Expected) -> Expected:
    """What the text reader is asked for. `widths` does the rest."""
    return replace(
        expected,
        kind=Kind.BYTES if expected.dtype == "uint64" else expected.kind,
        dtype=None,
        takes_iso_times=expected.takes_iso_times and not counts_times(expected),
        children={name: _for_text(child) for name, child in expected.children.items()},
    )
