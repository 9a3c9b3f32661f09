"""Cells that convert a file to HDF5, against the fastest of Python's readers."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas

from ..cache import write_once
from ..cakd import read_result
from . import scripts
from .bench import Bench
from .contest import Cell, Rival, Timer

TABLE_ROWS = 15_000


@dataclass(frozen=True)
class Import(Cell):
    """A set's own rows, as "csv" or "npy"."""

    form: str = "csv"
    feature = "import"

    @property
    def details(self) -> list[str]:
        return [self.form]

    def _file(self, bench: Bench) -> Path:
        stored = bench.stored(self.data)
        data = stored.dataset()

        def save(path: Path) -> None:
            if self.form == "csv":
                table = pandas.DataFrame(data.train[:TABLE_ROWS]).add_prefix("x")
                table.assign(label=data.train_labels[:TABLE_ROWS]).to_csv(path, index=False)
            else:
                with path.open("wb") as file:
                    np.save(file, data.train)

        return write_once(stored.folder / f"train.{self.form}", save)

    def cakd(self, bench: Bench) -> Timer:
        if self.via == "api":
            return bench.api("import", "-f", self._file(bench), "-o", bench.run.result)
        labels = ["--labels", "label"] if self.form == "csv" else []
        return bench.command("import", self._file(bench), *labels, "-o", bench.run.result)

    def rivals(self, bench: Bench) -> list[Rival]:
        def timer(reader: str) -> Timer:
            job = partial(scripts.convert, reader, self._file(bench), bench.run.scratch / "peer.h5")
            return partial(bench.seconds, job) if self.via == "api" else bench.script(job)

        readers = ("polars", "pyarrow", "pandas") if self.form == "csv" else ("numpy",)
        return [Rival(reader, timer(reader)) for reader in readers]

    def quality(self, bench: Bench) -> str:
        if bench.run.options.cakd_only:
            return ""
        files = (bench.run.result, bench.run.scratch / "peer.h5")
        ours, theirs = (read_result(each, "features") for each in files)
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
        return "the peer's values"
