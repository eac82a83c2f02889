"""Small Parquet files read by the group against the same files read one by one, with one of them damaged."""

import tempfile
import time
from pathlib import Path
from random import Random

from tests.sources.parquet_cases import damaged
from tests.sources.small_file_cases import random_folder, verdict


def run(seconds: float, seed: int) -> int:
    random, tried, deadline = Random(seed), 0, time.process_time() + seconds
    folder = Path(tempfile.mkdtemp(prefix="tfmeta-fuzz-")) / "files"
    while time.process_time() < deadline:
        paths, schema = random_folder(random, folder)
        folder.with_suffix(".pb").write_bytes(schema.SerializeToString())
        path = random.choice(paths)
        content = path.read_bytes()
        for attempt in range(20):
            path.write_bytes(damaged(content, random) if attempt else content)
            joined, single = (verdict(folder, schema, one_by_one=way) for way in (False, True))
            assert joined == single, f"{path}, with its schema beside the folder:\n{joined}\n{single}"
            tried += 1
    return tried
