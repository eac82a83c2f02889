"""Train a small DLRM on the click log, and export it: python examples/train_dlrm.py DATA FITTED_SCHEMA MODEL

Needs the extras `torch` and `onnx`. The fitted schema gives every tensor, and the size of every table.
"""

import sys
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

import tfmeta

WIDTH, EPOCHS = 8, 4
# The model's inputs bind by name: three whole tensors, and two parts of the ragged `history`.
INPUTS = ["user", "item", "price", "history_values", "history_offsets"]


class Dlrm(nn.Module):
    """Each feature becomes a vector, and the dot products of those feed a small network."""

    def __init__(self, specs: Mapping[str, Any]) -> None:
        super().__init__()
        self.user = nn.Embedding(specs["user"].num_ids, WIDTH)
        self.item = nn.Embedding(specs["item"].num_ids, WIDTH)
        self.history = nn.EmbeddingBag(specs["history"].num_ids, WIDTH, mode="mean")
        self.price = nn.Linear(1, WIDTH)
        self.top = nn.Sequential(nn.Linear(WIDTH + 4 * 4, 16), nn.ReLU(), nn.Linear(16, 1))
        for table in (self.user, self.item, self.history):
            nn.init.normal_(table.weight, std=0.1)

    def forward(
        self, user: torch.Tensor, item: torch.Tensor, price: torch.Tensor, seen: torch.Tensor, offsets: torch.Tensor
    ) -> torch.Tensor:
        dense = self.price(price[:, None])
        vectors = torch.cat([self.user(user), self.item(item), self.history(seen, offsets)[:, None], dense[:, None]], 1)
        products = torch.bmm(vectors, vectors.transpose(1, 2)).flatten(1)
        return torch.sigmoid(self.top(torch.cat([dense, products], 1)))


def inputs(batch: Mapping[str, Any]) -> tuple[torch.Tensor, ...]:
    return batch["user"], batch["item"], batch["price"], batch["history"].values, batch["history"].offsets


def main(data: str, fitted: str, output: str) -> None:
    torch.manual_seed(0)
    model = Dlrm(tfmeta.Preprocessor(fitted).specs)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for epoch in range(1, EPOCHS + 1):
        losses = []
        for batch in tfmeta.materialize(data, fitted, batch_size=256, to="torch"):
            loss = nn.functional.binary_cross_entropy(model(*inputs(batch)), batch["clicked"].float())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        print(f"epoch {epoch}: loss {sum(losses) / len(losses):.3f}")

    axes = {name: {0: "ids" if name == "history_values" else "rows"} for name in [*INPUTS, "score"]}
    with warnings.catch_warnings(action="ignore"):  # torch has a newer exporter, which needs one more package.
        torch.onnx.export(
            model.eval(),
            inputs(batch),
            output,
            input_names=INPUTS,
            output_names=["score"],
            dynamic_axes=axes,
            dynamo=False,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
