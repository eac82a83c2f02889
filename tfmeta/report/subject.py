"""What a page is about: the names of the data, the schema and the baselines."""

import os

from tfmeta.storage import is_path, shown_name
from tfmeta.wording import counted

_NAMES_SHOWN = 3


def subject_of(**inputs: object) -> dict[str, str]:
    """The name of each input that is not None, under its keyword with spaces for underscores."""
    return {role.replace("_", " "): _named(given) for role, given in inputs.items() if given is not None}


def _named(given: object) -> str:
    if not isinstance(given, list | tuple) or not given:
        return _name(given)
    if not is_path(given[0]):
        return f"{counted(len(given), type(given[0]).__name__)} in memory"
    if len(given) <= _NAMES_SHOWN:
        return ", ".join(map(_name, given))
    return f"{_name(given[0])} to {_name(given[-1])} ({len(given):,} in all)"


def _name(given: object) -> str:
    if not isinstance(given, str | os.PathLike):
        return f"{type(given).__name__} in memory"
    return "standard input" if given == "-" else shown_name(given)
