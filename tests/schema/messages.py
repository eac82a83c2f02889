"""A hypothesis strategy for any message, drawn from its descriptor."""

from google.protobuf.descriptor import FieldDescriptor
from hypothesis import strategies as st

from tfmeta.schema.forms.fields import is_map, is_repeated

TEXTS = st.sampled_from(["a", "b", ""]) | st.text(max_size=6) | st.text("\"'\\#{}\n\r\0 é", max_size=4)
SCALARS = {
    FieldDescriptor.TYPE_STRING: TEXTS,
    FieldDescriptor.TYPE_BYTES: st.binary(max_size=6),
    FieldDescriptor.TYPE_BOOL: st.booleans(),
    FieldDescriptor.TYPE_INT32: st.integers(-(2**31), 2**31 - 1),
    FieldDescriptor.TYPE_INT64: st.integers(-(2**63), 2**63 - 1),
    FieldDescriptor.TYPE_UINT64: st.integers(0, 2**64 - 1),
    FieldDescriptor.TYPE_UINT32: st.integers(0, 2**32 - 1),
    FieldDescriptor.TYPE_FLOAT: st.floats(width=32, allow_nan=False),
    FieldDescriptor.TYPE_DOUBLE: st.floats(allow_nan=False),
}


def scalars(field):
    if field.enum_type is not None:
        return st.sampled_from([value.number for value in field.enum_type.values])
    return SCALARS[field.type]


def scramble(draw, message, depth=0):
    """Set, add to or clear a few fields of `message`, and of the messages in it."""
    fields = list(message.DESCRIPTOR.fields)
    chosen = draw(st.lists(st.sampled_from(fields), max_size=4)) if fields and depth < 6 else []
    chosen += [field for field, _ in message.ListFields() if draw(st.booleans())]
    for field in chosen:
        value = getattr(message, field.name)
        if draw(st.integers(0, 7)) == 7:
            message.ClearField(field.name)
        elif is_map(field):
            scramble(draw, value[draw(TEXTS)], depth + 1)
        elif field.message_type is None:
            scalar = draw(scalars(field))
            value.append(scalar) if is_repeated(field) else setattr(message, field.name, scalar)
        elif is_repeated(field):
            index = draw(st.integers(0, len(value)))
            scramble(draw, value.add() if index == len(value) else value[index], depth + 1)
        else:
            value.SetInParent()
            scramble(draw, value, depth + 1)


@st.composite
def messages(draw, start):
    """A changed copy of `start`."""
    message = type(start)()
    message.CopyFrom(start)
    scramble(draw, message)
    return message
