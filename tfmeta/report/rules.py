"""How the forms of a report show the schema's rules and keys: each under its own name, with its definition."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tfmeta.findings import Anomaly, Example, Unchecked
from tfmeta.proto import Schema
from tfmeta.report.display import cut, feature_name, printable, value_text

_LONGEST_VALUE = 60
_LONGEST_SQL = 4000


class RuleText(NamedTuple):
    """A rule or key, ready to print. `definition` has the lines of each field, such as "sql", in order."""

    title: str
    definition: Mapping[str, list[str]]


def rule_texts(schema: Schema | None) -> dict[str, RuleText]:
    """The rules and keys by name, in the schema's order."""
    if schema is None:
        return {}
    texts = {}
    for rule in schema.rule:
        where = {"where": _sql_lines(rule.where)} if rule.where else {}
        texts[rule.name] = RuleText(f"rule {printable(rule.name)}", {"sql": _sql_lines(rule.sql)} | where)
    for key in schema.unique_key:
        texts[key.name] = RuleText(f"unique key {printable(key.name)}", {"key": [_names(key.column)]})
    for link in schema.foreign_key:
        reference = f"{printable(link.reference)} ({_names(link.reference_column or link.column)})"
        definition = {"key": [_names(link.column)], "among": [reference]}
        texts[link.name] = RuleText(f"foreign key {printable(link.name)}", definition)
    return texts


def _sql_lines(sql: str) -> list[str]:
    """Its lines are kept, since one may end in a comment."""
    return [printable(line.rstrip("\r").expandtabs(4)) for line in cut(sql.strip(), _LONGEST_SQL).split("\n")]


def _names(columns: Iterable[str]) -> str:
    return ", ".join(feature_name((name,)) for name in columns)


def rule_of(finding: Anomaly | Unchecked, texts: Mapping[str, RuleText]) -> RuleText | None:
    """The rule or key that a finding is about, if any."""
    name = finding.rule if isinstance(finding, Anomaly) else finding.constraint
    return None if finding.feature or name is None else texts.get(name)


def by_subject(anomalies: Iterable[Anomaly], texts: Mapping[str, RuleText]) -> Iterator[tuple[str, list[Anomaly]]]:
    """Anomalies under their headings: the data set's first, then those of rules and keys, then the features'."""
    groups: dict[object, list[Anomaly]] = {(): []} | {name: [] for name in texts}
    for anomaly in anomalies:
        groups.setdefault(anomaly.feature if rule_of(anomaly, texts) is None else anomaly.rule, []).append(anomaly)
    for group in filter(None, groups.values()):
        rule = rule_of(group[0], texts)
        yield feature_name(group[0].feature) if rule is None else rule.title, group


def values_text(example: Example) -> str:
    """The columns that a rule or key read, as in 'status = "paid", total = 0.0'."""
    if not isinstance(example.value, dict):
        return value_text(example.value)
    return ", ".join(
        f"{printable(name)} = {value_text(value, _LONGEST_VALUE)}" for name, value in example.value.items()
    )


def first_text(example: Example) -> str | None:
    """Where a repeated key was first seen. The file is named only if it is another."""
    if (first := example.first) is None:
        return None
    place = Example(None, first.row, first.line).place if first.file == example.file else first.place
    return f"first at {printable(place)}"
