"""The peers' scripts: what a user would write in place of one cakd command.

Each runs as a process of its own, which imports only the library that it uses.
"""

import pickle
import sys
from pathlib import Path

import h5py
import numpy as np

from ..cache import Cache
from ..data import Array, as_float32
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


if __name__ == "__main__":
    pickle.loads(Path(sys.argv[1]).read_bytes())()
