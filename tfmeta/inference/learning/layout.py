"""A learned schema as text to review: one line a constraint, with its evidence in a comment."""

import math
from collections.abc import Iterator

from google.protobuf.message import Message

from tfmeta.inference.learning.learner import LearnedFeature, LearnedSchema
from tfmeta.proto import DatasetConstraints, Feature, RowRule, UniqueKey
from tfmeta.schema.forms import fields
from tfmeta.schema.forms.text import INDENT, spelled

_WIDTH = 100
_MOST_DOMAIN_LINES = 3


def learned_text(learned: LearnedSchema) -> str:
    lines = [_comment(f"A schema for one partition, learned from {learned.source}.")]
    for feature in learned.features:
        lines += _feature_lines(feature, learned.period, "")
    lines.append("dataset_constraints {")
    for constraints, evidence in learned.rows:
        lines.append(f"{INDENT}{_inline(constraints)}  {_comment(f'{learned.period}: {evidence}')}")
    lines.append(f"{INDENT}{_inline(DatasetConstraints(description=learned.rows_description))} }}")
    for named, evidence in learned.named:
        lines += _named_lines(named, _comment(f"{learned.period}: {evidence}"))
    return "".join(f"{line}\n" for line in lines)


def _feature_lines(feature: LearnedFeature, period: str, indent: str) -> Iterator[str]:
    inner = indent + INDENT
    yield f"{indent}feature {{ {_inline(feature.head)}"
    for demand, evidence in feature.clauses:
        *first, last = _domain_lines(demand) if demand.HasField("string_domain") else [_inline(demand)]
        yield from (inner + line for line in first)
        yield f"{inner}{last}  {_comment(f'{period}: {evidence}')}"
    if feature.children:
        yield f"{inner}struct_domain {{"
        for child in feature.children:
            yield from _feature_lines(child, period, inner + INDENT)
        yield f"{inner}}}"
    yield f"{inner}{_inline(Feature(description=feature.description))} }}" if feature.description else f"{indent}}}"


def _domain_lines(demand: Feature) -> list[str]:
    domain = demand.string_domain
    values = [spelled(domain.DESCRIPTOR.fields_by_name["value"], value) for value in domain.value]
    line_count = min(math.ceil(len(", ".join(values)) / _WIDTH), _MOST_DOMAIN_LINES)
    size = math.ceil(len(values) / line_count)
    rows = [", ".join(values[start : start + size]) for start in range(0, len(values), size)]
    return ("string_domain { value: [" + f",\n{INDENT}".join(rows) + "] }").split("\n")


def _named_lines(named: RowRule | UniqueKey, comment: str) -> list[str]:
    demand, description = type(named)(), type(named)(description=named.description)
    demand.CopyFrom(named)
    demand.ClearField("description")
    keyword = "rule" if isinstance(named, RowRule) else "unique_key"
    return [f"{keyword} {{ {_inline(demand)}  {comment}", f"{INDENT}{_inline(description)} }}"]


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
