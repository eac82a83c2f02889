"""tfmeta run"""

from typing import Any

import click

from tfmeta.cli import options, terminal
from tfmeta.cli.binding import binding_options
from tfmeta.wording import counted, listed


@click.command(
    "run",
    short_help="Score the data with an ONNX model.",
    epilog=options.examples(
        "tfmeta run model.onnx requests/ --schema schema.pbtxt --keep user_id -o scores.parquet",
        "# Give invalid rows null scores, and run a model that has ops which tfmeta lacks.",
        "tfmeta run model.onnx day.csv --schema schema.pbtxt --on-invalid null --runtime onnxruntime -o out.parquet",
    ),
)
@click.argument("model")
@options.data
@options.schema(required=True, help="The schema that checks the rows and describes the tensors.")
@options.output("The file to write: .parquet, .arrow, .csv, .jsonl or .tfrecord.", required=True)
@click.option("--keep", metavar="COLUMN", multiple=True, help="Copy this column to the output. May be repeated.")
@click.option(
    "--on-invalid",
    type=click.Choice(["raise", "null"]),
    default="raise",
    help="Stop at the first invalid row, or give such rows null outputs and their reasons. Default: raise.",
)
@click.option(
    "--runtime",
    type=click.Choice(["builtin", "onnxruntime", "auto"]),
    default="builtin",
    help="What runs the model. auto takes onnxruntime only where an op is missing. Default: builtin.",
)
@click.option(
    "--batch-size",
    metavar="ROWS",
    type=click.IntRange(min=1),
    default=1024,
    help="The most rows that the model gets at once, unless it fixes that number. Default: 1024.",
)
@binding_options
@options.references
@options.now
@options.reading
def command(model: str, data: list[str], schema: str, output: str, **settings: Any) -> None:
    """Check each row of DATA, build its tensors, run MODEL on them, and write the outputs.

    There is one output row for each input row, in order.

    Exit status: 0, the file was written; 1, a row does not fit; 2, the job could not be done.
    """
    from tfmeta import storage
    from tfmeta.api.scoring import run_model

    summary = run_model(model, data, schema, output, **settings)
    written = f"{counted(summary.rows, 'row')} of {listed(summary.columns)}"
    terminal.print_note(f"wrote {written} to {storage.locate(output).name}")
