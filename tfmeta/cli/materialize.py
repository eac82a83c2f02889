"""tfmeta materialize"""

import re
from typing import Any

import click

from tfmeta.cli import options, terminal

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?|B?)", re.IGNORECASE)


def _size(context: click.Context, parameter: click.Parameter, text: str) -> int:
    if (match := _SIZE.fullmatch(text)) is None:
        raise click.BadParameter(f"{text!r} is no size; write it like 500M or 16G")
    return int(float(match[1]) * 1024 ** " KMGT".index((match[2] or " ").upper()))


@click.command(
    "materialize",
    short_help="Write the schema's tensors of the data to a file.",
    epilog=options.examples(
        "tfmeta materialize train/ --schema schema.pbtxt -o train.npz",
        "tfmeta materialize logs.jsonl --schema schema.pbtxt --on-invalid skip -o logs.safetensors",
    ),
)
@options.data
@options.schema(required=True, help="The schema that checks the rows and describes the tensors.")
@options.output("The file to write: .npz, .safetensors or .parquet.", required=True)
@options.environment
@options.references
@options.now
@options.group(default="")
@click.option(
    "--on-invalid",
    type=click.Choice(["raise", "skip"]),
    default="raise",
    help="Stop at the first invalid row, or drop such rows and say how many. Default: raise.",
)
@click.option(
    "--max-size", metavar="SIZE", default="4G", callback=_size, help="Refuse a tensor larger than this. Default: 4G."
)
@options.reading
def command(data: list[str], schema: str, output: str, max_size: int, **settings: Any) -> None:
    """Check each row of DATA against a schema, and write its tensors to one file.

    tfmeta.load_tensors reads the file back; numpy.load and safetensors can open it too. A .parquet
    file has a column for each tensor, with lists for further axes.

    Exit status: 0, the file was written; 1, a row does not fit; 2, the job could not be done.
    """
    from tfmeta import storage
    from tfmeta.jobs.materialize import open_feed
    from tfmeta.jobs.materialize.file import check_suffix, write_tensors
    from tfmeta.schema.loading import as_compiled
    from tfmeta.wording import counted

    check_suffix(output)
    storage.refuse_overwriting([output], [*data, schema, *(settings["references"] or {}).values()])
    feed = open_feed(data, as_compiled(schema), **settings)
    counts = write_tensors(feed, output, max_size)
    terminal.print_table(["tensor", "spec"], [[name, str(spec)] for name, spec in feed.specs.items()])
    written = f"{counted(len(feed.specs), 'tensor')} of {counted(counts.rows, 'row')}"
    terminal.print_note(f"wrote {written} to {storage.locate(output).name}")
