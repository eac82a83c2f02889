"""tfmeta validate --show-dialect"""

import warnings
from pathlib import Path

import click

from tfmeta.cli import terminal
from tfmeta.errors import Notice
from tfmeta.io.formats.detection import format_of
from tfmeta.io.formats.text.dialect import dialect_of
from tfmeta.io.options import ReadOptionsLike, as_read_options
from tfmeta.io.request import ReadRequest, expected_types
from tfmeta.io.sources.opening import open_source
from tfmeta.proto import Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.statistics.recognition import is_statistics


def print_dialects(data: list[str], schema: Schema, read_options: ReadOptionsLike) -> None:
    """A line for each text file, with the flags that pin how it is read."""
    if any(Path(path).is_fifo() for path in data):
        raise click.UsageError("--show-dialect would use up a pipe before it is checked; pass it as - instead.")
    if is_statistics(data):
        return
    request = ReadRequest(as_read_options(read_options), expected_types(compile_schema(schema)))
    with warnings.catch_warnings(action="ignore", category=Notice):  # The check that follows gives them.
        for listed in open_source(data, request).files:
            file = listed.fresh()
            if (file_format := format_of(file, request.options)).is_text:
                terminal.print_note(f"{file.name}: {dialect_of(file, request, file_format.name).flags()}")
