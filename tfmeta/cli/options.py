"""The arguments and options that commands share, as decorators."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import click

from tfmeta.storage.filetypes import FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])

data = click.argument("data", nargs=-1, required=True, callback=lambda context, parameter, paths: list(paths))
environment = click.option("--environment", metavar="NAME", help="Use the features of this environment of the schema.")

*_FORMATS, _LAST_FORMAT = (each.name for each in sorted(FORMATS, key=lambda each: not each.is_text))
_FORMAT_HELP = f"Read DATA as {', '.join(_FORMATS)} or {_LAST_FORMAT}. Default: tell from each file."
_READ_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "where": (
        "--where",
        {
            "metavar": "EXPR",
            "multiple": True,
            "help": "Read only partitions such as 'day>=2026-03-01'. May be repeated.",
        },
    ),
    "snapshot": (
        "--snapshot",
        {"metavar": "N", "type": int, "help": "Read this version of a Delta table, or snapshot of an Iceberg table."},
    ),
    "format": ("--format", {"metavar": "NAME", "help": _FORMAT_HELP}),
    "delimiter": ("--delimiter", {"metavar": "CHAR", "help": "What separates the cells of CSV; \\t for a tab."}),
    "quote": ("--quote", {"metavar": "CHAR", "help": "What quotes the cells of CSV; none for no quoting."}),
    "escape": (
        "--escape",
        {"metavar": "CHAR", "help": "What stands before a quote inside quotes, such as a backslash."},
    ),
    "decimal": ("--decimal", {"metavar": "CHAR", "help": "The decimal mark in CSV: . or ,"}),
    "encoding": ("--encoding", {"metavar": "NAME", "help": "The encoding of text files, such as utf-8 or cp1252."}),
    "null_tokens": (
        "--null-token",
        {"metavar": "TEXT", "multiple": True, "help": "A cell that means missing, such as NA. May be repeated."},
    ),
    "skip_rows": (
        "--skip-rows",
        {"metavar": "N", "type": click.IntRange(min=0), "help": "Skip this many lines above the header."},
    ),
    "column_names": ("--column-names", {"metavar": "A,B,C", "help": "The columns of CSV that has no header."}),
    "keep_spaces": (
        "--keep-spaces",
        {"is_flag": True, "default": None, "help": "Do not trim the spaces around unquoted cells."},
    ),
    "keep_blank_rows": (
        "--keep-blank-rows",
        {"is_flag": True, "default": None, "help": "Read rows with no values at the end of CSV as data."},
    ),
}


def _by_name(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]] | None:
    paths: dict[str, list[str]] = {}
    for text in texts:
        name, _, path = text.partition("=")
        if not (name and path):
            raise click.BadParameter(f"{text!r} must be a name and its data, as in customers=customers.parquet")
        paths.setdefault(name, []).append(path)
    return paths or None


now = click.option(
    "--now", metavar="TIME", help="The time, in ISO 8601, that max_age and max_ahead count from. Default: the present."
)
references = click.option(
    "--reference",
    "references",
    metavar="NAME=DATA",
    multiple=True,
    callback=_by_name,
    help="The data that foreign keys refer to by this name. May be repeated; put a glob in quotes.",
)


def examples(*lines: str) -> str:
    """The `epilog` of a command's help. A line that starts with # explains the next."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def schema(*, required: bool = True, help: str = "The schema: text, binary or JSON.") -> Callable[[Command], Command]:
    return click.option("--schema", metavar="FILE", required=required, help=help)


def group(*, default: str | None = "", help: str = "Use this group of tensors.") -> Callable[[Command], Command]:
    return click.option("--group", metavar="NAME", default=default, help=help)


def output(help: str, *, required: bool = False) -> Callable[[Command], Command]:
    return click.option("-o", "--output", metavar="FILE", required=required, help=help)


def reading(command: Command) -> Command:
    """The flags that say what to read, and how. The command gets them as one dict, `read_options`."""

    @functools.wraps(command)
    def gathering(**arguments: Any) -> Any:
        given = {name: value for name in _READ_OPTIONS if (value := arguments.pop(name)) not in (None, ())}
        if "column_names" in given:
            given["column_names"] = tuple(name.strip() for name in given["column_names"].split(","))
        return command(**arguments, read_options=given or None)

    for name, (flag, settings) in reversed(_READ_OPTIONS.items()):
        gathering = click.option(flag, name, **settings)(gathering)
    return cast(Command, gathering)


def engine(command: Command) -> Command:
    """--engine and --address. The command gets `engine`: None, or a connection that is closed when it returns."""

    @click.option(
        "--engine",
        type=click.Choice(["local", "dask", "spark"]),
        default="local",
        help="Where the work runs. Default: local, on all cores.",
    )
    @click.option("--address", metavar="URL", help="The Dask scheduler or Spark master. Default: start one here.")
    @functools.wraps(command)
    def connecting(*, engine: str, address: str | None, **arguments: Any) -> Any:
        if engine == "local":
            if address is not None:
                raise click.UsageError("--address needs --engine dask or --engine spark.")
            return command(**arguments, engine=None)
        from tfmeta import engines

        with engines.connect(engine, address) as connection:
            return command(**arguments, engine=connection)

    return cast(Command, connecting)
