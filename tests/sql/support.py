import json

import pyarrow as pa

import tfmeta
from tests.support import schema_of


def rule(sql, name="r", where=None, more=""):
    scope = "" if where is None else f"where: {json.dumps(where, ensure_ascii=False)}"
    return f'rule {{ name: "{name}" sql: {json.dumps(sql, ensure_ascii=False)} {scope} {more} }}'


def schema_with(*parts, **features):
    """Each keyword is a feature's name, with its type and the rest of its text."""
    lines = [
        f"feature {{ name: {json.dumps(name, ensure_ascii=False)} type: {text} }}" for name, text in features.items()
    ]
    return schema_of("\n".join([*lines, *parts]))


def offenders(data, schema, **options):
    """{rule: its offending rows}, where every rule could be checked."""
    report = tfmeta.validate(pa.table(data) if isinstance(data, dict) else data, schema, max_examples=1000, **options)
    assert not report.unchecked
    found = {a.rule: [example.row for example in a.examples] for a in report.anomalies if a.rule}
    assert [len(rows) for rows in found.values()] == [a.count for a in report.anomalies if a.rule]
    return found
