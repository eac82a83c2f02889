"""What a file is, when it is not the message that was asked for."""

import re
from contextlib import suppress

from google.protobuf.message import DecodeError, Message

from tfmeta.proto import Anomalies, DatasetFeatureStatisticsList, Schema
from tfmeta.schema.forms import binary
from tfmeta.storage import filetypes

NOUNS: dict[type[Message], str] = {
    Schema: "a schema",
    DatasetFeatureStatisticsList: "statistics",
    Anomalies: "anomalies",
}
_TEXT_SHAPES = [
    (r"version \S+git-lfs", "a Git LFS pointer"),
    (r"\s*\[", "a JSON array"),
    (r"\s*\{.*\}\s*\n\s*\{", "JSON Lines data"),
    (r'\s*\{\s*"\$(schema|id)"', "a JSON Schema"),
    (r"\s*syntax\s*=", "a .proto definition"),
    (r"\s*<", "HTML or XML"),
    (r"\s*[^\s#{}:][^\n{}:,;\t]*[,;\t][^\n{}:#]*\w[^\n{}:#]*\n", "CSV data"),
]


def identify(content: bytes, text: str | None, wanted: type[Message]) -> str | None:
    """What the file holds, such as "Parquet data", or None. `text` is the decoded content, if it looks like text."""
    if text is None and (signed := filetypes.format_signed(content)):
        return f"{signed.title} data"
    if text is None and (filetypes.compression_signed(content) or content.startswith(filetypes.ZIP)):
        return "compressed data"
    for other, noun in NOUNS.items():
        if other is not wanted and (_decodes_as(content, other) if text is None else _opens_as(text, other, wanted)):
            return noun
    return next((noun for pattern, noun in _TEXT_SHAPES if text and re.match(pattern, text[:65536])), None)


def _decodes_as(content: bytes, other: type[Message]) -> bool:
    with suppress(DecodeError, UnicodeDecodeError):
        return not binary.has_unknown_fields(other.FromString(content))
    return False


def _opens_as(text: str, other: type[Message], wanted: type[Message]) -> bool:
    first = re.match(r'(?>(?:\s|#.*)*)(?:\{\s*")?(\w+)"?\s*[:{<]', text[:65536])
    return first is not None and first[1] in _field_names(other) - _field_names(wanted)


def _field_names(message_type: type[Message]) -> set[str]:
    return {name for field in message_type.DESCRIPTOR.fields for name in (field.name, field.json_name)}
