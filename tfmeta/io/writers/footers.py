"""Moves the row groups of a Parquet footer to another place in a file.

Arrow encodes one file on one thread. So each row group is encoded as a file of its own, on any thread, and only its
offsets are changed when it joins the others. The footer is in Thrift's compact protocol.
"""

from collections.abc import Mapping
from typing import TypeAlias

# For each field number of a struct: what to add to that integer, or the same for the structs within the field.
_Changes: TypeAlias = Mapping[int, "int | _Changes"]

_STOP, _TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(13)
_LONG_LIST = 15
_LAST_ORDINAL = 2**15 - 1


def moved(footer: bytes, distance: int, earlier_groups: int) -> bytes:
    """A FileMetaData whose pages lie `distance` bytes further on, after some other row groups.

    It must have no page index and no Bloom filter. The numbers are those of the fields in parquet.thrift.
    """
    column_metadata = {9: distance, 11: distance}  # data_page_offset, dictionary_page_offset
    column_chunk: _Changes = {2: distance, 3: column_metadata}  # file_offset, meta_data
    ordinal = min(earlier_groups, _LAST_ORDINAL)
    row_group: _Changes = {1: column_chunk, 5: distance, 7: ordinal}  # columns, file_offset, ordinal
    editor = _FooterRewriter(footer)
    editor.struct({4: row_group})  # row_groups
    return editor.result()


class _FooterRewriter:
    """Walks a message once, and replaces some of its integers."""

    def __init__(self, message: bytes) -> None:
        self._message, self._position = message, 0
        self._pieces: list[bytes] = []
        self._copied = 0

    def result(self) -> bytes:
        return b"".join([*self._pieces, self._message[self._copied :]])

    def struct(self, changes: _Changes) -> None:
        number = 0
        while (header := self._byte()) != _STOP:
            step, kind = divmod(header, 16)
            number = number + step if step else self._varint() >> 1
            change = changes.get(number, {})
            if isinstance(change, int):
                self._add(change, keep_zero=kind == _I64)
            elif kind not in (_TRUE, _FALSE):  # A field's boolean is in its header.
                self._value(kind, change)

    def _value(self, kind: int, changes: _Changes) -> None:
        if kind in (_I16, _I32, _I64):
            self._varint()
        elif kind == _STRUCT:
            self.struct(changes)
        elif kind == _BINARY:
            size = self._varint()
            self._position += size
        elif kind in (_LIST, _SET):
            size, item = divmod(self._byte(), 16)
            for _ in range(self._varint() if size == _LONG_LIST else size):
                self._value(item, changes)
        elif kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
            self._position += 8 if kind == _DOUBLE else 1
        else:
            raise AssertionError(f"Parquet's footer has no Thrift type {kind}")

    def _add(self, amount: int, keep_zero: bool) -> None:
        """The integer is not negative, so it is stored doubled. An offset of 0 means that there is none."""
        start, doubled = self._position, self._varint()
        if doubled or not keep_zero:
            self._pieces += [self._message[self._copied : start], _as_varint(doubled + 2 * amount)]
            self._copied = self._position

    def _byte(self) -> int:
        self._position += 1
        return self._message[self._position - 1]

    def _varint(self) -> int:
        number = shift = 0
        while (byte := self._byte()) > 127:
            number |= (byte & 127) << shift
            shift += 7
        return number | byte << shift


def _as_varint(number: int) -> bytes:
    groups = bytearray()
    while number > 127:
        groups.append(number & 127 | 128)
        number >>= 7
    return bytes([*groups, number])
