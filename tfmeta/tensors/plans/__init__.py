"""One plan for each kind of representation: its spec, its row preconditions and how to build it."""

from tfmeta.proto import TensorRepresentation
from tfmeta.tensors.plans.base import MisfitError, Plan, UnmetPrecondition
from tfmeta.tensors.plans.dense import DensePlan
from tfmeta.tensors.plans.ragged import RaggedPlan
from tfmeta.tensors.plans.sparse import SparsePlan
from tfmeta.tensors.plans.varlen import VarlenPlan

__all__ = ["DensePlan", "MisfitError", "Plan", "RaggedPlan", "SparsePlan", "UnmetPrecondition", "VarlenPlan", "plan_of"]


def plan_of(representation: TensorRepresentation) -> Plan:
    match representation.WhichOneof("kind"):
        case "dense_tensor":
            return DensePlan(representation)
        case "varlen_sparse_tensor":
            return VarlenPlan(representation)
        case "sparse_tensor":
            return SparsePlan(representation)
        case "ragged_tensor":
            return RaggedPlan(representation)
    raise MisfitError("is of no kind; set dense_tensor, varlen_sparse_tensor, sparse_tensor or ragged_tensor")
