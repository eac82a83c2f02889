"""The top of the command line. A command's module is imported only when it is run or described."""

import importlib

import click

import tfmeta
from tfmeta.cli import options, terminal

_COMMANDS = ("validate", "infer", "stats", "history", "schema", "generate", "fit", "materialize", "run", "model")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            from tfmeta.wording import suggestion

            ctx.fail(f"No such command {cmd_name!r}{suggestion(cmd_name, _COMMANDS) or '.'}")
        command: click.Command = importlib.import_module(f"tfmeta.cli.{cmd_name}").command
        return command


def _print_version(context: click.Context, option: click.Parameter, asked: bool) -> None:
    if asked:
        from tfmeta._native import core

        kernels = "native module in use" if core is not None else "native module not in use: numpy fallbacks"
        terminal.print_result(f"tfmeta {tfmeta.__version__} ({kernels})")
        context.exit()


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog=options.examples(
        "tfmeta infer train.csv -o schema.pbtxt",
        "tfmeta validate eval.csv --schema schema.pbtxt",
        "tfmeta materialize eval.csv --schema schema.pbtxt -o eval.npz",
    ),
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version, and whether the native module is in use.",
)
def group() -> None:
    """Check ML data against a schema, find the rows that are wrong, and turn it into tensors.

    Exit status: 0, the data fits; 1, it does not; 2, the job could not be done.
    """
