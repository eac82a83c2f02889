"""tfmeta stats"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import tfmeta
from tfmeta import storage
from tfmeta.cli import options, terminal
from tfmeta.errors import UsageError
from tfmeta.wording import counted

if TYPE_CHECKING:
    from tfmeta.proto import DatasetFeatureStatisticsList


@click.command(
    "stats",
    short_help="Summarize every column, as a table, a page or a file that TFDV loads.",
    epilog=options.examples(
        "tfmeta stats train.csv",
        "# Keep a baseline for drift, and write a page with charts",
        "tfmeta stats train/ --schema schema.pbtxt -o stats.pb --html stats.html",
        "tfmeta stats train.parquet --slice-by country",
        "# Show stored statistics, TFDV's too",
        "tfmeta stats stats.pb",
        "# Merge days into the statistics of all their rows",
        "tfmeta stats monday.pb tuesday.pb -o both.pb",
    ),
)
@options.data
@options.schema(required=False, help="Types the cells of text files, and says which integers are categorical.")
@options.output("Write the statistics here, as .pb, .pbtxt or .json, and print no table.")
@click.option("--html", metavar="FILE", help="Also write one self-contained page, with charts.")
@click.option("--slice-by", metavar="FEATURE", help="Add a data set for each value of this feature.")
@click.option("--no-state", is_flag=True, help="Write a smaller file, without what it takes to merge it closely.")
@options.reading
@options.engine
def command(
    data: list[str], schema: str | None, output: str | None, html: str | None, no_state: bool, **settings: Any
) -> None:
    """Compute statistics of DATA in one pass.

    DATA is files, globs or directories, - for standard input, or files of statistics to show, convert or merge.
    """
    from tfmeta.schema.messages import form_of

    storage.refuse_overwriting([output, html], [*data, schema])
    if output is not None:
        form_of(output)  # It refuses a wrong name before the work.
    statistics = _statistics(data, schema, settings, state=output is not None and not no_state)
    if html is not None:
        from tfmeta.report.html import statistics_page
        from tfmeta.report.subject import subject_of

        with storage.atomic_output(html) as page:
            page.write(statistics_page(statistics, subject_of(data=data, schema=schema)).encode())
    if output is None:
        from tfmeta.cli.stats_table import print_statistics

        print_statistics(statistics)
    else:
        tfmeta.save_statistics(statistics, output)
        rows = max((dataset.num_examples for dataset in statistics.datasets), default=0)
        terminal.print_note(f"wrote the statistics of {counted(rows, 'row')} to {storage.locate(output).name}")


def _statistics(
    data: list[str], schema: str | None, settings: dict[str, Any], *, state: bool
) -> DatasetFeatureStatisticsList:
    from tfmeta.jobs.statistics import refuse_no_match
    from tfmeta.statistics.loading import load_statistics, without_state
    from tfmeta.statistics.recognition import statistics_among

    if (files := statistics_among(data)) is None:
        statistics = tfmeta.compute_statistics(data, schema, state=state, **settings)
        refuse_no_match(settings["read_options"], statistics.datasets[0].num_examples)
        return statistics
    if schema is not None or settings["slice_by"] is not None:
        name = storage.locate(files[0]).name
        raise UsageError(f"{name} holds statistics, which --schema and --slice-by cannot change; give the data")
    if len(files) > 1:
        return tfmeta.merge_statistics(files, state=state)
    statistics = load_statistics(files[0])
    return statistics if state else without_state(statistics)
