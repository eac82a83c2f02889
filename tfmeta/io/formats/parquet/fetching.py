"""A file in a store, fetched a few row groups at a time as a file in memory, which can be read twice for nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pyarrow as pa

from tfmeta._native.joining import FooterCutter
from tfmeta.concurrency import ordered_map
from tfmeta.errors import ReadError
from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.formats.parquet import RowGroupReader
from tfmeta.io.formats.parquet.decoding import place_of
from tfmeta.io.formats.parquet.footer import Footer, Group
from tfmeta.io.formats.parquet.joining import groups_stand_alone
from tfmeta.io.formats.parquet.reading import is_long
from tfmeta.io.request import ReadRequest

_MAGIC = b"PAR1"
_TAIL_BYTES = 8  # The footer's length, and the magic number.
_MOST_BYTES = 160 << 20  # Spark's row groups have about 128 MB. Larger ones are streamed.
_REQUEST_BYTES = 8 << 20
_REQUESTS_AT_ONCE = 4
_OVERHANG = 100  # Arrow reads so far past a chunk, if an old version of parquet-mr understated its size.

# Cuts row groups into runs, with each long group by itself.
Stretches = Callable[[Footer, Sequence[Group]], Iterable[Sequence[Group]]]


class FetchingReader(RowGroupReader):
    """Fetches each of the `stretches` once, and has the reader that `open_part` gives read it from memory."""

    def __init__(
        self,
        file: InputFile,
        request: ReadRequest,
        open_part: Callable[[InputFile], RowGroupReader],
        stretches: Stretches,
    ) -> None:
        super().__init__(file, request)
        self._open_part, self._stretches = open_part, stretches
        with file.reading("the Parquet footer"):
            # Fetched again, since pyarrow crashes if it is asked to write the footer of a file with encrypted columns.
            stored, length = self.source.arrow, self.footer.metadata.serialized_size + _TAIL_BYTES
            self._cutter = FooterCutter(stored.read_at(length, stored.size() - length), file.size)

    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        if not (self._cutter.spans and groups_stand_alone(self.footer)):
            yield from super().blocks(groups)
            return
        for stretch in self._stretches(self.footer, groups):
            if len(self._span(stretch)) > min(_MOST_BYTES, self._room_for(stretch)):
                yield from super().blocks(stretch)
            elif is_long(self.footer, stretch[0]):
                yield from self._fetched_blocks(stretch)
            else:
                yield partial(self._batches, stretch)

    def _span(self, stretch: Sequence[Group]) -> range:
        starts, stops = zip(*(self._cutter.spans[group.index] for group in stretch), strict=True)
        return range(min(starts), min(max(stops) + _OVERHANG, self.footer.file.size))

    def _room_for(self, stretch: Sequence[Group]) -> int:
        """Row groups that are out of order would be fetched with all that lies between them."""
        spans = (self._cutter.spans[group.index] for group in stretch)
        return 2 * sum(stop - start for start, stop in spans) + _REQUEST_BYTES

    def _batches(self, stretch: Sequence[Group]) -> Iterator[Batch]:
        for block in self._fetched_blocks(stretch):
            yield from block()

    def _fetched_blocks(self, stretch: Sequence[Group]) -> Iterator[Block]:
        part = self._fetched(stretch)
        with self._errors_of_the_file(stretch):
            reader = self._open_part(part)
            pairs = zip(reader.footer.groups(0, None), stretch, strict=True)
            groups = [replace(own, first_row=placed.first_row, stored=placed.stored) for own, placed in pairs]
            for block in reader.blocks(groups):
                yield partial(self._batches_of, block, stretch)

    def _batches_of(self, block: Block, stretch: Sequence[Group]) -> Iterator[Batch]:
        with self._errors_of_the_file(stretch):
            yield from block()

    @contextmanager
    def _errors_of_the_file(self, stretch: Sequence[Group]) -> Iterator[None]:
        """A part numbers its row groups from 0, so damage is found again in the file itself."""
        try:
            yield
        except ReadError:
            for block in super().blocks(stretch):
                for _ in block():
                    pass
            raise

    def _fetched(self, stretch: Sequence[Group]) -> InputFile:
        file, span, place = self.footer.file, self._span(stretch), place_of(stretch[0])
        shift = len(_MAGIC) - span.start
        ending = self._cutter.ending_for([group.index for group in stretch], shift)
        content = pa.allocate_buffer(span.stop + shift + len(ending))
        memory = memoryview(content).cast("B")
        memory[: len(_MAGIC)], memory[span.stop + shift :] = _MAGIC, ending

        def fetch(start: int) -> None:
            stop = min(start + _REQUEST_BYTES, span.stop)
            piece = self.source.arrow.get_stream(start, stop - start)
            if piece.readinto(memory[start + shift : stop + shift]) != stop - start:
                raise ReadError(f"{file.name}: {place} ends early, so the file changed while it was read")

        with file.reading(place):
            list(ordered_map(fetch, span[::_REQUEST_BYTES], threads=_REQUESTS_AT_ONCE))
        return InputFile(file.location, content.size, content=content)
