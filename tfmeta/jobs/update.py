"""Updating a schema: validate, repair what is found, and go on until nothing is."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from tfmeta import engines
from tfmeta.errors import DataError, Notice, UsageError
from tfmeta.findings import Anomaly
from tfmeta.inference.update import repaired
from tfmeta.io.options import ReadOptionsLike, refuse_choosing
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.jobs.statistics import stored_facts
from tfmeta.jobs.validate import Settings, validate_beside, validate_stored
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.model import CompiledSchema
from tfmeta.statistics.concealing import concealed
from tfmeta.statistics.job import StatisticsJob
from tfmeta.statistics.stored import StoredDataset
from tfmeta.validation import Rules, compile_rules
from tfmeta.wording import listed, suggestion

_Examine = Callable[[Rules], tuple[Sequence[Anomaly], StoredDataset]]


def update(
    schema: Schema,
    data_or_statistics: DataLike,
    features: Iterable[str | Sequence[str]] | None,
    environment: str | None,
    read_options: ReadOptionsLike,
    engine: engines.EngineLike,
) -> Schema:
    """Every repair loosens the schema, so the rounds end. The last one shows that the result fits."""
    examine = _examiner(data_or_statistics, read_options, engine)
    chosen = None
    while True:
        rules = compile_rules(compile_schema(schema), environment)
        anomalies, dataset = examine(rules)
        dataset = concealed(dataset, rules.schema.sensitivity)  # A repair would write their values into the schema.
        if not dataset.rows:
            raise DataError("the data has no rows, so no schema can be fitted to it; check the path")
        if features is not None:
            chosen = _paths_of(features, rules.schema, dataset) if chosen is None else chosen
            anomalies = [anomaly for anomaly in anomalies if _concerns(anomaly, chosen)]
        before, schema = schema, repaired(schema, anomalies, dataset, environment)
        if schema == before:
            _warn_of(anomalies)
            return schema


def _examiner(data_or_statistics: DataLike, read_options: ReadOptionsLike, engine: engines.EngineLike) -> _Examine:
    if (stored := stored_facts(data_or_statistics)) is None:
        return _DataExaminer(data_or_statistics, read_options, engine)
    refuse_choosing(read_options)
    return lambda rules: (validate_stored(rules, stored, Settings()).anomalies, stored)


class _DataExaminer:
    """The schema types the cells of text files, so each round opens them anew. What comes only once is kept."""

    def __init__(self, data: DataLike, read_options: ReadOptionsLike, engine: engines.EngineLike) -> None:
        self._data, self._read_options, self._settings = data, read_options, Settings(max_examples=1, engine=engine)
        self._kept: Source | None = None

    def __call__(self, rules: Rules) -> tuple[Sequence[Anomaly], StoredDataset]:
        job, source = StatisticsJob(rules.schema), self._source(rules.schema)
        report, states = validate_beside(rules, source, self._settings, {"facts": job})
        return report.anomalies, job.facts(states["facts"], source.with_inferred_types().request.types)

    def _source(self, schema: CompiledSchema) -> Source:
        if self._kept is not None:
            return self._kept
        source = open_source(self._data, schema, self._read_options, infer_types=True)
        if not source.rereadable:
            source = self._kept = open_source([batch.data for batch in source.batches()])
        elif isinstance(self._data, Iterator) or any(file.spooled for file in source.files):
            self._kept = source
        return source


def _paths_of(
    features: Iterable[str | Sequence[str]], schema: CompiledSchema, dataset: StoredDataset
) -> set[FeaturePath]:
    known = [*filter(None, schema.all_paths), *dataset.features]
    by_name: dict[str, list[FeaturePath]] = {}
    for path in known:
        by_name.setdefault(dotted(path), []).append(path)
    chosen: set[FeaturePath] = set()
    for feature in [features] if isinstance(features, str) else features:
        name = feature if isinstance(feature, str) else dotted(feature)
        paths = [path for path in by_name.get(name, ()) if isinstance(feature, str) or path == tuple(feature)]
        if not paths:
            raise UsageError(f"neither the schema nor the data has a feature {name!r}{suggestion(name, by_name)}")
        chosen.update(paths)
    return chosen


def _concerns(anomaly: Anomaly, chosen: Collection[FeaturePath]) -> bool:
    """A struct stands for its children too, and a child of a new struct can be added only with that."""
    path = anomaly.feature
    if any(path[: end + 1] in chosen for end in range(len(path))):
        return True
    return anomaly.type == "SCHEMA_NEW_COLUMN" and any(other[: len(path)] == path for other in chosen)


def _warn_of(remaining: Sequence[Anomaly]) -> None:
    """Rows that cannot be parsed fit no schema. Rules say what their author meant, so only the author changes them."""
    found: dict[str, list[str]] = {}
    for anomaly in remaining:
        heading = "no change to the schema makes this fit" if anomaly.rule is None else "kept, although it still fails"
        found.setdefault(heading, []).append(": ".join(filter(None, (dotted(anomaly.feature), anomaly.message))))
    for heading, messages in found.items():
        warnings.warn(f"{heading}: {listed(messages)}", Notice, stacklevel=2)
