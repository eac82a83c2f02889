"""A learned schema as text to review: one line a constraint, with its evidence in a comment."""

import copy
import math
from collections.abc import Iterator, Sequence

from google.protobuf.message import Message

from tfmeta.inference.learning.learner import LearnedFeature, LearnedSchema
from tfmeta.proto import Feature, RowRule
from tfmeta.schema.forms import fields
from tfmeta.schema.forms.text import INDENT, spelled

_Line = tuple[str, str | None]  # Its text, and the evidence for its comment.

_LINES_A_FEATURE = 10
_WIDTH = 100
_MOST_DOMAIN_LINES = 3


def learned_text(learned: LearnedSchema) -> str:
    lines = list(_schema_lines(learned, is_tight=False))
    if len(lines) > _LINES_A_FEATURE * len(learned.features):
        lines = list(_schema_lines(learned, is_tight=True))
    return "".join(f"{line}\n" for line in lines)


def _schema_lines(learned: LearnedSchema, is_tight: bool) -> Iterator[str]:
    """With `is_tight`, no description has a line to itself."""

    def block(opening: str, lines: Sequence[_Line], description: str | None) -> Iterator[_Line]:
        closing = f"{_inline(Feature(description=description))} }}".lstrip()
        *first, (last, evidence) = [(opening, None), *((INDENT + text, own) for text, own in lines)]
        yield from first
        if is_tight or not description:
            yield f"{last} {closing}", evidence
        else:
            yield from [(last, evidence), (INDENT + closing, None)]

    def feature_lines(feature: LearnedFeature) -> Iterator[_Line]:
        lines: list[_Line] = []
        for demand, evidence in feature.clauses:
            *first, last = _domain_lines(demand) if demand.HasField("string_domain") else [_inline(demand)]
            lines += [*((line, None) for line in first), (last, evidence)]
        if feature.children:
            lines += block(
                "struct_domain {", [line for child in feature.children for line in feature_lines(child)], None
            )
        return block(f"feature {{ {_inline(feature.head)}", lines, feature.description)

    lines = [line for feature in learned.features for line in feature_lines(feature)]
    lines += block(
        "dataset_constraints {", [(_inline(own), why) for own, why in learned.rows], learned.rows_description
    )
    for named, evidence in learned.named:
        demand = copy.copy(named)
        demand.ClearField("description")
        opening = f"{'rule' if isinstance(named, RowRule) else 'unique_key'} {{ {_inline(demand)}"
        (first, _), *rest = block(opening, [], named.description)
        lines += [(first, evidence), *rest]
    yield _comment(f"A schema for one partition, learned from {learned.source}.")
    for text, why in lines:
        yield text if why is None else f"{text}  {_comment(f'{learned.period}: {why}')}"


def _domain_lines(demand: Feature) -> list[str]:
    domain = demand.string_domain
    values = [spelled(domain.DESCRIPTOR.fields_by_name["value"], value) for value in domain.value]
    line_count = min(math.ceil(len(", ".join(values)) / _WIDTH), _MOST_DOMAIN_LINES)
    size = math.ceil(len(values) / line_count)
    rows = [", ".join(values[start : start + size]) for start in range(0, len(values), size)]
    return ("string_domain { value: [" + f",\n{INDENT}".join(rows) + "] }").split("\n")


def _inline(message: Message) -> str:
    parts = []
    for field, value in sorted(message.ListFields(), key=lambda pair: pair[0].name == "value_count"):
        for item in fields.items(field, value):
            if field.message_type is not None:
                parts.append(f"{field.name} {{ {_inline(item)} }}".replace("{  }", "{}"))
            else:
                parts.append(f"{field.name}: {_scalar(field, item)}")
    return " ".join(parts)


def _scalar(field: fields.Field, value: object) -> str:
    text = spelled(field, value)
    if isinstance(value, str) and '"' in value and "'" not in value and "\\" not in value and value.isprintable():
        return f"'{value}'"  # SQL's quoted names then need no escapes.
    return text.removesuffix(".0") if isinstance(value, float) else text


def _comment(text: str) -> str:
    """Names come from the data, and a line break in one must not end the comment."""
    return "# " + "".join(character if character.isprintable() else "?" for character in text)
