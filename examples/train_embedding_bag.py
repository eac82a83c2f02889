"""Trains a small model with an embedding bag from Parquet: python examples/train_embedding_bag.py

It needs the torch extra. The data is made up on the spot: a session is liked if its tracks are good on average.
"""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

import tfmeta

TRACKS = 200
SCHEMA = f"""
feature {{ name: "track_ids" type: INT value_count {{ min: 1 }} int_domain {{ min: 0 max: {TRACKS - 1} }} }}
feature {{ name: "volume" type: FLOAT float_domain {{ min: 0 max: 1 }} }}
feature {{ name: "liked" type: INT presence {{ min_fraction: 1 }} shape {{}} bool_domain {{}} }}
represent_variable_length_as_ragged: true
tensor_representation_group {{
  key: ""
  value {{
    tensor_representation {{
      key: "volume"
      value {{
        dense_tensor {{ column_name: "volume" shape {{ dim {{ size: 1 }} }} default_value {{ float_value: 0.5 }} }}
      }}
    }}
  }}
}}
"""


def write_sessions(folder: Path, files: int = 4, rows: int = 5000) -> None:
    random = np.random.default_rng(0)
    quality = random.normal(size=TRACKS)
    folder.mkdir()
    for number in range(files):
        offsets = np.cumsum([0, *random.integers(1, 9, rows)])
        track_ids = random.integers(0, TRACKS, offsets[-1])
        sessions = {
            "track_ids": pa.LargeListArray.from_arrays(offsets, track_ids),
            "volume": pa.array(random.random(rows, np.float32), mask=random.random(rows) < 0.1),
            "liked": np.add.reduceat(quality[track_ids], offsets[:-1]) > 0,
        }
        pq.write_table(pa.table(sessions), folder / f"part-{number}.parquet")


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tracks = torch.nn.EmbeddingBag(TRACKS, 8, mode="mean")
        self.output = torch.nn.Linear(8 + 1, 1)

    def forward(self, batch: dict) -> torch.Tensor:
        tracks = self.tracks(batch["track_ids"].values, batch["track_ids"].offsets)
        return self.output(torch.cat([tracks, batch["volume"]], dim=1)).squeeze(1)


def train(data: Path, schema: Path, epochs: int = 3) -> None:
    # Data that passes this cannot fail in the middle of an epoch.
    tfmeta.validate(data, schema, group="").raise_for_errors()
    loader = tfmeta.Loader(data, schema, batch_size=256, to="torch")
    model = Model()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for epoch in range(epochs):
        loader.set_epoch(epoch)
        rows = right = 0
        for batch in loader:
            logits, liked = model(batch), batch["liked"]
            optimizer.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(logits, liked.float()).backward()
            optimizer.step()
            rows, right = rows + len(liked), right + int(((logits > 0) == liked).sum())
        print(f"epoch {epoch}: {rows:,} rows, accuracy {right / rows:.3f}")


if __name__ == "__main__":
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sessions(folder / "sessions")
        (folder / "schema.pbtxt").write_text(SCHEMA)
        train(folder / "sessions", folder / "schema.pbtxt")
