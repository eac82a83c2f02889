import operator
import tempfile
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.sources.samples import places, put, read
from tests.support import schema_of
from tests.tables.lakes import SCHEMA, delta, hive, iceberg, ids_in, plays
from tfmeta import storage
from tfmeta.cli.group import group
from tfmeta.io.sources.opening import open_source
from tfmeta.schema.loading import as_compiled

LAYOUTS = pytest.mark.parametrize("layout", [hive, delta, iceberg])
SIGNS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
HOURS = st.sampled_from([-1, 2, 9, 10, 23])

pytestmark = pytest.mark.filterwarnings("ignore:no partition has")


@pytest.fixture(scope="module", params=[hive, delta, iceberg])
def hourly(request, tmp_path_factory):
    rows = plays(range(15)).append_column("hour", [[-1, 2, 9, 10, None] * 3])
    return request.param(tmp_path_factory.mktemp("hourly"), rows, "day", "hour"), rows.to_pylist()


CONDITIONS = st.lists(
    st.tuples(st.just("hour"), st.sampled_from(list(SIGNS)), HOURS)
    | st.tuples(st.just("day"), st.sampled_from(list(SIGNS)), st.dates(date(2026, 2, 28), date(2026, 3, 4))),
    min_size=1,
    max_size=2,
)


def meets(row, conditions):
    return all(row[name] is not None and getattr(operator, SIGNS[sign])(row[name], to) for name, sign, to in conditions)


@settings(max_examples=20)
@given(conditions=CONDITIONS)
def test_the_rows_are_those_that_meet_every_condition(hourly, conditions):
    path, rows = hourly
    where = [f"{name} {sign} {value}" for name, sign, value in conditions]
    assert ids_in(path, SCHEMA, where=where) == [row["id"] for row in rows if meets(row, conditions)]


def test_partitions_rise_by_type_with_null_last(hourly):
    path, _ = hourly
    source = open_source(path, as_compiled(SCHEMA), {"where": ["day<2026-03-03"]})
    found = [(value, sum(batch.data.num_rows for batch in part.batches())) for value, part in source.partitions("hour")]
    assert found == [(-1, 2), (2, 2), (9, 2), (10, 2), (None, 2)]
    assert [value for value, _ in source.partitions("day")] == [date(2026, 3, 1), date(2026, 3, 2)]
    for data in (source, open_source(plays([1]))):
        with pytest.raises(tfmeta.UsageError, match="'x' is no partition column"):
            data.partitions("x")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x=1", "partitioned by 'day' and 'hour'"),
        ("hours=1", "did you mean 'hour'"),
        ("hour", "must be a column, one of"),
        ("hour==1", "must be a column, one of"),
        ("hour=", "must be a column, one of"),
        ("hour=1.5", "no integer"),
        ("day>March", "no date such as"),
    ],
)
def test_a_condition_that_makes_no_sense(hourly, text, message):
    with pytest.raises(tfmeta.UsageError, match=message):
        tfmeta.validate(hourly[0], SCHEMA, read_options={"where": text})


def test_no_match_is_no_data(hourly, tmp_path):
    options = {"where": ["hour=3"]}
    with pytest.warns(tfmeta.Notice, match="no partition has hour=3"):
        report = tfmeta.validate(hourly[0], SCHEMA, read_options=options, good=tmp_path / "good.parquet")
    assert [found.type for found in report.anomalies] == ["NO_DATA_IN_SPAN"]
    assert tfmeta.compute_statistics(hourly[0], read_options=options).datasets[0].num_examples == 0


@LAYOUTS
def test_no_other_data_file_is_opened(tmp_path, monkeypatch, layout):
    days = [date(2026, 1, 1) + timedelta(number) for number in range(40)]
    path = layout(tmp_path, pa.table({"id": range(40), "x": [1] * 40, "day": days}), "day")
    opened, plain_open = set(), storage.Location.open
    monkeypatch.setattr(storage.Location, "open", lambda self: opened.add(self.path) or plain_open(self))
    options = {"where": ["day=2026-01-20"]}
    assert tfmeta.validate(path, SCHEMA, read_options=options, good=tmp_path / "good.arrow").rows == 1
    assert tfmeta.compute_statistics(path, read_options=options).datasets[0].num_examples == 1
    assert ids_in(path, **options) == [19]
    folders = [Path(name).parent.name for name in opened if name.startswith(str(path))]
    assert [folder for folder in folders if folder != "_delta_log"] == ["day=2026-01-20"]


@settings(max_examples=15)
@given(hours=st.lists(st.none() | HOURS, min_size=1, max_size=6), sign=st.sampled_from(list(SIGNS)), bound=HOURS)
@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl", "tfrecord"])
def test_files_older_than_the_column_are_filtered_by_row(suffix, hours, sign, bound):
    rows = pa.table({"id": range(len(hours)), "hour": pa.array(hours, pa.int64())})
    schema = schema_of('feature { name: "id" type: INT int_domain { max: -1 } } feature { name: "hour" type: INT }')
    with tempfile.TemporaryDirectory() as folder:
        tfmeta.validate(rows, schema_of('feature { name: "id" type: INT }'), good=f"{folder}/old.{suffix}")
        put(Path(folder, "hour=1/new.parquet"), pa.table({"id": [-1]}))
        report = tfmeta.validate(folder, schema, read_options={"where": f"hour{sign}{bound}"}, max_examples=9)
    assert [row for _, row in places(report)] == [
        r["id"] for r in rows.to_pylist() if meets(r, [("hour", sign, bound)])
    ]


def test_the_kept_rows_of_an_older_text_file_keep_their_lines_and_cells(tmp_path):
    put(tmp_path / "in/old.csv", "id;x;day\n1;one;2026-03-01\n2;two;2026-03-02\n3;+5;2026-03-02\n")
    put(tmp_path / "in/day=2026-03-03/new.csv", "id;x\n4;1\n")
    schema = schema_of(
        'feature { name: "id" type: INT } feature { name: "x" type: INT } feature { name: "day" type: BYTES }'
    )
    report = tfmeta.validate(
        tmp_path / "in", schema, read_options={"where": "day=2026-03-02"}, good=tmp_path / "good.csv"
    )
    assert [(each.row, each.line, each.value) for each in report.anomalies[0].examples] == [(1, 3, "two")]
    assert (tmp_path / "good.csv").read_text() == "id;x;day\n3;+5;2026-03-02\n"


def test_padded_numbers_are_numbers_unless_the_schema_says_text(tmp_path):
    for number, hour in enumerate(["08", "10"]):
        put(tmp_path / f"hour={hour}/a.parquet", pa.table({"id": [number]}))
    assert ids_in(tmp_path, where=["hour<9"]) == ids_in(tmp_path, where=["hour='08'"]) == [0]
    as_text = schema_of('feature { name: "id" type: INT } feature { name: "hour" type: BYTES }')
    assert ids_in(tmp_path, as_text, where=["hour<9"]) == [0, 1]


def test_statistics_have_no_partitions():
    statistics, options = tfmeta.compute_statistics(plays([1])), {"where": "day=2026-03-02"}
    for job in (tfmeta.infer_schema, partial(tfmeta.validate, schema=SCHEMA), partial(tfmeta.update_schema, SCHEMA)):
        with pytest.raises(tfmeta.UsageError, match="statistics have no partitions"):
            job(statistics, read_options=options)


def test_a_pyarrow_dataset_has_partitions_and_a_table_in_memory_none(tmp_path):
    dataset = ds.dataset(hive(tmp_path, plays(range(6)), "day"), partitioning="hive")
    assert ids_in(dataset, where=["day=2026-03-02"]) == [1, 4]
    with pytest.raises(tfmeta.UsageError, match="no key=value folders"):
        read(plays([1]), where=["day=2026-03-02"])


@pytest.mark.parametrize("command", [["stats"], ["infer"], ["infer", "--logical-types"]], ids=" ".join)
def test_nothing_is_described_where_nothing_matches(command, tmp_path):
    data, output = hive(tmp_path, plays(range(3)), "day"), tmp_path / "out.pbtxt"
    arguments = [*command, str(data), "--where", "day=2027-01-01", "-o", str(output)]
    with pytest.raises(tfmeta.DataError, match="no row matches --where"):
        CliRunner().invoke(group, arguments, catch_exceptions=False)
    assert not output.exists()
