"""Recognising a file of statistics, which has no rows, by its first bytes."""

import re
from typing import Literal

Form = Literal["binary", "text", "json", "tfrecord"]

_HEAD_BYTES = 4096
_TEXT = rb"(\xef\xbb\xbf)?(\s|#[^\n]*\n)*datasets\s*(:\s*)?[{<\[]"
_JSON = rb'(\xef\xbb\xbf)?\s*\{\s*"datasets"\s*:\s*\[\s*\{(?s:.*)"(numExamples|num_examples|commonStats|common_stats)"'
_RECORD_HEADER_BYTES = 12
_FIELD_ONE = b"\x0a"
_AFTER_THE_NAME = (b"\x10", b"\x1a", b"\x21")  # The tags of num_examples, features and weighted_num_examples.


def statistics_form(head: bytes) -> Form | None:
    """The form of the statistics that start with these bytes, if they are statistics."""
    head = head[:_HEAD_BYTES]
    if re.match(_TEXT, head):
        return "text"
    if re.match(_JSON, head):
        return "json"
    if head[5:8] == bytes(3) and _opens_a_data_set(head[_RECORD_HEADER_BYTES:]):
        return "tfrecord"
    return "binary" if head == b"\x0a\x00" or _opens_a_data_set(head) else None


def _opens_a_data_set(head: bytes) -> bool:
    """An Example opens in the same way, but all that it holds has field number 1."""
    if head[:1] != _FIELD_ONE:
        return False
    size, start = _varint(head, 1)
    position = start
    if head[position : position + 1] == _FIELD_ONE:
        name_size, position = _varint(head, position + 1)
        position += name_size
    return position < start + size and head[position : position + 1] in _AFTER_THE_NAME


def _varint(head: bytes, position: int) -> tuple[int, int]:
    """A varint's value, and the position after it."""
    value = 0
    for index, byte in enumerate(head[position : position + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, position + index + 1
    return 0, len(head)
