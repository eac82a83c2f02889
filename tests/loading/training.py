"""A process that trains with torch: python -m tests.loading.training DATA WORK_FOLDER (rank R | die-at STEP)"""

import json
import os
import signal
import sys
from datetime import timedelta
from pathlib import Path

import torch

import tfmeta
from tests.loading.rows import SCHEMA, SMALL


def train(data, folder, die_at=None):
    """Two epochs, with a checkpoint at every third step. It gives the weights, and the ids that it saw."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = torch.nn.Linear(1, 1)
    if torch.distributed.is_initialized():
        model = torch.nn.parallel.DistributedDataParallel(model)
    loader = tfmeta.Loader(data, SCHEMA, batch_size=8, buffer_bytes=SMALL, to="torch", tensors=["id", "digit"])
    checkpoint, seen = Path(folder, "checkpoint.pt"), []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        loader.load_state_dict(saved["loader"])
    for epoch in range(loader.epoch, 2):
        loader.set_epoch(epoch)
        for batch in loader:
            model.zero_grad()
            torch.nn.functional.mse_loss(model(batch["id"][:, None] / 100)[:, 0], batch["digit"].float()).backward()
            with torch.no_grad():
                for weights in model.parameters():
                    weights -= 0.05 * weights.grad
            seen.append(batch["id"].tolist())
            if len(seen) == die_at:
                os.kill(os.getpid(), signal.SIGKILL)
            if die_at and len(seen) % 3 == 0:
                torch.save({"model": model.state_dict(), "loader": loader.state_dict()}, checkpoint)
    return [weights.item() for weights in model.parameters()], seen


if __name__ == "__main__":
    data, folder, role, number = sys.argv[1:]
    if role == "rank":
        meeting = Path(folder, "meeting").as_uri()
        torch.distributed.init_process_group("gloo", meeting, timedelta(seconds=120), world_size=2, rank=int(number))
    print(json.dumps(train(data, folder, int(number) if role == "die-at" else None)))
    if role == "rank":
        torch.distributed.destroy_process_group()
