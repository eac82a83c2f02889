"""Our tensors as torch's. Each result has memory of its own, so it is safe to write."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tfmeta.errors import UsageError
from tfmeta.extras import require
from tfmeta.tensors.arrays import Array


class TorchRagged(NamedTuple):
    """A ragged tensor for torch: `nn.EmbeddingBag(...)(ragged.values, ragged.offsets)` embeds its innermost lists.

    `offsets` says where each innermost list starts in `values`. `nested_row_splits` are those of RaggedTensor.
    """

    values: Any
    offsets: Any
    nested_row_splits: tuple[Any, ...]

    def to(self, device: Any, *, non_blocking: bool = False) -> "TorchRagged":
        """The same tensor on a device."""
        parts = (self.values, self.offsets, *self.nested_row_splits)
        values, offsets, *splits = (part.to(device=device, non_blocking=non_blocking) for part in parts)
        return TorchRagged(values, offsets, tuple(splits))


def load_torch() -> Any:
    return require("torch", "torch", "converting to torch")


def dense_to_torch(array: Array) -> Any:
    if array.dtype.kind == "O":
        raise UsageError("torch has no tensors of strings; map them to numbers first")
    return load_torch().from_numpy(np.array(array, order="C"))


def all_to_torch(tensors: Mapping[str, Any]) -> dict[str, Any]:
    """Tensors of strings stay as they are."""
    return {name: tensor if tensor.dtype.kind == "O" else _to_torch(tensor) for name, tensor in tensors.items()}


def _to_torch(tensor: Any) -> Any:
    return dense_to_torch(tensor) if isinstance(tensor, np.ndarray) else tensor.to_torch()
