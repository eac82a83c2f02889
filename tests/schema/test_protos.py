"""Our messages against those of the installed tensorflow-metadata, in one process."""

from importlib import import_module

import pytest
from google.protobuf import descriptor_pb2, json_format, text_format
from tensorflow_metadata.proto.v0 import schema_pb2 as theirs

import tfmeta
from tests.support import schema_of

FILES = ["anomalies", "derived_feature", "path", "schema", "statistics"]
OWN_MESSAGES = {
    "DecimalConstraints",
    "DistanceLimit",
    "ForeignKey",
    "LogicalType",
    "RowRule",
    "Severity",
    "StatisticConstraints",
    "StringConstraints",
    "TimeConstraints",
    "UniqueKey",
}
FIRST_OWN_NUMBER = 1000


def facts(module_name):
    """Everything that a file defines, by dotted name and without its package. tfmeta's additions are left out."""
    file = descriptor_pb2.FileDescriptorProto.FromString(import_module(module_name).DESCRIPTOR.serialized_pb)
    found = {"syntax": file.syntax or "proto2"}

    def collect(messages, enums, scope):
        for enum in enums:
            if scope + enum.name not in OWN_MESSAGES:
                found[scope + enum.name] = [(value.name, value.number) for value in enum.value]
        for message in messages:
            if (name := scope + message.name) in OWN_MESSAGES:
                continue
            found[name] = (message.options.map_entry, sorted((r.start, r.end) for r in message.reserved_range))
            for field in (field for field in message.field if field.number < FIRST_OWN_NUMBER):
                found[f"{name}.{field.name}"] = {
                    "number": field.number,
                    "label": field.label,
                    "type": (field.type, field.type_name.removeprefix(f".{file.package}")),
                    "default": field.default_value,
                    "oneof": message.oneof_decl[field.oneof_index].name if field.HasField("oneof_index") else None,
                    "options": (field.options.packed, field.options.deprecated, field.proto3_optional),
                }
            collect(message.nested_type, message.enum_type, name + ".")

    collect(file.message_type, file.enum_type, "")
    return found


@pytest.mark.parametrize("file", FILES)
def test_every_message_field_default_oneof_and_enum_value_is_the_same(file):
    assert facts(f"tfmeta.proto.{file}_pb2") == facts(f"tensorflow_metadata.proto.v0.{file}_pb2")


@pytest.mark.parametrize("file", FILES)
def test_every_message_and_enum_is_exported(file):
    defined = import_module(f"tfmeta.proto.{file}_pb2").DESCRIPTOR
    assert {*defined.message_types_by_name, *defined.enum_types_by_name} <= set(tfmeta.proto.__all__)


TEXT = """
feature { name: "é" type: FLOAT float_domain { min: 0.1 } shape {} presence { min_count: 9007199254740993 } }
tensor_representation_group { key: "" value { tensor_representation {
  key: "t" value { dense_tensor { column_name: "é" default_value { bytes_value: "\\377" } } } } } }
"""


@pytest.mark.parametrize(
    ("name", "parse", "serialize"),
    [
        pytest.param("s.pbtxt", text_format.Parse, lambda m: text_format.MessageToString(m).encode(), id="text"),
        pytest.param("s.json", json_format.Parse, lambda m: json_format.MessageToJson(m).encode(), id="json"),
        pytest.param("s.pb", lambda content, m: m.FromString(content), lambda m: m.SerializeToString(), id="binary"),
    ],
)
def test_files_pass_both_ways(tmp_path, name, parse, serialize):
    path, expected = tmp_path / name, text_format.Parse(TEXT, theirs.Schema())
    tfmeta.save_schema(schema_of(TEXT), path)
    assert parse(path.read_bytes(), theirs.Schema()) == expected
    path.write_bytes(serialize(expected))
    assert tfmeta.load_schema(path) == schema_of(TEXT)


def test_their_message_serves_as_a_schema(tmp_path):
    tfmeta.save_schema(text_format.Parse(TEXT, theirs.Schema()), tmp_path / "s.pb")
    assert tfmeta.load_schema(tmp_path / "s.pb") == schema_of(TEXT)


def test_another_of_their_messages_does_not(tmp_path):
    with pytest.raises(tfmeta.UsageError, match="expected a Schema message or the path of one, not Feature"):
        tfmeta.save_schema(theirs.Feature(), tmp_path / "s.pb")
