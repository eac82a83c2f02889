"""Fixes each tensor's dtype and rank before the first batch, reading as little as the formats allow."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

import pyarrow as pa

from tfmeta.columns import Columns
from tfmeta.errors import SchemaError
from tfmeta.io.recast import recast_schemas
from tfmeta.io.sources.opening import Source
from tfmeta.paths import SEQUENCE_COLUMN
from tfmeta.storage.filetypes import FORMATS, TFRECORD
from tfmeta.tensors.builder import Builder, form_in
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.forms import Form, column_types, form_at
from tfmeta.tensors.plans import MisfitError, SparsePlan
from tfmeta.tensors.recipes import Recipe


def settle(recipes: Sequence[Recipe], source: Source) -> Conversion:
    """Agrees with `TensorNeeds.judge` on all data that passes it."""
    forms = _forms([recipe for recipe in recipes if not recipe.derived], source)
    return Conversion(_builder(recipe, forms.get(recipe.name, recipe.expected)) for recipe in recipes)


def _forms(recipes: Sequence[Recipe], source: Source) -> dict[str, Form]:
    if source.holds_only(TFRECORD) and not source.partitioned:
        return {recipe.name: _form_in_examples(recipe) for recipe in recipes}
    if any(source.holds_only(each) for each in FORMATS if each.is_text):
        return _forms_in_text(recipes, source)
    return _forms_in_any(recipes, source)


def _form_in_examples(recipe: Recipe) -> Form:
    return replace(recipe.expected, depth=2 if recipe.plan.paths[0][0] == SEQUENCE_COLUMN else 1)


def _forms_in_text(recipes: Sequence[Recipe], source: Source) -> dict[str, Form]:
    """The schema gives the dtypes, so only a depth that decides a rank has to be seen."""
    unseen = {each.name: each for each in recipes if each.plan.keeps_depth and not isinstance(each.plan, SparsePlan)}
    forms: dict[str, list[Form]] = {recipe.name: [] for recipe in recipes}
    with closing(_forms_with_values(list(unseen.values()), source)) as found:
        for recipe, form in found:
            forms[recipe.name].append(form)
            if form.dtype is not None and recipe.admits(form):
                unseen.pop(recipe.name, None)
            if not unseen:
                break
    return {recipe.name: recipe.settle(forms[recipe.name], open_ended=True) for recipe in recipes}


def _forms_in_any(recipes: Sequence[Recipe], source: Source) -> dict[str, Form]:
    stored = recast_schemas(source.stored_schemas(), source.request.types)
    forms = _declared_forms(recipes, [schema for schema in stored if schema is not None])
    if source.rereadable:
        # Types that clash may be those of columns with no value in them, which only reading can tell.
        undeclared = any(schema is None for schema in stored)
        doubtful = [recipe for recipe in recipes if undeclared or not recipe.takes_all(forms[recipe.name])]
        forms |= {recipe.name: {} for recipe in doubtful}
        for recipe, form in _forms_with_values(doubtful, source):
            forms[recipe.name][form] = None
    return {recipe.name: recipe.settle(forms[recipe.name], open_ended=not source.rereadable) for recipe in recipes}


def _builder(recipe: Recipe, form: Form) -> Builder:
    try:
        return recipe.builder(form)
    except MisfitError as error:
        raise SchemaError(f"tensor {recipe.name!r} {error}") from None


def _declared_forms(recipes: Sequence[Recipe], schemas: list[pa.Schema]) -> dict[str, dict[Form, None]]:
    """The distinct forms of each tensor's values, in order."""
    forms: dict[str, dict[Form, None]] = {recipe.name: {} for recipe in recipes}
    names = {recipe.plan.paths[0][0] for recipe in recipes}
    for before, schema in zip([None, *schemas], schemas, strict=False):
        if before is None or not schema.equals(before):
            types = column_types(schema, names)
            for recipe in recipes:
                forms[recipe.name][form_at(types, recipe.plan.paths[0])] = None
    return forms


def _forms_with_values(recipes: Sequence[Recipe], source: Source) -> Generator[tuple[Recipe, Form], None, None]:
    """Reads the data, and gives each form of a tensor's values when some row first has it."""
    if not recipes:
        return
    seen = set()
    with closing(source.batches()) as batches:
        for columns in (Columns(batch.data) for batch in batches):
            for recipe in recipes:
                path = recipe.plan.paths[0]
                form = form_in(columns, path)
                if (recipe.name, form) not in seen and recipe.plan.typed_rows(columns, path).any():
                    seen.add((recipe.name, form))
                    yield recipe, form
