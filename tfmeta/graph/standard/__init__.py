"""ONNX's operations. Importing this package registers them."""

from tfmeta.graph.standard import (
    activations,
    arithmetic,
    aten,
    casts,
    constants,
    indexing,
    layers,
    logic,
    pooling,
    products,
    reductions,
    shapes,
)
from tfmeta.graph.standard.common import LATEST_OPSET

__all__ = [
    "LATEST_OPSET",
    "activations",
    "arithmetic",
    "aten",
    "casts",
    "constants",
    "indexing",
    "layers",
    "logic",
    "pooling",
    "products",
    "reductions",
    "shapes",
]
