"""What a tensor of one plain column needs of each row, said as a screen, so that the column need not be decoded."""

from functools import partial

from tfmeta._native.screen import Screen
from tfmeta.columns import ColumnType, Kind
from tfmeta.tensors.forms import Form, form_at
from tfmeta.tensors.plans import DensePlan, MisfitError, RaggedPlan, VarlenPlan
from tfmeta.tensors.recipes import Recipe


def can_be_screened(recipe: Recipe) -> bool:
    plan = recipe.plan
    if len(plan.paths) > 1 or len(plan.paths[0]) > 1 or recipe.expected.kind is Kind.STRUCT:
        return False
    if isinstance(plan, RaggedPlan):
        return not plan.partitions and not plan.inner_shape
    return isinstance(plan, VarlenPlan) or (isinstance(plan, DensePlan) and plan.size > 0)


def narrow_for(recipe: Recipe, screen: Screen) -> None:
    """Make the screen suspect each row that breaks a precondition, and refuse a type by which every row would."""
    plan = recipe.plan
    screen.allows_null_items = False
    screen.shapes += (plan.inner_shape,) if plan.inner_shape else ()
    screen.type_tests += (partial(_takes, recipe),)
    if isinstance(plan, DensePlan):
        screen.allows_nulls &= plan.default is not None
        screen.limit_lengths(plan.size, plan.size)


def form_of(stored: ColumnType) -> Form:
    return form_at({"": stored}, ("",))


def _takes(recipe: Recipe, stored: ColumnType) -> bool:
    form = form_of(stored)
    if stored.depth > 1 or form.dtype is None or not recipe.admits(form):
        return False
    if stored.shape is not None and not recipe.plan.inner_shape:
        return False
    try:
        return recipe.builder(recipe.settle([form])).needs(0, form) is None
    except MisfitError:
        return False
