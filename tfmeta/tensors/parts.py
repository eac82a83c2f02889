"""Tensors taken apart into plain arrays that can be laid end to end, batch after batch, and put together again."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from tfmeta.tensors.arrays import Array
from tfmeta.tensors.plans.ragged import narrowed
from tfmeta.tensors.spec import Tensor, TensorSpec
from tfmeta.tensors.uneven import RaggedTensor, SparseTensor, unchecked_ragged, unchecked_sparse


def splits_name(level: int) -> str:
    return f"row_splits_{level}"


class Dismantler:
    """Takes apart the batches of one tensor, counting indices and splits from the start of the first."""

    def __init__(self) -> None:
        self._dense_shape: Array | None = None
        self._items: dict[int, int] = {}

    def parts(self, tensor: Tensor) -> dict[str, Array]:
        """What this batch adds to each of the tensor's arrays."""
        if isinstance(tensor, SparseTensor):
            return {"indices": self._indices(tensor), "values": tensor.values}
        if isinstance(tensor, RaggedTensor):
            levels = enumerate(tensor.nested_row_splits)
            return {"values": tensor.flat_values} | {splits_name(level): self._splits(level, s) for level, s in levels}
        return {"values": tensor}

    def last_parts(self) -> dict[str, Array]:
        """What is known only after the last batch."""
        return {} if self._dense_shape is None else {"dense_shape": self._dense_shape}

    def _indices(self, tensor: SparseTensor) -> Array:
        indices, before, self._dense_shape = tensor.indices, self._dense_shape, tensor.dense_shape
        if before is not None:
            self._dense_shape = np.maximum(before, tensor.dense_shape)
            self._dense_shape[0] = before[0] + tensor.dense_shape[0]
            indices = indices.copy()
            indices[:, 0] += before[0]
        return indices

    def _splits(self, level: int, splits: Array) -> Array:
        if (before := self._items.get(level)) is not None:
            self._items[level] += int(splits[-1])
            return narrowed(splits.astype(np.int64) + before, splits.dtype)[1:]
        self._items[level] = int(splits[-1])
        return splits


def assemble(parts: Mapping[str, Array], kind: str, ragged_rank: int, *, checked: bool = False) -> Tensor:
    if kind == "sparse":
        arrays = parts["indices"], parts["values"], parts["dense_shape"]
        return SparseTensor(*arrays) if checked else unchecked_sparse(*arrays)
    if kind == "ragged":
        splits = tuple(parts[splits_name(level)] for level in range(ragged_rank))
        return RaggedTensor(parts["values"], splits) if checked else unchecked_ragged(parts["values"], splits)
    return parts["values"]


def concatenate(tensors: Sequence[Tensor], spec: TensorSpec) -> Tensor:
    """The rows of several batches as one."""
    if spec.kind == "dense":
        return np.concatenate(tensors)  # type: ignore[arg-type]
    dismantler = Dismantler()
    batches = [dismantler.parts(tensor) for tensor in tensors]
    parts = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    return assemble(parts | dismantler.last_parts(), spec.kind, spec.ragged_rank)


def equal_batches(arrays: Mapping[str, Any], count: int, size: int) -> Iterator[dict[str, Any]]:
    """The first `count` batches of `size` rows of some dense tensors, as views.

    Each is made as it is asked for, which takes half the time of making them all beforehand.
    """
    stacks = [array[: count * size].reshape(count, size, *array.shape[1:]) for array in arrays.values()]
    return map(dict, map(zip, repeat(arrays), zip(*stacks, strict=True)))
