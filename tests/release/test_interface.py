"""Programs written against a release keep working. Lines may be added to what is pinned here, but never taken away."""

import ast
import json
from pathlib import Path

import pyarrow as pa
import pytest

import tfmeta
from tests.release import interface
from tests.release.test_stored import keys_of
from tests.support import command, schema_of

PINNED = Path(__file__).with_name("interface.txt").read_text().splitlines()


def test_every_name_signature_and_flag_is_pinned():
    assert [line for line in interface.lines() if line not in PINNED] == []


def test_every_pinned_line_still_holds():
    current = interface.lines()
    outgrown = [line for line in PINNED if line not in current]
    assert [line for line in outgrown if not any(interface.extends(now, line) for now in current)] == []


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        pytest.param("f(a, b=1, d=None, *, c=2)", True, id="optional-at-the-end"),
        pytest.param("f(a, b=1, *, d=None, c=2)", True, id="optional-keyword"),
        pytest.param("f(a, d=None, b=1, *, c=2)", False, id="moved"),
        pytest.param("f(a, b=1, *, d, c=2)", False, id="required-keyword"),
        pytest.param("f(a, b=0, *, c=2)", False, id="other-default"),
        pytest.param("f(a, b=1)", False, id="removed"),
        pytest.param("g(a, b=1, *, c=2)", False, id="renamed"),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(line, holds):
    assert interface.extends(line, "f(a, b=1, *, c=2)") is holds


def test_type_checkers_see_the_names_that_python_does():
    stub = ast.parse(Path(tfmeta.__file__).with_suffix(".pyi").read_text())
    imported = [alias.name for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names]
    assert sorted(imported) == sorted(ast.literal_eval(stub.body[-1].value)) == tfmeta.__all__


def paths(*groups):
    return {f"{parent}.{key}" for parent, keys in groups for key in keys.split()}


def test_keys_of_the_json_report():
    schema = schema_of("""
        feature { name: "x" type: BYTES string_domain { value: "a" } drift_comparator { infinity_norm { threshold: 1 } }
                  skew_comparator { infinity_norm { threshold: 1 } } }
        tensor_representation_group { key: "" value {
            tensor_representation { key: "t" value { dense_tensor { column_name: "x" } } } } }""")
    report = tfmeta.validate(pa.table({"x": [b"a", b"\xff", None]}), schema, previous=pa.table({"x": ["a"]}))
    assert keys_of(report.to_dict()) == paths(
        ("", "format_version ok rows complete anomalies drift unchecked"),
        (".anomalies", "feature type severity message count examples expected hint tensor"),
        (".anomalies.examples", "file row line value value_base64"),
        (".drift", "feature kind type value threshold ok shifts note"),
        (".drift.shifts", "label control_share share"),
        (".unchecked", "feature constraint reason"),
    )


def test_keys_of_lint_and_diff(tmp_path):
    old, new = tmp_path / "old.pbtxt", tmp_path / "new.pbtxt"
    old.write_text('feature { name: "x" type: INT }')
    new.write_text('feature { name: "x" }')
    assert keys_of(json.loads(command("schema", "lint", new, "--output-format", "json").stdout)) == paths(
        ("", "format_version ok problems"), (".problems", "feature type severity message hint tensor")
    )
    assert keys_of(json.loads(command("schema", "diff", old, new, "--output-format", "json").stdout)) == paths(
        ("", "format_version ok changes"), (".changes", "feature field message rejects_data changes_tensor tensor")
    )
