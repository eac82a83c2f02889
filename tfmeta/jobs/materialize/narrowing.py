"""What is left to read and to check when only some tensors are wanted."""

import warnings
from collections.abc import Collection, Iterable
from dataclasses import replace

from tfmeta.errors import Notice, UsageError
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.io.sources.where import sensitive_keys
from tfmeta.schema.model import CompiledSchema
from tfmeta.validation import Rules
from tfmeta.validation.compiled import FeaturePlan
from tfmeta.wording import listed, suggestion


def chosen_tensors(tensors: object, known: Collection[str]) -> list[str]:
    """The argument `tensors`, checked against the tensors that there are."""
    names = list(tensors) if isinstance(tensors, Iterable) and not isinstance(tensors, str | bytes) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise UsageError(f"tensors must be a list of one or more names, or None for all, not {tensors!r}")
    for name in names:
        if name not in known:
            others = suggestion(name, known) or f"; there is {listed([repr(each) for each in known]) or 'none'}"
            raise UsageError(f"there is no tensor {name!r} in this group and environment{others}")
    return names


def open_columns(data: DataLike, request: ReadRequest, columns: Collection[str]) -> Source:
    """The source of just these columns. Sensitive values stay out of its files' names, whichever are read."""
    types = {name: expected for name, expected in request.types.items() if name in columns}
    source = open_source(data, replace(request, types=types))
    unread = [key for key in sensitive_keys(source.partition_columns, request.sensitivity()) if key not in types]
    return source.concealing(unread) if unread else source


def reading_only(rules: Rules, columns: Collection[str]) -> Rules:
    """The rules without those that read any other column."""
    plans = {name: plan if name in columns else _without_rules(plan) for name, plan in rules.plans.items()}
    kept = filter(None, (rule.within(columns) for rule in rules.dataset_rules))
    _notice_partly_read(rules.schema, columns)
    return replace(rules, plans=plans, dataset_rules=tuple(kept))


def _notice_partly_read(schema: CompiledSchema, columns: Collection[str]) -> None:
    """A rule or key on a column that is read would be expected to hold, so it is not left out in silence."""
    reads = {key.name: set(key.columns) for key in schema.unique_keys}
    reads |= {key.name: set(key.columns) for key in schema.foreign_keys}
    for rule in schema.rules:
        from tfmeta.sql import condition_of  # Most schemas have no rule.

        reads[rule.name] = {path[0] for path in condition_of(rule, schema).reads}
    for name, own in reads.items():
        if own.intersection(columns) and (unread := sorted(own.difference(columns))):
            reason = f"it also reads {listed(list(map(repr, unread)))}, which none of the chosen tensors needs"
            warnings.warn(f"{name!r} is not checked: {reason}", Notice, stacklevel=2)


def _without_rules(plan: FeaturePlan | None) -> FeaturePlan | None:
    """The plan stays, since features are numbered by their place among all."""
    if plan is None:
        return None
    children = {name: _without_rules(child) for name, child in plan.children.items()}
    return replace(plan, rules=(), children=children)
