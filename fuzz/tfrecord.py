"""The native TFRecord kernels against their fallbacks, on odd but legal records and on damaged ones."""

import time
from collections.abc import Callable
from random import Random
from typing import Any

import google.protobuf
import numpy as np

from fuzz.mutation import mutate
from tests.tfrecord.wire import field, framed, header, varint
from tfmeta._native import core, crc, tfrecord

# Earlier releases let through some records that no writer makes, such as a length padded to more than five bytes.
ORACLE_IS_STRICT = int(google.protobuf.__version__.split(".")[0]) >= 7

_NAMES = ["", "a", "b", "ab", "a\0", "é", "\U0010ffff", "longer name", "longer name!", "n" * 130]
_NOT_UTF8 = [b"\xff", b"\xc0\x80", b"\xe0\x9f\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xf0\x90\x80", b"\xc3a"]
_NUMBERS = [0, 1, 127, 128, 2**31, 2**32, 2**56, 2**63 - 1, -1, -(2**63)]
_TOKENS = [
    *(bytes([tag]) for tag in range(32)),
    *(b"\x80" * count + last for count in (4, 5, 9, 10) for last in (b"\0", b"\x01", b"\x7f")),
    *map(varint, _NUMBERS),
    *_NOT_UTF8,
]


class Records:
    """Serialized records in every spelling that protobuf allows. Each part is damaged with the given chance."""

    def __init__(self, random: Random, damage: float) -> None:
        self.random, self.damage = random, damage
        self.names = [name.encode() for name in random.sample(_NAMES, 4)]

    def record(self) -> bytes:
        return self.message(self.context, self.feature_lists)

    def usual(self) -> bytes:
        """Mostly as real writers spell them: the same keys in every record, each with one short value."""
        if self.random.random() < 0.03:
            return self.record()
        names = self.names if self.random.random() < 0.9 else self.random.choices(self.names, k=3)
        record = self.field(1, b"".join(field(1, field(1, name) + field(2, self.lone(name))) for name in names))
        return mutate(record, self.random, _TOKENS) if self.random.random() < self.damage else record

    def lone(self, name: bytes) -> bytes:
        random, kind = self.random, len(name) % 3 + 1
        if random.random() < 0.05:
            return random.choice([b"", self.feature(kind)])
        number = varint(random.getrandbits(random.choice([56, 56, 56, 63])) >> random.randrange(56))
        return field(kind, field(1, [random.randbytes(random.randrange(20)), random.randbytes(4), number][kind - 1]))

    def context(self) -> bytes:
        return self.field(1, self.message(lambda: self.entry(self.feature), most=5))

    def feature_lists(self) -> bytes:
        return self.field(2, self.message(lambda: self.entry(self.steps)))

    def steps(self, usual: int) -> bytes:
        return self.message(lambda: self.field(1, self.feature(usual)))

    def entry(self, value: Callable[[int], bytes]) -> bytes:
        name = self.random.choice(_NOT_UTF8 if self.random.random() < self.damage else self.names)
        parts = [lambda: self.field(1, name), lambda: self.field(2, value(len(name) % 3 + 1))]
        plain = self.random.random() < 0.7
        return self.field(1, b"".join(part() for part in parts) if plain else self.message(*parts))

    def feature(self, usual: int) -> bytes:
        return self.message(lambda: self.values(usual if self.random.random() < 0.9 else self.random.randint(1, 3)))

    def values(self, kind: int) -> bytes:
        random, count = self.random, self.random.choice([0, 1, 1, 1, 2, 20])
        spellings = {
            1: [lambda: self.field(1, random.randbytes(count * random.choice([1, 4, 7])))],
            2: [lambda: self.field(1, random.randbytes(4 * count)), lambda: b"\x0d" + random.randbytes(4)],
            3: [lambda: self.field(1, b"".join(self.number() for _ in range(count))), lambda: b"\x08" + self.number()],
        }
        return self.field(kind, self.message(*spellings[kind]))

    def number(self) -> bytes:
        return self.padded(varint(self.random.choice(_NUMBERS)))

    def message(self, *parts: Callable[[], bytes], most: int = 3) -> bytes:
        count = self.random.choice([1, self.random.randint(0, most)])
        body = b"".join(
            self.random.choice(parts)() if self.random.random() < 0.93 else self.unknown() for _ in range(count)
        )
        return mutate(body, self.random, _TOKENS) if self.random.random() < self.damage else body

    def field(self, number: int, body: bytes) -> bytes:
        return self.padded(varint(number << 3 | 2)) + self.padded(varint(len(body))) + body

    def padded(self, number: bytes) -> bytes:
        """Now and then in more bytes than it needs, and with damage in more than are allowed."""
        extra = self.random.randint(1, 10 if self.damage else 3)
        if self.random.random() > 0.01 or (not self.damage and len(number) > 2):
            return number
        return number[:-1] + bytes([number[-1] | 128]) + b"\x80" * (extra - 1) + b"\0"

    def unknown(self) -> bytes:
        tag, random = self.random.choice([1, 2, 3, 4, 16, 2**29 - 1]) << 3, self.random
        match random.randrange(5):
            case 0:
                return varint(tag) + self.number()
            case 1:
                return varint(tag | 1) + random.randbytes(8)
            case 2:
                return field(random.choice([4, 16]), random.randbytes(3))
            case 3:
                return varint(tag | 5) + random.randbytes(4)
        depth = random.choice([1, 1, 2, random.randint(93, 102) if self.damage else 3])
        return varint(tag | 3) * depth + self.message(self.unknown, most=1) + varint(tag | 4) * depth


def run(seconds: float, seed: int) -> int:
    """The seconds are those of the CPU, so that a busy machine tries no fewer inputs."""
    assert ORACLE_IS_STRICT, "the oracle needs protobuf 7 or later"
    deadline, tried = time.process_time() + seconds, 0
    while time.process_time() < deadline:
        tried += check(Random(f"{seed}/{tried}"))
    return tried


def check(random: Random) -> int:
    """Try one file, and say how many records it held."""
    records = Records(random, random.choice([0, 0.005, 0.02, 0.1]))
    if random.random() < 0.7:
        payloads = [records.record() for _ in range(random.choice([1, 3, 9, 40]))]
    else:
        payloads = [records.usual() for _ in range(random.choice([3, 40, 150]))]
    _check_decoding(payloads, records.names, random)
    _check_container(mutate(framed(*payloads[:3]), random, [header(number % 2**64) for number in _NUMBERS]), random)
    return len(payloads)


def _check_decoding(payloads: list[bytes], names: list[bytes], random: Random) -> None:
    # The decoder leaves checksums to its caller. An array of its own lets the sanitizer see a read past the end.
    data = np.frombuffer(b"".join(bytes(12) + payload + bytes(4) for payload in payloads), np.uint8).copy()
    offsets = np.cumsum([0, *(len(payload) + 16 for payload in payloads)])
    kinds = {(random.random() < 0.5, name.decode()): random.randrange(4) for name in names if random.random() < 0.5}
    options = kinds, random.random() < 0.8, random.choice([3, 100, 100, 100]), random.choice([20, 10**6, 10**6])
    scattered = [name.decode() for name in names if random.random() < 0.3]
    options += (tfrecord.Scattering(scattered, random.random() < 0.7),)
    native = _plain(tfrecord.decode_examples(data, offsets, *options))
    fallback = _plain(tfrecord.fallback_decode_examples(data, offsets, *options))
    assert native == fallback, f"records {payloads!r} with {options!r}:\n  native {native}\nfallback {fallback}"
    first_rows = tfrecord.first_rows(data, offsets, 100)
    assert first_rows == tfrecord.fallback_first_rows(data, offsets, 100), f"keys of {payloads!r}"


def _plain(examples: tfrecord.Examples) -> str:
    """As text, in which NaN equals NaN."""
    if examples.columns is None or examples.malformed is None:
        return f"too many columns after {examples.rows} rows"
    columns = [
        (
            (key, own.kind, _values(own.array), _values(tfrecord.in_all_rows(own, examples.rows))),
            [(found, rows.tolist(), _values(lists)) for found, rows, lists in own.misfits],
        )
        for key, own in sorted(examples.columns.items())
    ]
    return repr((examples.rows, examples.malformed.tolist(), columns))


def _values(array: Any) -> tuple[str, list[Any]]:
    array.validate(full=True)
    return str(array.type), array.to_pylist()


def _check_container(content: bytes, random: Random) -> None:
    data = np.frombuffer(content, np.uint8).copy()
    offsets = tfrecord.record_offsets(data)
    assert offsets.tolist() == tfrecord.fallback_record_offsets(data).tolist(), f"file {content!r}"
    assert tfrecord.count_intact(data, offsets) == tfrecord.fallback_count_intact(data, offsets), f"file {content!r}"
    starts, ends = np.sort([[random.randint(0, len(data)) for _ in range(4)] for _ in range(2)], axis=0)
    expected = crc.fallback_masked_crcs(data, starts, ends).tolist()
    for portable in (False, True):
        assert core.masked_crcs(data, starts, ends, portable).tolist() == expected, f"{starts}:{ends} of {content!r}"
