"""The peers' scripts: what a user would write in place of one cakd command.

Each runs as a process of its own, which imports only the library that it uses.
"""

import os
import pickle
import sys
from pathlib import Path

import h5py
import numpy as np

from ..cache import Cache
from ..data import Array, as_float32, write
from ..peers.base import Peer, Setting, StoredPeer, search_in_batches
from ..truth import vote
from .store import Stored


def _read(path: Path, name: str = "features") -> Array:
    with h5py.File(path) as file:
        values: Array = file[name][:]
    return values


def answer(
    cache: Cache,
    stored: Stored,
    peer: Peer,
    setting: Setting,
    queries: Path,
    k: int,
    classify: bool,
    output: Path,
) -> None:
    """A peer that cannot save its index builds it here."""
    search = peer.open(cache, stored.dataset())
    ids = np.concatenate(search_in_batches(search, as_float32(_read(queries)), k, setting))
    with h5py.File(output, "w") as file:
        file["answers"] = vote(_read(stored.train_file, "labels"), ids) if classify else ids


def build(cache: Cache, stored: Stored, peer: Peer, output: Path) -> None:
    """Reads, builds and, if the peer can, saves."""
    if isinstance(peer, StoredPeer):
        peer.build(cache, as_float32(_read(stored.train_file)))(output)
    else:
        peer.open(cache, stored.dataset())


def add(cache: Cache, peer: StoredPeer, index: Path, rows: Path, output: Path) -> None:
    added = as_float32(_read(rows))
    peer.adder(cache, index, added.shape[1])(added)(output)


def _read_table(reader: str, path: Path) -> tuple[Array, Array]:
    """The features, and the last column."""
    if reader == "polars":
        import polars

        frame = polars.read_csv(path)
        return frame.drop("label").to_numpy(order="c"), frame["label"].to_numpy()
    if reader == "pyarrow":
        from pyarrow import csv

        *columns, labels = csv.read_csv(path, csv.ReadOptions(use_threads=False)).columns
        return np.column_stack([each.to_numpy() for each in columns]), labels.to_numpy()
    import pandas

    table = pandas.read_csv(path)
    return table.iloc[:, :-1].to_numpy(), table["label"].to_numpy()


def convert(reader: str, path: Path, output: Path) -> None:
    """Narrows a table's values, as cakd does, but without checking that they fit."""
    if reader == "numpy":
        write(output, np.load(path, mmap_mode="r"))
    else:
        rows, labels = _read_table(reader, path)
        write(output, rows.astype("u1" if rows.dtype.kind == "i" else "f4"), labels)
    with output.open("rb") as file:
        os.fsync(file.fileno())  # As cakd does.


if __name__ == "__main__":
    pickle.loads(Path(sys.argv[1]).read_bytes())()
