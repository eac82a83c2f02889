"""Records as batches: which features become columns, of what kind, and what is wrong with the rest."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from tfmeta._native.tfrecord import (
    KIND_NAMES,
    NO_SCATTERING,
    Decoded,
    Examples,
    Key,
    Scattering,
    decode_examples,
    first_rows,
    in_all_rows,
)
from tfmeta.columns import Indices, Kind, LogicalType, to_numpy
from tfmeta.errors import ReadError
from tfmeta.io.batch import Batch, Block, ParseFailure
from tfmeta.io.byte_pieces import choose, join, join_lists, number_text
from tfmeta.io.conversions import for_examples
from tfmeta.io.extent import Extent
from tfmeta.io.files import InputFile
from tfmeta.io.formats.tfrecord.framing import RecordRun, run_at, runs
from tfmeta.io.limits import MAX_COLUMNS
from tfmeta.io.recast import converted
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.paths import SEQUENCE_COLUMN
from tfmeta.storage.filetypes import TFRECORD

# A column takes room in every row, even one that lacks its key, so a batch ends at this many rows times columns.
_BATCH_CELLS = 1 << 23
_KIND_TYPES = (None, Kind.BYTES, Kind.FLOAT, Kind.INT)
# With this many more names than the schema has, all the file's names are counted before going on.
_STRAY_NAMES = 2000
# A file's keys are sparse if so many names are in its sample, but in none of its very first records.
_LATE_NAMES, _FIRST_RECORDS, _SAMPLE_RECORDS = 64, 8, 128
_TOO_MANY_NAMES = (
    f"by here the file has more than {MAX_COLUMNS:,} feature names, which is the limit on columns; "
    "put such names in the values of one feature"
)
_NOT_AN_EXAMPLE = "bytes that are not a well-formed tf.Example or tf.SequenceExample"


def blocks(file: InputFile, request: ReadRequest, extent: Extent) -> Iterator[Block]:
    reader, earlier = _ExampleDecoder(request), threading.Event()
    earlier.set()
    for run in runs(file, wants_long=reader.scatters) if extent.stop is None else [run_at(file, extent)]:
        done = threading.Event()
        scattering = _scattering(request) if reader.scatters(run) else NO_SCATTERING
        yield partial(reader.batches, run, scattering, earlier, done)
        earlier = done


def _scattering(request: ReadRequest) -> Scattering:
    """The columns that the job can take scattered, and that are handed on as they are stored."""
    assert request.scatterable is not None
    taken = {
        name
        for name, own in request.types.items()
        if request.scatterable(name) and not (own.logical or own.children or own.is_spelled)
    }
    if request.scatterable(None):
        return Scattering({SEQUENCE_COLUMN, *(request.types.keys() - taken)}, takes_names=False)
    return Scattering(taken - {SEQUENCE_COLUMN})


@dataclass(frozen=True, slots=True)
class _Records:
    """A batch's `Original`."""

    run: RecordRun
    format = TFRECORD

    def lines(self, rows: Indices) -> None:
        return None

    def records(self, rows: Indices) -> pa.Array:
        return self.run.payloads(rows)

    def cells(self) -> None:
        return None


class _ExampleDecoder:
    """Decodes the runs of one file, on many threads.

    A feature that the schema does not type must keep the first kind that it has in the file. So that this does
    not depend on where runs end, each run is decoded on its own and then, in turn, held against those before it.
    """

    def __init__(self, request: ReadRequest) -> None:
        lists = request.types.get(SEQUENCE_COLUMN)
        self._declared = {(False, name): _kind(expected) for name, expected in request.types.items()}
        self._declared |= {(True, name): _kind(child) for name, child in (lists.children if lists else {}).items()}
        self._logical = {name: own for name, own in request.types.items() if own.logical or own.children}
        self._keep_others = request.keep_others
        self._has_lists = lists is not None and lists.kind is Kind.STRUCT
        self._seen: dict[Key, int] = {}
        self._failure: str | None = None
        self._names_allowed = min(len(self._declared) + _STRAY_NAMES, MAX_COLUMNS)
        self._scatters = False if request.scatterable is None else None

    def scatters(self, run: RecordRun) -> bool:
        """Whether the job takes scattered columns, and the keys are sparse. The first run that it is shown decides."""
        if self._scatters is None:
            rows = first_rows(run.data, run.offsets[: _SAMPLE_RECORDS + 1], MAX_COLUMNS).values()
            self._scatters = sum(row >= _FIRST_RECORDS for row in rows) >= _LATE_NAMES
        return self._scatters

    def batches(
        self, run: RecordRun, scattering: Scattering, earlier: threading.Event, done: threading.Event
    ) -> Iterator[Batch]:
        try:
            run.verify()
            while len(run):
                if len(run) * max(len(self._seen), len(self._declared)) > _BATCH_CELLS:
                    earlier.wait()  # Such a batch is too large for every waiting thread to hold one.
                examples = self._decode(run, self._declared, scattering)
                earlier.wait()
                if self._failure is not None:  # Spare the work, which nobody will see.
                    raise ReadError(self._failure)
                examples = self._settled(run, examples, scattering)
                if _cells_to_fill(examples) > _BATCH_CELLS:
                    scattering = NO_SCATTERING
                    continue
                whole, run = run.part(0, examples.rows), run.part(examples.rows, len(run))
                batch = self._batch(whole, examples)
                if not len(run):
                    done.set()
                yield batch
                del batch, examples
        except ReadError as error:
            earlier.wait()
            self._failure = self._failure or str(error)
            raise
        finally:
            done.set()

    def _decode(self, run: RecordRun, kinds: dict[Key, int], scattering: Scattering) -> Examples:
        return decode_examples(run.data, run.offsets, kinds, self._keep_others, MAX_COLUMNS, _BATCH_CELLS, scattering)

    def _settled(self, run: RecordRun, examples: Examples, scattering: Scattering) -> Examples:
        """The examples, decoded again if a feature's kind is not the one that it had earlier in the file."""
        if examples.columns is None:
            run.refuse(examples.rows - 1, _TOO_MANY_NAMES)
        overruled = {}
        for key, column in examples.columns.items():
            kind = self._seen[key] = self._seen.get(key) or column.kind
            if column.kind not in (0, kind):
                overruled[key] = kind
        if len(self._seen) > self._names_allowed:
            _count_names(run.file)
            self._names_allowed = MAX_COLUMNS
        return self._decode(run, self._declared | overruled, scattering) if overruled else examples

    def _batch(self, run: RecordRun, examples: Examples) -> Batch:
        assert examples.columns is not None
        assert examples.malformed is not None
        keys = sorted(examples.columns)  # Their order in a record is whatever the writer's hash table made it.
        context = {name: examples.columns[is_list, name] for is_list, name in keys if not is_list}
        scattered = {
            name: (own.rows, own.array)
            for name, own in context.items()
            if own.rows is not None and not _needs_nulls(own)
        }
        columns = {name: in_all_rows(own, len(run)) for name, own in context.items() if name not in scattered}
        lists = {name: examples.columns[is_list, name].array for is_list, name in keys if is_list}
        self._has_lists |= bool(lists)
        if self._has_lists:
            if (False, SEQUENCE_COLUMN) in self._seen:
                cause = f"by here a feature is named {SEQUENCE_COLUMN}, as the column of feature lists is"
                run.refuse(len(run) - 1, f"{cause}; rename that feature")
            columns[SEQUENCE_COLUMN] = _struct(lists, len(run))
        failures = [failure for key in keys for failure in self._failures(key, examples.columns[key])]
        if len(examples.malformed):
            failures.append(ParseFailure((), examples.malformed, run.payloads(examples.malformed), _NOT_AN_EXAMPLE))
        data = pa.RecordBatch.from_struct_array(_struct(columns, len(run)))
        size = int(run.offsets[-1] - run.offsets[0])
        batch = Batch(data, run.file.name, run.first_row, tuple(failures), _Records(run), size, scattered=scattered)
        return converted(batch, self._logical, for_examples) if self._logical else batch

    def _failures(self, key: Key, column: Decoded) -> Iterator[ParseFailure]:
        is_list, name = key
        for kind, rows, lists in column.misfits:
            why = "the schema asks for" if self._declared.get(key) else "the file first had"
            cause = f"{_described(kind)} where {why} {_described(column.kind)}"
            yield ParseFailure((SEQUENCE_COLUMN, name) if is_list else (name,), rows, _shown(lists), cause)


def _needs_nulls(column: Decoded) -> bool:
    """Whether a scattered column must get its nulls after all: it has no list, or it has parse failures."""
    return column.rows is not None and bool(column.misfits or not len(column.rows))


def _cells_to_fill(examples: Examples) -> int:
    assert examples.columns is not None
    return examples.rows * sum(map(_needs_nulls, examples.columns.values()))


def _count_names(file: InputFile) -> None:
    """Refuse a file with too many names now, by a quick pass, and not after making and checking all their columns."""
    names: set[Key] = set()
    for run in runs(file):
        run.verify()
        for key, row in first_rows(run.data, run.offsets, MAX_COLUMNS + 1).items():
            names.add(key)
            if len(names) > MAX_COLUMNS:
                run.refuse(row, _TOO_MANY_NAMES)


def _kind(expected: Expected) -> int:
    """The kind that the schema asks for, or 0 if it leaves that open."""
    kind = Kind.INT if expected.logical is LogicalType.DECIMAL else expected.kind  # A float_list is not exact.
    return _KIND_TYPES.index(kind) if kind in _KIND_TYPES else 0


def _described(kind: int) -> str:
    return f"{'an' if KIND_NAMES[kind] == 'int64_list' else 'a'} {KIND_NAMES[kind]}"


def _struct(children: dict[str, pa.Array], rows: int) -> pa.Array:
    """Unlike `from_arrays`, this keeps its length when there are no children."""
    fields = pa.struct([(name, child.type) for name, child in children.items()])
    return pa.Array.from_buffers(fields, rows, [None], children=list(children.values()))


def _shown(lists: pa.Array) -> pa.Array:
    """A single value as it is, and any other list in brackets."""
    values, splits = lists.values, to_numpy(lists.offsets)
    text = join_lists(values if pa.types.is_large_binary(values.type) else number_text(values), splits, b", ")
    return choose(np.diff(splits) == 1, text, join(b"[", text, b"]"))
