"""What the forms share: facts about fields, and the words for a field that is wrong."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from tfmeta.wording import listed, suggestion

# The two runtimes of protobuf have descriptor classes of their own, and the stubs name both.
Field = Any

# The steps from a message down to a value in it: names of fields, places in lists and keys of maps.
Trail = tuple[str | int, ...]

ANY = "google.protobuf.Any"
FLOATS = (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE)

MAX_DEPTH = 100  # Protobuf's binary decoder stops here, so a deeper message could be saved but never loaded.
TOO_DEEP = f"messages nest more than {MAX_DEPTH} deep, which is the limit"
NOT_UTF8 = "this text is not UTF-8; save the file as UTF-8"

# (message, field) -> who writes it, although the public proto has no such field.
FOREIGN_FIELDS = {
    ("Schema", "generate_legacy_feature_spec"): "TFX",
    ("Feature", "is_list"): "Merlin",
    ("IntDomain", "is_list"): "Merlin",
    ("FloatDomain", "is_list"): "Merlin",
}


class Misread(Exception):
    """A fault in a file's content. `offset` is its place in the text, where the form has one."""

    def __init__(self, cause: str, offset: int | None = None) -> None:
        super().__init__(cause)
        self.offset = offset


class RoundedBound(NamedTuple):
    """A number that float32 cannot hold, as it is `written` in the file, and the way to its field."""

    trail: Trail
    written: str


class Remarks(NamedTuple):
    """What the user should be told of a file that was read."""

    notices: list[str]
    rounded: list[RoundedBound]


def named(descriptor: Any, name: str) -> Field:
    """The field with this name, in snake case or in JSON's camel case. None if there is none."""
    if not name.isidentifier():  # A lone surrogate would crash the look-up.
        return None
    return descriptor.fields_by_name.get(name) or descriptor.fields_by_camelcase_name.get(name)


def along(message: Message, trail: Trail) -> list[Any]:
    """The message, and then what each step of the trail leads to."""
    passed: list[Any] = [message]
    for step in trail:
        if isinstance(last := passed[-1], Message):
            passed.append(getattr(last, named(last.DESCRIPTOR, str(step)).name))
        else:
            passed.append(last[step])
    return passed


def parts(message: Message, place: str = "") -> Iterator[tuple[str, Message]]:
    """The message and every message in it, each with its place in words. Those in a map are copies."""
    yield place, message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for index, child in enumerate(items(field, value)):
                label = f"[{getattr(child, 'name', '') or index!r}]" if is_repeated(field) else ""
                yield from parts(child, f"{place}.{field.name}{label}")


def is_repeated(field: Field) -> bool:
    if hasattr(field, "is_repeated"):  # It took the place of `label` in protobuf 6.
        return bool(field.is_repeated)
    return bool(field.label == FieldDescriptor.LABEL_REPEATED)


def is_map(field: Field) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def items(field: Field, value: Any) -> Iterable[Any]:
    """A field's values one by one. Those of a map are entry messages, in the order of their keys."""
    if is_map(field):
        return [value.GetEntryClass()(key=key, value=value[key]) for key in sorted(value)]
    return value if is_repeated(field) else [value]


def foreign_notice(descriptor: Descriptor, name: str) -> str | None:
    """What to tell the user of a field that another tool is known to add. None for any other field."""
    writer = FOREIGN_FIELDS.get((descriptor.name, name))
    return writer and f"ignored {name!r}, which {writer} writes but the public schema proto does not have"


def no_such_field(descriptor: Descriptor, name: str, known: list[str]) -> str:
    hint = suggestion(name, known) or (f"; it has {listed(known, 8)}" if known else "; it has no fields")
    return f"{descriptor.name} has no field {clipped(name)!r}{hint}"


def enum_number(field: Field, name: str) -> int:
    """The number of an enum's value. Raises ValueError, with the nearest right name."""
    by_name = field.enum_type.values_by_name
    if name not in by_name:
        known = [value.name for value in field.enum_type.values]
        hint = suggestion(name, known) or f"; use one of {listed(known, 10)}"
        raise ValueError(f"{field.name} cannot be {clipped(name)!r}{hint}")
    return int(by_name[name].number)


def both_given(field: Field, rival: str) -> str:
    """The words for two fields of one oneof, of which protobuf would silently keep the last."""
    return f"{field.containing_type.name} cannot have both {rival} and {field.name}; keep one"


def wrong_value(field: Field, shown: str) -> str:
    if field.message_type is not None:
        wanted = "fields in braces"
    elif field.enum_type is not None:
        wanted = f"one of {listed([value.name for value in field.enum_type.values], 10)}"
    elif field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
        wanted = "text in quotes"
    elif field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:
        wanted = "true or false"
    elif field.cpp_type in FLOATS:
        wanted = "a number"
    else:
        wanted = f"a whole number that fits in {_INTEGER_NAMES[field.cpp_type]}"
    return f"{field.name} needs {wanted}, not {clipped(shown)}"


_INTEGER_NAMES = {
    FieldDescriptor.CPPTYPE_INT32: "int32",
    FieldDescriptor.CPPTYPE_INT64: "int64",
    FieldDescriptor.CPPTYPE_UINT32: "uint32",
    FieldDescriptor.CPPTYPE_UINT64: "uint64",
}


def clipped(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


def shortest_float(field: Field, value: float) -> float:
    """For a float32 field, the shortest decimal that reads back as the same value: 0.1 and not 0.10000000149."""
    if field.cpp_type != FieldDescriptor.CPPTYPE_FLOAT:
        return value
    import numpy as np

    shortest = float(str(np.float32(value)))
    # Some runtimes read anything above the largest float32 as infinity, and its shortest decimal is above it.
    return value if abs(shortest) > float(np.finfo(np.float32).max) else shortest
