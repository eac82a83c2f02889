"""Whatever users pass as a schema, as our Schema message."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from google.protobuf.message import Message

from tfmeta import storage
from tfmeta.errors import ReadError, SchemaError
from tfmeta.proto import Schema
from tfmeta.schema.messages import adopt, form_of, load_message, parse_with_form, read_content, save_message
from tfmeta.storage import PathLike
from tfmeta.storage.encodings import decoded

SchemaLike = Message | PathLike


def as_schema(schema: SchemaLike) -> Schema:
    """The result may be the caller's own message: copy it before changing it."""
    if isinstance(schema, Schema):
        return schema
    with _reading_a_schema():
        return load_message(schema, Schema) if isinstance(schema, str | os.PathLike) else adopt(schema, Schema)


class SchemaFile:
    """A schema with the text that it came from, if it came from text."""

    def __init__(self, path: PathLike) -> None:
        with _reading_a_schema():
            content = read_content(path, Schema)
            self.schema, form = parse_with_form(content, storage.locate(path).name, Schema)
        self._text = decoded(content) if form == "text" else None

    def save_as(self, changed: Schema, path: PathLike) -> None:
        """From text to text, only what changed is touched."""
        from tfmeta.schema.forms.editing import rewrite

        if self._text is None or form_of(path) != "text":
            save_message(changed, path)
            return
        content = rewrite(self._text, self.schema, changed).encode(errors="surrogateescape")
        with storage.atomic_output(path) as file:
            file.write(content)


@contextmanager
def _reading_a_schema() -> Iterator[None]:
    """A schema that cannot be read is a SchemaError, whatever the cause."""
    try:
        yield
    except ReadError as error:
        raise SchemaError(str(error)) from None
