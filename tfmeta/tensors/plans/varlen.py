"""Varlen sparse tensors: each value at its position in its row."""

from collections.abc import Sequence

from tfmeta.proto import TensorRepresentation
from tfmeta.schema.representations import source_paths
from tfmeta.tensors.forms import Form
from tfmeta.tensors.lists import Lists
from tfmeta.tensors.plans.base import Plan
from tfmeta.tensors.spec import TensorSpec
from tfmeta.tensors.uneven import SparseTensor, unchecked_ragged


class VarlenPlan(Plan):
    def __init__(self, representation: TensorRepresentation) -> None:
        self.paths = source_paths(representation)

    def spec(self, form: Form) -> TensorSpec:
        assert form.dtype is not None
        return TensorSpec("sparse", form.dtype, (None,) * (1 + form.depth))

    def build(self, lists: Sequence[Lists], spec: TensorSpec) -> SparseTensor:
        return unchecked_ragged(lists[0].values(spec.dtype), lists[0].splits).to_sparse()
