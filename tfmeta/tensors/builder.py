"""A plan bound to the type of its values. Its preconditions serve both conversion and validation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tfmeta.columns import Columns, Kind, Mask
from tfmeta.columns.decimals import PAST_INT64
from tfmeta.columns.shapes import RESHAPE_HINT, shapes_clash
from tfmeta.errors import DataError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import TensorRepresentation
from tfmeta.tensors.arrays import size_name
from tfmeta.tensors.forms import Form, form_at
from tfmeta.tensors.lists import Lists, lists_at, null_lists
from tfmeta.tensors.plans import DensePlan, MisfitError, Plan, RaggedPlan, UnmetPrecondition, VarlenPlan
from tfmeta.tensors.spec import Tensor
from tfmeta.wording import counted


class Builder:
    """Builds one tensor, always to `spec`, from batches whose columns may be absent, narrower or laid out otherwise."""

    def __init__(self, name: str, plan: Plan, form: Form, num_ids: tuple[int, ...] = ()) -> None:
        if form.dtype is None:
            advice = "; follow its fields with a ragged tensor's feature_path" if form.kind is Kind.STRUCT else ""
            raise MisfitError(f"needs numbers or strings, but {dotted(plan.paths[0])!r} holds {form}{advice}")
        self.name, self.plan, self.form = name, plan, form
        self.spec = plan.spec(form)
        if num_ids:
            self.spec = replace(self.spec, num_ids=max(num_ids), num_ids_by_input=num_ids)
        self.filled_bytes = 0  # What a row may take without any data behind it.
        if isinstance(plan, DensePlan) and plan.default is not None:
            self.filled_bytes = plan.size * form.dtype.itemsize

    def as_lists(self) -> "Builder":
        """For a varlen sparse tensor, the builder of a ragged one, which has the same values and keeps empty lists."""
        if not isinstance(self.plan, VarlenPlan):
            return self
        representation = TensorRepresentation()
        representation.ragged_tensor.feature_path.step.extend(self.plan.paths[0])
        return Builder(self.name, RaggedPlan(representation), self.form)

    def needs(self, position: int, found: Form) -> tuple[str, str] | None:
        """If the plan's path at this position cannot have this form, the anomaly type and what it should be."""
        if self._takes_integers(position):
            found = found.as_integers()
        integers = found.kind is Kind.NULL or (found.dtype is not None and found.dtype.kind in "iu")
        typed = found.widens_to(self.form) if position == 0 else integers
        if typed and (found.nests_like(self.form) or not self.plan.keeps_depth):
            return None
        lists = "a list" if self.form.depth == 1 else f"{self.form.depth} levels of lists"
        needed = str(self.form) if position == 0 else f"{lists} of integers"
        return "VALUE_NESTEDNESS_MISMATCH" if typed else "UNEXPECTED_DATA_TYPE", needed

    def _takes_integers(self, position: int) -> bool:
        return position > 0 or self.form.kind is Kind.INT

    def read(self, columns: Columns) -> tuple[list[Lists], list[UnmetPrecondition]]:
        """The tensor's features, and every precondition that their rows break. Only without those can it be built."""
        lists, unmet_preconditions = [], []
        for position, path in enumerate(self.plan.paths):
            found = form_in(columns, path)
            if unmet := self.needs(position, found):
                lists.append(null_lists(columns.rows, self.form.depth))
                unmet_preconditions.append(
                    UnmetPrecondition(path, unmet[0], self.plan.typed_rows(columns, path), str(found), unmet[1])
                )
                continue
            source = lists_at(columns, path, self.form.depth if self.plan.keeps_depth else found.depth)
            if found.whole_decimals and self._takes_integers(position):
                source, too_large = source.as_integers()
                unmet_preconditions.append(
                    UnmetPrecondition(path, "UNEXPECTED_DATA_TYPE", too_large, PAST_INT64, "int64 values")
                )
            lists.append(source)
            if (nulls := source.null_values()) is not None:
                hint = "fill in the nulls, or declare a group of tensors that leaves this feature out"
                rows, found_text = source.rows_holding(nulls), "a null among the values"
                unmet_preconditions.append(
                    UnmetPrecondition(path, "INVALID_FEATURE_SHAPE", rows, found_text, "a value in every place", hint)
                )
        unmet_preconditions.extend(self._misshapen(lists[0], columns))
        if unmet_preconditions:
            unusable = np.any([precondition.rows for precondition in unmet_preconditions], axis=0)
            unmet_preconditions.extend(self._among_the_rest(lists, unusable))
        else:
            unmet_preconditions.extend(self.plan.unmet_preconditions(lists))
        return lists, [precondition for precondition in unmet_preconditions if precondition.rows.any()]

    def _misshapen(self, source: Lists, columns: Columns) -> Iterator[UnmetPrecondition]:
        """The rows of a fixed-shape tensor column whose own shape is another than the tensor's."""
        stored = None if source.column is None else source.column.type.shape
        if stored is not None and shapes_clash(stored, self.plan.inner_shape):
            path = self.plan.paths[0]
            rows, needed = self.plan.typed_rows(columns, path), f"the shape {list(self.plan.inner_shape)}"
            yield UnmetPrecondition(
                path, "INVALID_FEATURE_SHAPE", rows, f"tensors of shape {list(stored)}", needed, RESHAPE_HINT
            )

    def _among_the_rest(self, lists: list[Lists], unusable: Mask) -> Iterator[UnmetPrecondition]:
        for precondition in self.plan.unmet_preconditions([source.without(unusable) for source in lists]):
            yield replace(precondition, rows=precondition.rows & ~unusable)

    def build(self, lists: list[Lists]) -> Tensor:
        try:
            return self.plan.build(lists, self.spec)
        except DataError as error:
            raise DataError(f"tensor {self.name!r}: {error}") from None

    def check_size(self, rows: int, max_bytes: int) -> None:
        if (size := rows * self.filled_bytes) > max_bytes:
            raise DataError(
                f"tensor {self.name!r} would take {size_name(size)} for {counted(rows, 'row')}, which is past the "
                f"limit of {size_name(max_bytes)}; use smaller batches, or raise max_bytes"
            )

    def explain(self, unmet: UnmetPrecondition) -> str:
        """What is wrong with a row, to follow its place."""
        return (
            f"feature {dotted(unmet.feature)!r} holds {unmet.found}, but {self.spec.kind} tensor {self.name!r} "
            f"needs {unmet.needed}" + ("" if unmet.hint is None else f"; {unmet.hint}")
        )


def form_in(columns: Columns, path: FeaturePath) -> Form:
    return form_at({path[0]: columns[path[0]].type} if path[0] in columns else {}, path)
