"""What every suite is given."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from . import data
from .cache import Cache
from .cakd import Argument, Cakd, Report
from .data import Array, Dataset


@dataclass(frozen=True)
class Run:
    data_folder: Path
    cache: Cache
    scratch: Path
    cakd: Cakd
    cores: list[int]
    options: Namespace

    @property
    def index(self) -> Path:
        """Where `build` puts its index."""
        return self.scratch / "index.h5"

    @property
    def result(self) -> Path:
        return self.scratch / "result.h5"

    def load(self, name: str) -> Dataset:
        return data.load(self.data_folder, name)

    def train_file(self, dataset: Dataset, labelled: bool) -> Path:
        labels = dataset.train_labels if labelled else None
        return data.write(self.scratch / "train.h5", dataset.train, labels)

    def test_file(self, dataset: Dataset) -> Path:
        return data.write(self.scratch / "test.h5", dataset.test, dataset.test_labels)

    def query_file(self, queries: Array) -> Path:
        return data.write(self.scratch / "queries.h5", queries)

    def build(self, dataset: Dataset, *options: Argument, labelled: bool = True) -> Report:
        return self.cakd.build(self.train_file(dataset, labelled), self.index, *options)

    def search_arguments(self, queries: Path, k: int, *options: Argument) -> list[Argument]:
        return ["search", self.index, queries, "-k", k, "-o", self.result, *options]

    def test_f1(self, dataset: Dataset, *options: Argument) -> tuple[float, Report]:
        """Classifies the real queries. F1 is in percent."""
        report = self.cakd("classify", self.index, self.test_file(dataset), *options)
        return 100 * report["f1"], report
