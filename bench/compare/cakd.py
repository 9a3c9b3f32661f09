"""Runs the cakd command and reads its reports and results."""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py

from .data import Array

Report = dict[str, Any]
Argument = str | int | float | Path

# Lets Open MPI run as root, and skip probing for networks that one node does not need.
ONE_NODE_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
}


@dataclass(frozen=True)
class Cakd:
    program: Path

    def version(self) -> str:
        environment = os.environ | ONE_NODE_MPI
        return subprocess.check_output([self.program, "--version"], env=environment, text=True)

    def start(
        self, arguments: Sequence[Argument], cores: Sequence[int], threads: int = 1
    ) -> subprocess.Popen[str]:
        """Starts one rank on each of `cores`, or one with `threads` on them all.

        With no cores, it starts one rank where this process runs.
        """
        command = [str(self.program), *map(str, arguments), "--json", "--quiet"]
        if len(cores) > threads:
            ranks = [
                word for core in cores for word in (":", "-n", "1", *on_cores([core]), *command)
            ]
            command = ["mpirun", "--bind-to", "none", *ranks[1:]]
        return subprocess.Popen(
            [*on_cores(cores), *command],
            env=os.environ | ONE_NODE_MPI | {"OMP_NUM_THREADS": str(threads)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *arguments: Argument) -> Report:
        return finish(self.start(arguments, cores=()))

    def seconds(self, *arguments: Argument) -> float:
        return compute_seconds(self(*arguments))

    def build(self, data: Path, index: Path, *options: Argument) -> Report:
        """The build's report, with the description of the index."""
        report = self("build", data, "-o", index, *options)
        return self("info", index) | report


def on_cores(cores: Sequence[int]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores))] if cores else []


def finish(process: subprocess.Popen[str]) -> Report:
    output = process.communicate()[0]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    report: Report = json.loads(output)
    return report


def compute_seconds(report: Report) -> float:
    return float(report["seconds"]["compute"])


def read_result(path: Path, name: str, rows: int | None = None) -> Array:
    with h5py.File(path) as file:
        values: Array = file[name][:rows]
    return values
