"""Tensors and scores for the requests of a server."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from tfmeta.errors import Notice
from tfmeta.graph import Graph
from tfmeta.graph.onnx_file import ModelLike
from tfmeta.jobs.materialize import Batching
from tfmeta.jobs.scoring import Runtime, fit, open_model
from tfmeta.jobs.scoring.bounds import with_bounds
from tfmeta.jobs.serving.prediction import Prediction
from tfmeta.jobs.serving.preparation import Preparation
from tfmeta.proto import Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.loading import SchemaLike, as_schema
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.arrays import MAX_BYTES, Array
from tfmeta.tensors.pytorch import all_to_torch
from tfmeta.transforms.groups import schema_specs

Requests: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]] | pa.RecordBatch | pa.Table


class Preprocessor:
    """A schema compiled once, to turn requests into the tensors that `materialize` gives for the same rows.

    It is thread-safe, and pickles. It checks the rules that one row can break: no key, total, tolerance or freshness.

    Args:
        schema: A Schema message or the path of one, fitted if its transforms learn. Later changes have no effect.
        environment: Such as "SERVING". Tensors of features that do not belong to it are left out.
        group: The schema's group of tensors.
        to: "numpy" or "torch", as in `materialize`.

    Raises:
        SchemaError: A tensor cannot be built, or needs `fit` first.
    """

    def __init__(
        self,
        schema: SchemaLike,
        environment: str | None = None,
        group: str = "",
        to: Literal["numpy", "torch"] = "numpy",
    ) -> None:
        Batching(1, to, False, MAX_BYTES)  # It refuses a wrong `to`, and names the extra if torch is missing.
        own = _copy_of(schema)
        self._arguments, self._to = (own, environment, group, to), to
        self._preparation = Preparation(compile_schema(own), environment, group)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    @property
    def specs(self) -> dict[str, TensorSpec]:
        """The kind, dtype and shape of each tensor."""
        return dict(self._preparation.conversion.specs)

    def __call__(self, request: Requests) -> dict[str, Any]:
        """The tensors of one request as a batch of one, of a list of requests, or of an Arrow batch.

        A request is a dict as from `json.loads`. An absent key is null, and a key that the schema lacks is ignored.

        Raises:
            DataError: Some request is bad. The error's `report` names each feature and row.
        """
        tensors, _ = self._preparation.tensors(request)
        return all_to_torch(tensors) if self._to == "torch" else tensors


class Predictor:
    """A Preprocessor with a model behind it. It is thread-safe, and pickles with its model's path or bytes.

    The arguments are those of `run_model`.

    Raises:
        SchemaError: The schema's tensors do not fit the model, as `check_model` would say.
    """

    def __init__(
        self,
        model: ModelLike | Graph,
        schema: SchemaLike,
        environment: str | None = None,
        runtime: Runtime = "auto",
        *,
        group: str = "",
        bind: Mapping[str, str] | None = None,
        cast: bool = False,
        select: Sequence[str] | None = None,
    ) -> None:
        own, opened = _copy_of(schema), open_model(model, select)
        self._rebuild = partial(
            type(self), model, own, environment, runtime, group=group, bind=bind, cast=cast, select=select
        )
        compiled = compile_schema(own)
        check, bindings = fit(opened, schema_specs(compiled, group, environment), bind or {}, cast)
        with_bounds(check, opened, bindings, compiled, group, environment).raise_for_errors()
        preparation = Preparation(compiled, environment, group, only={each.tensor for each in bindings})
        # Features that no transform reads now have the widths and depths that requests give them.
        sources = {each.name: each.source or "" for each in check.inputs}
        check, bindings = fit(opened, preparation.conversion.specs, sources, cast)
        check.raise_for_errors()
        if casts := [f"input {each.name!r} from {each.cast}" for each in check.inputs if each.cast]:
            warnings.warn(f"casting {'; '.join(casts)}", Notice, stacklevel=2)
        self._prediction = Prediction(preparation, opened.runner(runtime), bindings, opened.outputs, check.batch_size)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._rebuild, ()

    def __call__(self, request: Requests) -> dict[str, Array]:
        """Each output of the model, with one item for each request. It takes what a Preprocessor takes.

        Raises:
            DataError: Some request is bad. The error's `report` names each feature and row.
            OpError: The model failed.
        """
        return self._prediction.outputs_for(request)


def _copy_of(schema: SchemaLike) -> Schema:
    own = Schema()
    own.CopyFrom(as_schema(schema))
    return own
