"""The screen of Parquet's pages and our decoder against Arrow's reader, on sound files and on damaged ones."""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from fuzz import small_files
from tests.sources import decoder_cases, nested_cases
from tests.sources.parquet_cases import damaged, outcome, random_file


def run(seconds: float, seed: int) -> int:
    share = seconds / 4
    flat = _single_files(share, seed, random_file, _both_ways)
    nested = _single_files(share, seed, nested_cases.random_file, _screened_or_not)
    decoded = _single_files(share, seed, random_file, _by_each_decoder)
    return flat + nested + decoded + small_files.run(share, seed)


def _both_ways(path: Path, schema: Any) -> list[Any]:
    return [outcome(path, schema, decoded=way) for way in (False, True)]


def _screened_or_not(path: Path, schema: Any) -> list[Any]:
    return [nested_cases.outcome(path, schema, is_screened=way) for way in (True, False)]


def _by_each_decoder(path: Path, schema: Any) -> list[Any]:
    rows = (13, 700, 1 << 18)[path.stat().st_size % 3]
    return [decoder_cases.batches(path, rows, by_arrow=way) for way in (False, True)]


def _single_files(seconds: float, seed: int, make_file: Callable[..., Any], outcomes: Callable[..., list[Any]]) -> int:
    warnings.simplefilter("ignore")
    random, tried, deadline = Random(seed), 0, time.process_time() + seconds
    path = Path(tempfile.mkdtemp(prefix="tfmeta-fuzz-")) / "input.parquet"
    while time.process_time() < deadline:
        schema, content = make_file(random, random.choice([30, 30, 300, 3000]))
        path.with_suffix(".pb").write_bytes(schema.SerializeToString())
        for attempt in range(40):
            path.write_bytes(damaged(content, random) if attempt else content)
            ours, arrows = outcomes(path, schema)
            assert ours == arrows, f"{path}, with its schema beside it:\n{ours}\n{arrows}"
            tried += 1
    return tried
