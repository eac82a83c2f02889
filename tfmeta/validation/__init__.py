"""A schema compiled to rules, which scan batches or read stored statistics."""

from tfmeta.validation.compiled import Rules
from tfmeta.validation.compiler import compile_rules
from tfmeta.validation.scan import Evidence, Scan
from tfmeta.validation.violations import Violation

__all__ = ["Evidence", "Rules", "Scan", "Violation", "compile_rules"]
