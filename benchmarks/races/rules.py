"""Rules, a pattern and keys on the click log, beside the same counts written by hand for polars and for DuckDB."""

from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import clicks
from benchmarks.race import Race, Side, Work

REQUESTS = 200
PATTERN = "u[0-9]{7}"
# The peers never read `history`. tfmeta always does, for its type, so a second race has every side check its lengths.
SCHEMA = f"""
feature {{ name: "id" type: INT }}
feature {{ name: "user" type: BYTES string_constraints {{ pattern: "{PATTERN}" }} }}
feature {{ name: "item" type: BYTES }}
feature {{ name: "history" type: BYTES }}
feature {{ name: "price" type: FLOAT }}
feature {{ name: "discount" type: FLOAT }}
feature {{ name: "dwell" type: FLOAT }}
feature {{ name: "shown" type: INT }}
feature {{ name: "clicked" type: INT }}
rule {{ name: "click_follows_view" sql: "clicked >= shown" }}
rule {{ name: "discount_within_price" sql: "discount <= price" }}
rule {{ name: "dwell_is_positive" where: "price > 0" sql: "dwell >= 0" }}
unique_key {{ name: "one_row_a_click" column: "id" }}
foreign_key {{ name: "known_item" column: "item" reference: "items" }}
"""


def _broken(counts: dict[str, int]) -> dict[str, int]:
    """A report lists only what some row breaks."""
    return {name: count for name, count in counts.items() if count}


def with_tfmeta(folder: Path, checks_lists: bool = False) -> Work:
    from google.protobuf import text_format

    import tfmeta

    schema = text_format.Parse(SCHEMA, tfmeta.proto.Schema())
    if checks_lists:
        history = next(feature for feature in schema.feature if feature.name == "history")
        history.value_count.max = clicks.LONGEST_HISTORY
    references = {"items": clicks.items_path(folder)}
    run = partial(tfmeta.validate, clicks.log_path(folder, has_faults=True), schema, references=references)
    return Work(run, lambda report: {found.rule or "long_lists": found.count for found in report.anomalies})


def requests(folder: Path, has_rules: bool) -> Work:
    """One row at a time, with the three rules or with none. Keys are left out."""
    import pyarrow.parquet as pq
    from google.protobuf import text_format

    import tfmeta

    schema = text_format.Parse(SCHEMA, tfmeta.proto.Schema())
    for field in ("unique_key", "foreign_key", *(() if has_rules else ("rule",))):
        schema.ClearField(field)
    validator = tfmeta.Validator(schema)
    rows = next(pq.ParquetFile(clicks.log_path(folder, has_faults=True) / "0.parquet").iter_batches(REQUESTS))
    singles = [rows.take([row]) for row in range(REQUESTS)]
    return Work(lambda: sum(validator.validate(single).ok for single in singles))


def with_polars(folder: Path, checks_lists: bool = False) -> Work:
    import polars as pl

    lists = {"long_lists": (pl.col("history").list.len() > clicks.LONGEST_HISTORY).sum()} if checks_lists else {}

    def run() -> dict[str, Any]:
        log = pl.scan_parquet(clicks.log_path(folder, has_faults=True) / "*.parquet")
        counts = log.select(
            click_follows_view=(pl.col("clicked") < pl.col("shown")).sum(),
            discount_within_price=(pl.col("discount") > pl.col("price")).sum(),
            dwell_is_positive=((pl.col("price") > 0) & (pl.col("dwell") < 0)).sum(),
            pattern=(~pl.col("user").str.contains(f"^{PATTERN}$")).sum(),
            one_row_a_click=pl.len() - pl.col("id").n_unique(),
            **lists,
        )
        items = pl.scan_parquet(clicks.items_path(folder))
        orphans = log.select("item").join(items, on="item", how="anti").select(known_item=pl.len())
        first, second = pl.collect_all([counts, orphans])
        return first.row(0, named=True) | second.row(0, named=True)

    return Work(run, _broken)


def with_duckdb(folder: Path, checks_lists: bool = False) -> Work:
    import duckdb

    lists = f"count(*) FILTER (len(history) > {clicks.LONGEST_HISTORY}) AS long_lists," if checks_lists else ""
    query = f"""
        SELECT
            {lists}
            count(*) FILTER (clicked < shown) AS click_follows_view,
            count(*) FILTER (discount > price) AS discount_within_price,
            count(*) FILTER (price > 0 AND dwell < 0) AS dwell_is_positive,
            count(*) FILTER (NOT regexp_full_match(user, $pattern)) AS pattern,
            count(*) - count(DISTINCT id) AS one_row_a_click,
            count(*) FILTER (item NOT IN (SELECT item FROM read_parquet($items))) AS known_item
        FROM read_parquet($log)
    """
    log = clicks.log_path(folder, has_faults=True) / "*.parquet"
    parameters = {"pattern": PATTERN, "items": str(clicks.items_path(folder)), "log": str(log)}
    connection = duckdb.connect()

    def run() -> dict[str, Any]:
        (counts,) = connection.execute(query, parameters).fetchall()
        return {column[0]: count for column, count in zip(connection.description, counts, strict=True)}

    return Work(run, _broken)


RACES = [
    Race(
        "rules-click-log",
        [
            Side("tfmeta", with_tfmeta),
            Side("lazy polars", with_polars, floor=0.8, goal=1.5),
            Side("one DuckDB query", with_duckdb, floor=1.5),
        ],
        partial(clicks.write, has_faults=True),
    ),
    Race(
        "rules-click-log-and-lists",
        [
            Side("tfmeta", partial(with_tfmeta, checks_lists=True)),
            Side("lazy polars", partial(with_polars, checks_lists=True), floor=0.8, goal=1.5),
            Side("one DuckDB query", partial(with_duckdb, checks_lists=True), floor=1.5),
        ],
        partial(clicks.write, has_faults=True),
    ),
    Race(
        "rules-200-requests",
        [
            Side("tfmeta", partial(requests, has_rules=True), repeats=3),
            Side("tfmeta without the rules", partial(requests, has_rules=False), same_answer=False),
        ],
        partial(clicks.write, has_faults=True),
    ),
]
