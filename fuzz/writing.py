"""The encoder of Parquet's pages against Arrow's reader."""

import time
from random import Random

from tests.writers.parquet_cases import check_random_columns


def run(seconds: float, seed: int) -> int:
    random, tried, deadline = Random(seed), 0, time.process_time() + seconds
    while time.process_time() < deadline:
        check_random_columns(random, random.choice([1, 8, 9, 63, 64, 65, 200, 600, 600, 5000, 5000, 70_000]))
        tried += 1
    return tried
