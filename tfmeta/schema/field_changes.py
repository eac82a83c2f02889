"""How two messages of one type differ, field by field, and which differences tighten a constraint."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tfmeta.columns.instants import parse_duration, parse_iso_time
from tfmeta.proto import LogicalType, Severity
from tfmeta.schema.compiler import given
from tfmeta.schema.constraints import exact_number
from tfmeta.schema.forms.fields import Field, clipped, is_repeated
from tfmeta.schema.forms.text import spelled
from tfmeta.wording import listed

# Whether going from the first value to the second tightens. A value is None where it is unset.
Rule = Callable[[Any, Any], bool]


class Difference(NamedTuple):
    field: str
    message: str
    tightens: bool = False


def _floor(unset: float) -> Rule:
    return lambda old, new: not (unset if new is None else new) <= (unset if old is None else old)


def _ceiling(unset: float = math.inf) -> Rule:
    return lambda old, new: not (unset if new is None else new) >= (unset if old is None else old)


def _of_text(parse: Callable[[str], object], rule: Rule) -> Rule:
    """The rule on what two texts spell. A text that spells nothing is refused, and so tightens."""

    def tightens(old: str | None, new: str | None) -> bool:
        before, after = (None if text is None else parse(text) for text in (old, new))
        return (new is not None and after is None) or rule(before, after)

    return tightens


def _never(old: object, new: object) -> bool:
    return False


def _always(old: object, new: object) -> bool:
    return True


def _once_set(old: object, new: object) -> bool:
    return bool(new)


# By "Message.field", or else by the field's name alone. What is not here is taken to tighten.
_RULES: dict[str, Rule] = {
    **dict.fromkeys(["IntDomain.min", "FloatDomain.min"], _floor(-math.inf)),
    **dict.fromkeys(["min", "min_fraction", "min_count", "min_fraction_threshold", "min_coverage"], _floor(0)),
    **dict.fromkeys(["min_avg_token_length", "min_per_sequence", "min_fraction_of_sequences"], _floor(0)),
    **dict.fromkeys(["min_sequence_length", "minimum_supported_image_fraction"], _floor(0)),
    **dict.fromkeys(["min_domain_mass", "min_examples_count"], _floor(1)),
    **dict.fromkeys(["max", "threshold", "max_fraction_threshold", "max_examples_count"], _ceiling()),
    **dict.fromkeys(["max_per_sequence", "max_sequence_length", "max_image_byte_size"], _ceiling()),
    "max_fraction_of_sequences": _ceiling(1),
    **dict.fromkeys(["RowRule.min_fraction", "UniqueKey.min_fraction", "ForeignKey.min_fraction"], _floor(1)),
    "severity": lambda old, new: old == Severity.WARNING and new != Severity.WARNING,
    "description": _never,
    "pattern": lambda old, new: new is not None,
    "min_length": _floor(0),
    "max_length": _ceiling(),
    # Without its logical type, a feature refuses cells such as 2026-03-01, and counts times in each file's unit.
    "logical_type": lambda old, new: bool(new) or old not in (None, 0, LogicalType.STRING),
    "DecimalConstraints.min": _of_text(exact_number, _floor(-math.inf)),
    "DecimalConstraints.max": _of_text(exact_number, _ceiling()),
    "scale": _ceiling(),
    "TimeConstraints.min": _of_text(parse_iso_time, _floor(-math.inf)),
    "TimeConstraints.max": _of_text(parse_iso_time, _ceiling()),
    **dict.fromkeys(["max_ahead", "max_age"], _of_text(parse_duration, _ceiling())),
    **dict.fromkeys(["disallow_nan", "disallow_inf", "integer_format"], _once_set),
    "string_format": lambda old, new: new is not None,
    **dict.fromkeys(["true_value", "false_value"], lambda old, new: old is not None),
    "StringDomain.value": lambda old, new: not set(new).issuperset(old),
    "embedding_dim": lambda old, new: (new or 0) > 1 and not ((old or 0) > 0 and old % new == 0),
    "vocabulary": lambda old, new: not new,  # With one, tokens of the other type are left unchecked.
    **dict.fromkeys(["name", "is_categorical", "is_embedding", "embedding_type", "required"], _never),
    **dict.fromkeys(["sensitive", "description"], _never),
}
# Fields that tell people and other tools something, with all that they hold.
_NOTES = {"annotation", "sequence_metadata", "validation_derived_source"}


def differences(old: Any, new: Any, label: str = "", only: Iterable[str] | None = None) -> Iterator[Difference]:
    """The differences in the fields named in `only`, or in all. `label` goes before each field's name."""
    by_name = old.DESCRIPTOR.fields_by_name
    for name in by_name if only is None else only:
        found = _of_field(by_name[name], old, new, f"{label}.{name}" if label else name)
        yield from harmless(found) if name in _NOTES else found


def harmless(found: Iterable[Difference]) -> Iterator[Difference]:
    return (difference._replace(tightens=False) for difference in found)


def _of_field(field: Field, old: Any, new: Any, label: str) -> Iterator[Difference]:
    before, after = getattr(old, field.name), getattr(new, field.name)
    rule = _RULES.get(f"{old.DESCRIPTOR.name}.{field.name}") or _RULES.get(field.name, _always)
    if is_repeated(field):
        if before == after:
            return
        if field.message_type is None:
            yield Difference(label, f"{label} {_list_change(field, before, after)}", rule(before, after))
        elif field.name == "token_constraints":
            yield from _of_tokens(before, after, label)
        else:
            yield Difference(label, f"{label} changes", True)
    elif field.message_type is None:
        if field.has_presence:
            before, after = given(old, field.name), given(new, field.name)
        if repr(before) != repr(after):  # NaN is no change from NaN.
            yield Difference(label, f"{label} {_value_change(field, before, after)}", rule(before, after))
    elif before != after:
        yield from differences(before, after, label)
    elif old.HasField(field.name) != new.HasField(field.name):
        yield Difference(label, f"an empty {label} is {'added' if new.HasField(field.name) else 'removed'}")


def _value_change(field: Field, old: Any, new: Any) -> str:
    before, after = (None if value is None else clipped(spelled(field, value)) for value in (old, new))
    if before is None or after is None:
        return f"is set to {after}" if before is None else f"is removed (it was {before})"
    if isinstance(old, str | bytes | bool) or field.enum_type is not None:
        return f"changes from {before} to {after}"
    return f"{'rises' if new > old else 'falls'} from {before} to {after}"


def _list_change(field: Field, old: Sequence[Any], new: Sequence[Any]) -> str:
    def shown(values: list[Any]) -> str:
        return listed([clipped(spelled(field, value)) for value in values[:5]] + values[5:])

    before, after = dict.fromkeys(old), dict.fromkeys(new)
    gained, lost = [value for value in after if value not in before], [value for value in before if value not in after]
    parts = [f"{verb} {shown(values)}" for verb, values in (("gains", gained), ("loses", lost)) if values]
    return (
        ", and ".join(parts)
        or f"has the same items, {'in another order' if len(old) == len(new) else 'with other repeats'}"
    )


def _of_tokens(old: Sequence[Any], new: Sequence[Any], label: str) -> Iterator[Difference]:
    def by_token(uses: Sequence[Any]) -> dict[tuple[object, int], Any]:
        seen: Counter[object] = Counter()
        keyed = {}
        for use in uses:
            token = use.int_value if use.HasField("int_value") else use.string_value
            seen[token] += 1
            keyed[token, seen[token]] = use
        return keyed

    before, after = by_token(old), by_token(new)
    for key, use in {**before, **after}.items():
        bounds = [field.name for field in use.DESCRIPTOR.fields if field.containing_oneof is None]
        place = f"{label}[{key[0]!r}]"
        found = list(differences(before.get(key, type(use)()), after.get(key, type(use)()), place, bounds))
        if not found and (key in before) != (key in after):
            found = [Difference(place, f"{place} is {'added' if key in after else 'removed'}, with no bounds")]
        yield from found
