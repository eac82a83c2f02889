"""Scores the gate that `infer --by` learns: its false alarms on clean days, and the planted faults that it catches."""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Mapping
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import tfmeta
from benchmarks.lakes import development, held_out
from benchmarks.lakes.parts import Fault
from tfmeta.proto import DatasetFeatureStatisticsList

LAKES = [*development.LAKES, *held_out.LAKES]
PAST, LATER = 14, 20
MOST_ALARMS, LEAST_CAUGHT = 1 / 20, 15 / 17


class Score(NamedTuple):
    """`alarms` has the errors of each clean day that failed."""

    clean_days: int
    alarms: dict[date, set[str]]
    faults: int
    missed: list[str]


def write_days(folder: Path, days: Mapping[date, pa.Table]) -> Path:
    for day, rows in days.items():
        (folder / f"dt={day}").mkdir(parents=True, exist_ok=True)
        pq.write_table(rows, folder / f"dt={day}" / "rows.parquet")
    return folder


def score(days: Mapping[date, pa.Table], faults: Mapping[str, Fault], seed: int, past: int = PAST) -> Score:
    """Learn from the first days. A fault is caught if it brings an error that its day does not have without it."""
    with tempfile.TemporaryDirectory() as folder:
        schema = tfmeta.infer_schema(write_days(Path(folder), dict(list(days.items())[:past])), by="dt")
    validator = tfmeta.Validator(schema)

    def dated(day: date, rows: pa.Table) -> pa.Table:
        return rows.append_column("dt", pa.repeat(day, len(rows)))

    @cache
    def statistics(day: date) -> DatasetFeatureStatisticsList:
        return tfmeta.compute_statistics(dated(day, days[day]), schema=schema)

    def errors(day: date, rows: pa.Table) -> set[str]:
        report = validator.validate(dated(day, rows), previous=statistics(day - timedelta(1)))
        found = (anomaly for anomaly in report.anomalies if anomaly.severity == "ERROR")
        return {".".join([*anomaly.feature, anomaly.rule or anomaly.type]) for anomaly in found}

    clean = {day: errors(day, days[day]) for day in list(days)[past:]}
    random, missed = np.random.default_rng(seed), []
    for (name, fault), place in zip(faults.items(), random.permutation(len(clean)), strict=False):
        day = list(clean)[place]
        if not errors(day, fault(days[day], days[day - timedelta(1)], random)) - clean[day]:
            missed.append(name)
    return Score(len(clean), {day: found for day, found in clean.items() if found}, len(faults), missed)


def report(name: str, scores: list[Score]) -> bool:
    """Print a lake's scores, and say whether they meet the bars on the whole."""
    days, alarms = sum(each.clean_days for each in scores), sum(len(each.alarms) for each in scores)
    faults, missed = sum(each.faults for each in scores), [fault for each in scores for fault in each.missed]
    print(
        f"{name:12}{alarms} of {days} clean days failed, {faults - len(missed)} of {faults} faults caught", flush=True
    )
    for each in scores:
        for day, found in each.alarms.items():
            print(f"  alarm on {day}: {', '.join(sorted(found))}")
    if missed:
        print(f"  missed: {', '.join(sorted(missed))}")
    return alarms <= MOST_ALARMS * days and faults - len(missed) >= LEAST_CAUGHT * faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description=__doc__)
    parser.add_argument("names", nargs="*", help="score only these lakes")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103], help="one trial for each")
    parser.add_argument("--past", type=int, default=PAST, help="the days to learn from")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", tfmeta.Notice)
    past, results = arguments.past, []
    for lake in (lake for lake in LAKES if lake.name in (arguments.names or [lake.name])):
        scores = [score(lake.days(seed, past + LATER), lake.faults, seed, past) for seed in arguments.seeds]
        results.append(report(lake.name, scores))
    if not results:
        parser.error("no lake has such a name")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
