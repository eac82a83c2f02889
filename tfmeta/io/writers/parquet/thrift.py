"""Thrift's compact protocol, as far as the footers and page headers that we and Arrow write use it."""

from typing import Any, TypeAlias

STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(13)
_LONG_LIST = 15
_FIXED_SIZES = {BYTE: 1, DOUBLE: 8}

# For each field's number, its type and its value. A list is its items' type and its items. A flag is only its type.
Struct: TypeAlias = dict[int, tuple[int, Any]]


def encode(struct: Struct) -> bytes:
    message = bytearray()
    _put(message, STRUCT, struct)
    return bytes(message)


def decode(message: bytes) -> Struct:
    return _Decoder(message).struct()


def items(struct: Struct, number: int) -> list[Any]:
    """Those of a field that is a list."""
    return list(struct[number][1][1])


def _put(message: bytearray, kind: int, value: Any) -> None:
    if I16 <= kind <= I64:
        _put_varint(message, value << 1 ^ value >> 63)
    elif kind == BINARY:
        _put_varint(message, len(value))
        message += value
    elif kind == LIST:
        item_kind, values = value
        message.append(min(len(values), _LONG_LIST) << 4 | item_kind)
        if len(values) >= _LONG_LIST:
            _put_varint(message, len(values))
        for item in values:
            _put(message, item_kind, item)
    elif isinstance(value, bytes):  # Encoded already.
        message += value
    elif kind == STRUCT:
        _put_fields(message, value)


def _put_fields(message: bytearray, struct: Struct) -> None:
    last = 0
    for number, (kind, value) in sorted(struct.items()):
        if number - last < 16:
            message.append(number - last << 4 | kind)
        else:
            message.append(kind)
            _put(message, I16, number)
        _put(message, kind, value)
        last = number
    message.append(STOP)


def _put_varint(message: bytearray, number: int) -> None:
    while number > 127:
        message.append(number & 127 | 128)
        number >>= 7
    message.append(number)


class _Decoder:
    def __init__(self, message: bytes) -> None:
        self._message, self._position = message, 0

    def struct(self) -> Struct:
        fields: Struct = {}
        number = 0
        while (header := self._byte()) != STOP:
            step, kind = divmod(header, 16)
            number = number + step if step else self._value(I16)
            fields[number] = kind, None if kind in (TRUE, FALSE) else self._value(kind)
        return fields

    def _value(self, kind: int) -> Any:
        if I16 <= kind <= I64:
            zigzag = self._varint()
            return zigzag >> 1 ^ -(zigzag & 1)
        if kind == STRUCT:
            return self.struct()
        if kind == LIST:
            size, item_kind = divmod(self._byte(), 16)
            return item_kind, [self._value(item_kind) for _ in range(self._varint() if size == _LONG_LIST else size)]
        size = self._varint() if kind == BINARY else _FIXED_SIZES[kind]
        self._position += size
        return self._message[self._position - size : self._position]

    def _byte(self) -> int:
        self._position += 1
        return self._message[self._position - 1]

    def _varint(self) -> int:
        number = shift = 0
        while (byte := self._byte()) > 127:
            number |= (byte & 127) << shift
            shift += 7
        return number | byte << shift
