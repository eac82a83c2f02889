"""The op kernels and the graph, beside TensorFlow, SciPy, numpy, torch and onnxruntime."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Race, Side, Work

SHAPE = (8192, 2000)
ENTRIES = 1_000_000
LAYERS = (256, 512, 256, 1)
MODEL_FILE = "mlp.onnx"


def uniform(seed: int, *shape: int) -> Any:
    return np.random.default_rng(seed).random(shape, np.float32)


def digest(array: Any) -> list[Any]:
    """The shape, and a sum that changes if values move."""
    values = np.asarray(array, np.float64)
    return [list(values.shape), float(values.ravel() @ np.sqrt(np.arange(values.size) % 1009 + 1))]


def sparse_parts(seed: int) -> tuple[Any, Any, Any]:
    cells = np.sort(np.random.default_rng(seed).choice(SHAPE[0] * SHAPE[1], ENTRIES, replace=False))
    return np.stack(np.divmod(cells, SHAPE[1]), axis=1), uniform(seed, ENTRIES), np.array(SHAPE)


def sparse_digest(tensor: Any) -> list[Any]:
    return [digest(tensor.indices), digest(tensor.values)]


def our_sparse_add(_: Path) -> Work:
    import tfmeta

    x, y = (tfmeta.SparseTensor(*sparse_parts(seed)) for seed in (1, 2))
    return Work(lambda: tfmeta.ops.sparse_add(x, y), sparse_digest)


def tensorflow_sparse_add(_: Path) -> Work:
    import tensorflow as tf

    x, y = (tf.SparseTensor(*sparse_parts(seed)) for seed in (1, 2))
    return Work(lambda: tf.sparse.add(x, y), sparse_digest)


def scipy_sparse_add(_: Path) -> Work:
    from scipy.sparse import csr_array

    parts = map(sparse_parts, (1, 2))
    x, y = (csr_array((values, tuple(indices.T.astype(np.int32))), SHAPE) for indices, values, _ in parts)
    return Work(lambda: x + y, lambda total: [digest(np.stack(total.tocoo().coords, axis=1)), digest(total.data)])


def our_sparse_dense_add(_: Path) -> Work:
    import tfmeta

    x, y = tfmeta.SparseTensor(*sparse_parts(1)), uniform(2, *SHAPE)
    return Work(lambda: tfmeta.ops.sparse_dense_add(x, y), digest)


def tensorflow_sparse_dense_add(_: Path) -> Work:
    import tensorflow as tf

    x, y = tf.SparseTensor(*sparse_parts(1)), tf.constant(uniform(2, *SHAPE))
    return Work(lambda: tf.sparse.add(x, y), digest)


def matrices() -> Any:
    return uniform(1, 16, 512, 512)


def our_syrk(_: Path) -> Work:
    import tfmeta

    a = matrices()
    return Work(lambda: tfmeta.ops.linalg_syrk(a), digest)


def numpy_syrk(_: Path) -> Work:
    a = matrices()
    return Work(lambda: a @ a.mT, digest)


def torch_syrk(_: Path) -> Work:
    import torch

    a = torch.from_numpy(matrices())
    return Work(lambda: torch.bmm(a, a.mT), lambda product: digest(product.numpy()))


def table_and_bags() -> tuple[Any, Any, Any]:
    random = np.random.default_rng(2)
    splits = np.concatenate([[0], np.cumsum(random.integers(0, 41, 8192))])
    return uniform(1, 100_000, 64), random.integers(0, 100_000, splits[-1]), splits


def our_embedding_bag(_: Path) -> Work:
    import tfmeta

    table, ids, splits = table_and_bags()
    bags = tfmeta.RaggedTensor(ids, [splits])
    return Work(lambda: tfmeta.ops.embedding_bag(table, bags), digest)


def torch_embedding_bag(_: Path) -> Work:
    import torch

    table, ids, splits = map(torch.from_numpy, table_and_bags())
    offsets, pool = splits[:-1], torch.nn.functional.embedding_bag
    return Work(lambda: pool(ids, table, offsets, mode="sum"), lambda pooled: digest(pooled.numpy()))


def write_model(folder: Path) -> None:
    """The nodes that torch exports for Linear layers with ReLU between them and a sigmoid at the end."""
    from onnx import TensorProto, helper, numpy_helper, save

    nodes, weights, value = [], [], "x"
    for layer, (width, next_width) in enumerate(pairwise(LAYERS)):
        matrix = (uniform(layer, next_width, width) - 0.5) * 4 / width**0.5
        weights.append(numpy_helper.from_array(matrix, f"weight{layer}"))
        weights.append(numpy_helper.from_array(uniform(layer, next_width) - 0.5, f"bias{layer}"))
        nodes.append(helper.make_node("Gemm", [value, f"weight{layer}", f"bias{layer}"], [f"sum{layer}"], transB=1))
        value = f"layer{layer}"
        nodes.append(helper.make_node("Relu" if next_width > 1 else "Sigmoid", [f"sum{layer}"], [value]))
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", LAYERS[0]])
    y = helper.make_tensor_value_info(value, TensorProto.FLOAT, ["batch", LAYERS[-1]])
    graph = helper.make_graph(nodes, "mlp", [x], [y], weights)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), folder / MODEL_FILE)


def our_model(folder: Path) -> Work:
    import tfmeta

    graph, inputs = tfmeta.graph.load_onnx(folder / MODEL_FILE), {"x": uniform(9, 4096, LAYERS[0])}
    return Work(lambda: graph.run(inputs), lambda outputs: digest(*outputs.values()))


def onnxruntime_model(folder: Path) -> Work:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session, inputs = onnxruntime.InferenceSession(folder / MODEL_FILE), {"x": uniform(9, 4096, LAYERS[0])}
    return Work(lambda: session.run(None, inputs), lambda outputs: digest(*outputs))


RACES = [
    Race(
        "sparse_add",
        [
            Side("tfmeta", our_sparse_add, repeats=30),
            Side("TensorFlow", tensorflow_sparse_add, "tfx-bsl", floor=2, goal=4, repeats=30),
            Side("SciPy CSR", scipy_sparse_add, "numeric", floor=0.8, repeats=30),
        ],
        tolerance=1e-9,
    ),
    Race(
        "sparse_dense_add",
        [
            Side("tfmeta", our_sparse_dense_add, repeats=30),
            Side("TensorFlow", tensorflow_sparse_dense_add, "tfx-bsl", floor=1.5, goal=1.5, repeats=30),
        ],
        tolerance=1e-9,
    ),
    Race(
        "linalg_syrk",
        [
            Side("tfmeta", our_syrk, repeats=50),
            Side("numpy", numpy_syrk, floor=0.95, repeats=50),
            Side("torch", torch_syrk, "numeric", floor=0.95, repeats=50),
        ],
        tolerance=1e-6,
    ),
    Race(
        "embedding_bag",
        [
            Side("tfmeta", our_embedding_bag, repeats=300),
            Side("torch", torch_embedding_bag, "numeric", floor=0.8, goal=1.5, repeats=300),
        ],
        tolerance=1e-6,
    ),
    Race(
        "mlp-graph",
        [
            Side("tfmeta", our_model, repeats=50),
            Side("onnxruntime", onnxruntime_model, "numeric", floor=0.7, repeats=50),
        ],
        prepare=write_model,
        tolerance=1e-5,
    ),
]
