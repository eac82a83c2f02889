"""The public interface as lines of text. `python -m tests.release.interface` prints them."""

import ast
import dataclasses
import inspect

import click

import tfmeta
from tfmeta.cli.group import group


def _signature(function):
    plain = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(plain))


def _members(name, kind):
    if issubclass(kind, BaseException):
        yield f"{name}({', '.join(base.__name__ for base in kind.__bases__)})"
        return
    yield name if kind is tfmeta.TensorBatches else f"{name}{_signature(kind)}"  # Only `materialize` makes those.
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    own = [member for base in kind.__mro__ if base.__module__.startswith("tfmeta") for member in vars(base)]
    for member in sorted(member for member in {*fields, *own} if not member.startswith("_")):
        value = inspect.getattr_static(kind, member, None)
        is_method = inspect.isfunction(value) or isinstance(value, classmethod | staticmethod)
        yield f"{name}.{member}{_signature(getattr(kind, member)) if is_method else ''}"


def _names(module):
    for name in sorted(module.__all__):
        value, full_name = getattr(module, name), f"{module.__name__}.{name}"
        if module is tfmeta.proto:
            yield full_name
        elif inspect.ismodule(value):
            yield from _names(value)
        elif inspect.isclass(value):
            yield from _members(full_name, value)
        else:
            yield f"{full_name}{_signature(value)}"


def _flags(name, command):
    for parameter in command.params:
        choices = " " + "|".join(parameter.type.choices) if isinstance(parameter.type, click.Choice) else ""
        spelling = " ".join(parameter.opts) if isinstance(parameter, click.Option) else parameter.name.upper()
        yield f"{name} {spelling}{choices}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            yield from _flags(f"{name} {child}", command.get_command(context, child))


def lines():
    return [*_names(tfmeta), *_flags("$ tfmeta", group)]


def _parameters(line):
    """The positional parameters and the keyword-only ones, as (name, default or None)."""
    taken = ast.parse(f"def f{line[line.index('(') :]}: ...").body[0].args
    defaults = [None] * (len(taken.args) - len(taken.defaults)) + taken.defaults
    return [
        [(name.arg, default and ast.unparse(default)) for name, default in zip(*pair, strict=True)]
        for pair in [(taken.args, defaults), (taken.kwonlyargs, taken.kw_defaults)]
    ]


def extends(line, pinned):
    """Whether `line` is `pinned` with more choices, or with more parameters that can be left out."""
    if pinned.startswith("$"):
        (flag, choices), (pinned_flag, pinned_choices) = line.rpartition(" ")[::2], pinned.rpartition(" ")[::2]
        return flag == pinned_flag and set(choices.split("|")) >= set(pinned_choices.split("|"))
    if "(" not in pinned or not line.startswith(pinned[: pinned.index("(") + 1]):
        return False
    (positional, keywords), (pinned_positional, pinned_keywords) = _parameters(line), _parameters(pinned)
    added = {*positional, *keywords} - {*pinned_positional, *pinned_keywords}
    return (
        positional[: len(pinned_positional)] == pinned_positional
        and set(pinned_keywords) <= set(keywords)
        and all(default is not None for _, default in added)
    )


if __name__ == "__main__":
    print(*lines(), sep="\n")
