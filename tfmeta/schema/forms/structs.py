"""google.protobuf.Struct as plain Python values, with the order of its keys kept.

Merlin packs a Struct into most features. Protobuf's maps forget their order, so a Struct that went through
them would come back as other bytes, and the schema would no longer equal itself. That is why
`json_format` does not read or write these.
"""

from typing import Any

from google.protobuf import empty_pb2, struct_pb2, unknown_fields

URL = "type.googleapis.com/google.protobuf.Struct"


def encode(members: dict[str, Any]) -> bytes:
    return b"".join(_framed(1, _framed(1, key.encode()) + _framed(2, _encode_value(v))) for key, v in members.items())


def decode(content: bytes) -> dict[str, Any]:
    pairs = (_payloads(pair) for pair in _payloads(content))
    return {key.decode(): _decode_value(value) for key, value in pairs}


def _encode_value(value: object) -> bytes:
    if isinstance(value, dict):
        return _framed(struct_pb2.Value.STRUCT_VALUE_FIELD_NUMBER, encode(value))
    if isinstance(value, list):
        items = b"".join(_framed(1, _encode_value(item)) for item in value)
        return _framed(struct_pb2.Value.LIST_VALUE_FIELD_NUMBER, items)
    holder = struct_pb2.ListValue()
    holder.append(value)  # type: ignore[arg-type]
    return holder.values[0].SerializeToString()


def _decode_value(content: bytes) -> object:
    value = struct_pb2.Value.FromString(content)
    if value.HasField("struct_value"):
        return decode(_payloads(content)[0])
    if value.HasField("list_value"):
        return [_decode_value(item) for item in _payloads(_payloads(content)[0])]
    return struct_pb2.ListValue(values=[value])[0]


def _framed(number: int, payload: bytes) -> bytes:
    """A length-delimited field: its tag, its length as a varint, and its payload."""
    head, length = bytearray([number << 3 | 2]), len(payload)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + payload


def _payloads(content: bytes) -> list[bytes]:
    """The payloads of a message's length-delimited fields, in the order in which they stand."""
    found: Any = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(content))
    return [field.data for field in found if isinstance(field.data, bytes)]
