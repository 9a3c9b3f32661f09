"""Keeps slow results on disk, each under a digest of everything that it depends on."""

import hashlib
import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

T = TypeVar("T")


def write_once(path: Path, write: Callable[[Path], object]) -> Path:
    """The file or folder that `write` makes. An interrupted write leaves no entry."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        write(partial)
        partial.replace(path)
    return path


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, kind: str, key: object) -> Path:
        (self.folder / kind).mkdir(parents=True, exist_ok=True)
        return self.folder / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:20]

    def file(self, kind: str, key: object, write: Callable[[Path], object]) -> Path:
        return write_once(self.path(kind, key), write)

    def value(self, kind: str, key: object, compute: Callable[[], T]) -> T:
        path = self.file(kind, key, lambda path: path.write_bytes(pickle.dumps(compute())))
        return cast(T, pickle.loads(path.read_bytes()))
