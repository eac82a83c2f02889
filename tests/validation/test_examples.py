"""Later blocks make no examples once earlier ones have given enough."""

import numpy as np
import pyarrow as pa
import pytest

import tfmeta
from tests.support import schema_of


@pytest.mark.parametrize("threads", ["1", "3"])
def test_the_examples_are_the_first_bad_rows_however_they_are_spread(threads, monkeypatch):
    monkeypatch.setenv("TFMETA_THREADS", threads)
    rows = np.arange(400_000)
    bad = {"often": rows % 1000 == 0, "seldom": rows % 70_001 == 0, "late": rows >= 399_990}
    schema = schema_of("".join(f'feature {{ name: "{name}" type: INT int_domain {{ max: 0 }} }}' for name in bad))
    batches = pa.table({name: marks.astype(np.int8) for name, marks in bad.items()}).to_batches(10_000)
    report = tfmeta.validate(iter(batches), schema)
    found = {each.feature[0]: (each.count, [example.row for example in each.examples]) for each in report.anomalies}
    assert found == {name: (marks.sum(), rows[marks][:5].tolist()) for name, marks in bad.items()}
