"""Checks scaling, weights, probabilities and reports by class against scikit-learn.

    python bench/results.py DATA_FOLDER [--cakd build/cakd]

Each set is split at random, four fifths for training. Exits with 1 if a check fails.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

SCALERS = {"none": FunctionTransformer, "standard": StandardScaler, "minmax": MinMaxScaler}
SETTINGS = [(scale, weights) for scale in SCALERS for weights in ("uniform", "distance")]
SETS = "letter,landsat,pendigits,usps,letter_codes,mnist_codes,speech_fsdd,homus,mnist"
K = 5
COMPARED_QUERIES = 2000
# Scaled rows are float32, so distances this close count as a tie, and shares may differ this much.
TOLERANCE = 1e-5
MOST_F1_LOST = 0.2


@dataclass
class Split:
    """A shuffled copy of a set, whose first rows are for training."""

    path: Path
    rows: NDArray[Any]
    labels: NDArray[Any]
    training: int


def shuffled(source: Path, folder: Path) -> Split:
    with h5py.File(source) as file:
        rows, labels = file["features"][:], file["labels"][:]
    order = np.random.default_rng(0).permutation(len(rows))
    rows, labels = rows.reshape(len(rows), -1)[order], labels[order]
    path = folder / "set.h5"
    with h5py.File(path, "w") as file:
        file["features"], file["labels"] = rows, labels
    return Split(path, rows, labels, len(rows) * 4 // 5)


def run(cakd: Path, *arguments: object) -> dict[str, Any]:
    line = [str(part) for part in (cakd, *arguments, "--json", "--quiet")]
    report: dict[str, Any] = json.loads(subprocess.check_output(line))
    return report


def build(cakd: Path, data: Split, *options: object) -> Path:
    index = data.path.with_name("index.cakd")
    run(cakd, "build", data.path, "--rows", f":{data.training}", "-o", index, *options)
    return index


def classify(cakd: Path, index: Path, data: Split, *options: object) -> dict[str, Any]:
    return run(cakd, "classify", index, data.path, "--rows", f"{data.training}:", *options)


def probability_gap(
    data: Split, found: NDArray[Any], scale: str, weights: str
) -> tuple[int, float]:
    """How many queries have no tie at the kth neighbour, and the largest difference among them."""
    train = data.rows[: data.training].astype(np.float64)
    queries = data.rows[data.training :][:COMPARED_QUERIES].astype(np.float64)
    scaler = SCALERS[scale]().fit(train)
    train, queries = scaler.transform(train), scaler.transform(queries)
    # Brute force takes distances from norms, which can put a row at 1e-7 from its own copy.
    algorithm = "brute" if train.shape[1] > 64 else "kd_tree"
    model = KNeighborsClassifier(K, weights=weights, algorithm=algorithm)
    model.fit(train, data.labels[: data.training])
    distances = model.kneighbors(queries, K + 1)[0]
    clear = distances[:, K] - distances[:, K - 1] > TOLERANCE * distances[:, K]
    gaps = np.abs(model.predict_proba(queries) - found[: len(queries)])
    return int(clear.sum()), float(gaps[clear].max())


def classes_agree(report: dict[str, Any], truth: NDArray[Any], predicted: NDArray[Any]) -> bool:
    keys = ("precision", "recall", "f1", "support")
    found = [[entry[key] for entry in report["per_class"]] for key in keys]
    expected = precision_recall_fscore_support(truth, predicted, zero_division=0)
    same_matrix = np.array_equal(report["confusion"], confusion_matrix(truth, predicted))
    return bool(same_matrix and np.allclose(found, expected, rtol=0, atol=1e-12))


def check(cakd: Path, name: str, data: Split, scale: str, weights: str) -> bool:
    options = ("--scale", scale, "--weights", weights)
    output = data.path.with_name("result.h5")
    index = build(cakd, data, "--method", "knn", "-k", K, *options)
    report = classify(cakd, index, data, "--probabilities", "--per-class", "-o", output)
    with h5py.File(output) as file:
        untied, gap = probability_gap(data, file["probabilities"][:], scale, weights)
        agree = classes_agree(report, data.labels[data.training :], file["predicted"][:])
    knn, auto = (
        100 * classify(cakd, build(cakd, data, "--method", method, *options), data)["f1"]
        for method in ("knn", "auto")
    )
    passed = gap < TOLERANCE and agree and knn - auto <= MOST_F1_LOST
    print(
        f"{name:13} {scale:9} {weights:9} {untied:7} {gap:12.1e} {agree!s:>9}"
        f" {knn:7.2f} {auto:7.2f}{'' if passed else '  FAILED'}",
        flush=True,
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--cakd", type=Path, default=Path("build/cakd"))
    parser.add_argument("--sets", default=SETS, help="their names, between commas")
    asked = parser.parse_args()
    passed = True
    print("set           scale     weights    untied  largest gap  by class  knn F1 auto F1")
    with tempfile.TemporaryDirectory() as folder:
        for name in asked.sets.split(","):
            data = shuffled(asked.data / f"{name}.h5", Path(folder))
            for scale, weights in SETTINGS:
                passed &= check(asked.cakd, name, data, scale, weights)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
