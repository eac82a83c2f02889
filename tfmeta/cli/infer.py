"""tfmeta infer"""

from typing import TYPE_CHECKING, Any

import click

import tfmeta
from tfmeta import storage
from tfmeta.cli import options, terminal
from tfmeta.wording import counted

if TYPE_CHECKING:
    from tfmeta.proto import Schema


@click.command(
    "infer",
    short_help="Write a first schema from data or statistics.",
    epilog=options.examples(
        "tfmeta infer train.csv -o schema.pbtxt",
        "tfmeta infer orders.parquet --logical-types -o schema.pbtxt",
        "# Also bound the numbers, and watch every feature for drift",
        "tfmeta infer 'logs/*.parquet' --ranges --drift-threshold 0.1 -o schema.pbtxt",
        "tfmeta infer stats.pb",
        "tfmeta infer clicks.parquet --transforms -o schema.pbtxt",
        "# Learn from past days what one good day looks like",
        "tfmeta infer lake/orders --by dt -o orders.pbtxt",
    ),
)
@options.data
@options.output("Write the schema here, as .pbtxt, .pb or .json. Default: print it.")
@click.option("--by", metavar="COLUMN", help="Learn a gate for one partition from the past partitions of this column.")
@click.option(
    "--logical-types", is_flag=True, help="Declare timestamps, dates, decimals, booleans and strings as such."
)
@click.option("--ranges", is_flag=True, help="Bound each numeric feature by the least and greatest value seen.")
@click.option("--tensors", is_flag=True, help="Declare a dense, sparse or ragged tensor for each feature.")
@click.option("--transforms", is_flag=True, help="Propose transforms for what a model cannot take; then run fit.")
@click.option(
    "--drift-threshold",
    metavar="X",
    type=click.FloatRange(0, 1),
    help="Give each feature a drift comparator with this threshold, such as 0.1.",
)
@options.reading
@options.engine
def command(data: list[str], output: str | None, by: str | None, **settings: Any) -> None:
    """Infer a schema that DATA fits: by default, the one that TFDV infers.

    DATA is files, globs or directories, - for standard input, or one file of statistics.
    The schema describes only what was seen, so read it and correct it before you rely on it.
    """
    from tfmeta.schema.messages import form_of, message_text

    storage.refuse_overwriting([output], data)
    if output is not None:
        form_of(output)  # It refuses a wrong name before the work.
    schema, commented = (tfmeta.infer_schema(data, **settings), None) if by is None else _learned(data, by, **settings)
    if output is None:
        terminal.print_result(commented or message_text(schema), document=True)
        return
    if commented is not None and form_of(output) == "text":
        with storage.atomic_output(output) as file:
            file.write(commented.encode())
    else:
        tfmeta.save_schema(schema, output)
    terminal.print_note(f"wrote a schema of {counted(len(schema.feature), 'feature')} to {storage.locate(output).name}")


def _learned(data: list[str], by: str, read_options: Any, engine: Any, **extras: Any) -> tuple["Schema", str]:
    """The schema, and its text with the evidence in comments."""
    from tfmeta.inference.infer import Extras
    from tfmeta.inference.learning.layout import learned_text
    from tfmeta.jobs.learn import learn

    learned = learn(data, by, Extras(**extras), read_options, engine)
    return learned.schema(), learned_text(learned)
