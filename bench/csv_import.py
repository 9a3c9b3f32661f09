"""Times `cakd import` against pandas.read_csv on one core, on shapes that the matrix lacks.

    python bench/csv_import.py FOLDER

The tables are made in FOLDER and removed again. cakd's time is that of the whole process, from
starting MPI to syncing the HDF5 file. pandas' is read_csv alone, with nothing written.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Table:
    name: str
    rows: int
    columns: int
    draw: Callable[[np.random.Generator, tuple[int, int]], Values]
    float_format: str | None = None
    delimiter: str = ","
    decimal: str = "."
    quoted: bool = False
    suffix: str = ".csv"


def normal(random: np.random.Generator, shape: tuple[int, int]) -> Values:
    return random.normal(size=shape)


def measurements(random: np.random.Generator, shape: tuple[int, int]) -> Values:
    return np.round(random.lognormal(2, 1.5, shape), 2)


TABLES = [
    Table("17 digits", 150_000, 50, normal),
    Table("numpy.savetxt", 120_000, 50, normal, "%.18e"),
    Table("narrow", 4_000_000, 4, measurements),
    Table("wide", 500, 20_000, normal, "%.4f"),
    Table("decimal commas", 800_000, 20, measurements, delimiter=";", decimal=","),
    Table("all quoted", 800_000, 20, measurements, quoted=True),
    Table("gzip", 60_000, 128, normal, "%.6f", suffix=".csv.gz"),
]


def write(table: Table, scale: float, path: Path) -> None:
    random = np.random.default_rng(0)
    rows = int(table.rows * scale)
    frame = pd.DataFrame(table.draw(random, (rows, table.columns))).add_prefix("x")
    frame["label"] = random.choice(["setosa", "versicolor", "virginica"], rows)
    frame.to_csv(
        path,
        index=False,
        sep=table.delimiter,
        decimal=table.decimal,
        float_format=table.float_format,
        quoting=1 if table.quoted else 0,
    )


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def best_seconds(work: Callable[[], object], repeats: int) -> tuple[float, float]:
    """The least time on the clock, and on the processor."""
    clock, processor = [], []
    for _ in range(repeats):
        start, processor_start = time.perf_counter(), processor_seconds()
        work()
        clock.append(time.perf_counter() - start)
        processor.append(processor_seconds() - processor_start)
    return min(clock), min(processor)


def compare(table: Table, folder: Path, options: argparse.Namespace) -> None:
    path, output = folder / f"table{table.suffix}", folder / "table.h5"
    write(table, options.scale, path)
    os.sync()
    command = [options.cakd, "import", path, "--labels", "label", "-o", output, "--quiet"]

    def read() -> pd.DataFrame:
        return pd.read_csv(path, sep=table.delimiter, decimal=table.decimal)

    ours = best_seconds(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), options.repeats
    )
    theirs = best_seconds(read, options.repeats)
    with h5py.File(output) as stored:
        np.testing.assert_allclose(stored["features"], read().drop(columns="label"), rtol=1e-7)
    print(
        f"| {table.name} | {int(table.rows * options.scale)} x {table.columns} "
        f"| {path.stat().st_size / 1e6:.0f} | {ours[0]:.2f} | {theirs[0]:.2f} "
        f"| {theirs[0] / ours[0]:.1f} | {theirs[1] / ours[1]:.1f} |",
        flush=True,
    )
    path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the tables are made; needs 1 GB")
    parser.add_argument("--cakd", default=Path(__file__).parents[1] / "build" / "cakd")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of rows")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[table.name for table in TABLES])
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"pandas {pd.__version__}\n")
    print("| Table | Shape | MB | cakd s | pandas s | Speed-up | In processor time |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        for table in TABLES:
            if not options.only or table.name in options.only:
                compare(table, Path(folder), options)


if __name__ == "__main__":
    main()
