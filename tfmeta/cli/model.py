"""tfmeta model show, and tfmeta model check"""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from tfmeta.cli import options, terminal
from tfmeta.cli.binding import binding_options
from tfmeta.wording import counted, listed

if TYPE_CHECKING:
    from tfmeta.graph.summary import ModelSummary


@click.group(
    "model",
    short_help="Describe an ONNX model, or check it against a schema.",
    epilog=options.examples("tfmeta model show model.onnx", "tfmeta model check model.onnx --schema schema.pbtxt"),
)
def command() -> None:
    """Describe an ONNX model, or check it against a schema."""


@command.command(
    "show", short_help="List inputs, outputs and op counts.", epilog=options.examples("tfmeta model show model.onnx")
)
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
def show(models: tuple[str, ...]) -> None:
    """List the inputs, outputs and op counts of each MODEL, and mark what the built-in runtime does not support.

    For several models, the op counts are also totalled.
    """
    from tfmeta.graph.summary import summarize

    summaries = [summarize(model) for model in models]
    for number, summary in enumerate(summaries):
        _print_model("\n" * bool(number), summary)
    if len(summaries) > 1:
        terminal.print_result("\n" + terminal.paint(f"All {len(summaries)} models", "bold"))
        refused = dict.fromkeys(op for summary in summaries for op in summary.refused)
        _print_ops(sum((summary.ops for summary in summaries), Counter()), refused)


def _print_model(gap: str, summary: "ModelSummary") -> None:
    from tfmeta.graph.loading import RUNTIME_HINT

    sizes = f"{counted(summary.ops.total(), 'node')}, {counted(summary.weights, 'weight')}"
    facts = f"opset {summary.opset or 'none'}, {sizes} in {counted(summary.initializers, 'initializer')}"
    terminal.print_result(f"{gap}{terminal.paint(terminal.printable(summary.name), 'bold')}: {facts}")
    inputs = [[name, kind + " (optional)" * (name in summary.optional)] for name, kind in summary.inputs.items()]
    _print_section(["input", "type"], inputs)
    _print_section(["output", "type"], [list(pair) for pair in summary.outputs.items()])
    _print_ops(summary.ops, summary.refused)
    verdict = "can run this model." if summary.supported else f"cannot run this model. {RUNTIME_HINT}."
    lines = [*(f"unsupported: {obstacle}" for obstacle in summary.obstacles), f"The built-in runtime {verdict}"]
    terminal.print_result("\n" + "\n".join(map(terminal.printable, lines)))


def _print_ops(ops: Counter[str], refused: Mapping[str, str | None]) -> None:
    marks = {op: "unsupported" + (f": {reason}" if reason else "") for op, reason in refused.items()}
    rows = [[op, f"{count:,}", marks.get(op, "")] for op, count in sorted(ops.items())]
    _print_section(["op", "nodes", ""], rows, right=[1])


def _print_section(headings: list[str], rows: list[list[str]], **layout: Any) -> None:
    terminal.print_result("")
    terminal.print_table(headings, rows, **layout)


@command.command(
    "check",
    short_help="Prove that a schema's tensors fit the model's inputs.",
    epilog=options.examples(
        "tfmeta model check model.onnx --schema schema.pbtxt",
        "tfmeta model check model.onnx --schema schema.pbtxt --bind ids=tracks:values --bind starts=tracks:offsets",
    ),
)
@click.argument("model")
@options.schema(required=True, help="The schema that describes the tensors.")
@binding_options
def check(model: str, schema: str, **settings: Any) -> None:
    """Prove, with no data, that the schema's tensors fit the inputs of MODEL in name, dtype and shape.

    An input takes the tensor of its name. One named TENSOR_PART, such as tracks_offsets, takes that part of a
    ragged or sparse tensor. Ids must stay inside the tables in which the model looks them up.

    Exit status: 0, they fit; 1, they do not; 2, the job could not be done.
    """
    from tfmeta.api.scoring import check_model
    from tfmeta.graph.summary import summarize

    result = check_model(model, schema, **settings)
    rows = [
        [each.name, each.wanted, each.source or "-", each.found or "-", "no" if each.problem else _fitting(each.cast)]
        for each in result.inputs
    ]
    terminal.print_table(["input", "type", "tensor", "type", "fits"], rows)
    lines = [f"{terminal.paint('error', 'red')}: {terminal.printable(problem)}" for problem in result.problems]
    lines += [f"{terminal.paint('not proved', 'yellow')}: {terminal.printable(note)}" for note in result.notes]
    if result.ok:
        fixed = f" It takes batches of exactly {counted(result.batch_size, 'row')}." if result.batch_size else ""
        lines.append(f"{terminal.paint('ok', 'green')}: the schema's tensors fit the model.{fixed}")
    terminal.print_result("\n" + "\n".join(lines))
    if not (summary := summarize(model)).supported:
        lacking = listed([*sorted(summary.refused), *["its dtypes"] * bool(summary.obstacles)])
        terminal.print_notice(f"the built-in runtime does not support {lacking}; run it with --runtime onnxruntime")
    if not result.ok:
        raise click.exceptions.Exit(1)


def _fitting(cast: str | None) -> str:
    return "yes" if cast is None else f"yes, cast from {cast}"
