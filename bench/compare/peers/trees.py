"""The exact searches of SciPy and scikit-learn.

Each is imported as it is needed, since a peer's script is charged for its imports.
"""

from dataclasses import dataclass

from ..cache import Cache
from ..data import Array, Dataset, as_float32
from .base import Peer, Search, Setting


@dataclass(frozen=True)
class Scipy(Peer):
    leaf_size: int
    balanced: bool
    package = "scipy"
    one_at_a_time = True

    def __str__(self) -> str:
        return f"leaf {self.leaf_size}, {'median' if self.balanced else 'sliding midpoint'}"

    @property
    def family(self) -> str:
        return "cKDTree"

    def open(self, cache: Cache, data: Dataset) -> Search:
        from scipy.spatial import cKDTree

        tree = cKDTree(data.train, self.leaf_size, balanced_tree=self.balanced)

        def search(queries: Array, k: int, setting: Setting) -> Array:
            ids: Array = tree.query(queries, k, p=data.p)[1]
            return ids.reshape(len(queries), k)

        return search


@dataclass(frozen=True)
class Sklearn(Peer):
    algorithm: str
    package = "scikit-learn"

    def __str__(self) -> str:
        return self.algorithm

    @property
    def family(self) -> str:
        return "scikit-learn"

    def open(self, cache: Cache, data: Dataset) -> Search:
        from sklearn.neighbors import NearestNeighbors

        model = NearestNeighbors(algorithm=self.algorithm, p=data.p).fit(as_float32(data.train))

        def search(queries: Array, k: int, setting: Setting) -> Array:
            ids: Array = model.kneighbors(queries, k)[1]
            return ids

        return search
