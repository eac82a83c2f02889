"""Tensor types, their specs, and the converters that build them from Arrow columns."""

from tfmeta.tensors.converter import TensorConverter
from tfmeta.tensors.ragged import RaggedTensor, unchecked_ragged
from tfmeta.tensors.sparse import SparseTensor, unchecked_sparse
from tfmeta.tensors.spec import Tensor, TensorSpec

__all__ = [
    "RaggedTensor",
    "SparseTensor",
    "Tensor",
    "TensorConverter",
    "TensorSpec",
    "unchecked_ragged",
    "unchecked_sparse",
]
