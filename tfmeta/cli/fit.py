"""tfmeta fit"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from tfmeta.cli import options, terminal

if TYPE_CHECKING:
    from tfmeta.proto import Schema


@click.command(
    "fit",
    short_help="Learn the vocabularies and scales of a schema's transforms.",
    epilog=options.examples(
        "tfmeta fit train/ --schema schema.pbtxt -o fitted.pb",
        "# Keep every id, and append the values that are new:",
        "tfmeta fit today/ --schema fitted.pb -o grown.pb --extend",
    ),
)
@options.data
@options.schema(required=True, help="The schema whose transforms are fitted.")
@options.output("The fitted schema: .pb, which is the quickest to load, .pbtxt or .json.", required=True)
@options.environment
@click.option(
    "--on-invalid",
    type=click.Choice(["raise", "skip"]),
    default="raise",
    help="Stop at the first invalid row, or learn from the others and say how many were left out. Default: raise.",
)
@click.option("--extend", is_flag=True, help="Keep all that was fitted, and append new values to the vocabularies.")
@options.engine
@options.reading
def command(data: list[str], schema: str, output: str, **settings: Any) -> None:
    """Learn from DATA what the transforms of a schema need, and write the schema with that added.

    The fitted schema gives the same tensors in training, in scoring and in a server.

    Exit status: 0, the file was written; 1, the data does not fit; 2, the job could not be done.
    """
    from tfmeta import storage
    from tfmeta.jobs.fit import fit_schema
    from tfmeta.schema.loading import as_schema
    from tfmeta.schema.messages import form_of, save_message
    from tfmeta.wording import counted

    form_of(output)
    storage.refuse_overwriting([output], [*data, schema])
    result = fit_schema(data, as_schema(schema), **settings)
    save_message(result.schema, output)
    if rows := list(_rows(result.schema, settings["environment"])):
        terminal.print_table(["transform", "tensor", "learned"], rows)
    else:
        terminal.print_note("the schema has no transform to fit; `tfmeta infer --transforms` proposes some")
    work = f"{counted(result.counts.rows, 'row')} in {counted(result.passes, 'pass', 'passes')}"
    terminal.print_note(f"fitted on {work}, and wrote {storage.locate(output).name}")


def _rows(fitted: "Schema", environment: str | None) -> Iterator[list[str]]:
    """For each transform, a row for each of its tensors and each thing that it learned, side by side."""
    from itertools import zip_longest

    from tfmeta.schema.compiler import compile_schema
    from tfmeta.tensors import TensorSpec
    from tfmeta.transforms.compiler import compile_transforms
    from tfmeta.transforms.groups import plan_group, specs_of

    transforms = compile_transforms(compile_schema(fitted))
    group = plan_group(transforms, "", environment)
    specs = specs_of(group)
    for transform in transforms.within(environment):
        tensors = []
        for name in (name for name, read in group.transforms.items() if any(each is transform for each in read)):
            spec = specs[name]
            text = _spec_text(spec) if isinstance(spec, TensorSpec) else spec.reason
            tensors.append(text if name == transform.name else f"{name}: {text}")
        learned = [
            f"{f'{chain.input.label}: ' if len(transform.chains) > 1 else ''}{chain.steps[position].name} "
            + ("(sensitive)" if transforms.conceals(chain, position) else chain.steps[position].describe())
            for chain in transform.chains
            for position in sorted(chain.learned)
        ]
        yield from map(list, zip_longest([transform.name], tensors, learned, fillvalue=""))


def _spec_text(spec: Any) -> str:
    return str(spec) if spec.num_ids is None else f"{spec}, {spec.num_ids:,} ids"
