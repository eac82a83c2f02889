"""Constraints on a feature that the chosen environment leaves out."""

from tfmeta.findings import Unchecked
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import RuleContext


def left_out(feature: CompiledFeature, context: RuleContext, constraint: str) -> Unchecked | None:
    """The finding, if the feature or a struct that holds it is outside the environment."""
    holders = (context.schema.by_path[feature.path[:length]] for length in range(1, len(feature.path) + 1))
    if all(holder.belongs_to(context.environment) for holder in holders):
        return None
    return Unchecked(feature.path, constraint, f"the feature is not in the environment {context.environment!r}")
