"""Validation of nested Parquet against lazy polars, which counts the rows with each kind of fault and names none."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import clicks, table
from benchmarks.race import Race, Side, Work

ROWS, LONGEST = 1_000_000, 20
KINDS = ["view", "click", "cart", "buy", "share"]
BAD_SHARE = 1e-4  # Of the structs, for each field.
REQUIRED = {"presence": {"min_fraction": 1}}
CLICK_FLOATS = ("price", "discount", "dwell")


def ours(path: Callable[[Path], Path], features: Callable[[], list[Any]], folder: Path) -> Work:
    import tfmeta
    from tfmeta.proto import Schema

    run = partial(tfmeta.validate, path(folder), Schema(feature=features()))
    return Work(run, lambda report: sum(anomaly.count for anomaly in report.anomalies))


def on_polars(path: Callable[[Path], Path], faults: Callable[[], list[Any]], engine: Any, folder: Path) -> Work:
    import polars as pl

    counts = [fault.sum().alias(str(place)) for place, fault in enumerate(faults())]
    return Work(lambda: sum(pl.scan_parquet(path(folder)).select(counts).collect(engine=engine).row(0)))


def polars_sides(path: Callable[[Path], Path], faults: Callable[[], list[Any]], **bars: Any) -> list[Side]:
    """`faults` gives an expression for each rule, which is true of the rows that break it."""
    return [
        Side(f"polars, {engine}", partial(on_polars, path, faults, engine), **bars)
        for engine in ("streaming", "in-memory")
    ]


def events_path(folder: Path) -> Path:
    return folder / "lists-of-events.parquet"


def write_events(folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if (path := events_path(folder)).exists():
        return
    random = np.random.default_rng(0)
    splits = np.append(0, random.integers(0, LONGEST + 1, ROWS).cumsum()).astype(np.int32)

    def mostly(usual: Any, odd: Any) -> Any:
        return np.where(random.random(splits[-1]) < BAD_SHARE, odd, usual)

    fields = {
        "item": mostly(random.integers(0, 10_000, splits[-1]), -1),
        "kind": pa.array([*KINDS, "other"]).take(mostly(random.integers(0, len(KINDS), splits[-1]), len(KINDS))),
        "seconds": mostly(random.exponential(30, splits[-1]), -1).astype(np.float32),
    }
    events = pa.ListArray.from_arrays(splits, pa.StructArray.from_arrays(list(fields.values()), list(fields)))
    pq.write_table(pa.table({"events": events}), path.with_suffix(".partial"), row_group_size=table.ROW_GROUP)
    path.with_suffix(".partial").rename(path)


def event_features() -> list[Any]:
    fields = [
        {"name": "item", "type": "INT", "int_domain": {"min": 0}, **REQUIRED},
        {"name": "kind", "type": "BYTES", "string_domain": {"value": KINDS}, **REQUIRED},
        {"name": "seconds", "type": "FLOAT", "float_domain": {"min": 0}, **REQUIRED},
    ]
    counted = {"value_count": {"max": LONGEST}, **REQUIRED}
    return [{"name": "events", "type": "STRUCT", "struct_domain": {"feature": fields}, **counted}]


def event_faults() -> list[Any]:
    import polars as pl

    events, field = pl.col("events"), pl.element().struct.field
    fits = [field("item") >= 0, field("kind").is_in(KINDS), field("seconds") >= 0]
    return [
        (events.list.len() > LONGEST).fill_null(True),
        *(events.list.agg((~fit.fill_null(False)).any()) for fit in fits),
    ]


def click_features(has_domain: bool = False) -> list[Any]:
    items = {"string_domain": {"value": clicks.names("i", clicks.ITEMS).to_pylist()}} if has_domain else {}
    return [
        {"name": "id", "type": "INT", "int_domain": {"min": 0}, **REQUIRED},
        {"name": "user", "type": "BYTES", **REQUIRED},
        {"name": "item", "type": "BYTES", **items, **REQUIRED},
        {"name": "history", "type": "BYTES", "value_count": {"max": clicks.LONGEST_HISTORY}, **items, **REQUIRED},
        *({"name": name, "type": "FLOAT", "float_domain": {"min": 0}, **REQUIRED} for name in CLICK_FLOATS),
        *({"name": name, "type": "INT", **REQUIRED} for name in ("shown", "clicked")),
    ]


def click_faults(has_domain: bool = False) -> list[Any]:
    import polars as pl

    faults = [
        *((pl.col(name) < 0).fill_null(True) for name in ("id", *CLICK_FLOATS)),
        *(pl.col(name).is_null() for name in ("user", "item", "shown", "clicked")),
        (pl.col("history").list.len() > clicks.LONGEST_HISTORY).fill_null(True),
    ]
    if has_domain:
        items = pl.Series(clicks.names("i", clicks.ITEMS)).implode()
        faults += [~pl.col("item").is_in(items), pl.col("history").list.agg((~pl.element().is_in(items)).any())]
    return faults


def click_race(name: str, has_domain: bool) -> Race:
    path = partial(clicks.log_path, has_faults=True)
    sides = [
        Side("tfmeta", partial(ours, path, partial(click_features, has_domain))),
        *polars_sides(path, partial(click_faults, has_domain), floor=1.5, goal=3),
    ]
    return Race(name, sides, partial(clicks.write, has_faults=True))


RACES = [
    Race(
        "validate-lists-of-structs",
        [
            Side("tfmeta", partial(ours, events_path, event_features), memory_limit_mb=200),
            *polars_sides(events_path, event_faults, floor=1.5, goal=3),
        ],
        write_events,
    ),
    click_race("validate-clicks", has_domain=False),
    click_race("validate-clicks-with-a-domain", has_domain=True),
]
