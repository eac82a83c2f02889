"""Text protobuf, to a message and back."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf import text_encoding, text_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from tfmeta.schema.forms import fields, rounding, syntax
from tfmeta.schema.forms.escapes import unescaped
from tfmeta.schema.forms.fields import Field, Misread, Remarks, RoundedBound, Trail
from tfmeta.schema.forms.syntax import Block, TextField

INDENT = "  "


def read(text: str, message: Message) -> Remarks:
    """Fill `message`. Raises Misread."""
    reader = _TextMessageParser(text)
    reader.fill(message, syntax.parse(text), ())
    return reader.remarks


class _TextMessageParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.remarks = Remarks([], [])

    def fill(self, message: Message, block: Block, trail: Trail | None) -> None:
        """`trail` leads to the message. It is None inside maps and payloads, which hold no bound of the schema."""
        descriptor: Any = message.DESCRIPTOR
        by_name = descriptor.fields_by_name
        seen: set[str] = set()
        for entry in block.entries:
            try:
                if entry.name[0] != "[" and entry.name in by_name:
                    self._set(message, by_name[entry.name], entry, seen, _further(trail, entry.name))
                elif entry.name[0] == "[" and descriptor.full_name == fields.ANY:
                    self._expand(message, entry, block)
                elif notice := fields.foreign_notice(descriptor, entry.name):
                    self.remarks.notices.append(notice)
                else:
                    raise ValueError(fields.no_such_field(descriptor, entry.name, list(by_name)))
            except ValueError as error:
                raise Misread(str(error), entry.start) from None

    def _set(self, message: Message, field: Field, entry: TextField, seen: set[str], trail: Trail | None) -> None:
        if fields.is_repeated(field):
            self._extend(getattr(message, field.name), field, entry, trail)
            return
        if entry.is_list:
            raise ValueError(f"{field.name} takes one value, not a list")
        if entry.name in seen or len(entry.values) > 1:
            raise ValueError(f"{field.name} is given twice in one {message.DESCRIPTOR.name}")
        seen.add(entry.name)
        if field.containing_oneof is not None and (rival := message.WhichOneof(field.containing_oneof.name)):
            raise ValueError(fields.both_given(field, rival))
        (value,) = entry.values
        if field.message_type is not None:
            child = getattr(message, field.name)
            child.SetInParent()
            self.fill(child, _as_block(field, value), trail)
            return
        scalar = _scalar(field, value)
        if field.type == FieldDescriptor.TYPE_FLOAT:
            if trail is not None and rounding.is_rounded(field, scalar, str(value)):
                self.remarks.rounded.append(RoundedBound(trail, str(value)))
            scalar = rounding.to_float32(scalar)
        try:
            setattr(message, field.name, scalar)
        except (ValueError, OverflowError):
            raise ValueError(fields.wrong_value(field, str(value))) from None

    def _extend(self, container: Any, field: Field, entry: TextField, trail: Trail | None) -> None:
        if field.message_type is None:
            container.extend(self._scalars(field, entry))
        elif fields.is_map(field):
            for value in entry.values:
                pair = container.GetEntryClass()()
                self.fill(pair, _as_block(field, value), None)
                if pair.key in container:
                    raise ValueError(f"{field.name} has the key {pair.key!r} twice; rename one, or join the two")
                container[pair.key].CopyFrom(pair.value)
        else:
            for value in entry.values:
                place = _further(trail, len(container))
                self.fill(container.add(), _as_block(field, value), place)

    def _scalars(self, field: Field, entry: TextField) -> list[Any]:
        is_string = field.type == FieldDescriptor.TYPE_STRING
        scalars = []
        try:
            for token in entry.values:
                is_plain = is_string and isinstance(token, str) and _PLAIN(token)
                scalars.append(token[1:-1] if is_plain else _scalar(field, token))
        except ValueError as error:
            place = self.text.find(token, entry.value_start) if isinstance(token, str) else token.start
            raise Misread(str(error), place) from None
        return scalars

    def _expand(self, packed: Any, entry: TextField, block: Block) -> None:
        """Read `[type.googleapis.com/some.Type] { ... }`."""
        from tfmeta.schema.forms import payloads

        url = "".join(entry.name[1:-1].split())
        if len(block.entries) > 1 or entry.is_list or not isinstance(body := entry.values[0], Block) or "/" not in url:
            raise ValueError("an Any holds either type_url and value, or one [type.googleapis.com/Type] { ... }")
        payload = payloads.blank(url)
        if payload is None:
            payloads.keep_source(packed, "text", url, self.text[body.start : body.end])
        else:
            self.fill(payload, body, None)
            packed.type_url, packed.value = url, payload.SerializeToString(deterministic=True)


_PLAIN = re.compile(r'"[^"\\\ud800-\udfff]*"').fullmatch


def _further(trail: Trail | None, step: str | int) -> Trail | None:
    return None if trail is None else (*trail, step)


def _as_block(field: Field, value: str | Block) -> Block:
    if isinstance(value, str):
        raise ValueError(fields.wrong_value(field, value))
    return value


def _scalar(field: Field, token: str | Block) -> Any:
    if isinstance(token, Block):
        raise ValueError(fields.wrong_value(field, "{ ... }"))
    kind = field.cpp_type
    if kind == FieldDescriptor.CPPTYPE_STRING and token[0] in "\"'":
        return _string(field, token)
    if kind == FieldDescriptor.CPPTYPE_ENUM and token.isidentifier():
        return fields.enum_number(field, token)
    try:
        if kind in fields.FLOATS:
            return text_format.ParseFloat(token)
        if kind == FieldDescriptor.CPPTYPE_BOOL:
            return text_format.ParseBool(token)
        if kind != FieldDescriptor.CPPTYPE_STRING:
            return text_format.ParseInteger(token, is_signed=True, is_long=True)
    except ValueError:
        pass
    raise ValueError(fields.wrong_value(field, token))


def _string(field: Field, token: str) -> str | bytes:
    if field.type == FieldDescriptor.TYPE_STRING and _PLAIN(token):
        return token[1:-1]
    try:
        raw = b"".join(unescaped(piece[1:-1]) for piece in _pieces(token))
    except UnicodeEncodeError:
        raise ValueError(fields.NOT_UTF8) from None
    except ValueError:
        raise ValueError(f"{fields.clipped(token)} has a broken escape; write a backslash as \\\\") from None
    if field.type == FieldDescriptor.TYPE_BYTES:
        return raw
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise ValueError(f"{field.name} needs UTF-8 text, and the escapes in {fields.clipped(token)} are not") from None


def _pieces(token: str) -> Iterator[str]:
    """The quoted strings that stand side by side in `token`, without the comments between them."""
    position = 0
    while piece := syntax.QUOTED.match(token, position):
        yield piece[0]
        gap = syntax.GAP.match(token, piece.end())
        assert gap
        position = gap.end()


def write(message: Message) -> str:
    return "".join(line + "\n" for line in _message_lines(message, ""))


def _message_lines(message: Message, indent: str) -> Iterator[str]:
    if message.DESCRIPTOR.full_name == fields.ANY:
        from tfmeta.schema.forms import payloads

        if kept := payloads.kept_source(message, "text"):
            yield f"{indent}[{kept[0]}] {{{kept[1]}}}"
            return
    for field, value in message.ListFields():
        yield from field_lines(field, fields.items(field, value), indent)


def field_lines(field: Field, values: Iterable[Any], indent: str) -> Iterator[str]:
    start = indent + field.name
    if field.message_type is None:
        yield from (f"{start}: {spelled(field, value)}" for value in values)
        return
    for value in values:
        yield start + " {"
        yield from _message_lines(value, indent + INDENT)
        yield indent + "}"


def spelled(field: Field, value: Any) -> str:
    """A scalar as text protobuf writes it."""
    if isinstance(value, str):
        if value.isprintable():
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        value = value.encode()
    if isinstance(value, bytes):
        return '"' + text_encoding.CEscape(value, False) + '"'
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(fields.shortest_float(field, value))
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return str(field.enum_type.values_by_number[value].name)
    return str(value)
