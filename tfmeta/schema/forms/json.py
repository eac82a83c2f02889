"""JSON protobuf, to a message and back, by `json_format`.

One pass before it leaves out the fields that other tools add, packs each Any, and finds the line of a fault.
"""

import base64
import copy
import json
import re
from contextlib import suppress
from itertools import accumulate
from operator import getitem
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.message import DecodeError, Message

from tfmeta.schema.forms import fields, payloads, rounding, structs
from tfmeta.schema.forms.fields import Field, Misread, Remarks, RoundedBound, Trail

_PLAIN_PAYLOAD = "read extraMetadata that has no '@type', as Merlin writes it, as a google.protobuf.Struct"
_REFUSALS = (json_format.Error, ValueError, TypeError, KeyError, OverflowError)
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]*=*")
_PUNCTUATION = re.compile(r"[\s,:]*")


class _Object(dict[str, Any]):
    """A JSON object that remembers a key which stood in it twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


class _Constant(float):
    """A bare NaN or Infinity. Any other infinite float was a number too large for a double."""


def read(text: str, message: Message) -> Remarks:
    """Fill `message`. Raises Misread."""
    reader = _JsonMessageParser(text)
    try:
        reader.fill(message, json.loads(text, object_pairs_hook=_Object, parse_constant=_Constant), ())
    except json.JSONDecodeError as error:
        raise Misread(f"this is not valid JSON: {error.msg.removesuffix(' at')}", error.pos) from None
    except RecursionError:
        raise Misread(fields.TOO_DEEP) from None
    except ValueError as error:  # An integer of thousands of digits.
        raise Misread(str(error)) from None
    return reader.remarks


class _JsonMessageParser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.remarks = Remarks([], [])
        self._payloads: list[tuple[Trail, _Object]] = []
        self._string_lists: list[tuple[Trail, list[str]]] = []
        self._tries_each_value = False

    def fill(self, message: Message, members: _Object, trail: Trail) -> None:
        """Fill the one message of this parser. `trail` leads to it in the text."""
        cleaned = self._cleaned(message.DESCRIPTOR, members, trail, 0)
        try:
            json_format.ParseDict(cleaned, message, max_recursion_depth=fields.MAX_DEPTH + 1)
        except _REFUSALS as error:
            self._tries_each_value = True  # Its error has no line, so look for the value that it refuses.
            self._cleaned(message.DESCRIPTOR, members, trail, 0)
            raise Misread(str(error)) from None
        for place, strings in self._string_lists:
            fields.along(message, place[len(trail) :])[-1].extend(strings)
        for place, payload in self._payloads:
            try:
                self.pack(fields.along(message, place[len(trail) :])[-1], payload, place)
            except _REFUSALS as error:
                raise self._misread(error, place) from None

    def _cleaned(self, descriptor: Any, members: _Object, trail: Trail, depth: int) -> dict[str, Any]:
        """The members that `json_format` is to read."""
        if depth > fields.MAX_DEPTH:
            raise ValueError(fields.TOO_DEEP)
        if descriptor.full_name == fields.ANY:
            self._payloads.append((trail, members))
            return {}
        cleaned: dict[str, Any] = {}
        for key, value in members.pairs:
            try:
                if (field := fields.named(descriptor, key)) is None:
                    self.remarks.notices.append(_excuse(descriptor, key))
                elif value is not None:
                    _refuse_repeat(field, key, cleaned)
                    cleaned[field.name] = self._member(field, value, (*trail, key), depth)
            except ValueError as error:
                raise self._misread(error, (*trail, key)) from None
        return cleaned

    def _member(self, field: Field, value: Any, trail: Trail, depth: int) -> Any:
        if fields.is_map(field):
            of_values, entries = field.message_type.fields_by_name["value"], {}
            for key, item in _as_object(field, value).pairs:
                if key.encode().decode() in entries:
                    raise self._misread(f"{field.name} has the key {key!r} twice", (*trail, key))
                entries[key] = self._item(of_values, _as_object(field, item), (*trail, key), depth + 1)
            return entries
        if not fields.is_repeated(field):
            return self._item(field, value, trail, depth)
        if not isinstance(value, list):
            raise ValueError(f"{field.name} needs a list in square brackets")
        if field.type == field.TYPE_STRING and _is_all_text(value):
            self._string_lists.append((trail, value))  # A domain may have millions, which `json_format` takes singly.
            return []
        return [self._item(field, item, (*trail, place), depth) for place, item in enumerate(value)]

    def _item(self, field: Field, value: Any, trail: Trail, depth: int) -> Any:
        if field.message_type is not None:
            return self._cleaned(field.message_type, _as_object(field, value), trail, depth + 1)
        if _is_misread_silently(field, value):
            raise _wrong_value(field, value)
        if field.cpp_type in fields.FLOATS:
            return self._float(field, value, trail)
        if self._tries_each_value:
            blank = message_factory.GetMessageClass(field.containing_type)()
            try:
                json_format.ParseDict({field.name: [value] if fields.is_repeated(field) else value}, blank)
            except _REFUSALS:
                raise _wrong_value(field, value) from None
        return value

    def _float(self, field: Field, value: Any, trail: Trail) -> str:
        try:
            number = float(written := str(value))
        except ValueError:
            raise _wrong_value(field, value) from None
        is_float32 = field.type == field.TYPE_FLOAT
        stored = rounding.to_float32(number) if is_float32 else number
        if rounding.overflows(stored, "" if type(value) is float else written):
            what, holder = field.name + _owner(self.text, trail), "float32" if is_float32 else "a double"
            raise ValueError(f"the {what} is too large for {holder}; lower it, or leave it out to have no bound")
        if is_float32 and rounding.is_rounded(field, number, written):
            self.remarks.rounded.append(RoundedBound(trail, written))
        return json.dumps(stored)  # As text, which is the one form in which `json_format` takes NaN and infinity.

    def pack(self, packed: Any, members: _Object, trail: Trail) -> None:
        """Fill an Any. `json_format` knows neither unknown types nor the order of a Struct's keys."""
        url = members.get("@type")
        rest = _Object([(key, value) for key, value in members.pairs if key != "@type"])
        if not members:
            return
        if members.keys() == {"typeUrl", "value"}:
            raw: Any = fields.named(packed.DESCRIPTOR, "value")
            if _is_misread_silently(raw, members["value"]):
                raise _wrong_value(raw, members["value"])
            packed.type_url, packed.value = members["typeUrl"], base64.urlsafe_b64decode(members["value"] + "==")
        elif not isinstance(url, str):
            self.remarks.notices.append(_PLAIN_PAYLOAD)
            packed.type_url, packed.value = structs.URL, structs.encode(members)
        elif url == structs.URL and rest.keys() == {"value"} and isinstance(rest["value"], dict):
            packed.type_url, packed.value = url, structs.encode(rest["value"])
        elif (payload := payloads.blank(url)) is None:
            payloads.keep_source(packed, "json", url, json.dumps(rest))
        elif payload.DESCRIPTOR.file.package == "tfmeta.v0":
            inner = _JsonMessageParser(self.text)  # Its bounds are not the schema's.
            inner.fill(payload, rest, trail)
            self.remarks.notices.extend(inner.remarks.notices)
            packed.type_url, packed.value = url, payload.SerializeToString(deterministic=True)
        else:
            try:
                json_format.ParseDict(members, packed)
            except _REFUSALS as error:
                raise ValueError(f"this is no {payload.DESCRIPTOR.full_name}: {error}") from None

    def _misread(self, cause: Exception | str, trail: Trail) -> Misread:
        said = fields.NOT_UTF8 if isinstance(cause, UnicodeEncodeError) else str(cause)
        return Misread(said, _offset(self.text, trail))


def _excuse(descriptor: Any, key: str) -> str:
    """The notice for a field that another tool is known to add. Raises ValueError for any other."""
    if notice := fields.foreign_notice(descriptor, re.sub("[A-Z]", lambda upper: "_" + upper[0].lower(), key)):
        return notice
    known = [field.name if "_" in key else field.json_name for field in descriptor.fields]
    raise ValueError(fields.no_such_field(descriptor, key, known))


def _refuse_repeat(field: Field, key: str, earlier: dict[str, Any]) -> None:
    if field.name in earlier:
        raise ValueError(f"{key} is given twice in one {field.containing_type.name}")
    for rival in field.containing_oneof.fields if field.containing_oneof else ():
        if rival.name in earlier:
            raise ValueError(fields.both_given(field, rival.name))


def _is_all_text(items: list[Any]) -> bool:
    try:
        "".join(items).encode()
    except (TypeError, UnicodeEncodeError):
        return False
    return True


def _is_misread_silently(field: Field, value: Any) -> bool:
    """`json_format` takes true for 1, 2.5 for the enum value 2, and any text for base64."""
    if field.type == field.TYPE_BYTES:
        return not (isinstance(value, str) and _BASE64.fullmatch(value))
    if field.enum_type is not None and isinstance(value, float):
        return not value.is_integer()
    return isinstance(value, bool) and field.type != field.TYPE_BOOL


def _wrong_value(field: Field, value: Any) -> ValueError:
    """Text that is not UTF-8, and an unknown name of an enum, raise their own errors here."""
    if isinstance(value, str):
        value.encode()
        if field.enum_type is not None and not value.isdigit():
            fields.enum_number(field, value)
    return ValueError(fields.wrong_value(field, json.dumps(value)))


def _as_object(field: Field, value: object) -> _Object:
    if not isinstance(value, _Object):
        raise _wrong_value(field, value)
    return value


def _owner(text: str, trail: Trail) -> str:
    """The name of the feature or domain that `trail` leads into, as " of 'name'". Empty if it has none."""
    parts = accumulate(trail, getitem, initial=json.loads(text))
    names = [str(part["name"]) for part in parts if isinstance(part, dict) and "name" in part]
    return f" of {'.'.join(names)!r}" if names else ""


def _offset(text: str, trail: Trail) -> int:
    """Where the member or item at the end of `trail` starts in `text`, which is valid JSON."""

    def next_token(position: int) -> int:
        gap = _PUNCTUATION.match(text, position)
        assert gap
        return gap.end()

    decoder = json.JSONDecoder()
    start = value = next_token(0)
    for step in trail:
        position, index = next_token(value + 1), 0
        while text[position] not in "]}":
            key, end = decoder.raw_decode(text, position) if isinstance(step, str) else (index, position)
            if key == step:  # Of a key that is given twice, the second is at fault.
                start, value = position, next_token(end)
            position, index = next_token(decoder.raw_decode(text, next_token(end))[1]), index + 1
    return start


def write(message: Message) -> str:
    return json.dumps(_members(message), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _members(message: Message) -> dict[str, Any]:
    without_payloads = copy.copy(message)
    for _, part in fields.parts(without_payloads):
        if part.DESCRIPTOR.full_name == fields.ANY:
            part.Clear()
    return _completed(message, json_format.MessageToDict(without_payloads))


def _completed(message: Message, members: dict[str, Any]) -> dict[str, Any]:
    """What `json_format` wrote, with each Any filled in, maps in order, and floats that it can read back."""
    if message.DESCRIPTOR.full_name == fields.ANY:
        return _unpacked(message)
    for field, value in message.ListFields():
        name = field.json_name
        if fields.is_map(field):
            members[name] = {key: _completed(value[key], members[name][key]) for key in sorted(value)}
        elif isinstance(value, Message):
            members[name] = _completed(value, members[name])
        elif field.message_type is not None:
            members[name] = list(map(_completed, value, members[name]))
        elif isinstance(members[name], float):
            members[name] = fields.shortest_float(field, value)
    return members


def _unpacked(packed: Any) -> dict[str, Any]:
    """The standard form if it reads back as the same bytes, else the bytes themselves."""
    with suppress(DecodeError, Misread, ValueError, TypeError, RecursionError, json_format.Error):
        members = _standard_form(packed)
        text, again = json.dumps(members, allow_nan=False), type(packed)()
        _JsonMessageParser(text).pack(again, json.loads(text, object_pairs_hook=_Object, parse_constant=_Constant), ())
        if (again.type_url, again.value) == (packed.type_url, packed.value):
            return members
    return {"typeUrl": packed.type_url, "value": base64.b64encode(packed.value).decode()}


def _standard_form(packed: Any) -> dict[str, Any]:
    if kept := payloads.kept_source(packed, "json"):
        return {"@type": kept[0], **json.loads(kept[1])}
    if packed.type_url == structs.URL:
        return {"@type": structs.URL, "value": structs.decode(packed.value)}
    payload = payloads.blank(packed.type_url)
    if payload is None:
        return {}
    if payload.DESCRIPTOR.file.package == "tfmeta.v0":
        return {"@type": packed.type_url, **_members(payload.FromString(packed.value))}
    return json_format.MessageToDict(packed)
