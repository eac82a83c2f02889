"""Our tensors as JAX's. Ragged and sparse tensors keep their classes, which become pytrees of JAX arrays."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from tfmeta.errors import DataError
from tfmeta.extras import require
from tfmeta.tensors.arrays import Array
from tfmeta.tensors.uneven import RaggedTensor, SparseTensor, unchecked_ragged, unchecked_sparse

_registering = threading.Lock()
_is_registered = False


def load_jax() -> Any:
    """JAX, with our tensor classes made known to it. A sparse tensor's `dense_shape` is static."""
    global _is_registered
    jax = require("jax", "jax", "converting to JAX")
    with _registering:  # JAX refuses a second registration.
        if not _is_registered:
            jax.tree_util.register_pytree_node(
                RaggedTensor,
                lambda tensor: ((tensor.flat_values, tensor.nested_row_splits), None),
                lambda _, arrays: unchecked_ragged(*arrays),
            )
            jax.tree_util.register_pytree_node(
                SparseTensor,
                lambda tensor: ((tensor.indices, tensor.values), tuple(tensor.dense_shape.tolist())),
                lambda shape, arrays: unchecked_sparse(arrays[0], arrays[1], np.array(shape, np.int64)),
            )
            _is_registered = True
    return jax


def all_to_jax(tensors: Mapping[str, Any]) -> dict[str, Any]:
    """Tensors of strings stay as they are."""
    jax = load_jax()

    def converted(name: str, tensor: Any) -> Any:
        arrays, tree = jax.tree_util.tree_flatten(tensor)
        narrow = [_narrowed(name, array, jax.dtypes.canonicalize_dtype(array.dtype)) for array in arrays]
        return tree.unflatten(jax.device_put(narrow))

    return {name: tensor if tensor.dtype.kind == "O" else converted(name, tensor) for name, tensor in tensors.items()}


def _narrowed(name: str, array: Array, dtype: np.dtype[Any]) -> Array:
    """JAX itself would let integers wrap around, and floats become infinite."""
    with np.errstate(over="ignore"):
        narrow = array.astype(dtype)  # Always a copy: JAX may keep this memory, and the caller may change a table's.
    if dtype != array.dtype:
        lost = np.isinf(narrow) & np.isfinite(array) if dtype.kind == "f" else narrow != array
        if lost.any():
            raise DataError(
                f"tensor {name!r} holds a value that does not fit in {dtype}, to which JAX narrows {array.dtype}; "
                'call jax.config.update("jax_enable_x64", True), or map the values to smaller ones'
            )
    return narrow
