"""Checking a model against a schema, and scoring data with it."""

import warnings
from collections.abc import Mapping, Sequence

from tfmeta import storage
from tfmeta.errors import Notice, UsageError
from tfmeta.graph import Graph
from tfmeta.graph.onnx_file import ModelLike, OnnxFile
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike
from tfmeta.io.writers import target_of
from tfmeta.jobs.materialize import open_feed
from tfmeta.jobs.references import ReferencesLike, reference_files
from tfmeta.jobs.scoring import (
    InputFit,
    ModelCheck,
    OnInvalid,
    RunSummary,
    Runtime,
    Scorer,
    Scoring,
    fit,
    open_model,
    with_kept_columns,
)
from tfmeta.jobs.scoring.bounds import with_bounds
from tfmeta.schema.loading import SchemaLike, as_compiled
from tfmeta.tensors.arrays import positive
from tfmeta.transforms.groups import schema_specs
from tfmeta.validation.clock import NowLike

__all__ = ["InputFit", "ModelCheck", "RunSummary", "check_model", "run_model"]


def check_model(
    model: ModelLike | Graph,
    schema: SchemaLike,
    *,
    bind: Mapping[str, str] | None = None,
    cast: bool = False,
    select: Sequence[str] | None = None,
    group: str = "",
    environment: str | None = None,
) -> ModelCheck:
    """Prove, with no data, that the schema's tensors fit the model's inputs in name, dtype and shape.

    Ids must also stay inside the tables in which the model looks them up, and lists inside its padded inputs.

    Args:
        model: An ONNX file's path or bytes, or a Graph. Its ops need not be ones that tfmeta can run.
        bind: For an input, the "tensor" or "tensor:part" that feeds it, where its own name does not say.
        cast: Let integers feed a float input, and floats an integer one.
        select: The outputs that matter, if not all.
    """
    compiled, opened = as_compiled(schema), open_model(model, select)
    check, bindings = fit(opened, schema_specs(compiled, group, environment), bind or {}, cast)
    return with_bounds(check, opened, bindings, compiled, group, environment)


def run_model(
    model: ModelLike | Graph,
    data: DataLike,
    schema: SchemaLike,
    output: storage.PathLike,
    *,
    keep: Sequence[str] = (),
    on_invalid: OnInvalid = "raise",
    runtime: Runtime = "builtin",
    batch_size: int = 1024,
    bind: Mapping[str, str] | None = None,
    cast: bool = False,
    select: Sequence[str] | None = None,
    group: str = "",
    environment: str | None = None,
    read_options: ReadOptionsLike = None,
    references: ReferencesLike = None,
    now: NowLike = None,
) -> RunSummary:
    """Check each row, build its tensors, run the model, and write one output row for each input row, in order.

    The file appears whole or not at all. Every cast between a tensor and an input is stated in a Notice.
    `model`, `bind`, `cast` and `select` are as in `check_model`.

    Args:
        output: The file to write, in the format that its extension names, such as ".parquet".
        keep: Columns of the data to copy to the output. They need not be in the schema.
        on_invalid: "raise" gives a DataError with the file, row and cause. "null" gives such a row null outputs,
            and adds a column that lists each row's reasons.
        runtime: "onnxruntime" runs models that have ops which the built-in graph lacks. "auto" takes it for those
            models only, if it is installed.
        batch_size: The most rows that the model gets at once, unless it fixes that number itself.
        references: The data that foreign keys refer to, by name. Each may be anything that `data` may be.
        now: The time that `max_ahead` counts from: a datetime, or ISO 8601 text. By default, the present.
    """
    if on_invalid not in ("raise", "null"):
        raise UsageError(f"on_invalid must be 'raise' or 'null', not {on_invalid!r}")
    batch_size = positive("batch_size", batch_size)
    if output is None:
        raise UsageError("output is None, but must name the file for the scores, such as 'scores.parquet'")
    target_of(output)
    compiled, opened = as_compiled(schema), open_model(model, select)
    weights = list(opened.origin.external_files()) if isinstance(opened.origin, OnnxFile) else []
    storage.refuse_overwriting([output], [data, schema, model, *weights])
    check, bindings = fit(opened, schema_specs(compiled, group, environment), bind or {}, cast)
    check.raise_for_errors()
    run = opened.runner(runtime)

    keep, needed = list(dict.fromkeys([keep] if isinstance(keep, str) else keep)), {each.tensor for each in bindings}
    feed = open_feed(
        data,
        compiled,
        group=group,
        environment=environment,
        read_options=read_options,
        keep=keep,
        only=needed,
        references=references,
        now=now,
    )
    storage.refuse_overwriting([output], reference_files(feed.rules, references))
    feed, kept = with_kept_columns(feed, keep, opened.outputs)
    # The columns have now shown their widths and depths, which a schema leaves open.
    check, bindings = fit(opened, feed.specs, {each.name: each.source or "" for each in check.inputs}, cast)
    check.raise_for_errors()
    if casts := [f"input {each.name!r} from {each.cast}" for each in check.inputs if each.cast]:
        warnings.warn(f"casting {'; '.join(casts)}", Notice, stacklevel=2)
    fixed_rows = check.batch_size or (1 if batch_size == 1 else None)
    is_sensitive = any(feed.rules.schema.sensitivity.touches(path) for path in feed.needs.columns)
    names = [port.name for port in opened.outputs]
    scorer = Scorer(run, bindings, feed.conversion, names, fixed_rows, is_sensitive=is_sensitive)
    return Scoring(feed, scorer, opened.outputs, kept, fixed_rows or batch_size, on_invalid).write(output)
