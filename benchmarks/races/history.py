"""Merging a year of daily statistics, beside merging a tenth of it and beside reading the files at all."""

from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Race, Side, Work

DAYS, ROWS = 365, 5000
FOLDER = "daily-statistics"


def one_day(number: int) -> Any:
    """100 features: 40 of floats, 30 of integers, 25 of up to 300 words, and 5 of unique strings."""
    import pyarrow as pa

    random, words = np.random.default_rng(number), pa.array([f"word-{word}" for word in range(300)])
    columns: list[Any] = [random.lognormal(number / DAYS, 1, ROWS) for _ in range(40)]
    columns += [random.integers(0, 10 ** (1 + column % 6), ROWS) for column in range(30)]
    columns += [words.take(random.integers(0, 12 * (column + 1), ROWS)) for column in range(25)]
    columns += [pa.array(np.arange(ROWS) + (number * 5 + column) * ROWS).cast(pa.string()) for column in range(5)]
    return pa.table(columns, names=[f"c{column}" for column in range(len(columns))])


def files(folder: Path, days: int = DAYS) -> list[Path]:
    return [folder / FOLDER / f"{date(2025, 1, 1) + timedelta(number)}.pb" for number in range(days)]


def write(folder: Path) -> None:
    import tfmeta

    for number, file in enumerate(files(folder)):
        if not file.exists():
            tfmeta.save_statistics(tfmeta.compute_statistics(one_day(number)), file)


def merging(days: int, folder: Path) -> Work:
    import tfmeta

    return Work(partial(tfmeta.merge_statistics, files(folder, days)), lambda merged: merged.datasets[0].num_examples)


def parsing(folder: Path) -> Work:
    from tfmeta.proto import DatasetFeatureStatisticsList

    parse = DatasetFeatureStatisticsList.FromString
    return Work(lambda: sum(parse(file.read_bytes()).datasets[0].num_examples for file in files(folder)))


RACES = [
    Race(
        "merge-365-days",
        [
            Side("tfmeta, 365 files", partial(merging, DAYS), repeats=2, memory_limit_mb=300),
            Side("tfmeta, 36 files", partial(merging, 36), floor=1 / 12, same_answer=False, repeats=2),
            Side("protobuf, parsing alone", parsing, repeats=2),
        ],
        write,
    )
]
