"""Validating data and statistics."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from tfmeta.api.validator import Validator, are_requests
from tfmeta.errors import UsageError
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike
from tfmeta.jobs.references import ReferencesLike
from tfmeta.report import Report
from tfmeta.report.subject import subject_of
from tfmeta.schema.loading import SchemaLike
from tfmeta.storage import PathLike
from tfmeta.validation.clock import NowLike

if TYPE_CHECKING:
    from tfmeta.engines import EngineLike
    from tfmeta.statistics.loading import StatisticsLike


def validate(
    data: DataLike,
    schema: SchemaLike,
    *,
    environment: str | None = None,
    group: str | None = None,
    previous: DataLike | StatisticsLike = None,
    serving: DataLike | StatisticsLike = None,
    previous_version: DataLike | StatisticsLike = None,
    max_examples: int = 5,
    engine: EngineLike = None,
    read_options: ReadOptionsLike = None,
    warn: Iterable[str] = (),
    fail_fast: bool = False,
    good: PathLike | None = None,
    bad: PathLike | None = None,
    guard_cells: bool = False,
    with_statistics: bool = False,
    references: ReferencesLike = None,
    now: NowLike = None,
    per: str | None = None,
    max_bad: float | str | None = None,
    id_columns: Iterable[str] = (),
) -> Report:
    """Check data against a schema in one streamed pass, and say which rows are wrong.

    Args:
        data: Paths, globs or directories; Arrow data; a polars, pandas or DuckDB table; or stored statistics.
        schema: A Schema message or the path of one.
        environment: The environment that the data is in, such as "SERVING".
        group: Also check every tensor of this group. Data that passes materializes with the group, always.
        previous: Data or statistics for the drift comparators.
        serving: Data or statistics for the skew comparators.
        previous_version: Data or statistics for the row-count version comparator.
        max_examples: How many offending rows to keep for each anomaly. Counts are exact whatever it is.
        engine: A Dask client, a SparkSession or an Executor. By default, this machine's cores.
        read_options: A ReadOptions, or a dict of its fields, to override what is worked out about files.
        warn: Findings to lower to warnings, each "TYPE" or "TYPE:NAME" with the name of a feature, rule or key.
        fail_fast: Stop reading at the first certain error.
        good: A file for the rows that break no rule, in the format of its extension.
        bad: A file for the other rows, with their reasons and origin.
        guard_cells: In CSV outputs, keep spreadsheets from reading the data's own cells as formulas.
        with_statistics: Compute statistics in the same pass, for `report.statistics` and the HTML report's charts.
        references: The data that foreign keys refer to, by name. Each may be anything that `data` may be.
        now: The time that `max_age` and `max_ahead` count from: a datetime, or ISO 8601 text. By default, the present.
        per: A partition column. Each of its values is judged as a data set, and compared with the one before.
        max_bad: A share, such as 0.005 or "0.5%". While no more of the rows are bad, their anomalies are warnings.
        id_columns: The columns whose values each example carries as its `id`.

    Raises:
        SchemaError: The schema cannot be read, or never names the environment or the group.
        ReadError: An input is absent, damaged or ambiguous. Data that merely does not fit raises nothing.
    """
    if are_requests(data) and isinstance(data[0], Mapping):
        raise UsageError(
            f"item 0 of the data is of type {type(data[0]).__name__}; check requests with a Validator, "
            "or make a table of rows with pyarrow.Table.from_pylist"
        )
    validator = Validator(schema, environment, group, warn=warn, now=now)
    validator._refer_to(references, read_options)
    return validator.validate(
        data,
        previous=previous,
        serving=serving,
        previous_version=previous_version,
        max_examples=max_examples,
        engine=engine,
        read_options=read_options,
        fail_fast=fail_fast,
        good=good,
        bad=bad,
        guard_cells=guard_cells,
        with_statistics=with_statistics,
        per=per,
        max_bad=max_bad,
        id_columns=id_columns,
    )


def validate_statistics(
    statistics: StatisticsLike,
    schema: SchemaLike,
    *,
    environment: str | None = None,
    previous: DataLike | StatisticsLike = None,
    serving: DataLike | StatisticsLike = None,
    previous_version: DataLike | StatisticsLike = None,
    read_options: ReadOptionsLike = None,
    warn: Iterable[str] = (),
    now: NowLike = None,
) -> Report:
    """Check stored statistics, TFDV's or ours, by the same constraints as data.

    No row can be named, and what the statistics cannot settle is listed under `report.unchecked`.
    The arguments are those of `validate`.
    """
    from tfmeta.statistics.loading import as_statistics

    validator = Validator(schema, environment, warn=warn, now=now)
    report = validator.validate(
        as_statistics(statistics),
        previous=previous,
        serving=serving,
        previous_version=previous_version,
        read_options=read_options,
        with_statistics=True,
    )
    report.subject |= subject_of(data=statistics)
    return report
