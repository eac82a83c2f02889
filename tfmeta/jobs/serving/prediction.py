"""A model behind the tensors of requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.errors import OpError
from tfmeta.graph import Port
from tfmeta.io.batch import Batch
from tfmeta.jobs.scoring.fitting import Binding
from tfmeta.jobs.scoring.model import Runner
from tfmeta.jobs.scoring.parts import UnfitError
from tfmeta.jobs.scoring.scorer import CONCEALED, FEWEST_ROWS, check_one_per_row
from tfmeta.jobs.serving.preparation import Preparation
from tfmeta.tensors import Tensor
from tfmeta.tensors.arrays import Array
from tfmeta.validation.violations import WRONG_TYPE, Cause, Violation


@dataclass(frozen=True)
class Prediction:
    """`fixed_rows` is a batch size that the model insists on. A short batch is filled with its last row."""

    preparation: Preparation
    run: Runner
    bindings: Sequence[Binding]
    outputs: Sequence[Port]
    fixed_rows: int | None

    def outputs_for(self, request: Any) -> dict[str, Array]:
        tensors, rows = self.preparation.tensors(request)
        if not rows:
            return {port.name: _no_rows(port) for port in self.outputs}
        inputs = self._inputs(tensors, rows)
        size = self.fixed_rows or max(rows, FEWEST_ROWS)
        if size == rows:
            return self._results(inputs, size, rows)
        if rows == 1:
            return self._results(self._inputs(self.preparation.conversion.join([tensors] * size), size), size, rows)
        parts = [self._of_part(request, start, min(size, rows - start), size) for start in range(0, rows, size)]
        return {port.name: np.concatenate([part[port.name] for part in parts]) for port in self.outputs}

    def _of_part(self, requests: Any, start: int, rows: int, size: int) -> dict[str, Array]:
        places = [start + min(place, rows - 1) for place in range(size)]
        chosen = [requests[place] for place in places] if isinstance(requests, list | tuple) else requests.take(places)
        return self._results(self._inputs(*self.preparation.tensors(chosen)), size, rows)

    def _inputs(self, tensors: Mapping[str, Tensor], rows: int) -> dict[str, Any]:
        inputs, marks = {}, []
        for binding in self.bindings:
            try:
                inputs[binding.port.name] = binding.value(tensors)
            except UnfitError as error:
                marks.append(self._violation(binding, error, rows))
        if marks:
            self.preparation.refuse(Batch(pa.RecordBatch.from_pydict({"": pa.nulls(rows)})), marks)
        return inputs

    def _violation(self, binding: Binding, error: UnfitError, rows: int) -> Violation:
        marked = np.zeros(rows, np.bool_)
        marked[error.items] = True
        found = f"what the model cannot take ({error.reason if self.preparation.is_sensitive else error})"
        feature = self.preparation.feature_of(binding.tensor)
        return Violation(Cause(feature, WRONG_TYPE, found, tensor=binding.tensor), marked)

    def _results(self, inputs: Mapping[str, Any], size: int, rows: int) -> dict[str, Array]:
        """The outputs for the first `rows` of a batch of `size`."""
        try:
            results = self.run(inputs)
        except OpError as error:
            detail = CONCEALED if self.preparation.is_sensitive else error
            raise OpError(f"the model failed on the request: {detail}") from None
        check_one_per_row(results, [port.name for port in self.outputs], size)
        return {port.name: results[port.name][:rows] for port in self.outputs}


def _no_rows(port: Port) -> Array:
    sizes = [size if isinstance(size, int) else 0 for size in (port.shape or ())[1:]]
    return np.empty((0, *sizes), port.dtype)
