"""Validating the table from CSV and from JSON Lines, reading included."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table, table_peers
from benchmarks.race import Race, Side, Work
from benchmarks.races.validation import table_faults

MEMORY_LIMIT_MB = 400


def _path(folder: Path, suffix: str, rows: int, bad_share: float, quoted: bool = False) -> Path:
    return folder / f"table-{rows}-{bad_share:g}{'-quoted' * quoted}{suffix}"


def _write(folder: Path, **file: Any) -> None:
    """As polars writes it: the shortest digits that give each float back, and no quotes.

    A `quoted` file has quotes around every cell that is not null, and CR LF line ends.
    """
    import polars

    style: dict[str, Any] = {"quote_style": "non_numeric", "line_terminator": "\r\n"} if file.get("quoted") else {}
    path = _path(folder, **file)
    if not path.exists():
        with path.with_name(path.name + ".partial").open("wb") as partial_file:
            for number, batch in enumerate(table.batches(file["rows"], file["bad_share"])):
                frame = polars.DataFrame(batch)
                if path.suffix == ".csv":
                    (frame.cast(polars.String) if style else frame).write_csv(
                        partial_file, include_header=number == 0, **style
                    )
                else:
                    frame.write_ndjson(partial_file)
        Path(partial_file.name).rename(path)


def _tfmeta(folder: Path, **file: Any) -> Work:
    from google.protobuf import text_format

    import tfmeta

    schema = text_format.Parse(table.schema_text(), tfmeta.proto.Schema())
    return Work(
        lambda: tfmeta.validate(_path(folder, **file), schema),
        lambda report: sum(anomaly.count for anomaly in report.anomalies),  # Each bad row breaks one rule.
    )


def _polars_types() -> dict[str, Any]:
    import polars

    kinds = ((table.FLOATS, polars.Float32), (table.INTS, polars.Int64), (table.STRINGS, polars.String))
    return {name: dtype for names, dtype in kinds for name in names}


def _lazy_polars(engine: Any, folder: Path, **file: Any) -> Work:
    """It is told the types, and only counts. Reading the strings as enums is slower than `is_in`."""
    import polars

    scan = polars.scan_csv if file["suffix"] == ".csv" else polars.scan_ndjson
    path, types, counts = _path(folder, **file), _polars_types(), [fault.sum() for fault in table_faults()]
    return Work(lambda: sum(scan(path, schema=types).select(counts).collect(engine=engine).row(0)))


def _on_polars(checker: Callable[[], Callable[[Any], int]], folder: Path, **file: Any) -> Work:
    import polars

    check, types = checker(), _polars_types()
    read = polars.read_csv if file["suffix"] == ".csv" else polars.read_ndjson
    return Work(lambda: check(read(_path(folder, **file), schema=types)))


def _race(
    name: str,
    floor: float | None = None,
    goal: float | None = None,
    polars_bars: tuple[float | None, float | None] = (None, None),
    **file: Any,
) -> Race:
    """`polars_bars` are the floor and the goal against lazy polars."""
    pandera = partial(_on_polars, table_peers.pandera_checker, **file)
    dataframely = partial(_on_polars, table_peers.dataframely_checker, **file)
    sides = [
        Side("tfmeta", partial(_tfmeta, **file), memory_limit_mb=MEMORY_LIMIT_MB),
        Side("pandera on polars", pandera, "pandera", floor=floor, goal=goal),
        Side("dataframely", dataframely, "dataframely", goal=goal),
        *(
            Side(f"polars, {engine}", partial(_lazy_polars, engine, **file), None, *polars_bars)
            for engine in ("streaming", "in-memory")
        ),
    ]
    return Race(name, sides, partial(_write, **file))


RACES = [
    _race("validate-csv", floor=0.8, goal=1.5, polars_bars=(1.5, 3), suffix=".csv", rows=1_000_000, bad_share=0.0),
    _race("validate-csv-quoted", floor=0.8, goal=1.5, suffix=".csv", rows=1_000_000, bad_share=0.0, quoted=True),
    _race("validate-csv-all-bad", floor=0.8, suffix=".csv", rows=1_000_000, bad_share=1.0),
    _race("validate-jsonl", floor=0.8, suffix=".jsonl", rows=1_000_000, bad_share=0.0),
]
