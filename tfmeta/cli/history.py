"""tfmeta history"""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

import click

from tfmeta import storage
from tfmeta.cli import options, terminal

if TYPE_CHECKING:
    from tfmeta.statistics.history import History


@click.command(
    "history",
    short_help="Show how rows and features change from one file of statistics to the next.",
    epilog=options.examples(
        "tfmeta history stats/*.pb",
        "tfmeta history stats/2026-03-*.pb --feature amount --feature country",
        "# Write a page with a chart for each figure",
        "tfmeta history stats/*.pb --html history.html",
    ),
)
@click.argument("statistics", nargs=-1, required=True)
@click.option("--feature", "features", metavar="NAME", multiple=True, help="Show only this feature. May be repeated.")
@click.option("--html", metavar="FILE", help="Also write one self-contained page, with charts.")
@click.option(
    "--output-format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="The form of the history on standard output. Default: text.",
)
def command(statistics: tuple[str, ...], features: tuple[str, ...], html: str | None, output_format: str) -> None:
    """Show each run's rows, and each feature's share missing, mean, median, extremes and distinct values.

    STATISTICS is files, globs or directories of what `tfmeta stats -o` or TFDV wrote, in the order to show.
    """
    from tfmeta.report.history import history_dict
    from tfmeta.statistics.history import read_history

    storage.refuse_overwriting([html], statistics)
    history = read_history(statistics, features)
    if output_format == "json":
        terminal.print_result(json.dumps(history_dict(history), indent=2, allow_nan=False), document=True)
    else:
        _print_tables(history)
    if html is not None:
        from tfmeta.report.html import history_page

        with storage.atomic_output(html) as page:
            page.write(history_page(history).encode())
        terminal.print_note(f"wrote the page to {storage.locate(html).name}")


def _print_tables(history: History) -> None:
    from tfmeta.report.history import ASCII_BLOCKS, BLOCKS, TREND_HEADINGS, trend_rows, unit_text

    terminal.print_table(["file", "rows"], [[run.file, f"{run.rows:,}"] for run in history.runs], right=[1])
    terminal.print_result("\n")
    blocks = BLOCKS if sys.stdout.encoding.lower().startswith("utf") else ASCII_BLOCKS
    terminal.print_table(TREND_HEADINGS, list(trend_rows(history, blocks)), right=range(3, 7))
    if units := [f"{name} counts {unit}" for name in history.names if (unit := unit_text(history, name))]:
        terminal.print_result("\n" + "\n".join(map(terminal.printable, units)))
