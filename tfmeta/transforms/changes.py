"""How the transforms of two schemas differ. A change breaks where a model would get other numbers for the same row."""

from collections.abc import Iterator
from dataclasses import replace

from tfmeta.schema.changes import SchemaChange
from tfmeta.schema.field_changes import differences
from tfmeta.transforms.compiler import Chain, CompiledTransform, Transforms
from tfmeta.transforms.steps.base import Step
from tfmeta.transforms.steps.vocabulary import Vocabulary
from tfmeta.transforms.values import ValueType
from tfmeta.wording import counted

# What has changed, and whether that changes the values of a tensor.
_Change = tuple[str, bool]


def transform_changes(old: Transforms, new: Transforms) -> Iterator[SchemaChange]:
    """Whether a tensor comes, goes or has another spec is told with the tensors."""
    changes = list(_changes_by_name(old, new))
    yield from changes
    before, after = old.schema.proto, new.schema.proto
    if not changes and before.transform != after.transform:
        yield SchemaChange((), "transform", "the transforms differ in their order, or in ones that have errors")
    if not changes and before.fitted != after.fitted:
        yield SchemaChange((), "fitted", "what was fitted differs, but changes no id and no scale")


def _changes_by_name(old: Transforms, new: Transforms) -> Iterator[SchemaChange]:
    for name, transform in {**old.by_name, **new.by_name}.items():
        feature = next(iter(transform.reads), ())
        if name not in old.by_name or name not in new.by_name:
            # With a feature's name, it takes the place of that feature in the tensors that keep their names.
            replaces = (name,) in old.schema.by_path and (name,) in new.schema.by_path
            changes = [(f"is {'added' if name in new.by_name else 'removed'}", replaces)]
        else:
            changes = list(dict.fromkeys(_changes(old.by_name[name], transform, old, new)))
        for message, breaks in changes:
            yield SchemaChange(feature, "transform", f"transform {name!r} {message}", False, breaks, name)


def _changes(
    before: CompiledTransform, after: CompiledTransform, old: Transforms, new: Transforms
) -> Iterator[_Change]:
    if _inputs(before) != _inputs(after):
        yield f"reads {_inputs(after)}, and not {_inputs(before)}", True
        return
    if _kinds(before) != _kinds(after):
        yield f"has {_kinds(after)}, and not {_kinds(before)}", True
        return
    for first, second in zip(before.chains, after.chains, strict=True):
        of_input = f" of {first.input.label!r}" if len(before.chains) > 1 else ""
        yield from _input_changes(first, old.recorded.get(first.input.key), new.recorded.get(first.input.key))
        for position, (earlier, later) in enumerate(zip(first.steps, second.steps, strict=True)):
            is_concealed = old.conceals(first, position) or new.conceals(second, position)
            edits = _edits(first, second, position)
            if edits:
                yield f"has a {later.name} whose {edits}", _acts_otherwise(earlier, later)
            if learned := _learned_change(earlier, later, is_concealed, was_edited=bool(edits)):
                yield f"has a {later.name}{of_input} that {learned[0]}", learned[1]


def _inputs(transform: CompiledTransform) -> str:
    return ", ".join(repr(chain.definition.sql or chain.input.label) for chain in transform.chains)


def _kinds(transform: CompiledTransform) -> str:
    names = [step.name for step in transform.chains[0].steps]
    return f"the steps {', '.join(names)}" if names else "no steps"


def _input_changes(chain: Chain, old: ValueType | None, new: ValueType | None) -> Iterator[_Change]:
    if old is None or new is None or old.dtype.kind == "O":
        return
    if old.dtype != new.dtype:
        rounds_otherwise = "f" in (old.dtype.kind, new.dtype.kind)
        yield f"reads {chain.input.label!r} as {new.dtype}, and not as {old.dtype}", rounds_otherwise
    if old.unit != new.unit and None not in (old.unit, new.unit):
        yield f"counts the times of {chain.input.label!r} in {new.unit!r}, and not in {old.unit!r}", True


def _edits(old: Chain, new: Chain, position: int) -> str:
    """How a step is written otherwise, or nothing."""
    messages = (getattr(chain.definition.step[position], chain.steps[position].name) for chain in (old, new))
    return ", and ".join(found.message for found in differences(*messages))


def _acts_otherwise(old: Step, new: Step) -> bool:
    """Whether an edit matters. Which values a vocabulary holds is judged by the values themselves."""
    if not (isinstance(old, Vocabulary) and isinstance(new, Vocabulary)):
        return repr(old) != repr(new)  # NaN is no change from NaN.
    choosing = {"shared_name": "", "top_k": None, "min_count": 1, "value": ()}
    return replace(old, **choosing) != replace(new, **choosing)  # type: ignore[arg-type]


def _learned_change(old: Step, new: Step, is_concealed: bool, was_edited: bool) -> _Change | None:
    if old.needs_fit != new.needs_fit:
        return ("is now fitted", False) if old.needs_fit else ("is no longer fitted", True)
    if old.needs_fit:
        return None
    if isinstance(old, Vocabulary) and isinstance(new, Vocabulary):
        return _lexicon_change(old, new)
    if was_edited or repr(old) == repr(new):
        return None
    if is_concealed or old.describe() == new.describe():
        return "has learned other numbers", True
    return f"changes from {old.describe()} to {new.describe()}", True


def _lexicon_change(old: Vocabulary, new: Vocabulary) -> _Change | None:
    assert old.lexicon is not None
    assert new.lexicon is not None
    if not new.lexicon.starts_with(old.lexicon):
        return f"gives values other ids: it had {counted(old.size, 'value')}, and has {new.size:,}", True
    if new.size == old.size:
        return None
    grows = f"grows from {old.size:,} to {counted(new.size, 'value')}"
    if old.oov_buckets and old.first_oov_id != new.first_oov_id:
        return f"{grows}, and moves the ids of other values", True
    return f"{grows}, and keeps every id", False
