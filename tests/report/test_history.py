"""The history command, and what each page says that it is about."""

import json
import math
import re
from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner

import tfmeta
from tests.support import schema_of
from tfmeta.cli.group import group


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def store(name, **columns):
    tfmeta.save_statistics(tfmeta.compute_statistics(pa.table(columns)), name)
    return name


def run(*arguments):
    return CliRunner().invoke(group, arguments, catch_exceptions=False).stdout


def test_json_has_the_figures_that_apply_in_the_order_given():
    files = store("b.pb", x=[1.0, 2.0, math.inf, None]), store("a.pb", x=[5.0], y=["a"])
    first, second = json.loads(run("history", *files, "--output-format", "json"))["runs"]
    none = dict.fromkeys(["missing", "mean", "median", "min", "max", "distinct"])
    assert (first["file"], first["rows"], second["file"]) == ("b.pb", 4, "a.pb")
    assert first["features"] == {"x": none | {"missing": 0.25, "median": 2, "min": 1}, "y": none | {"missing": 1}}
    assert second["features"]["y"] == none | {"missing": 0, "distinct": 1}


def test_a_sparkline_keeps_one_spike_among_many_runs():
    usual, spike = store("usual.pb", x=[1]), store("spike.pb", x=[9])
    (line,) = [line for line in run("history", *[usual] * 50, spike, *[usual] * 49).splitlines() if " max " in line]
    assert line.split() == ["max", "▁" * 15 + "█" + "▁" * 14, "1", "1", "1", "9"]


def test_a_feature_that_no_run_has_is_an_error():
    with pytest.raises(tfmeta.UsageError, match="none of the statistics has a feature 'amont'; did you mean 'amount'"):
        run("history", store("a.pb", amount=[1]), "--feature", "amont")


@pytest.mark.parametrize(
    ("names", "axis"),
    [
        ("2026-03-01.pb 2026-03-02.pb 2026-03-05.pb", "0.0 2026-03-01, 25.0 2026-03-02, 100.0 2026-03-05"),
        ("dt=20260305/s.pb dt=20260301/s.pb", "0.0 2026-03-05, 100.0 2026-03-01"),
        ("2026-03-01T09.pb 2026-03-01T10.pb", "0.0 2026-03-01 09h, 100.0 2026-03-01 10h"),
        ("year=2026/month=3/day=1/s.pb", "50.0 2026-03-01"),
        ("runs/2026-13-45.pb runs/2026-03-01.pb", "0.0 2026-13-45.pb, 100.0 2026-03-01.pb"),
    ],
)
def test_the_axis_has_dates_where_all_names_do(names, axis):
    run("history", *(store(name, x=[1]) for name in names.split()), "--html", "page.html")
    runs = re.findall(r'data-at="(.*?)" data-label="(.*?)"', Path("page.html").read_text("utf-8"))
    assert ", ".join(map(" ".join, runs)) == axis


def test_the_page_has_a_chart_for_each_figure_and_names_stay_text():
    run("history", store("<i>.pb", **{"<u>": [1], "y": ["a"]}), "--html", "page.html")
    page = Path("page.html").read_text("utf-8")
    figures = re.findall("<figcaption><b>(.*?)</b>", page)
    assert figures == ["rows", "missing", "mean", "median", "min", "max", "missing", "distinct"]
    assert "<u>" not in page
    assert "<i>" not in page


def test_pages_name_their_data_schema_and_baseline():
    def subject():
        return dict(re.findall(r"<li>(\w+) <code>(.*?)</code>", Path("page.html").read_text("utf-8")))

    Path("today.csv").write_text("x\n1\n")
    text = 'feature { name: "x" type: INT drift_comparator { mean_change { threshold: 1 } } }'
    tfmeta.save_schema(schema_of(text), "s.pbtxt")
    run("validate", "today.csv", "--schema", "s.pbtxt", "--previous", store("old.pb", x=[1]), "--html", "page.html")
    assert subject() == {"Data": "today.csv", "Schema": "s.pbtxt", "Previous": "old.pb"}
    run("stats", "today.csv", "--html", "page.html")
    assert subject() == {"Data": "today.csv"}
    assert tfmeta.validate(pa.table({"x": [1]}), "s.pbtxt").subject == {"data": "Table in memory", "schema": "s.pbtxt"}
