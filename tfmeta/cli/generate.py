"""tfmeta generate"""

from typing import Any

import click

from tfmeta.cli import options, terminal
from tfmeta.wording import counted


@click.command(
    "generate",
    short_help="Make data that fits a schema.",
    epilog=options.examples(
        "tfmeta generate --schema schema.pbtxt --rows 1000 -o sample.parquet",
        "# Serving requests, with NaN, infinity and awkward text wherever the schema allows them",
        "tfmeta generate --schema schema.pbtxt --rows 50 --environment SERVING --extremes -o requests.jsonl",
    ),
)
@options.schema()
@click.option("--rows", metavar="N", type=click.IntRange(min=1), required=True, help="How many rows to make.")
@options.output("Where to write: .parquet, .arrow, .csv, .tsv, .jsonl or .tfrecord.", required=True)
@click.option(
    "--seed", metavar="N", type=click.IntRange(min=0), default=0, help="The same seed gives the same data. Default: 0."
)
@options.environment
@options.group(default=None, help="Fit only this group of tensors and the default one, not all.")
@click.option("--extremes", is_flag=True, help="Add NaN, infinity, huge integers and awkward text where allowed.")
@options.now
def command(schema: str, rows: int, output: str, seed: int, **settings: Any) -> None:
    """Write random rows that pass validation and give the schema's tensors, with the edge values first."""
    from tfmeta import storage
    from tfmeta.jobs.generate import write_generated
    from tfmeta.schema.loading import as_schema

    storage.refuse_overwriting([output], [schema])
    loaded = as_schema(schema)
    write_generated(loaded, rows, output, seed=seed, **settings)
    terminal.print_note(f"wrote {counted(rows, 'row')} to {storage.locate(output).name}")
