"""hnswlib."""

import importlib
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .. import machine
from ..cache import Cache
from ..data import Array
from .base import Save, Search, Setting, StoredPeer, beam_widths


@dataclass(frozen=True)
class Hnswlib(StoredPeer):
    links: int
    ef_construction: int
    package = "hnswlib"
    one_at_a_time = True

    def __str__(self) -> str:
        return f"M={self.links} ef_construction={self.ef_construction}"

    @property
    def family(self) -> str:
        return "hnswlib"

    def efforts(self, k: int) -> Sequence[int]:
        return beam_widths(k)

    def build(self, cache: Cache, train: Array) -> Save:
        index = self._new_index(cache, train.shape[1])
        index.init_index(len(train), M=self.links, ef_construction=self.ef_construction)
        return _add(index, train)

    def adder(self, cache: Cache, path: Path, dim: int) -> Callable[[Array], Save]:
        index = self._new_index(cache, dim)
        index.load_index(str(path))
        index.resize_index(2 * index.element_count)
        return partial(_add, index)

    def load(self, cache: Cache, path: Path, dim: int) -> Search:
        index = self._new_index(cache, dim)
        index.load_index(str(path))

        def search(queries: Array, k: int, setting: Setting) -> Array:
            index.set_ef(setting.effort)
            ids: Array = index.knn_query(queries, k, num_threads=1)[0]
            return ids.view("int64")

        return search

    def _new_index(self, cache: Cache, dim: int) -> Any:
        if machine.isa() != "native" and "hnswlib" not in sys.modules:
            key = (self.version(), machine.march_flag(), sys.version)
            sys.path.insert(0, str(cache.file("hnswlib", key, self._compile)))
        return importlib.import_module("hnswlib").Index("l2", dim)

    def _compile(self, folder: Path) -> None:
        """hnswlib fixes its instruction set as pip compiles it, so another set needs a copy."""
        flag = machine.march_flag()
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-cache-dir"]
        subprocess.run(
            [*pip, "--no-binary=hnswlib", f"--target={folder}", f"hnswlib=={self.version()}"],
            env=os.environ | {"HNSWLIB_NO_NATIVE": "1", "CFLAGS": flag, "CXXFLAGS": flag},
            stdout=sys.stderr,
            check=True,
        )


def _add(index: Any, rows: Array) -> Save:
    index.add_items(rows, num_threads=1)
    return lambda path: index.save_index(str(path))


CUSTOMARY = Hnswlib(16, 100)
PEERS = (CUSTOMARY, Hnswlib(8, 200))
