"""What a PyTorch user would write in place of `cakd train --epochs 1` or `cakd encode`.

With --output it does the job once. Otherwise, like time_api.c, it does the work in memory for each
line of standard input, and prints the times.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import torch
from torch import Tensor
from torch_model import Problem, Theirs, torch_network


def encode(side: Theirs, rows: Tensor, batch: int) -> Tensor:
    return torch.cat([side.encode(side.arrange(part.float())) for part in rows.split(batch)])


def train(side: Theirs, rows: Tensor, labels: Tensor, batch: int) -> None:
    """Holds a tenth of the rows out, and passes them through the network afterwards."""
    rows = rows.float()
    rows = (rows - rows.mean()) / rows.std()
    order = torch.randperm(len(rows))
    held_out = len(rows) // 10
    side.network.train()
    side.encoder.train()
    for ids in order[held_out:].split(batch):
        side.step(side.arrange(rows[ids]), labels[ids])
    encode(side, rows[order[:held_out]], batch)


def serve(work: Callable[[], object]) -> None:
    for _ in sys.stdin:
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
        print(json.dumps(times), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["train", "encode"])
    parser.add_argument("data", type=Path)
    parser.add_argument("layers", help="in cakd's notation")
    parser.add_argument("layout", choices=["contiguous_format", "channels_last"])
    parser.add_argument("batch", type=int)
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    torch.set_flush_denormal(True)
    with h5py.File(options.data) as file:
        rows = torch.from_numpy(file["features"][:])
        labels = torch.from_numpy(file["labels"][:]).long()
    rows = rows[..., None] if rows.dim() == 3 else rows[:, None, None]
    problem = Problem("", (rows.shape[1], rows.shape[2], rows.shape[3]), int(labels.max()) + 1)
    # Encoding starts from random weights too, since its speed does not depend on them.
    side = Theirs(torch_network(options.layers, problem), getattr(torch, options.layout))
    if options.task == "train" and options.output:
        train(side, rows, labels, options.batch)
        torch.save(side.network.state_dict(), options.output)
    elif options.task == "train":
        serve(lambda: train(side, rows, labels, options.batch))
    elif options.output:
        with h5py.File(options.output, "w") as file:
            file["features"] = encode(side, rows, options.batch).numpy()
    else:
        serve(lambda: encode(side, rows, options.batch))


if __name__ == "__main__":
    main()
