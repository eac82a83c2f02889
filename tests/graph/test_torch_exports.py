"""What torch's two exporters write for recommenders runs on the built-in runtime, and scores as in torch."""

import numpy as np
import pytest

import tfmeta

pytestmark = [pytest.mark.heavy, pytest.mark.filterwarnings("ignore")]
EXPORTERS = pytest.mark.parametrize("dynamo", [False, True], ids=["traced", "dynamo"])
RANDOM = np.random.default_rng(0)


def swap_what_loops_carry(graph):
    for loop in (node for node in graph.node if node.op_type == "Loop" and len(node.input) == 4):
        body = loop.attribute[0].g
        for values in (loop.input, loop.output, body.input, body.output):
            values.append(values.pop(-2))
        swap_what_loops_carry(body)


def assert_scores_as_in_torch(parts, forward, example, given, dynamo, path):
    import onnx
    import torch

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.parts = torch.nn.ModuleList(parts)

        def forward(self, *inputs):
            return forward(*inputs)

    model, names = Model().eval(), [f"x{number}" for number in range(len(example))]
    if dynamo:
        sizes = {"dynamic_shapes": (tuple({0: torch.export.Dim.DYNAMIC} for _ in names),)}
    else:
        sizes = {"dynamic_axes": {name: {0: f"rows of {name}"} for name in names}}
    tensors = tuple(map(torch.from_numpy, example))
    torch.onnx.export(model, tensors, path, dynamo=dynamo, verbose=False, input_names=names, **sizes)
    swapped = onnx.load(path)
    swap_what_loops_carry(swapped.graph)  # Which order the exporter writes depends on Python's hash seed.
    for exported in (path, swapped.SerializeToString()):
        (ours,) = tfmeta.graph.load_onnx(exported).run(dict(zip(names, given, strict=True))).values()
        np.testing.assert_allclose(ours, model(*map(torch.from_numpy, given)).detach().numpy(), 1e-4, 1e-5)


@EXPORTERS
def test_a_dlrm(dynamo, tmp_path):
    import torch
    from torch import nn

    bottom, top = nn.Sequential(nn.Linear(3, 8), nn.ReLU()), nn.Sequential(nn.Linear(14, 1), nn.GELU(), nn.Tanh())
    tables = [nn.Embedding(10, 8) for _ in range(3)]

    def forward(dense, ids):
        vectors = [bottom(dense), *(table(own) for table, own in zip(tables, ids.unbind(1), strict=True))]
        stacked, (left, right) = torch.stack(vectors, 1), torch.triu_indices(4, 4, 1)
        return top(torch.cat([vectors[0], torch.bmm(stacked, stacked.transpose(1, 2))[:, left, right]], 1)).squeeze(1)

    example, given = ((RANDOM.random((rows, 3), np.float32), RANDOM.integers(0, 10, (rows, 3))) for rows in (5, 7))
    assert_scores_as_in_torch([bottom, top, *tables], forward, example, given, dynamo, tmp_path / "m.onnx")


@EXPORTERS
def test_two_towers_over_a_padded_history(dynamo, tmp_path):
    import torch
    from torch.nn import functional

    table = torch.nn.Embedding(4, 8, padding_idx=0)

    def forward(user, history):
        mask, seen, query = history != 0, table(history), table(user)
        pooled = (seen * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
        attention = torch.einsum("bd,bld->bl", query, seen).masked_fill(~mask, -1e9).softmax(-1)
        likeness = (functional.normalize(pooled) * query).sum(1) + functional.cosine_similarity(pooled, query)
        return likeness + attention.amax(1) + functional.softplus(-query).abs().amin(1)

    example, given = ((RANDOM.integers(1, 4, rows), RANDOM.integers(0, 4, (rows, 2))) for rows in (5, 40))
    assert_scores_as_in_torch([table], forward, example, given, dynamo, tmp_path / "m.onnx")


def bags(lengths, weighted=False, include_last_offset=False, **_):
    splits = np.cumsum([0, *lengths])
    inputs = RANDOM.integers(0, 5, splits[-1]), splits if include_last_offset else splits[:-1]
    return (*inputs, RANDOM.random(splits[-1], np.float32)) if weighted else inputs


@pytest.mark.parametrize(
    ("dynamo", "options"),
    [
        *((dynamo, {"mode": mode}) for dynamo in (False, True) for mode in ("sum", "mean", "max")),
        *((dynamo, {"mode": "sum", "weighted": True}) for dynamo in (False, True)),
        *((dynamo, {"mode": "mean", "include_last_offset": True}) for dynamo in (False, True)),
        (True, {"mode": "mean", "padding_idx": 2}),
    ],
    ids=str,
)
def test_an_embedding_bag(dynamo, options, tmp_path):
    import torch

    bag = torch.nn.EmbeddingBag(5, 4, **{name: value for name, value in options.items() if name != "weighted"})
    example, given = bags([2, 3, 1], **options), bags([0, 4, 1, 0, 9, 0], **options)
    assert_scores_as_in_torch([bag], bag, example, given, dynamo, tmp_path / "m.onnx")


@EXPORTERS
def test_an_embedding_bag_of_a_matrix(dynamo, tmp_path):
    import torch

    bag = torch.nn.EmbeddingBag(5, 4)
    example, given = ((RANDOM.integers(0, 5, (rows, 3)),) for rows in (4, 6))
    assert_scores_as_in_torch([bag], bag, example, given, dynamo, tmp_path / "m.onnx")
