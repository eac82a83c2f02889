"""Whether a chunk of strings is best decoded as dictionary codes.

Writers give a dictionary up once it is large, and store the remaining strings plainly. Asked for codes, Arrow then
hashes every one of those, which takes three times as long as decoding them.
"""

import re
from typing import Any

from tfmeta.io.files import InputFile
from tfmeta.io.formats.parquet.layout import CODE_BYTES

_SHORT_WORD = 32  # In bytes, with the four of its length.
_LARGE_DICTIONARY = 1 << 19
_HEADER_BYTES = 32
_INT32 = rb"\x15([\x80-\xff]{0,4}[\x00-\x7f])"
# A dictionary page's header, in Thrift's compact protocol: its type, two sizes, perhaps a checksum, and its count.
_HEADER = re.compile(rb"\x15\x04" + _INT32 + _INT32 + b"(?:" + _INT32 + rb"\x3c|\x4c)" + _INT32)


def holds_codes(chunk: Any) -> bool:
    """Whether a chunk's data pages are stored in no more bytes than codes would take."""
    if not chunk.has_dictionary_page:  # Some writers leave its offset out.
        return any(encoding.endswith("_DICTIONARY") for encoding in chunk.encodings)
    data_pages = chunk.total_compressed_size - (chunk.data_page_offset - chunk.dictionary_page_offset)
    return bool(data_pages <= CODE_BYTES * chunk.num_values + 1024)


def gave_up_short_words(chunk: Any, file: InputFile) -> bool:
    """Whether a chunk that compresses as well as codes has many plain strings, after a dictionary of short ones."""
    beyond_codes = chunk.total_uncompressed_size - CODE_BYTES * chunk.num_values
    if beyond_codes < 2 * _LARGE_DICTIONARY or (dictionary := _dictionary_of(chunk, file)) is None:
        return False
    size, words = dictionary
    is_mostly_plain = beyond_codes > 2 * size or not _repeats(chunk, size, words)
    return bool(_LARGE_DICTIONARY <= size <= _SHORT_WORD * words and is_mostly_plain)


def may_repeat_words(chunk: Any, file: InputFile) -> bool:
    """Whether a chunk is clearly smaller than it would be if each value were a word of its own."""
    return (dictionary := _dictionary_of(chunk, file)) is not None and _repeats(chunk, *dictionary)


def _repeats(chunk: Any, size: int, words: int) -> bool:
    return bool(chunk.total_uncompressed_size * words < 0.9 * size * chunk.num_values)


def _dictionary_of(chunk: Any, file: InputFile) -> tuple[int, int] | None:
    """The bytes and words of a chunk's dictionary, which only its own header tells. A store is spared that request."""
    if not chunk.has_dictionary_page or file.is_remote:
        return None
    if not 0 <= chunk.dictionary_page_offset <= file.size - _HEADER_BYTES:
        return None
    with file.open() as source:
        header = _HEADER.match(source.read_at(_HEADER_BYTES, chunk.dictionary_page_offset))
    return None if header is None else (_integer(header[1]), _integer(header[4]))


def _integer(varint: bytes) -> int:
    """One that is not negative, which Thrift stores doubled."""
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(varint)) >> 1
