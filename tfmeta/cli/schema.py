"""tfmeta schema lint | diff | update | export"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from tfmeta import storage
from tfmeta.cli import options, terminal
from tfmeta.report.display import feature_name, sentence_text
from tfmeta.wording import counted

if TYPE_CHECKING:
    from tfmeta.findings import Anomaly
    from tfmeta.paths import FeaturePath
    from tfmeta.report.styles import Style
    from tfmeta.schema.changes import SchemaChange

_JSON_VERSION = 1
_output_format = click.option(
    "--output-format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="For people, or for programs. Default: text.",
)


@click.group(
    "schema",
    short_help="Check, compare, update and export schemas.",
    epilog=options.examples(
        "tfmeta schema lint schema.pbtxt",
        "tfmeta schema diff old.pbtxt new.pbtxt",
        "tfmeta schema update schema.pbtxt new-data/ -o updated.pbtxt",
    ),
)
def command() -> None:
    """Check a schema without data, compare two, fit one to new data, or write one for TFDV."""


@command.command(short_help="Find what is wrong with a schema.", epilog=options.examples("tfmeta schema lint s.pbtxt"))
@click.argument("file")
@_output_format
def lint(file: str, output_format: str) -> None:
    """Find contradictions, dangling references and tensors that cannot be built.

    Exits with 1 if there is an error. Warnings alone leave it at 0.
    """
    from tfmeta.api.schemas import lint_schema

    problems = lint_schema(file)
    errors = sum(problem.severity == "ERROR" for problem in problems)
    if output_format == "json":
        _print_json(not errors, "problems", problems, ["feature", "type", "severity", "message", "hint", "tensor"])
    else:
        warnings = len(problems) - errors
        counts = [counted(count, noun) for count, noun in ((errors, "error"), (warnings, "warning")) if count]
        verdict = terminal.paint("FAILED", "red") if errors else terminal.paint("OK", "green")
        summary = (
            f"{verdict}: {terminal.printable(storage.locate(file).name)} has {' and '.join(counts) or 'no problems'}"
        )
        terminal.print_result(_outline(summary, [line for problem in problems for line in _problem_lines(problem)]))
    if errors:
        raise click.exceptions.Exit(1)


@command.command(
    short_help="List the changes from one schema to another.",
    epilog=options.examples(
        "tfmeta schema diff old.pbtxt new.pbtxt",
        "# In CI: fail if this branch breaks the schema of main",
        "git show main:schema.pbtxt | tfmeta schema diff - schema.pbtxt",
    ),
)
@click.argument("old")
@click.argument("new")
@_output_format
def diff(old: str, new: str, output_format: str) -> None:
    """List what changed, and mark what would reject data that passed or change a tensor's dtype or shape.

    Exits with 1 if any change is so marked.
    """
    from tfmeta.api.schemas import diff_schemas

    changes = diff_schemas(old, new)
    is_safe = not any(change.breaking for change in changes)
    if output_format == "json":
        keys = ["feature", "field", "message", "rejects_data", "changes_tensor", "tensor"]
        _print_json(is_safe, "changes", changes, keys)
    else:
        terminal.print_result(_changes_text(changes, "the schemas are the same"))
    if not is_safe:
        raise click.exceptions.Exit(1)


@command.command(
    short_help="Loosen a schema until data fits it.",
    epilog=options.examples(
        "# See what would change",
        "tfmeta schema update schema.pbtxt new-data/",
        "# Accept the changes to two features, in place",
        "tfmeta schema update schema.pbtxt new-data/ --feature company --feature tips -o schema.pbtxt",
    ),
)
@click.argument("file")
@options.data
@options.output("Write the updated schema here. Without it, nothing is written.")
@click.option("--feature", "features", metavar="NAME", multiple=True, help="Update only this one. May be repeated.")
@options.environment
@options.reading
@options.engine
def update(file: str, data: list[str], output: str | None, features: tuple[str, ...], **reading: Any) -> None:
    """Print the changes that make the schema FILE fit DATA, which may also be a statistics file.

    A text schema keeps its comments and its order.
    """
    from tfmeta.api.inference import update_schema
    from tfmeta.api.schemas import diff_schemas
    from tfmeta.schema.loading import SchemaFile

    storage.refuse_overwriting([output], data)
    source = SchemaFile(file)
    source.notice_rounded_bounds()
    updated = update_schema(source.schema, data, features=features or None, **reading)
    unchanged = "the named features need none" if features else "the data already fits the schema"
    changes = _changes_text(diff_schemas(source.schema, updated), unchanged)
    if output is not None:
        source.save_as(updated, output)
    if output == "-":
        terminal.print_note(click.unstyle(changes))
        return
    terminal.print_result(changes)
    if output is not None:
        terminal.print_note(f"wrote {storage.locate(output).name}")
    elif updated != source.schema:
        terminal.print_note("nothing was written; add -o FILE to keep these changes")


@command.command(
    short_help="Write a schema that TFDV can parse.",
    epilog=options.examples("tfmeta schema export schema.pbtxt --to tfdv -o for-tfdv.pbtxt"),
)
@click.argument("file")
@click.option("--to", type=click.Choice(["tfdv"]), required=True, expose_value=False, help="The tool that reads it.")
@options.output("The file to write, in the form that its extension names. Default: standard output.")
def export(file: str, output: str | None) -> None:
    """Write the schema FILE without tfmeta's own fields, such as rules and keys, and list what is left out."""
    from tfmeta.api.schemas import load_schema, save_schema
    from tfmeta.schema.exporting import without_own_fields

    storage.refuse_overwriting([output], [file])
    exported, left_out = without_own_fields(load_schema(file))
    save_schema(exported, output or "-")
    wrote = "exported" if output in (None, "-") else f"wrote {storage.locate(output).name}"
    summary = f"{wrote}, without {counted(len(left_out), 'field')} that TFDV lacks" if left_out else f"{wrote}, whole"
    lines: list[_Line] = [(feature, "omitted", "dim", field) for feature, field in left_out]
    for line in click.unstyle(_outline(summary, lines)).splitlines():
        terminal.print_note(line)


def _print_json(ok: bool, name: str, items: Sequence[object], keys: list[str]) -> None:
    import json

    entries = [{key: getattr(item, key) for key in keys} for item in items]
    terminal.print_result(json.dumps({"format_version": _JSON_VERSION, "ok": ok, name: entries}, indent=2))


_Line = tuple["FeaturePath", str, "Style", str]


def _problem_lines(problem: Anomaly) -> Iterator[_Line]:
    yield problem.feature, problem.severity.lower(), "red" if problem.severity == "ERROR" else "yellow", problem.message
    if problem.hint is not None:
        yield problem.feature, "hint", "dim", problem.hint


def _changes_text(changes: Sequence[SchemaChange], unchanged: str) -> str:
    if not changes:
        return f"{terminal.paint('NO CHANGES', 'green')}: {unchanged}"
    rejecting = sum(change.rejects_data for change in changes)
    altering = sum(change.changes_tensor for change in changes)
    harms = [f"{rejecting:,} would reject data that passed"] * bool(rejecting)
    harms += [f"{altering:,} would change a tensor"] * bool(altering)
    verdict = terminal.paint("BREAKING", "red") if harms else terminal.paint("SAFE", "green")
    summary = f"{verdict}: {counted(len(changes), 'change')}" + (f"; {' and '.join(harms)}" if harms else "")
    return _outline(summary, [(change.feature, *_mark(change), change.message) for change in changes])


def _mark(change: SchemaChange) -> tuple[str, Style]:
    if change.changes_tensor:
        return "tensor", "red"
    return ("rejects", "red") if change.rejects_data else ("safe", "dim")


def _outline(summary: str, lines: Sequence[_Line]) -> str:
    """The summary, then labelled lines under their features."""
    sections: dict[FeaturePath, list[str]] = {}
    for path, label, style, text in lines:
        padding = " " * (9 - len(label))
        sections.setdefault(path, []).append(f"  {terminal.paint(label, style)}{padding}{sentence_text(text)}")
    headed = (
        "\n".join([terminal.paint(feature_name(path) if path else "(schema)", "bold"), *section])
        for path, section in sections.items()
    )
    return "\n\n".join([summary, *headed])
