"""Checks the encoder against PyTorch, and times both on one core.

    cmake --build build --target encoder_driver
    python bench/encoder.py check
    python bench/encoder.py time

CAKD_KERNEL=avx2 holds both sides to AVX2.
"""

from __future__ import annotations

import argparse
import ctypes
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from compare.machine import torch_variables
from torch import Tensor, nn
from torch_model import CODE_SIZE, Problem, Theirs, torch_network

TOLERANCE = 1e-4
CHECKED_STEPS = 10
CHECKED_SEEDS = (1, 2, 3)
# The most that a step may differ in any one tensor, as a share of that step's length.
STEP_SHARE = 0.05


PROBLEMS = [
    Problem("mnist", (28, 28, 1), 10),
    Problem("homus", (40, 40, 1), 32),
    Problem("letter", (1, 1, 16), 26),
    Problem("gisette", (1, 1, 5000), 2),
    Problem("landsat", (3, 3, 4), 6),
    Problem("gtsrb", (40, 40, 3), 43),
]


def address(tensor: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


class Ours:
    """cakd's encoder, through encoder_driver.c."""

    def __init__(self, library: Path, notation: str, problem: Problem, batch: int) -> None:
        self.c = ctypes.CDLL(str(library))
        self.c.driver_open.restype = ctypes.c_void_p
        self.c.driver_message.restype = self.c.driver_notation.restype = ctypes.c_char_p
        self.c.driver_parameters.restype = ctypes.POINTER(ctypes.c_float)
        sizes = (ctypes.c_size_t * 6)(*problem.shape, CODE_SIZE, problem.classes, batch)
        self.handle = ctypes.c_void_p(self.c.driver_open(notation.encode(), sizes))
        self.raise_failure()
        self.notation: str = self.c.driver_notation(self.handle).decode()
        count = ctypes.c_size_t()
        values = self.c.driver_parameters(self.handle, ctypes.byref(count))
        self.parameters = torch.from_numpy(np.ctypeslib.as_array(values, (count.value,)))
        self.ids = torch.arange(batch)

    def __del__(self) -> None:
        self.c.driver_close(self.handle)

    def raise_failure(self) -> None:
        if message := self.c.driver_message(self.handle):
            sys.exit(message.decode())

    def step(self, rows: Tensor, classes: Tensor) -> None:
        narrow = classes.int()
        count = ctypes.c_size_t(len(rows))
        self.c.driver_step(self.handle, address(rows), address(narrow), address(self.ids), count)
        self.raise_failure()

    def encode(self, rows: Tensor) -> Tensor:
        codes = torch.empty(len(rows), CODE_SIZE)
        count = ctypes.c_size_t(len(rows))
        self.c.driver_encode(self.handle, address(rows), count, address(codes), None)
        self.raise_failure()
        return codes


def largest_gap(first: Tensor, second: Tensor) -> float:
    return float((first - second).abs().max())


def worst(gaps: Iterable[float]) -> float:
    """Unlike max, this never hides a NaN."""
    return float(np.max(list(gaps)))


def codes_gap(library: Path, problem: Problem, batch: int) -> float:
    ours = Ours(library, problem.preset, problem, batch)
    theirs = Theirs(torch_network(ours.notation, problem), torch.contiguous_format)
    # PyTorch's own starting weights give codes so small that any would pass.
    for weights in theirs.network.parameters():
        if weights.dim() > 1:
            nn.init.kaiming_normal_(weights)
    rows, classes = problem.batch(batch)
    theirs.step(theirs.arrange(rows), classes)
    ours.parameters.copy_(theirs.flat_parameters())
    return largest_gap(ours.encode(rows), theirs.encode(theirs.arrange(rows)))


def step_share(before: Tensor, ours: Tensor, theirs: Theirs) -> float:
    """The worst tensor's error in one step, over the length of PyTorch's step for that tensor.

    Some layers move by less than the absolute tolerance, which alone would let any step pass.
    """
    expected = theirs.tensors()
    sizes = [len(tensor) for tensor in expected]
    parts = zip(before.split(sizes), ours.split(sizes), expected, strict=True)
    return worst(float((got - want).norm() / (want - start).norm()) for start, got, want in parts)


def step_gaps(library: Path, problem: Problem, batch: int, seed: int) -> dict[str, float]:
    """Takes ten steps without dropout beside PyTorch.

    One copy of cakd starts each step from PyTorch's weights, keeping its own optimiser state, and
    the check rests on it. Another runs free, as does PyTorch in float64. Those two only inform:
    once rounding tips a ReLU or a pooling the other way, any two runs drift apart.
    """
    torch.manual_seed(seed)
    notation = re.sub(r"Drop\(.*?\)", "", Ours(library, problem.preset, problem, batch).notation)
    guided, free = (Ours(library, notation, problem, batch) for _ in range(2))
    network = torch_network(notation, problem)
    theirs = Theirs(network, torch.contiguous_format)
    precise = Theirs(network.double(), torch.contiguous_format)
    free.parameters.copy_(theirs.flat_parameters())
    gaps, shares = [], []
    for _ in range(CHECKED_STEPS):
        rows, classes = problem.batch(batch)
        before = theirs.flat_parameters()
        guided.parameters.copy_(before)
        guided.step(rows, classes)
        free.step(rows, classes)
        theirs.step(theirs.arrange(rows), classes)
        precise.step(precise.arrange(rows).double(), classes)
        gaps.append(largest_gap(guided.parameters, theirs.flat_parameters()))
        shares.append(step_share(before, guided.parameters, theirs))
    return {
        "step": worst(gaps),
        "step share": worst(shares),
        "free": largest_gap(free.parameters, theirs.flat_parameters()),
        "f64": largest_gap(precise.flat_parameters(), theirs.flat_parameters()),
    }


def check(library: Path, problem: Problem, batch: int) -> dict[str, float]:
    """The largest differences from PyTorch over all seeds, and how many free runs part from it."""
    figures = {"codes": codes_gap(library, problem, batch)}
    runs = [step_gaps(library, problem, batch, seed) for seed in CHECKED_SEEDS]
    figures |= {name: worst(run[name] for run in runs) for name in runs[0]}
    for name in ("free", "f64"):
        figures[f"{name} apart"] = sum(not run[name] <= TOLERANCE for run in runs)
    return figures


def calls_per_second(call: Callable[[], object], seconds: float) -> float:
    start = time.thread_time()
    calls = 0
    while (spent := time.thread_time() - start) < seconds:
        call()
        calls += 1
    return calls / spent


def race(calls: list[Callable[[], object]], seconds: float) -> tuple[float, float]:
    """The best rate of the first call, and of any other, over rounds in which they take turns."""
    for call in calls:
        call()
    rounds = [[calls_per_second(call, seconds) for call in calls] for _ in range(3)]
    return max(rates[0] for rates in rounds), max(max(rates[1:]) for rates in rounds)


def measure(library: Path, problem: Problem, batch: int, seconds: float) -> dict[str, float]:
    """Samples a second on both sides, and their ratios."""
    ours = Ours(library, problem.preset, problem, batch)
    network = torch_network(ours.notation, problem)
    rivals = [Theirs(network, layout) for layout in (torch.contiguous_format, torch.channels_last)]
    rows, _ = problem.batch(batch)

    def train(side: Ours | Theirs, inputs: Tensor) -> None:
        # Fresh classes: a batch learned by heart would slow PyTorch down with denormal gradients.
        side.step(inputs, torch.randint(problem.classes, (batch,)))

    sides: list[tuple[Ours | Theirs, Tensor]] = [(ours, rows)]
    sides += [(rival, rival.arrange(rows)) for rival in rivals]
    tasks: dict[str, list[Callable[[], object]]] = {
        "train": [partial(train, side, inputs) for side, inputs in sides],
        "encode": [partial(side.encode, inputs) for side, inputs in sides],
    }
    figures = {}
    for task, calls in tasks.items():
        our_rate, their_rate = race(calls, seconds)
        figures[f"{task} cakd"] = our_rate * batch
        figures[f"{task} torch"] = their_rate * batch
        figures[f"{task} ratio"] = our_rate / their_rate
    return figures


def tabulate(
    problems: list[Problem], run: Callable[[Problem], dict[str, float]], style: str
) -> list[dict[str, float]]:
    table = []
    for problem in problems:
        torch.manual_seed(1)
        figures = run(problem)
        if problem is problems[0]:
            print(f"{'':8}" + "".join(f"{name:>14}" for name in figures))
        cells = "".join(f"{figure:14{style}}" for figure in figures.values())
        print(f"{problem.preset:8}{cells}", flush=True)
        table.append(figures)
    return table


def restart_in_fair_environment() -> None:
    """PyTorch's libraries read these variables as they load."""
    wanted = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    wanted["OMP_NUM_THREADS"] = "1"
    wanted |= torch_variables()
    if wanted != dict(os.environ):
        os.execve(sys.executable, [sys.executable, *sys.argv], wanted)


def main() -> int:
    names = [problem.preset for problem in PROBLEMS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["check", "time"])
    parser.add_argument("--presets", nargs="+", choices=names, default=names)
    parser.add_argument("--batch", type=int, default=32, help="rows in a batch")
    parser.add_argument("--seconds", type=float, default=0.3, help="length of one timed round")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    options = parser.parse_args()
    restart_in_fair_environment()
    torch.set_flush_denormal(True)
    library = options.build.resolve() / "encoder_driver.so"
    problems = [problem for problem in PROBLEMS if problem.preset in options.presets]
    capability = torch.backends.cpu.get_cpu_capability()
    print(f"PyTorch {torch.__version__} on {capability}, batches of {options.batch}")

    if options.task == "check":
        checker = partial(check, library, batch=options.batch)
        table = tabulate(problems, checker, ".2g")
        limits = {"codes": TOLERANCE, "step": TOLERANCE, "step share": STEP_SHARE}
        passed = all(row[name] <= limit for row in table for name, limit in limits.items())
        print("passed" if passed else "FAILED", "with the limits", limits)
        return 0 if passed else 1
    timer = partial(measure, library, batch=options.batch, seconds=options.seconds)
    table = tabulate(problems, timer, ",.2f")
    for column in ("train ratio", "encode ratio"):
        mean = statistics.geometric_mean(row[column] for row in table)
        print(f"{column}, geometric mean: {mean:.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
