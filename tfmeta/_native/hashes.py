"""MurmurHash3 and FarmHash's Fingerprint64 in plain Python: the twins of src/transforms/hashes.cpp."""

_MASK32, _MASK64 = 2**32 - 1, 2**64 - 1
_PRIME0, _PRIME1, _PRIME2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F


def murmur3(word: bytes) -> int:
    """For x86, 32 bits, with seed 0."""
    whole, state = len(word) // 4 * 4, 0
    for start in range(0, whole, 4):
        state = _left32(state ^ _scrambled(word[start : start + 4]), 13) * 5 + 0xE6546B64
    state = (state ^ _scrambled(word[whole:]) ^ len(word)) & _MASK32
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        state = (state ^ state >> shift) * factor & _MASK32
    return state ^ state >> 16


def _left32(number: int, bits: int) -> int:
    number &= _MASK32
    return (number << bits | number >> 32 - bits) & _MASK32


def _scrambled(block: bytes) -> int:
    return _left32(int.from_bytes(block, "little") * 0xCC9E2D51, 15) * 0x1B873593


def fingerprint64(word: bytes) -> int:
    """Sums and products may grow past 64 bits here: whatever shifts to the right cuts them first."""
    if len(word) <= 16:
        return _up_to_16(word) & _MASK64
    return _up_to_64(word) if len(word) <= 64 else _past_64(word)


def _load(word: bytes, start: int, size: int = 8) -> int:
    return int.from_bytes(word[start : start + size], "little")


def _right64(number: int, bits: int) -> int:
    number &= _MASK64
    return (number >> bits | number << 64 - bits) & _MASK64


def _folded(number: int) -> int:
    number &= _MASK64
    return number ^ number >> 47


def _combined(first: int, second: int, factor: int) -> int:
    return _folded((second ^ _folded((first ^ second) * factor)) * factor) * factor & _MASK64


def _up_to_16(word: bytes) -> int:
    size = len(word)
    factor = _PRIME2 + 2 * size
    if size >= 8:
        head, tail = _load(word, 0) + _PRIME2, _load(word, size - 8)
        return _combined(_right64(tail, 37) * factor + head, (_right64(head, 25) + tail) * factor, factor)
    if size >= 4:
        return _combined(size + (_load(word, 0, 4) << 3), _load(word, size - 4, 4), factor)
    if size == 0:
        return _PRIME2
    front, back = word[0] + (word[size // 2] << 8), size + (word[-1] << 2)
    return _folded(front * _PRIME2 ^ back * _PRIME0) * _PRIME2


def _up_to_64(word: bytes) -> int:
    size = len(word)
    factor = _PRIME2 + 2 * size
    first, second = _load(word, 0) * (_PRIME1 if size <= 32 else _PRIME2), _load(word, 8)
    last = _load(word, size - 8) * factor
    ends = _right64(first + second, 43) + _right64(last, 30) + _load(word, size - 16) * _PRIME2
    outer = _combined(ends, first + _right64(second + _PRIME2, 18) + last, factor)
    if size <= 32:
        return outer
    third, fourth = _load(word, 16) * factor, _load(word, 24)
    fifth, sixth = (ends + _load(word, size - 32)) * factor, (outer + _load(word, size - 24)) * factor
    middles = _right64(third + fourth, 43) + _right64(fifth, 30) + sixth
    return _combined(middles, third + _right64(fourth + first, 18) + fifth, factor)


def _absorbed(block: bytes, first: int, second: int) -> list[int]:
    """Takes 32 bytes into two seeds."""
    start, last = first + _load(block, 0), _load(block, 24)
    total = start + _load(block, 8) + _load(block, 16)
    return [(total + last) & _MASK64, (_right64(second + start + last, 21) + _right64(total, 44) + start) & _MASK64]


def _past_64(word: bytes) -> int:
    """The names of the state are those of the definition."""
    x, y = 81 * _PRIME2 + _load(word, 0), 81 * _PRIME1 + 113
    z, v, w = _folded(y * _PRIME2 + 113) * _PRIME2, [0, 0], [0, 0]
    factor, weight = _PRIME1, 1
    for start in range(0, len(word), 64):
        block = word[start : start + 64]
        if start + 64 >= len(word):
            block, factor, weight = word[-64:], _PRIME1 + ((z & 0xFF) << 1), 9
            w[0] += (len(word) - 1) % 64
            v[0] += w[0]
            w[0] += v[0]
        x = _right64(x + y + v[0] + _load(block, 8), 37) * factor ^ w[1] * weight
        y = _right64(y + v[1] + _load(block, 48), 42) * factor + v[0] * weight + _load(block, 40)
        z = _right64(z + w[0], 33) * factor
        v, w = _absorbed(block, v[1] * factor, x + w[0]), _absorbed(block[32:], z + w[1], y + _load(block, 16))
        x, z = z, x
    first = _combined(v[0], w[0], factor) + _folded(y) * _PRIME0 + z
    return _combined(first, _combined(v[1], w[1], factor) + x, factor)
