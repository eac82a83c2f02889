"""Whatever users pass as a schema, as our Schema message."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from tfmeta import storage
from tfmeta.errors import Notice, ReadError, SchemaError
from tfmeta.paths import dotted
from tfmeta.proto import Schema
from tfmeta.schema.forms.rounding import rounding_warnings
from tfmeta.schema.messages import adopt, form_of, parse_with_form, read_content, save_message
from tfmeta.storage import PathLike
from tfmeta.storage.encodings import decoded
from tfmeta.wording import listed

if TYPE_CHECKING:
    from tfmeta.schema.model import CompiledSchema

SchemaLike = Message | PathLike

_MAX_NOTICES = 10


def as_schema(schema: SchemaLike) -> Schema:
    """The schema as our message. It may be the caller's own: copy it before changing it."""
    if isinstance(schema, Schema):
        return schema
    if isinstance(schema, str | os.PathLike):
        file = SchemaFile(schema)
        file.notice_rounded_bounds()
        return file.schema
    with _reading_a_schema():
        return adopt(schema, Schema)


def as_compiled(schema: SchemaLike) -> "CompiledSchema":
    """The compiled form of whatever a user passes as a schema."""
    from tfmeta.schema.compiler import compile_schema  # Only loading a schema does not pay for numpy and pyarrow.

    return compile_schema(as_schema(schema))


class SchemaFile:
    """A schema read from a file. `rounded_bounds` warn of the numbers in it that float32 could not hold."""

    def __init__(self, path: PathLike) -> None:
        with _reading_a_schema():
            self._content, self._name = read_content(path, Schema), storage.locate(path).name
            self.schema, self._form, rounded = parse_with_form(self._content, self._name, Schema)
        self.rounded_bounds = list(rounding_warnings(self.schema, rounded))

    def notice_rounded_bounds(self) -> None:
        for found in self.rounded_bounds[:_MAX_NOTICES]:
            feature = f"feature {dotted(found.feature)!r}: " if found.feature else ""
            warnings.warn(f"{self._name}: {feature}{found.message}; {found.hint}", Notice, stacklevel=2)
        if rest := self.rounded_bounds[_MAX_NOTICES:]:
            names = listed([repr(name) for name in dict.fromkeys(dotted(found.feature) for found in rest)], 20)
            more = f"float32 also changes bounds of {names}; `tfmeta schema lint` lists them all"
            warnings.warn(f"{self._name}: {more}", Notice, stacklevel=2)

    def save_as(self, changed: Schema, path: PathLike) -> None:
        """Write a changed schema. From a text file to a text file, comments and layout are kept."""
        from tfmeta.schema.forms.editing import rewrite

        if self._form != "text" or form_of(path) != "text":
            save_message(changed, path)
            return
        content = rewrite(decoded(self._content), self.schema, changed).encode(errors="surrogateescape")
        with storage.atomic_output(path) as file:
            file.write(content)


@contextmanager
def _reading_a_schema() -> Iterator[None]:
    """A schema that cannot be read is a SchemaError, whatever the cause."""
    try:
        yield
    except ReadError as error:
        raise SchemaError(str(error)) from None
