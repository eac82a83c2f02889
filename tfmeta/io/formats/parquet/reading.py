"""Row groups to blocks, and blocks to checked batches."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from tfmeta.concurrency import thread_count
from tfmeta.errors import ReadError
from tfmeta.io import sizing
from tfmeta.io.batch import Batch, Block
from tfmeta.io.formats.parquet.decoding import OpenFile, Piece, decoded_pieces, place_of
from tfmeta.io.formats.parquet.fillers import mended
from tfmeta.io.formats.parquet.footer import Footer, Group, open_reader
from tfmeta.io.formats.parquet.int96 import with_exact_times
from tfmeta.io.soundness import check_sound
from tfmeta.storage import cause_of

_BATCHES_IN_A_BLOCK = 2
_GROUPS_IN_A_BLOCK = 256
_BUFFERED_BYTES = 32 << 20
# The rows decoded at a time in a group that may swell. Few, since any of them may be far longer than those before.
_FIRST_STEP, _LONGEST_STEP = 4, 1024
_SAMPLED_ROWS = 16
_TOLERATED_SWELLING = 4


def group_blocks(footer: Footer, source: OpenFile, groups: Sequence[Group]) -> Iterator[Block]:
    sampled = sampled_for_swelling(footer, source, groups)
    if footer.far_columns and not footer.far_columns.keys().isdisjoint(footer.layout.names):
        for group in sampled:
            yield from _blocks_of(footer, group, _read_far_times(footer, source, group))
        return
    for run in runs_of(footer, sampled):
        group = run[0]
        if len(run) > 1:
            yield partial(_read_run, footer, source, run)
        elif group.may_swell:
            yield from _blocks_of(footer, group, _read_in_steps(footer, source, group))
        elif is_long(footer, group):
            for piece in _decoded(footer, source, group, thread_count()):
                yield partial(_checked, footer, group, [piece])
        else:
            yield partial(_checked, footer, group, _decoded(footer, source, group))


def sampled_for_swelling(footer: Footer, source: OpenFile, groups: Iterable[Group]) -> Iterator[Group]:
    for group in groups:
        yield replace(group, may_swell=True, dictionaries=()) if _starts_swollen(footer, source, group) else group


def _starts_swollen(footer: Footer, source: OpenFile, group: Group) -> bool:
    """Whether a group's first strings are far longer than its footer suggests, as repeated ones under codes are."""
    if not group.partly_coded or group.may_swell or group.rows <= _LONGEST_STEP:
        return False
    if not (leaves := [leaf for leaf in group.partly_coded if any(leaf in span for span in footer.layout.spans)]):
        return False
    with footer.file.reading(place_of(group)):
        reader = open_reader(_for_one_reader(footer, source), metadata=footer.metadata, buffer_size=1 << 18)
        first = next(reader.iter_batches(_SAMPLED_ROWS, [group.index], leaves, False), None)
    size = 0 if first is None else sizing.size_of(first) * group.rows // _SAMPLED_ROWS
    return size > _TOLERATED_SWELLING * max(group.decoded, sizing.batch_bytes(len(leaves)) // 2)


def _blocks_of(footer: Footer, group: Group, batches: Iterator[Batch]) -> Iterator[Block]:
    if is_long(footer, group):
        yield from (partial(iter, [batch]) for batch in batches)
    else:
        yield partial(iter, batches)


def is_long(footer: Footer, group: Group) -> bool:
    """A column can only be decoded from its start, so in a long group the cores share the columns, not the rows."""
    return group.rows > _BATCHES_IN_A_BLOCK * _batch_rows(footer, group)


def runs_of(footer: Footer, groups: Iterable[Group]) -> Iterator[list[Group]]:
    """Each row group by itself, but tiny ones with their neighbours."""
    limit = sizing.batch_bytes(len(footer.layout.schema))
    run: list[Group] = []
    rows = size = 0
    for group in groups:
        tiny = group.rows < sizing.FEW_ROWS and group.decoded < limit // 4 and not group.may_swell
        full = len(run) == _GROUPS_IN_A_BLOCK or rows >= 4 * sizing.FEW_ROWS or size + group.decoded > limit
        if run and (full or not tiny):
            yield run
            run, rows, size = [], 0, 0
        if tiny:
            run.append(group)
            rows, size = rows + group.rows, size + group.decoded
        else:
            yield [group]
    if run:
        yield run


def _batch_rows(footer: Footer, group: Group) -> int:
    return sizing.batch_rows(group.rows, group.decoded, len(footer.layout.schema))


def _reader(footer: Footer, source: OpenFile, group: Group, **options: Any) -> Any:
    whole = group.stored <= _BUFFERED_BYTES
    buffer_size = min(max(_BUFFERED_BYTES // max(footer.metadata.num_columns, 1), 1 << 12), 1 << 22)
    remote = footer.file.is_remote
    return open_reader(
        _for_one_reader(footer, source),
        metadata=footer.metadata,
        read_dictionary=group.dictionaries,
        buffer_size=0 if whole else buffer_size if remote else min(buffer_size, 1 << 18),
        pre_buffer=whole and remote,  # It joins neighbouring columns into one request.
        **options,
    )


def _for_one_reader(footer: Footer, source: OpenFile) -> Any:
    """A Python file is not shared: Arrow seeks in it to find its size, even while another thread is reading it."""
    file = footer.file
    may_be_python = file.is_remote and file.location.client.type_name.startswith(("py::", "subtree"))
    return file.open() if may_be_python else source.arrow


def _decoded(footer: Footer, source: OpenFile, group: Group, threads: int = 1) -> Iterator[Piece]:
    rows = _batch_rows(footer, group)
    by_arrow = partial(_by_arrow, source=source, group=group, rows=rows, threads=threads > 1)
    return decoded_pieces(footer, source, group, rows, by_arrow, threads)


def _by_arrow(
    footer: Footer,
    source: OpenFile,
    group: Group,
    rows: int | None = None,
    *,
    threads: bool = False,
    reader: Any = None,
) -> Iterator[Piece]:
    done, rows = 0, _FIRST_STEP if group.may_swell else rows or _batch_rows(footer, group)
    with footer.file.reading(place_of(group)):
        reader = reader or _reader(footer, source, group)
        try:
            for data in reader.iter_batches(rows, [group.index], footer.layout.leaves, threads):
                if data.num_columns < len(footer.layout.names):
                    _refuse_empty_structs(footer)
                yield Piece(group.first_row + done, mended(data, footer.layout.with_fillers), footer.layout.to_check)
                done += data.num_rows
                if group.may_swell:
                    reader.set_batch_size(_next_step(data))
        except OSError as error:
            _refuse_wide_deltas(footer, group, error)
            raise
    if done != group.rows:
        raise ReadError(f"{footer.file.name}: {place_of(group)} is damaged: its pages hold {done:,} rows")


def _next_step(last: pa.RecordBatch) -> int:
    fitting = last.num_rows * sizing.batch_bytes(last.num_columns) // max(last.get_total_buffer_size(), 1)
    return int(max(1, min(fitting, 4 * last.num_rows, _LONGEST_STEP)))


def _refuse_empty_structs(footer: Footer) -> None:
    """Arrow leaves such a column out of its batches."""
    for name, leaves in zip(footer.layout.names, footer.layout.spans, strict=True):
        if not leaves:
            raise ReadError(
                f"{footer.file.name}: column {name!r} is a struct with no fields; write the file without it"
            )


def _refuse_wide_deltas(footer: Footer, group: Group, error: OSError) -> None:
    """DuckDB stores differences of 32-bit integers in up to 33 bits, which Arrow does not decode."""
    if error.errno or not (footer.metadata.created_by or "").startswith("DuckDB"):
        return
    for chunk in footer.chunks(group.index):
        if chunk.physical_type == "INT32" and "DELTA_BINARY_PACKED" in chunk.encodings:
            raise ReadError(
                f"{footer.file.name}: {place_of(group)} cannot be read ({cause_of(error)}); the likely cause is that "
                "DuckDB wrote it with PARQUET_VERSION V2, whose 32-bit integers Arrow cannot always decode: write it "
                "with V1, or pass duckdb.read_parquet(path) as the data"
            ) from None


def _read_in_steps(footer: Footer, source: OpenFile, group: Group) -> Iterator[Batch]:
    """A group that may swell, decoded a few rows at a time and joined into batches by what they turn out to take."""

    def steps() -> Iterator[pa.RecordBatch]:
        for first_row, data, to_check in _by_arrow(footer, source, group):
            check_sound(data, to_check, footer.file.name, first_row)
            yield data

    first_row = group.first_row
    for data in sizing.resized(steps()):
        yield from _batches(footer, data, first_row, group.stored / group.rows)
        first_row += data.num_rows


def _read_far_times(footer: Footer, source: OpenFile, group: Group) -> Iterator[Batch]:
    """A group with INT96 columns that nanoseconds cannot count. A second reader follows those in milliseconds."""
    layout, far = footer.layout, footer.far_columns
    leaves = [leaf for name, span in zip(layout.names, layout.spans, strict=True) if name in far for leaf in span]
    with footer.file.reading(place_of(group)):
        follower = _reader(footer, source, group, coerce_int96_timestamp_unit="ms")
        in_milliseconds = None
        for first_row, wrapped, to_check in _by_arrow(footer, source, group):
            check_sound(wrapped, to_check, footer.file.name, first_row)
            follower.set_batch_size(wrapped.num_rows)
            in_milliseconds = in_milliseconds or follower.iter_batches(wrapped.num_rows, [group.index], leaves, False)
            data, failures = with_exact_times(wrapped, next(in_milliseconds), far, footer.file.name)
            if failures:
                size = group.stored * data.num_rows // group.rows
                yield Batch(data, footer.file.name, first_row, failures, size=size)
            else:
                yield from _batches(footer, data, first_row, group.stored / group.rows)


def _checked(footer: Footer, group: Group, pieces: Iterable[Piece]) -> Iterator[Batch]:
    for first_row, data, to_check in pieces:
        if to_check:
            check_sound(data, to_check, footer.file.name, first_row)
        yield from _batches(footer, data, first_row, group.stored / group.rows)


def _read_run(footer: Footer, source: OpenFile, run: list[Group]) -> Iterator[Batch]:
    """Group by group: given several, Arrow lets a damaged one's surplus values push those of the next out of place."""
    with footer.file.reading(place_of(run[0])):
        stream = source.arrow
        if footer.file.is_remote:  # One request then fetches the whole run, or nearly.
            ahead = min(sum(group.stored for group in run), _BUFFERED_BYTES) + io.DEFAULT_BUFFER_SIZE
            stream = pa.PythonFile(io.BufferedReader(footer.file.open(), ahead), "r")
        dictionaries = {leaf for group in run for leaf in group.dictionaries}
        reader = open_reader(stream, metadata=footer.metadata, read_dictionary=dictionaries)
    pieces = [piece.data for group in run for piece in _by_arrow(footer, source, group, reader=reader)]
    first_row = run[0].first_row
    for data in pieces:
        check_sound(data, footer.layout.to_check, footer.file.name, first_row)
        first_row += data.num_rows
    first_row = run[0].first_row
    for data in sizing.joined(pieces):
        yield from _batches(footer, data, first_row, run[0].stored / run[0].rows)
        first_row += data.num_rows


def _batches(footer: Footer, data: pa.RecordBatch, first_row: int, row_size: float) -> Iterator[Batch]:
    for piece in sizing.sliced(data, sizing.decodable_rows(data, footer.layout.to_check)):
        yield Batch(piece, footer.file.name, first_row, size=round(piece.num_rows * row_size))
        first_row += piece.num_rows
