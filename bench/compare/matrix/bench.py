"""What every cell is given: data, cakd's indexes, and ways to time calls and processes."""

import json
import os
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from .. import machine
from ..cache import Cache, write_once
from ..cakd import ONE_NODE_MPI, Argument, Report
from ..run import Run
from . import sets
from .store import Stored

BENCH = Path(__file__).parents[2]
# The command sets these itself when it runs alone. A caller of the API would have to.
LONE_MPI = {"OMPI_MCA_btl": "self", "OMPI_MCA_ess_singleton_isolated": "1"}
LONE_MPI |= ONE_NODE_MPI | {"OMPI_MCA_orte_create_session_dirs": "0"}


@dataclass(frozen=True)
class Bench:
    run: Run
    cleanup: ExitStack = field(default_factory=ExitStack)
    reports: list[Report] = field(default_factory=list)  # Of the timed commands.

    @property
    def cache(self) -> Cache:
        return self.run.cache

    @property
    def clock(self) -> str:
        """Either "wall" or "cpu"."""
        return str(self.run.options.clock)

    def now(self) -> float:
        if self.clock == "wall":
            return time.perf_counter()
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def seconds(self, work: Callable[[], object]) -> float:
        start = self.now()
        result = work()
        seconds = self.now() - start
        del result  # Freeing it is no part of the work.
        return seconds

    def stored(self, name: str) -> Stored:
        def write(folder: Path) -> None:
            Stored(folder).write(sets.make(self.run.data_folder, name))

        return Stored(write_once(self.cache.folder / "data" / name, write))

    def _index_path(self, name: str, labelled: bool, *options: str) -> Path:
        """Each build folder has its own indexes, so that two can be timed in turn."""
        return self.cache.path("cakd-indexes", (self.run.cakd.program, name, labelled, options))

    def index(self, name: str, labelled: bool, *options: str) -> Path:
        """cakd's index of a set, built again when the program is newer."""
        path, program = self._index_path(name, labelled, *options), self.run.cakd.program
        kept = path.exists() and (
            self.run.options.keep_indexes or path.stat().st_mtime > program.stat().st_mtime
        )
        if not kept:
            self.run.cakd("build", self.stored(name).rows_file(labelled), "-o", path, *options)
        return path

    def timed_build(self, name: str, labelled: bool) -> Callable[[], float]:
        """Times a default build through the API, and saves the last one for `index` to find."""
        rows, path = self.stored(name).rows_file(labelled), self._index_path(name, labelled)
        return self.api("build", "-d", rows, "-o", path)

    def remember(self, kind: str, key: object, value: object) -> None:
        self.cache.path(kind, key).write_bytes(pickle.dumps(value))

    def recall(self, kind: str, key: object) -> Any:
        """What was last remembered, or None."""
        path = self.cache.path(kind, key)
        return pickle.loads(path.read_bytes()) if path.exists() else None

    @property
    def conditions(self) -> tuple[str, ...]:
        """What a timing holds for."""
        return (machine.processor(), machine.isa(), self.clock)

    def program(self, name: str) -> Path:
        """One of bench/'s own, from cakd's build folder."""
        return self.run.cakd.program.parent / "bench" / name

    def command(self, *arguments: Argument) -> Callable[[], float]:
        """Times cakd's whole process."""
        return partial(self.seconds, lambda: self.reports.append(self.run.cakd(*arguments)))

    def api(self, task: str, *arguments: Argument) -> Callable[[], float]:
        """Times a task of time_api.c. Queries run once before, which reads the index's lists."""
        timer = self.worker([self.program("time_api"), task, *arguments], LONE_MPI)
        if task in ("classify", "search"):
            timer()
        return timer

    def worker(self, command: Sequence[Argument], variables: dict[str, str]) -> Callable[[], float]:
        """Starts a program that answers each line of input with the times of one run."""
        pipe = subprocess.PIPE
        words = list(map(str, command))
        process = self.cleanup.enter_context(
            subprocess.Popen(words, stdin=pipe, stdout=pipe, env=os.environ | variables, text=True)
        )

        def timer() -> float:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            if line := process.stdout.readline():
                return float(json.loads(line)[self.clock])
            raise subprocess.CalledProcessError(process.wait(), words)

        return timer

    def process(
        self, command: Sequence[Argument], variables: dict[str, str] | None = None
    ) -> Callable[[], float]:
        """Times a peer's whole process."""
        words, environment = list(map(str, command)), os.environ | (variables or {})
        run = partial(subprocess.check_output, words, env=environment, stdin=subprocess.DEVNULL)
        return partial(self.seconds, run)

    def script(self, job: Callable[[], object]) -> Callable[[], float]:
        """Times a new Python process that does `job`, a partial call of a function in `scripts`."""
        path = Cache(self.run.scratch).file("jobs", job, lambda x: x.write_bytes(pickle.dumps(job)))
        return self.process([sys.executable, "-m", f"{__package__}.scripts", path])
