"""The example that goes from raw Parquet to a served model."""

import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import tfmeta

EXAMPLE = Path(__file__).parents[2] / "examples" / "clicks_to_server.py"


@pytest.mark.heavy
def test_the_model_learns_and_requests_score_as_in_the_batch(tmp_path):
    done = subprocess.run([sys.executable, EXAMPLE, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    first_loss, *_, last_loss = map(float, re.findall(r"loss (\S+)", done.stdout))
    assert last_loss < 0.8 * first_loss
    assert "price: 1 row holds text that is no number" in done.stdout

    predict = tfmeta.Predictor(tmp_path / "dlrm.onnx", tmp_path / "fitted.pb", "SERVING")
    for row in pq.read_table(tmp_path / "scores.parquet").slice(0, 100).to_pylist():
        assert predict(row)["score"].item() == pytest.approx(row["score"], rel=1e-5)
