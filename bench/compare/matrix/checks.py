"""What the matrix measures without a peer: the kernels' share of the peak, and `auto`'s loss."""

import json
import subprocess

from ..goals import F1_SLACK
from ..reference import REFERENCE
from ..report import Row
from .bench import Bench
from .contest import Skipped
from .sets import PACKAGED

REAL_SETS = (*REFERENCE, "homus", *PACKAGED)


def peak(bench: Bench) -> list[Row]:
    if not bench.program("peak").exists():
        raise Skipped("it needs an x86-64 processor")
    return [
        {
            "Kernel": each["kernel"],
            "Code": each["code"],
            "Dimensions": each["dim"],
            "Peak": each["peak"] / 1e9,
            "Scan": each["scan"] / 1e9,
            "Share, %": 100 * each["scan"] / each["peak"],
        }
        for each in map(json.loads, subprocess.check_output(bench.program("peak")).splitlines())
    ]


def auto_against_knn(name: str, bench: Bench) -> list[Row]:
    test = bench.stored(name).test_file
    indexes = (bench.index(name, True), bench.index(name, True, "--method", "knn"))
    auto, knn = (100 * bench.run.cakd("classify", index, test)["f1"] for index in indexes)
    within = "yes" if auto >= knn - F1_SLACK else "NO"
    return [{"Set": name, "auto": auto, "knn": knn, "Loss": knn - auto, "Within 0.2": within}]
