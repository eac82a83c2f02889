"""A schema compiled to constraints, which gather evidence from batches or read stored statistics."""

from tfmeta.validation.compiler import compile_schema
from tfmeta.validation.constraint import Cause, Violation
from tfmeta.validation.rules import Rules

__all__ = ["Cause", "Rules", "Violation", "compile_schema"]
