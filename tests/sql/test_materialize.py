"""What rules, keys and warnings keep out of tensors."""

import pyarrow as pa
import pytest

import tfmeta
from tests.sql.support import rule, schema_with

DENSE = "INT shape {} presence { min_fraction: 1 }"
ONLY_A = """tensor_representation_group {
  key: "g" value { tensor_representation { key: "a" value { dense_tensor { column_name: "a" shape {} } } } }
}"""


def values_of_a(data, schema, **options):
    return [number for batch in tfmeta.materialize(data, schema, **options) for number in batch["a"].tolist()]


def test_chosen_tensors_keep_the_rules_on_their_own_columns():
    schema = schema_with(rule("a > 0", "own"), rule("b > 0", "other"), a=DENSE, b=DENSE)
    with pytest.raises(tfmeta.DataError, match=r"row 1.*'own'"):
        values_of_a(pa.table({"a": [1, 0], "b": [0, 1]}), schema, tensors=["a"])


@pytest.mark.parametrize("both", [rule("a < b", "both"), 'unique_key { name: "both" column: ["a", "b"] }'])
def test_chosen_tensors_give_notice_of_what_also_reads_another_column(both):
    data, schema = pa.table({"a": [1, 1], "b": [0, 0]}), schema_with(both, a=DENSE, b=DENSE)
    with pytest.warns(tfmeta.Notice, match="'both' is not checked: it also reads 'b'"):
        assert values_of_a(data, schema, tensors=["a"]) == [1, 1]


def test_an_unreadable_cell_of_a_warning_stops_only_a_tensor_that_reads_it(tmp_path):
    (path := tmp_path / "data.csv").write_text("a,b\n1,1\n2,oops\n")
    schema = schema_with(ONLY_A, a=DENSE, b="INT severity: WARNING")
    assert tfmeta.validate(path, schema, group="g").ok
    assert values_of_a(path, schema, group="g") == [1, 2]
    assert not tfmeta.validate(path, schema, group="").ok
    with pytest.raises(tfmeta.DataError, match=r"line 3.*'b'"):
        values_of_a(path, schema)
