import pyarrow as pa
import pytest
from pyarrow import orc

import tfmeta
from tests.sources.samples import SMALL_X, places, read, xs
from tests.support import schema_of
from tfmeta.io.sources.opening import open_source


def test_columns_of_any_shape_and_name(tmp_path):
    table = pa.table({"s": [{"a": 1, "b": "é"}, None], "l": [[1.5], []], "s.a": [True, None], "x": [1, 2]})
    orc.write_table(table, tmp_path / "000000_0")
    assert read(tmp_path).equals(table)
    for name in table.column_names:
        assert read(tmp_path, schema_of(f'feature {{ name: "{name}" }}')).equals(table.select([name]))
    assert read(tmp_path, schema_of('feature { name: "other" type: INT }')).num_rows == 2


def test_rows_count_through_the_stripes(tmp_path):
    orc.write_table(xs(*[1] * 2999, 100), file := tmp_path / "a.orc", stripe_size=1, batch_size=1000)
    assert places(tfmeta.validate(file, SMALL_X)) == [(str(file), 2999)]
    assert [split.extent.rows for split in open_source(file).splits(1)] == [1000] * 3


def test_a_file_without_rows_has_its_columns(tmp_path):
    orc.write_table(xs(), tmp_path / "a.orc")
    assert read(tmp_path).equals(xs())


def test_a_file_that_is_cut_short(tmp_path):
    orc.write_table(xs(1, 2), file := tmp_path / "a.orc")
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(tfmeta.ReadError, match=r"a\.orc: the ORC footer"):
        read(file)


def test_a_transactional_table_is_refused(tmp_path):
    names = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]
    orc.write_table(pa.table({**{name: [0] for name in names}, "row": [{"x": 1}]}), tmp_path / "bucket_00000")
    with pytest.raises(tfmeta.ReadError, match="transactional Hive table"):
        read(tmp_path)
