"""What stored statistics can tell of a tensor's preconditions."""

from collections.abc import Iterator
from dataclasses import replace

from tfmeta.columns.shapes import shapes_clash
from tfmeta.findings import Finding, Unchecked
from tfmeta.statistics.stored import StoredDataset, StoredFeature
from tfmeta.tensors.plans import DensePlan, RaggedPlan, SparsePlan
from tfmeta.tensors.recipes import Recipe
from tfmeta.validation.violations import (
    BAD_SHAPE,
    LOW_FRACTION,
    Cause,
)
from tfmeta.wording import counted


def judge_tensor(recipe: Recipe, dataset: StoredDataset) -> Iterator[Finding]:
    stored = dataset.features.get(recipe.plan.paths[0])
    if not _is_simple(recipe, stored):
        reason = f"the statistics do not tell whether every row fits tensor {recipe.name!r}; validate the data itself"
        yield Unchecked(recipe.plan.paths[0], "tensor_representation", reason)
        return
    for anomaly_type, found, needed in _faults(recipe, stored, dataset):
        cause = Cause(recipe.plan.paths[0], anomaly_type, found, f"{needed}, for tensor {recipe.name!r}")
        yield replace(cause.in_statistics(), tensor=recipe.name)


def _is_simple(recipe: Recipe, stored: StoredFeature | None) -> bool:
    """Whether the tensor reads one top-level feature, with at most one level of lists and of one type."""
    plan = recipe.plan
    if isinstance(plan, SparsePlan) or len(plan.paths[0]) > 1:
        return False
    if isinstance(plan, RaggedPlan) and (plan.partitions or plan.inner_shape):
        return False
    if stored is None or not stored.present:
        return True
    unusual = stored.weighted or stored.other_types or stored.other_depths or len(stored.levels) > 1
    return stored.kind is recipe.expected.kind and not unusual


def _faults(recipe: Recipe, stored: StoredFeature | None, dataset: StoredDataset) -> Iterator[tuple[str, str, str]]:
    plan = recipe.plan
    if stored is not None and stored.null_values:
        yield BAD_SHAPE, "a null among the values", "a value in every place"
    if not isinstance(plan, DensePlan):
        return
    for shape in () if stored is None else stored.tensor_shapes:
        if shapes_clash(shape, plan.shape):
            yield BAD_SHAPE, f"tensors of shape {list(shape)}", f"the shape {list(plan.shape)}"
    accounted = dataset.malformed_rows + (0 if stored is None else stored.present + stored.unreadable_rows)
    if plan.default is None and accounted < dataset.rows:
        yield LOW_FRACTION, "no value", "a value in every row"
    if stored is not None and stored.present and {stored.levels[0].shortest, stored.levels[0].longest} != {plan.size}:
        yield BAD_SHAPE, "values of another shape", f"{counted(plan.size, 'value')} a row"
