"""Compares an index that was doubled by ten adds with a fresh build, and times a small add.

    python bench/adding.py DATA_DIR

Each set is tried with its training rows in random order, and sorted by class. `generated` comes
from `cakd generate`. The status is 1 if a goal is missed.
"""

import argparse
import itertools
import json
import math
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

SETS = "letter,letter_codes,mnist_codes,speech_fsdd,mnist,generated"
GENERATED_TRAIN, GENERATED_TEST = 100_000, 20_000
STEPS = 10
CLASSIFIED, SEARCHED = 50_000, 5000  # About; the test rows are repeated to make them up.
MOST_F1_GAP = 0.2
MOST_SLOWDOWN = 1.3
MOST_ADD_SHARE = 0.1

Report = dict[str, Any]


@dataclass
class Trial:
    """One set in one order, in a scratch folder that holds train.h5 and test.h5."""

    options: argparse.Namespace
    folder: Path

    def run(self, *arguments: object) -> Report:
        command = [str(self.options.cakd.resolve()), *map(str, arguments), "--json", "--quiet"]
        done = subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE)
        report: Report = json.loads(done.stdout)
        return report

    def build(self, index: str, rows: int) -> Report:
        settings = ["--method", self.options.method, "--seed", self.options.seed]
        return self.run("build", "train.h5", "--rows", f":{rows}", *settings, "-o", index)

    def add(self, index: str, first: int, end: int) -> Report:
        return self.run("add", index, "train.h5", "--rows", f"{first}:{end}")

    def ratios(self, command: str, *arguments: object) -> tuple[list[Report], float, float]:
        """The two indexes' reports, and the grown one's distances and time over the fresh one's."""
        rounds = [
            [self.run(command, name, *arguments, "-o", f"{name}.h5") for name in ("grown", "fresh")]
            for _ in range(self.options.rounds)
        ]
        grown, fresh = (min(map(compute, reports)) for reports in zip(*rounds, strict=True))
        distances = [report["distances_per_query"] for report in rounds[0]]
        return rounds[0], distances[0] / distances[1], grown / fresh

    def same_neighbors(self) -> bool:
        with (
            h5py.File(self.folder / "grown.h5") as grown,
            h5py.File(self.folder / "fresh.h5") as fresh,
        ):
            return all(np.array_equal(grown[n][:], fresh[n][:]) for n in ("neighbors", "distances"))

    def small_add_share(self, rows: int) -> float:
        most = rows * 100 // 101
        self.build("most", most)
        adds, builds = [], []
        for _ in range(self.options.rounds):
            shutil.copy(self.folder / "most", self.folder / "all")
            adds.append(compute(self.add("all", most, rows)))
            builds.append(compute(self.build("all", rows)))
        return min(adds) / min(builds)

    def measure(self, rows: int, test_rows: int) -> tuple[str, bool]:
        ends = [int(end) for end in np.linspace(rows // self.options.growth, rows, STEPS + 1)]
        self.build("grown", ends[0])
        for first, end in itertools.pairwise(ends):
            grown = self.add("grown", first, end)
        fresh = self.build("fresh", rows)
        queries = ["test.h5"] * math.ceil(CLASSIFIED / test_rows)
        scores, vote_work, vote_time = self.ratios("classify", *queries)
        _, search_work, search_time = self.ratios(
            "search", *queries, "-k", 10, "--rows", f":{SEARCHED}"
        )
        same = self.same_neighbors()
        f1 = [100 * report["f1"] for report in scores]
        share = self.small_add_share(rows)
        cells = [
            f"{grown['clusters']} / {fresh['clusters']}",
            f"{grown['mean_k']:.3g} / {fresh['mean_k']:.3g}",
            f"{f1[0]:.2f} / {f1[1]:.2f}",
            "equal" if same else "DIFFERENT",
            f"{vote_work:.2f}, {vote_time:.2f}",
            f"{search_work:.2f}, {search_time:.2f}",
            f"{share:.3f}",
        ]
        met = abs(f1[1] - f1[0]) <= MOST_F1_GAP and max(vote_time, search_time) <= MOST_SLOWDOWN
        return " | ".join(cells), met and same and share < MOST_ADD_SHARE


def compute(report: Report) -> float:
    return float(report["seconds"]["compute"])


def write(path: Path, features: Any, labels: Any) -> None:
    with h5py.File(path, "w") as file:
        file["features"], file["labels"] = features, labels


def load(name: str, trial: Trial) -> tuple[Any, Any, int]:
    """Features, labels, and how many rows are for training."""
    path = trial.options.data / f"{name}.h5"
    if name == "generated":
        path = trial.folder / "generated.h5"
        trial.run("generate", "--rows", GENERATED_TRAIN + GENERATED_TEST, "-o", path)
    with h5py.File(path) as file:
        train = int(file.attrs.get("canonical_train_rows", len(file["labels"]) * 5 // 6))
        return file["features"][:], file["labels"][:], train


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", default=SETS)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--growth", type=int, default=2, help="the factor that the adds bring")
    parser.add_argument("--rounds", type=int, default=3, help="the best of these is the time")
    parser.add_argument("--cakd", type=Path, default=Path(__file__).parent.parent / "build/cakd")
    options = parser.parse_args()
    print(
        "| Set | Order | Clusters, grown / fresh | k | F1 | Exact search "
        "| Classify: distances, time | Search: distances, time | 1% add / rebuild | Goals |"
    )
    print("| --- " * 10 + "|")
    all_met = True
    for name in options.sets.split(","):
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(options, Path(folder))
            features, labels, rows = load(name, trial)
            write(trial.folder / "test.h5", features[rows:], labels[rows:])
            shuffled = np.random.default_rng(0).permutation(rows)
            by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
            for title, order in (("random", shuffled), ("by class", by_class)):
                write(trial.folder / "train.h5", features[order], labels[order])
                cells, met = trial.measure(rows, len(labels) - rows)
                print(
                    f"| `{name}` | {title} | {cells} | {'met' if met else 'missed'} |", flush=True
                )
                all_met &= met
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()
