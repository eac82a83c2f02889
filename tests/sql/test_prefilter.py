"""A rule or key makes a reader decode only the columns that it reads."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.sql.support import offenders, rule, schema_with
from tfmeta._native.screen import Screener
from tfmeta.validation.prefilter.screens import Prefilter


@pytest.mark.skipif(Screener({}).compiled is None, reason="only the native module has a prefilter")
def test_columns_that_no_rule_reads_are_cleared_in_their_pages(tmp_path, monkeypatch):
    decoded, sift = set(), Prefilter.sift

    def recording(self, batch, feature_counts):
        decoded.update(batch.data.schema.names)
        return sift(self, batch, feature_counts)

    monkeypatch.setattr(Prefilter, "sift", recording)
    pq.write_table(pa.table(dict.fromkeys(["ruled", "keyed", "plain"], range(1000))), tmp_path / "data.parquet")
    key = 'unique_key { name: "k" column: "keyed" }'
    schema = schema_with(rule("ruled > 0"), key, ruled="INT", keyed="INT", plain="INT int_domain { max: 998 }")
    report = tfmeta.validate(tmp_path / "data.parquet", schema)
    assert [(found.rule, found.examples[0].row) for found in report.anomalies] == [("r", 0), (None, 999)]
    assert decoded == {"ruled", "keyed"}

    pq.write_table(pa.table({"text": ["u1"] * 999 + ["u"]}), tmp_path / "text.parquet")
    schema = schema_with(text='BYTES string_constraints { pattern: "u[0-9]+" max_length: 9 }')
    assert offenders(tmp_path / "text.parquet", schema) == {"pattern": [999]}
    assert "text" not in decoded
