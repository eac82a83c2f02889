"""Values of image domains."""

import struct
import zlib

import pyarrow as pa

from tfmeta.inference.generate import pools
from tfmeta.inference.generate.pools import Pool
from tfmeta.schema.bounds import UNBOUNDED
from tfmeta.schema.domains import ImageValues

_USUAL_COUNT = 64


def image_pool(domain: ImageValues, count: int, holds_bytes: bool) -> tuple[Pool, bool]:
    """Distinct images, and whether they can be decoded. Where no PNG fits, they are text with a BMP's signature."""
    limit = UNBOUNDED if domain.max_image_byte_size is None else domain.max_image_byte_size
    count = max(count, _USUAL_COUNT)
    for side in (8, 1) if holds_bytes else ():
        images = [_png(side, number) for number in range(count)]
        if max(map(len, images)) <= limit:
            return pools.listed(pa.array(images, pa.binary())), True
    signed = ["BM", *(f"BM{number:x}" for number in range(count))]
    return pools.listed(pools.texts([text for text in signed if len(text) <= limit] or ["BM"[:limit]])), False


def _png(side: int, number: int) -> bytes:
    """A square of one colour, which differs for each number below 2^24."""
    colour = (number * 0x9E3779 % 2**24).to_bytes(3)
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    # Stored and not compressed, so that the bytes do not depend on the zlib at hand.
    pixels = zlib.compress((b"\0" + colour * side) * side, 0)
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", pixels) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)
