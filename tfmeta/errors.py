"""The errors that tfmeta raises on purpose. Each pickles whole."""

from typing import Any


class Error(Exception):
    """The base of every error that tfmeta raises on purpose."""


class SchemaError(Error):
    """A schema cannot be read, or cannot do what was asked of it."""


class DataError(Error):
    """Data does not fit its schema or its tensors. For a bad request, `report` is a Report of each feature and row."""

    report: Any = None


class ReadError(Error):
    """An input is absent, damaged, ambiguous or past a limit."""


class WriteError(Error):
    """An output could not be written. Nothing partial is left under its name."""


class OpError(Error):
    """An operand, an operation or a model is not what a kernel or a graph needs."""


class UsageError(Error, ValueError):
    """An argument makes no sense, whatever the data."""


class MissingExtraError(Error, ImportError):
    """An optional dependency is not installed."""


class Notice(UserWarning):
    """Something that the user should know, but that does not stop the work."""
