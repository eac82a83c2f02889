"""Text outside the schema keeps its spelling in the files that are written from it."""

import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import schema_of
from tests.text.support import cells_file, saved, values_file

pytestmark = [pytest.mark.usefixtures("_any_piece_size"), pytest.mark.filterwarnings("ignore::tfmeta.Notice")]
ONLY_ID = 'feature { name: "id" type: BYTES }'
BOTH = [["1.10", "2.5"], ["-0", "1"], [str(2**64), "1"], ["0.10000000000000000001"]]
CELLS = [["+4700000001", "1"], ["007", "8"], ["TRUE", "FALSE"], ["NA", "1"], ["1.5", "2"], ["1'234"], [".5"], ["NaN"]]
CELLS += [["1e3", "1.5"], ["1E-7"]]


def good_column(path, schema=ONLY_ID):
    good = path.parent / "good.parquet"
    tfmeta.validate(path, schema_of(schema), good=good)
    return pq.read_table(good)["x"].to_pylist()


@pytest.mark.parametrize(
    ("write", "written"), [*((cells_file, each) for each in BOTH + CELLS), *((values_file, each) for each in BOTH)]
)
def test_what_a_number_would_respell_stays_text(tmp_path, write, written):
    assert good_column(write(tmp_path, written)) == written


@pytest.mark.parametrize(
    ("write", "written", "values"),
    [
        (cells_file, ["1", "", "-20", str(2**63 - 1)], [1, None, -20, 2**63 - 1]),
        (cells_file, ["1.5", "", "2.0"], [1.5, None, 2.0]),
        (values_file, ["1.5", "2", "1e-05", "null"], [1.5, 2.0, 1e-5, None]),
        (values_file, ["1e3", "1E-7"], [1e3, 1e-7]),
        (values_file, ["[0.5, 1]", "[]"], [[0.5, 1.0], []]),
        (values_file, ['{"a": 1.10, "b": 2}'], [{"a": "1.10", "b": 2}]),
        (values_file, ["1", "[2]"], ["1", "[2]"]),
    ],
)
def test_plain_numbers_stay_numbers(tmp_path, write, written, values):
    assert repr(good_column(write(tmp_path, written))) == repr(values)


def test_a_feature_without_a_type_is_still_a_number(tmp_path):
    assert good_column(cells_file(tmp_path, ["1.10"]), ONLY_ID + 'feature { name: "x" }') == [1.1]


def test_bad_rows_and_partition_folders_keep_theirs(tmp_path):
    for folder in ("code=007", "code=+47"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        saved(tmp_path / "in" / folder, "id,x\n9,1.10\n")
    schema = schema_of('feature { name: "id" type: INT int_domain { max: 1 } }')
    tfmeta.validate(tmp_path / "in", schema, bad=tmp_path / "bad.parquet")
    bad = pq.read_table(tmp_path / "bad.parquet")
    assert (bad["code"].to_pylist(), bad["x"].to_pylist()) == (["+47", "007"], ["1.10", "1.10"])
