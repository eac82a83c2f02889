"""A schema compiled once, to check many batches or requests."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
from google.protobuf.message import Message

from tfmeta.errors import Notice, UsageError
from tfmeta.io.options import ReadOptionsLike, as_read_options, for_other_data
from tfmeta.io.request import ReadRequest, expected_types
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.jobs.references import ReferencesLike, keys_on_disk, reference_files, with_keys_on_disk, with_references
from tfmeta.jobs.validate import Controls, Settings, validate_source, validate_stored
from tfmeta.lazy import lazy
from tfmeta.proto import Schema
from tfmeta.report import Report
from tfmeta.report.subject import subject_of
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.loading import SchemaLike, as_schema
from tfmeta.statistics.recognition import is_statistics
from tfmeta.storage import PathLike, refuse_overwriting
from tfmeta.validation import Rules, compile_rules
from tfmeta.validation.bad_rows import share_of
from tfmeta.validation.clock import NowLike, as_of, clock_rules, now_used, parse_now
from tfmeta.validation.ids import id_paths

if TYPE_CHECKING:
    from tfmeta.engines import EngineLike
    from tfmeta.jobs.serving.requests import RequestReader
    from tfmeta.statistics.loading import StatisticsLike
    from tfmeta.validation.tensor_prefilter import TensorPrefilter


class Validator:
    """A schema compiled once, to check many requests or batches. It is thread-safe, and pickles.

    Args:
        schema: A Schema message or the path of one. Later changes to the message have no effect.
        environment: The environment that the data is in, such as "SERVING".
        group: A group of tensor representations, all of which the data must give. "" is the default group with
            the tensors that the features imply. Without it, only what the default group declares is checked.
        warn: Findings to lower to warnings, each "TYPE" or "TYPE:NAME" with the name of a feature, rule or key.
        references: The data that foreign keys refer to, by name. Each is read once, now, with no read options.
        now: The time that `max_age` and `max_ahead` count from. By default, the clock is read at each call.

    Raises:
        SchemaError: The schema cannot be read, or never names the environment or the group.
    """

    def __init__(
        self,
        schema: SchemaLike,
        environment: str | None = None,
        group: str | None = None,
        *,
        warn: Iterable[str] = (),
        references: ReferencesLike = None,
        now: NowLike = None,
    ) -> None:
        own = Schema()
        own.CopyFrom(as_schema(schema))
        self._schema_file = None if isinstance(schema, Message) else schema
        self._subject = subject_of(schema=schema, environment=environment)
        self._rules = compile_rules(compile_schema(own), environment, group, warn)
        self._request = ReadRequest(types=expected_types(self._rules.schema))
        self._now, self._uses_now = parse_now(now), bool(clock_rules(self._rules))
        self._refer_to(references, None)

    @lazy
    def _request_reader(self) -> RequestReader:
        from tfmeta.jobs.serving.requests import RequestReader

        return RequestReader.of(self._rules.schema)

    @lazy
    def _tensor_prefilter(self) -> TensorPrefilter | None:
        """None if there are no rules on tensors. It loads the converters, which most runs do not need."""
        if not any(rule.name in ("transform", "tensor_representation") for rule in self._rules.dataset_rules):
            return None
        from tfmeta.validation.tensor_prefilter import TensorPrefilter

        return TensorPrefilter(self._rules)

    def _current_rules(self) -> Rules:
        return as_of(self._rules, self._now) if self._uses_now else self._rules

    def _refer_to(self, references: ReferencesLike, read_options: ReadOptionsLike) -> None:
        self._rules = with_references(self._rules, references, read_options)
        self._reference_files = reference_files(self._rules, references)

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {name: own for name, own in vars(self).items() if name != "_tensor_prefilter"}, keys_on_disk(self._rules)

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
        vars(self).update(state[0])
        self._rules = with_keys_on_disk(self._rules, state[1])

    def validate(
        self,
        data: DataLike,
        *,
        previous: DataLike | StatisticsLike = None,
        serving: DataLike | StatisticsLike = None,
        previous_version: DataLike | StatisticsLike = None,
        max_examples: int = 5,
        engine: EngineLike = None,
        read_options: ReadOptionsLike = None,
        fail_fast: bool = False,
        good: PathLike | None = None,
        bad: PathLike | None = None,
        guard_cells: bool = False,
        with_statistics: bool = False,
        per: str | None = None,
        max_bad: float | str | None = None,
        id_columns: Iterable[str] = (),
    ) -> Report:
        """Check data, a list of dicts, or stored statistics. The arguments are those of `tfmeta.validate`."""
        if not isinstance(max_examples, int | np.integer) or max_examples < 0:
            raise UsageError(f"max_examples is {max_examples!r}; it must be a whole number, 0 or more")
        splits = good is not None or bad is not None
        if splits and fail_fast:
            raise UsageError("fail-fast cannot go with good or bad outputs, since every row must land in one of them")
        request = self._request
        if read_options is not None:
            request = replace(request, options=as_read_options(read_options))
        if splits:
            inputs = [self._schema_file, previous, serving, previous_version, *self._reference_files]
            refuse_overwriting([good, bad], inputs, filesystem=request.options.filesystem)
        if not isinstance(per, str | None):
            raise UsageError(f"per is {per!r}; it must be the name of one partition column")
        share = None if max_bad is None else share_of(max_bad)
        ids = id_paths(id_columns, self._rules.schema) if id_columns else ()
        settings = Settings(max_examples, None, fail_fast, with_statistics, engine, share, ids)
        if not (previous is None and serving is None and previous_version is None):
            settings = self._with_controls(settings, request, previous, serving, previous_version)
        rules = self._current_rules()
        report = self._check(rules, data, request, settings, per, good, bad, guard_cells)
        if self._uses_now and report.rows:
            report.now = now_used(rules, report.anomalies, report.unchecked)
        controls = {"previous": previous, "serving": serving, "previous_version": previous_version}
        report.subject = subject_of(data=data) | self._subject | subject_of(**controls)
        if sensitivity := self._rules.schema.sensitivity:
            report.subject = {role: sensitivity.concealed_folders(name) for role, name in report.subject.items()}
        return report

    def _check(
        self,
        rules: Rules,
        data: DataLike,
        request: ReadRequest,
        settings: Settings,
        per: str | None,
        good: PathLike | None,
        bad: PathLike | None,
        guard_cells: bool,
    ) -> Report:
        splits = good is not None or bad is not None
        if is_statistics(data) and (request.options.format is None or isinstance(data, Message)):
            if splits:
                raise UsageError("statistics have no rows to write to good or bad outputs; validate the data itself")
            if settings.max_bad is not None:
                raise UsageError("statistics do not tell how many rows are bad; validate the data itself")
            if per is not None or request.options.where or request.options.snapshot is not None:
                raise UsageError("statistics have no partitions or snapshots to choose from; validate the data itself")
            return self._judge_statistics(rules, data, settings)
        if splits:
            request = replace(request, keep_spelling=True)
        if are_requests(data):
            batch = self._request_reader.read(data, keep_others=True)
            from tfmeta.io.sources.memory import MemorySource

            source: Source = MemorySource(batch.data, request, batch)
        else:
            source = open_source(data, request, infer_types=settings.with_statistics or splits)
        prefilter = None if source.single is None else self._tensor_prefilter
        if prefilter is not None and prefilter.clears(source):
            rules = prefilter.without_cleared(rules)
        run: Callable[..., Report] = validate_source
        if per is not None:
            from tfmeta.jobs.per_partition import validate_partitions

            run = partial(validate_partitions, column=per)
        if not splits:
            return run(rules, source, settings)

        from tfmeta.jobs.quarantine import open_quarantine

        outputs: dict[str, Any] = {"good": good, "bad": bad, "filesystem": request.options.filesystem}
        with open_quarantine(source, rules, guard_cells=guard_cells, engine=settings.engine, **outputs) as quarantine:
            return run(rules, source, settings, quarantine)

    def split(self, batch: Any) -> tuple[Any, Any]:
        """Part a record batch or table into its good and its bad rows. The bad have one more column: their reasons.

        A row is bad if it breaks a rule that tolerates nothing. Good rows may still fail a total, such as a share.
        """
        from tfmeta.jobs.quarantine import split

        return split(self._current_rules(), batch, self._request)

    def _with_controls(self, settings: Settings, request: ReadRequest, *controls: Any) -> Settings:
        from tfmeta.jobs.statistics import facts_of
        from tfmeta.validation.comparators import compared_features, idle_controls

        schema, environment = self._rules.schema, self._rules.environment
        wanted = [compared_features(schema, environment, kind) for kind in ("drift", "skew")] + [frozenset()]
        facts = [
            None
            if control is None
            else facts_of(
                control,
                schema,
                features=features,
                read_options=for_other_data(request.options),
                engine=settings.engine,
            )
            for control, features in zip(controls, wanted, strict=True)
        ]
        given = Controls(*facts)
        for name, comparator in idle_controls(schema, environment).items():
            if getattr(given, name) is not None:
                message = f"nothing is compared with the {name.replace('_', ' ')} data: no {comparator} applies"
                warnings.warn(f"{message}; add one to the schema", Notice, stacklevel=3)
        return replace(settings, controls=given)

    def _judge_statistics(self, rules: Rules, statistics: DataLike | StatisticsLike, settings: Settings) -> Report:
        from tfmeta.statistics.loading import as_statistics
        from tfmeta.statistics.stored import judged

        return validate_stored(rules, judged(as_statistics(statistics)), settings)


def are_requests(data: DataLike) -> TypeGuard[Sequence[Any]]:
    return isinstance(data, list | tuple) and any(isinstance(item, Mapping) for item in data)
