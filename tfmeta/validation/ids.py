"""The columns whose values name the row of each example."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tfmeta.columns import Columns, Indices
from tfmeta.columns.samples import sample
from tfmeta.errors import UsageError
from tfmeta.findings import Anomaly, Example
from tfmeta.io.batch import Batch
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.model import CompiledSchema
from tfmeta.validation.violations import NEW_COLUMN
from tfmeta.wording import suggestion


def id_paths(names: Iterable[str] | str, schema: CompiledSchema) -> tuple[FeaturePath, ...]:
    """Each name is a column's, or the dotted name of a field that the schema has."""
    given = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    if not all(isinstance(name, str) for name in given):
        raise UsageError(f"id_columns is {names!r}; it must be a list of the names of columns")
    by_name = {dotted(path): path for path in sorted(schema.by_path, key=len, reverse=True)}
    return tuple(by_name.get(name, (name,)) for name in dict.fromkeys(given))


def refuse_unknown_ids(paths: Sequence[FeaturePath], schema: CompiledSchema, anomalies: Iterable[Anomaly]) -> None:
    """Raises UsageError for a misspelling. Only after the pass is it known which other columns the data has."""
    if not paths:
        return
    known = {*schema.by_path, *(anomaly.feature for anomaly in anomalies if anomaly.type == NEW_COLUMN)}
    for path in paths:
        if path not in known:
            near = suggestion(dotted(path), sorted(map(dotted, known)))
            raise UsageError(f"neither the schema nor the data has the id column {dotted(path)!r}{near}")


def with_ids(
    examples: Sequence[Example], rows: Indices, batch: Batch, columns: Columns, paths: Sequence[FeaturePath]
) -> list[Example]:
    """The examples of these rows of the batch, each with its id."""

    def cell(path: FeaturePath, row: int) -> object:
        column = columns.get(path[0])
        value = None if column is None else _field(sample(column, row, 0), path[1:])
        is_wrapped = batch.has_only_lists and isinstance(value, list) and len(value) == 1
        return value[0] if is_wrapped and isinstance(value, list) else value

    return [
        replace(example, id={dotted(path): cell(path, row) for path in paths})
        for example, row in zip(examples, rows.tolist(), strict=True)
    ]


def _field(value: object, steps: FeaturePath) -> object:
    if steps and isinstance(value, list):
        return [_field(item, steps) for item in value]
    return _field(value.get(steps[0]), steps[1:]) if steps and isinstance(value, dict) else value
