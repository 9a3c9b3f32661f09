"""The exact vote on two ranks, from training rows to predictions, against Heat on two."""

import os
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import machine
from ..cakd import ONE_NODE_MPI, Argument, compute_seconds, finish, on_cores, read_result
from .bench import BENCH, Bench
from .contest import Cell, Rival, Skipped, Timer

K = 5
LEAST_AGREEMENT = 0.98  # Heat breaks tied votes another way.


@dataclass(frozen=True)
class TwoRanks(Cell):
    """Through the API, each side reports the wall time of its own computing."""

    feature = "two-ranks"

    def _cores(self, bench: Bench) -> list[int]:
        if len(bench.run.cores) < 2 or not bench.run.options.heat:
            raise Skipped("it needs --heat and two cores")
        return bench.run.cores[:2]

    def cakd(self, bench: Bench) -> Timer:
        run, stored, cores = bench.run, bench.stored(self.data), self._cores(bench)
        commands: list[list[Argument]] = [
            ["build", stored.train_file, "--method", "knn", "-k", K, "-o", run.index],
            ["classify", run.index, stored.test_file, "-o", run.result],
        ]

        def computing() -> float:
            return sum(compute_seconds(finish(run.cakd.start(x, cores))) for x in commands)

        return computing if self.via == "api" else partial(bench.seconds, computing)

    def rivals(self, bench: Bench) -> list[Rival]:
        launcher, stored = on_cores(self._cores(bench)), bench.stored(self.data)
        programs = bench.run.options.heat / "bin"
        launcher += [programs / "mpirun", "-n", "2", "--bind-to", "none", programs / "python"]
        files = [stored.train_file, stored.test_file]
        command: list[str | Path] = [
            *launcher,
            BENCH / "heat_script.py",
            *files,
            str(K),
            bench.run.scratch / "heat.h5",
        ]
        environment = os.environ | ONE_NODE_MPI | machine.torch_variables()
        environment["OMPI_MCA_btl"] = "self,sm"

        def computing() -> float:
            return float(
                subprocess.check_output(command, env=environment, stdin=subprocess.DEVNULL)
            )

        return [
            Rival("Heat", computing if self.via == "api" else partial(bench.seconds, computing))
        ]

    def quality(self, bench: Bench) -> str:
        if bench.run.options.cakd_only:
            return ""
        theirs = read_result(bench.run.scratch / "heat.h5", "predicted")
        share = (read_result(bench.run.result, "predicted") == theirs).mean()
        if share < LEAST_AGREEMENT:
            raise RuntimeError(f"cakd and Heat agree on only {share:.1%} of the queries")
        return f"agrees with Heat on {share:.1%}"
