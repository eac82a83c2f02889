"""Loading and saving any of our protobuf messages, as text, binary or JSON."""

import os
import re
import sys
import warnings
from contextlib import suppress
from typing import Literal, TypeVar

from google.protobuf.message import Message

from tfmeta import storage
from tfmeta.errors import Notice, ReadError, UsageError
from tfmeta.schema.forms import text
from tfmeta.schema.forms.fields import Misread, Remarks, RoundedBound
from tfmeta.storage.encodings import decoded

M = TypeVar("M", bound=Message)
Form = Literal["text", "json", "binary"]

_FORMS: dict[str, Form] = {".json": "json", ".pb": "binary", ".binpb": "binary", ".bin": "binary"}
_CONTROL = re.compile("[\0-\x08\x0e-\x1f]")
_HEAD = 2**16
_LARGE = 2**24


def load_message(path: storage.PathLike, message_type: type[M]) -> M:
    return parse_message(read_content(path, message_type), storage.locate(path).name, message_type)


def read_content(path: storage.PathLike, message_type: type[Message]) -> bytes:
    """The bytes of a file, or of standard input for "-". A large file of another kind is refused by its head."""
    if path == "-":
        return sys.stdin.buffer.read()
    with suppress(OSError, ValueError):  # It may be no local file; `read_bytes` says what is wrong.
        if os.path.getsize(path) > _LARGE:
            with open(path, "rb") as file:
                head = file.read(_HEAD)
            source = decoded(head)
            if said := _mistaken(
                storage.locate(path).name, head, None if _CONTROL.search(source) else source, message_type
            ):
                raise ReadError(said)
    return storage.read_bytes(path)


def parse_message(content: bytes, name: str, message_type: type[M]) -> M:
    """The message in `content`, whose form is told from the content itself. A ReadError names `name`."""
    return parse_with_form(content, name, message_type)[0]


def parse_with_form(content: bytes, name: str, message_type: type[M]) -> tuple[M, Form, list[RoundedBound]]:
    """The message, the form that it was in, and the numbers that its float32 fields could not hold."""
    source = decoded(content)
    written: Form = "json" if source[:_HEAD].lstrip().startswith("{") else "text"
    # A short binary message may hold no control character, and a quoted string may hold one: try both.
    forms: list[Form] = ["binary", written] if _CONTROL.search(source, 0, _HEAD) else [written, "binary"]
    faults = []
    for form in forms:
        message = message_type()
        try:
            remarks = _read(form, content, source, message)
        except Misread as fault:
            faults.append(fault)
        else:
            _tell(name, remarks.notices)
            return message, form, remarks.rounded
    as_text = None if forms[0] == "binary" else source
    raise ReadError(_mistaken(name, content, as_text, message_type) or _located(faults[0], name, as_text))


def _read(form: Form, content: bytes, source: str, message: Message) -> Remarks:
    if form == "json":
        from tfmeta.schema.forms import json

        return json.read(source, message)
    if form == "binary":
        from tfmeta.schema.forms import binary

        return binary.read(content, message)
    return text.read(source, message)


def _tell(name: str, notices: list[str]) -> None:
    for notice in dict.fromkeys(notices):
        warnings.warn(f"{name}: {notice}", Notice, stacklevel=2)


def _mistaken(name: str, content: bytes, source: str | None, wanted: type[Message]) -> str | None:
    from tfmeta.schema.forms import lookalikes

    other = lookalikes.identify(content, source, wanted) if wanted in lookalikes.NOUNS else None
    return other and f"{name}: this file holds {other}, not {lookalikes.NOUNS[wanted]}"


def _located(fault: Misread, name: str, source: str | None) -> str:
    if source is None or fault.offset is None:
        return f"{name}: {fault}"
    line = 1 + source.count("\n" if "\n" in source else "\r", 0, fault.offset)
    return f"{name}, line {line}: {fault}"


def form_of(path: storage.PathLike) -> Form:
    """The form that the extension names. Text is the default."""
    suffix = os.path.splitext(without_query(os.fspath(path)))[1].lower()
    if suffix in (".gz", ".zst", ".bz2", ".xz", ".zip"):
        raise UsageError(
            f"{storage.locate(path).name}: schemas and statistics are saved uncompressed; drop the {suffix}"
        )
    return _FORMS.get(suffix, "text")


def without_query(name: str) -> str:
    """The name without a URL's settings, such as ?region=eu-north-1, which hide its extension."""
    return re.sub(r"\?\w+=.*", "", name) if "://" in name else name


def save_message(message: Message, path: storage.PathLike) -> None:
    form = form_of(path)
    if form == "binary":
        content = message.SerializeToString(deterministic=True)
    else:
        from tfmeta.schema.forms import binary

        if binary.has_unknown_fields(message):
            _tell(
                storage.locate(path).name, ["left out fields that tfmeta does not know, which only a .pb file can hold"]
            )
        content = (message_text(message) if form == "text" else _message_json(message)).encode()
    with storage.atomic_output(path) as file:
        file.write(content)


def message_text(message: Message) -> str:
    return text.write(message)


def _message_json(message: Message) -> str:
    from tfmeta.schema.forms import json

    return json.write(message)


def adopt(message: object, message_type: type[M]) -> M:
    """`message` itself if it is ours, or a copy of tensorflow_metadata's message of the same name."""
    if isinstance(message, message_type):
        return message
    name = message_type.DESCRIPTOR.name
    if not (isinstance(message, Message) and message.DESCRIPTOR.full_name == f"tensorflow.metadata.v0.{name}"):
        raise UsageError(f"expected a {name} message or the path of one, not {type(message).__name__}")
    ours = message_type()
    try:
        _tell(message.DESCRIPTOR.full_name, _read("binary", message.SerializeToString(), "", ours).notices)
    except Misread as fault:
        raise ReadError(str(fault)) from None
    return ours
