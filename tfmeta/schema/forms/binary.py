"""Binary protobuf. Its decoder keeps unknown fields without a word, so they are searched for here."""

from collections.abc import Iterator
from typing import Any

from google.protobuf import unknown_fields
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from tfmeta.schema.forms import fields
from tfmeta.schema.forms.fields import Misread, Remarks

_FOREIGN_NUMBERS = {("Schema", 7): "generate_legacy_feature_spec"}


def read(content: bytes, message: Message) -> Remarks:
    """Fill `message`. Raises Misread."""
    try:
        message.ParseFromString(content)
    except (DecodeError, RecursionError, UnicodeDecodeError):
        raise Misread(
            f"this is neither text nor a whole binary {message.DESCRIPTOR.name}: "
            f"it is cut short, damaged, nested more than {fields.MAX_DEPTH} deep, or another kind of file"
        ) from None
    notices = []
    message.DiscardUnknownFields()
    if message.ByteSize() != len(content):  # Something was discarded, or the content is not in its shortest form.
        whole = type(message).FromString(content)
        notices = [_excuse(place, part.DESCRIPTOR, number) for place, part, number in _unknown(whole)]
    if message.DESCRIPTOR.name == "Schema":
        _check_text(message)
    return Remarks(notices, [])


def has_unknown_fields(message: Message) -> bool:
    known = type(message)()
    known.CopyFrom(message)
    known.DiscardUnknownFields()
    return known.ByteSize() != message.ByteSize()


def _unknown(message: Message) -> Iterator[tuple[str, Message, int]]:
    if has_unknown_fields(message):
        for place, part in fields.parts(message, message.DESCRIPTOR.name):
            found: Any = unknown_fields.UnknownFieldSet(part)
            yield from ((place, part, field.field_number) for field in found)


def _excuse(place: str, descriptor: Any, number: int) -> str:
    """The notice for an unknown field that does no harm. Any other might be a constraint, and is an error."""
    from google.protobuf import descriptor_pb2  # Slow to import, and only an unknown field needs it.

    if notice := fields.foreign_notice(descriptor, _FOREIGN_NUMBERS.get((descriptor.name, number), "")):
        return notice
    definition = descriptor_pb2.DescriptorProto()
    descriptor.CopyToProto(definition)
    if any(span.start <= number < span.end for span in definition.reserved_range):
        return f"ignored field number {number} of {descriptor.name}, which the public proto no longer has"
    if number in descriptor.fields_by_number:
        what = f"a value that {descriptor.fields_by_number[number].name} cannot have"
    else:
        what = f"field number {number}, which {descriptor.name} does not have"
    raise Misread(f"{place} holds {what}; it is damaged, or comes from a later tensorflow-metadata than tfmeta knows")


def _check_text(message: Message) -> None:
    """Refuse strings that are not UTF-8, which proto2's decoder lets through as bytes."""
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in fields.items(field, value):
                _check_text(child)
        elif field.type == FieldDescriptor.TYPE_STRING and bytes in map(type, fields.items(field, value)):
            raise Misread(f"the {field.name} of a {message.DESCRIPTOR.name} is not UTF-8 text")
