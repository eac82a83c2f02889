"""tfmeta validate"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import tfmeta
from tfmeta import storage
from tfmeta.cli import options, terminal
from tfmeta.cli.importing import uncollected
from tfmeta.wording import listed

if TYPE_CHECKING:
    from tfmeta.report import Report

_STANDARD_OUTPUT = ("-", "/dev/stdout")


def _control(flag: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(
        flag,
        metavar="DATA",
        multiple=True,
        callback=lambda context, parameter, paths: list(paths) or None,
        help=f"{help} May be repeated; put a glob in quotes.",
    )


@click.command(
    "validate",
    short_help="Check data against a schema, and say which rows are wrong.",
    epilog=options.examples(
        "tfmeta validate eval.csv --schema schema.pbtxt",
        "tfmeta validate 'logs/*.parquet' --schema schema.pbtxt --output-format json",
        "# Compare with yesterday's data, and write a page that shows what moved",
        "tfmeta validate today/ --schema schema.pbtxt --previous yesterday/ --html report.html",
        "# Set the bad rows aside",
        "tfmeta validate raw.csv --schema schema.pbtxt --good clean.parquet --bad rejects.csv",
        "# Judge each day by itself, and let a few bad rows pass",
        "tfmeta validate lake/orders --schema schema.pbtxt --per dt --max-bad 0.5% --id-column order_id",
        "# Gate a build, but let new columns pass",
        "tfmeta validate data/ --schema schema.pbtxt --warn SCHEMA_NEW_COLUMN --output-format junit > junit.xml",
    ),
)
@options.data
@options.schema()
@options.environment
@options.references
@options.now
@options.group(default=None, help="Also check that every tensor of this group can be built; '' is the default group.")
@_control("--previous", "Earlier data or its statistics, for the drift comparators.")
@_control("--serving", "Serving data or its statistics, for the skew comparators.")
@_control("--previous-version", "Data or statistics for the row-count version comparator.")
@click.option(
    "--output-format",
    type=click.Choice(["text", "json", "pbtxt", "junit"]),
    default="text",
    help="The form of the report on standard output. Default: text.",
)
@click.option("--html", metavar="FILE", help="Also write the report as one self-contained page, with charts.")
@click.option(
    "--max-examples",
    metavar="N",
    type=click.IntRange(min=0),
    default=5,
    help="Show this many offending rows for each anomaly. Default: 5.",
)
@click.option(
    "--warn",
    metavar="TYPE[:NAME]",
    multiple=True,
    help="Lower this type of anomaly to a warning, everywhere or for one feature, rule or key. May be repeated.",
)
@click.option(
    "--max-bad", metavar="SHARE", help="Let this share of bad rows, such as 0.5%, pass: their anomalies are warnings."
)
@click.option(
    "--id-column",
    "id_columns",
    metavar="NAME",
    multiple=True,
    help="Show this column's value with each offending row. May be repeated.",
)
@click.option("--per", metavar="COLUMN", help="Judge each value of this partition column as a data set of its own.")
@click.option("--fail-fast", is_flag=True, help="Stop reading once an error is certain.")
@click.option("--good", metavar="FILE", help="Write the rows that fit here: .parquet, .arrow, .csv, .jsonl, .tfrecord.")
@click.option("--bad", metavar="FILE", help="Write the other rows here, with their reasons and origin.")
@click.option("--guard-cells", is_flag=True, help="In CSV output, keep spreadsheets from reading cells as formulas.")
@click.option("--show-dialect", is_flag=True, help="First print how each text file is read, as the flags that pin it.")
@options.reading
@options.engine
def command(
    data: list[str], schema: str, output_format: str, html: str | None, show_dialect: bool, **settings: Any
) -> None:
    """Check DATA against a schema, and say which rows are wrong.

    DATA is files, globs or directories of CSV, JSON Lines, Parquet, Arrow or TFRecord, or - for standard input.
    It may also be one file of statistics.

    Exit status: 0, the data fits; 1, it does not; 2, the job could not be done.
    """
    # Validation multiplies no matrices, and numpy would start a thread for that on every core as it is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    outputs = {"the good rows": settings["good"], "the bad rows": settings["bad"], "the page": html}
    controls = [settings[name] for name in ("previous", "serving", "previous_version")]
    references = (settings["references"] or {}).values()
    storage.refuse_overwriting(outputs.values(), [*data, schema, *controls, *references])
    if html in _STANDARD_OUTPUT and output_format != "text":
        raise click.UsageError(f"--html {html} and --output-format {output_format} both need standard output.")
    if (settings["read_options"] or {}).get("format") == "json" and output_format == "text":
        terminal.print_notice("--format says how DATA is read; for a report in JSON, use --output-format json")
    if show_dialect:
        from tfmeta.cli.dialects import print_dialects

        print_dialects(data, tfmeta.load_schema(schema), settings["read_options"])
    with uncollected():
        from tfmeta import validate

    report = validate(data, schema, with_statistics=html is not None, **settings)
    if html in _STANDARD_OUTPUT:
        terminal.print_result(report.to_html(), document=True)
    else:
        _print(report, output_format)
        if html is not None:
            with storage.atomic_output(html) as page:
                page.write(report.to_html().encode())
        if written := [f"{content} to {storage.locate(path).name}" for content, path in outputs.items() if path]:
            terminal.print_note(f"wrote {listed(written)}")
    if not report.ok:
        raise click.exceptions.Exit(1)


def _print(report: Report, output_format: str) -> None:
    if output_format == "text":
        from tfmeta.report.text import report_text

        terminal.print_result(report_text(report, terminal.paint, terminal.width()))
    elif output_format == "pbtxt":
        from tfmeta.schema.messages import message_text

        terminal.print_result(message_text(report.to_proto()), document=True)
    else:
        terminal.print_result(report.to_json() if output_format == "json" else report.to_junit(), document=True)
