"""SQL expressions over one row, which DuckDB evaluates on Arrow batches. DuckDB is imported on first use."""

from tfmeta.sql.connection import connect, quoted
from tfmeta.sql.doubts import dropped_offsets, type_faults
from tfmeta.sql.evaluation import Condition, Verdicts, condition_of, evaluate, verdicts_of
from tfmeta.sql.expression import Expression, parse_expression
from tfmeta.sql.inputs import Inputs, UnfitColumn

__all__ = [
    "Condition",
    "Expression",
    "Inputs",
    "UnfitColumn",
    "Verdicts",
    "condition_of",
    "connect",
    "dropped_offsets",
    "evaluate",
    "parse_expression",
    "quoted",
    "type_faults",
    "verdicts_of",
]
