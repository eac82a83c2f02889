import json
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import command

SCHEMA = """
feature { name: "hour" type: INT int_domain { min: 0 max: 23 } }
feature { name: "city" type: BYTES drift_comparator { infinity_norm { threshold: 0.5 } } }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "schema.pbtxt").write_text(SCHEMA)
    (tmp_path / "fits.csv").write_text("hour,city\n1,Oslo\n2,Oslo\n")
    (tmp_path / "late.csv").write_text("hour,city\n1,Rome\n24,Rome\n25,Rome\n")
    return tmp_path


def validate(*arguments, **options):
    return command("validate", *arguments, "--schema", "schema.pbtxt", **options)


def as_json(*arguments, **options):
    done = validate(*arguments, "--output-format", "json", **options)
    return done.returncode, json.loads(done.stdout)


def test_text_names_the_lines_and_has_no_colour_in_a_pipe():
    done = validate("fits.csv", "late.csv", "--max-examples", 1)
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.startswith("FAILED: 1 error in 5 rows")
    assert "  found     late.csv, line 3  24\n            and 1 more row\n" in done.stdout


def test_json_is_the_report_of_the_library_and_html_comes_beside_it(folder):
    status, report = as_json("late.csv", "--previous", "fits.csv", "--html", "report.html")
    assert (status, report) == (1, tfmeta.validate("late.csv", "schema.pbtxt", previous="fits.csv").to_dict())
    assert [(measured["value"], measured["ok"]) for measured in report["drift"]] == [(1, False)]
    assert "Rome: 100%; previous: 0%" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_page_on_standard_output_stands_alone():
    done = validate("late.csv", "--html", "-")
    assert (done.returncode, done.stdout[:15], done.stdout[-8:]) == (1, "<!DOCTYPE html>", "</html>\n")


def test_two_reports_cannot_share_standard_output():
    done = validate("late.csv", "--html", "-", "--output-format", "json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "both need standard output" in done.stderr


def test_a_repeated_control_is_all_read():
    _, report = as_json("late.csv", "--previous", "late.csv", "--previous", "fits.csv")
    assert report["drift"][0]["value"] == pytest.approx(2 / 5)


def test_format_json_points_to_the_flag_that_was_probably_meant():
    assert "--output-format json" in validate("late.csv", "--format", "json").stderr


def test_pbtxt_loads_as_anomalies(folder):
    (folder / "anomalies.pbtxt").write_text(validate("late.csv", "--output-format", "pbtxt").stdout)
    assert list(tfmeta.load_anomalies("anomalies.pbtxt").anomaly_info) == ["hour"]


@pytest.mark.parametrize(("warn", "status"), [("INT_TYPE_BIG_INT:hour", 0), ("INT_TYPE_BIG_INT:city", 1)])
def test_a_warning_fails_neither_the_command_nor_a_junit_case(warn, status):
    done = validate("late.csv", "--output-format", "junit", "--warn", warn)
    suite = ElementTree.fromstring(done.stdout)
    assert (done.returncode, suite.get("tests"), suite.get("failures")) == (status, "3", str(status))


def test_fail_fast_says_that_it_stopped():
    status, report = as_json("late.csv", "fits.csv", "--fail-fast")
    assert (status, report["complete"], report["rows"]) == (1, False, 3)


def test_good_and_bad_rows_are_written(folder):
    done = validate("late.csv", "--good", "good.parquet", "--bad", "bad.parquet")
    assert (done.returncode, done.stderr) == (
        1,
        "wrote the good rows to good.parquet and the bad rows to bad.parquet\n",
    )
    assert [pq.read_table(name)["hour"].to_pylist() for name in ("good.parquet", "bad.parquet")] == [[1], [24, 25]]


def test_the_note_of_what_was_written_leaves_out_a_password():
    pytest.importorskip("fsspec")
    assert (
        validate("fits.csv", "--html", "memory://me:secret@a/b.html").stderr == "wrote the page to memory://a/b.html\n"
    )


def test_read_flags_apply_to_standard_input():
    flags = ["--format=csv", "--delimiter=\\t", "--decimal=,", "--encoding=cp1252", "--skip-rows=1", "--quote=none"]
    flags += ["--null-token=NA", "--null-token=?", "--column-names=hour,city"]
    status, report = as_json("-", *flags, input='title\nNA\t"é\n?\tb\n24,0\tc\n'.encode("cp1252"), text=False)
    assert (status, report["rows"]) == (1, 3)
    assert [(found["type"], found["examples"][0]["line"]) for found in report["anomalies"]] == [("INT_TYPE_BIG_INT", 4)]


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param(["late.csv", "--html", "./late.csv"], id="the-data"),
        pytest.param(["*.csv", "--html", "late.csv"], id="data-found-by-a-glob"),
        pytest.param(["late.csv", "--html", "schema.pbtxt"], id="the-schema"),
        pytest.param(["late.csv", "--previous", "fits.csv", "--good", "fits.csv"], id="the-control-data"),
        pytest.param(["late.csv", "--html", "out.csv", "--bad", "out.csv"], id="another-output"),
    ],
)
def test_an_output_never_overwrites(arguments, folder):
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    done = validate(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert os.path.basename(arguments[-1]) in done.stderr
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("data", ["fits.csv", "fits.jsonl", "fits.parquet"])
def test_a_small_file_loads_no_heavy_module(data, folder):
    rows = pyarrow.csv.read_csv("fits.csv")
    pq.write_table(rows, "fits.parquet")
    (folder / "fits.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows.to_pylist()))
    line = [sys.executable, "-v", "-m", "tfmeta", "validate", data, "--schema", "schema.pbtxt"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE))
    assert {"pyarrow", "tfmeta.validation.rules.numbers"} <= loaded
    assert not loaded & {"duckdb", "tfmeta.tensors", "tfmeta.report.proto", "tfmeta.validation.rules.language"}
    assert "pyarrow.compute" not in loaded or "tfmeta._native._core" not in loaded  # The fallbacks need it.
    assert not loaded & {"pandas.core", "rich", "jinja2", "pyarrow.dataset", "google.protobuf.json_format"}
