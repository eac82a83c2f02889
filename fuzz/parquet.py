"""The screen of Parquet's pages against Arrow's reader, on sound files and on damaged ones."""

import tempfile
import time
import warnings
from pathlib import Path
from random import Random

from fuzz import small_files
from tests.sources.parquet_cases import damaged, outcome, random_file


def run(seconds: float, seed: int) -> int:
    return _single_files(seconds * 2 / 3, seed) + small_files.run(seconds / 3, seed)


def _single_files(seconds: float, seed: int) -> int:
    warnings.simplefilter("ignore")
    random, tried, deadline = Random(seed), 0, time.process_time() + seconds
    path = Path(tempfile.mkdtemp(prefix="tfmeta-fuzz-")) / "input.parquet"
    while time.process_time() < deadline:
        schema, content = random_file(random, random.choice([30, 30, 300, 3000]))
        path.with_suffix(".pb").write_bytes(schema.SerializeToString())
        for attempt in range(40):
            path.write_bytes(damaged(content, random) if attempt else content)
            screened, decoded = (outcome(path, schema, decoded=way) for way in (False, True))
            assert screened == decoded, f"{path}, with its schema beside it:\n{screened}\n{decoded}"
            tried += 1
    return tried
