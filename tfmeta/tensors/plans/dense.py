"""Dense tensors: every row holds the same number of values, or takes the default."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfmeta.columns import Kind, Mask
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.representations import source_paths
from tfmeta.tensors.arrays import MAX_BYTES, MAX_RANK, Array, dtype_name
from tfmeta.tensors.forms import Form
from tfmeta.tensors.lists import Lists
from tfmeta.tensors.plans.base import MisfitError, Plan, UnmetPrecondition
from tfmeta.tensors.spec import TensorSpec
from tfmeta.wording import counted

_DEFAULT_FIELDS = {Kind.INT: ("int_value", "uint_value"), Kind.FLOAT: ("float_value",), Kind.BYTES: ("bytes_value",)}
_WIDEST_VALUE = 8


class DensePlan(Plan):
    keeps_depth = False

    def __init__(self, representation: TensorRepresentation) -> None:
        dense = representation.dense_tensor
        self.paths = source_paths(representation)
        self.shape = self.inner_shape = tuple(dim.size for dim in dense.shape.dim)
        self.size = math.prod(self.shape)
        self._default_field = dense.default_value.WhichOneof("kind")
        self.default: Any = self._default_field and getattr(dense.default_value, self._default_field)
        if dense.HasField("default_value") and self._default_field is None:
            raise MisfitError("has a default_value of no kind; set int_value, uint_value, float_value or bytes_value")
        if any(size < 0 for size in self.shape):
            raise MisfitError(f"is dense, so its shape {list(self.shape)} must be known; for varying sizes use ragged")
        if len(self.shape) >= MAX_RANK or math.prod(filter(None, self.shape)) > MAX_BYTES // _WIDEST_VALUE:
            raise MisfitError(
                f"has the shape {list(self.shape)}, which is past the limit of {MAX_BYTES // _WIDEST_VALUE:,} values "
                f"in {MAX_RANK - 1} dimensions a row; make it sparse"
            )

    def spec(self, form: Form) -> TensorSpec:
        assert form.dtype is not None
        if self._default_field is not None:
            if self._default_field not in (fields := _DEFAULT_FIELDS[form.kind]):
                raise MisfitError(f"has a default of kind {self._default_field}, but {form} take {fields[0]}")
            if not self.default_fits(form.dtype):
                raise MisfitError(f"has the default {self.default!r}, which does not fit in {dtype_name(form.dtype)}")
        return TensorSpec("dense", form.dtype, (None, *self.shape))

    def default_fits(self, dtype: np.dtype[Any]) -> bool:
        """False only for a number that is out of the dtype's range."""
        if not isinstance(self.default, int | float) or dtype.kind == "O":
            return True
        if dtype.kind == "f":
            with np.errstate(over="ignore"):
                return math.isinf(self.default) or not np.isinf(dtype.type(self.default))
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return bool(least <= self.default <= most)

    def unmet_preconditions(self, lists: Sequence[Lists]) -> Iterator[UnmetPrecondition]:
        (source,), (feature,) = lists, self.paths
        present, counts = source.present[0], np.diff(source.row_bounds())
        if present is not None and self.default is None:
            hint = "give the tensor a default_value, or make it ragged"
            yield UnmetPrecondition(
                feature, "FEATURE_TYPE_LOW_FRACTION_PRESENT", ~present, "no value", "a value in every row", hint
            )
        wrong = counts != self.size if present is None else (counts != self.size) & present
        if len(source.splits) > 1:
            wrong |= self._misnested(source)
        if wrong.any():
            needed = f"{counted(self.size, 'value')} a row" + (f" as {list(self.shape)}" if len(self.shape) > 1 else "")
            advice = None if self.default is None else "a default fills null rows, and never pads"
            yield UnmetPrecondition(feature, "INVALID_FEATURE_SHAPE", wrong, "values of another shape", needed, advice)

    def _misnested(self, source: Lists) -> Mask:
        """Rows whose nested lists are no box, or have as many levels as the shape but other lengths."""
        wrong = np.zeros(source.rows, np.bool_)
        for level in range(1, len(source.splits)):
            lengths = source.lengths(level)
            rows = source.rows_of(np.arange(len(lengths)), level)
            expected = self.shape[level] if len(source.splits) == len(self.shape) else lengths[rows.searchsorted(rows)]
            wrong[rows[lengths != expected]] = True
        return wrong

    def build(self, lists: Sequence[Lists], spec: TensorSpec) -> Array:
        (source,) = lists
        values, present = source.values(spec.dtype), source.present[0]
        if present is None or present.all():
            return values.reshape(source.rows, *self.shape)
        dense = np.empty((source.rows, *self.shape), spec.dtype)
        dense.fill(self.default)
        dense[present] = values.reshape(np.count_nonzero(present), *self.shape)
        return dense
