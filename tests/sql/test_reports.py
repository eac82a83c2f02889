"""Rules and keys in the text, HTML and JUnit reports."""

from xml.etree import ElementTree

import pyarrow as pa
import pytest

import tfmeta
from tests.sql.support import rule, schema_with

MARKUP = "<img src=x>]]>&"


@pytest.fixture(scope="module")
def report():
    schema = schema_with(
        rule(f"total > 0 -- {MARKUP}\x1b[2J\nAND true", "paid", "status = 'paid'", f'description: "Billing {MARKUP}"'),
        rule("total < 9", "holds"),
        rule("old > 0", "skipped"),
        status="BYTES",
        total="FLOAT",
        old="INT deprecated: true",
    )
    return tfmeta.validate(pa.table({"status": ["open", "paid"], "total": [0.0, -1.5]}), schema)


def test_text_has_the_name_sql_description_and_values(report):
    assert str(report).splitlines()[2:] == [
        "rule paid",
        "  error     1 row breaks the rule 'paid'",
        f"  sql       total > 0 -- {MARKUP}\\x1b[2J",
        "            AND true",
        "  where     status = 'paid'",
        f"  about     Billing {MARKUP}",
        '  found     row 1  status = "paid", total = -1.5',
        "  type      CUSTOM_VALIDATION (paid)",
        "",
        "Not checked:",
        "  rule skipped: it reads 'old', which is deprecated or not yet in use",
    ]


def test_the_page_keeps_sql_and_descriptions_as_text(report):
    page = report.to_html()
    assert "<h3>rule paid</h3>" in page
    assert "total = -1.5" in page
    assert page.count("&lt;img src=x&gt;]]&gt;&amp;") == 2
    assert "<img" not in page
    assert "\x1b" not in page


def test_junit_has_a_case_for_each_rule(report):
    cases = {case.get("name"): case for case in ElementTree.fromstring(report.to_junit()).iter("testcase")}
    outcomes = {
        name: [child.tag for child in case][:1] for name, case in cases.items() if name.startswith(("rule", "("))
    }
    assert outcomes == {"(data set)": [], "rule paid": ["failure"], "rule holds": [], "rule skipped": ["skipped"]}
    assert f"total > 0 -- {MARKUP}" in cases["rule paid"][0].text


def test_a_repeated_key_is_shown_with_its_first_row():
    repeat = tfmeta.Example("b.csv", 4, 6, {"id": 7}, first=tfmeta.Example("a.csv", 0, 2))
    anomaly = tfmeta.Anomaly((), "CUSTOM_VALIDATION", "1 row repeats", count=1, examples=(repeat,), rule="k")
    report = tfmeta.Report(rows=9, anomalies=[anomaly], schema=schema_with('unique_key { name: "k" column: "id" }'))
    for form in (str(report), report.to_html(), report.to_junit()):
        assert [part for part in ("unique key k", "id = 7", "first at a.csv, line 2") if part not in form] == []
