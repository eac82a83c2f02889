"""Tensor types, their specs, and the converters that build them from Arrow columns."""

from tfmeta.tensors.converter import TensorConverter
from tfmeta.tensors.spec import Tensor, TensorSpec
from tfmeta.tensors.uneven import RaggedTensor, SparseTensor, unchecked_ragged, unchecked_sparse

__all__ = [
    "RaggedTensor",
    "SparseTensor",
    "Tensor",
    "TensorConverter",
    "TensorSpec",
    "unchecked_ragged",
    "unchecked_sparse",
]
