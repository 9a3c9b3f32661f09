"""Every feature beside its fastest peer, through the command and the C API."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from ..matrix import checks, curves, results
from ..matrix.bench import Bench
from ..matrix.cells import CELLS
from ..matrix.contest import Cell
from ..matrix.runner import Failure, isolated
from ..report import Row, Table, progress
from ..run import Run

T = TypeVar("T")

SETS = tuple(dict.fromkeys([*(cell.data for cell in CELLS), *checks.REAL_SETS]))


class Jobs:
    """Runs the jobs that --only chooses, and lists those that fail."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.failures = Table("Failures")
        self.skipped = Table("Skipped")
        self.count = 0

    def attempt(self, name: str, job: Callable[[Bench], T]) -> list[T]:
        """The job's result, if it was chosen and has one."""
        if not re.search(self._run.options.only, name):
            return []
        self.count += 1
        start = time.monotonic()
        result = isolated(self._run, job)
        if isinstance(result, Failure):
            progress(f"{name} {'skipped' if result.skipped else 'FAILED'}: {result.cause}")
            table = self.skipped if result.skipped else self.failures
            table.rows.append({"Cell": name, "Cause": result.cause})
            return []
        ratio = f": ratio {result.ratio:.2f}" if isinstance(result, results.Result) else ""
        progress(f"{name}{ratio} ({time.monotonic() - start:.1f} s)")
        return [result]


def _prepare(cell: Cell, bench: Bench) -> None:
    cell.rivals(bench)


def tune(run: Run, name: str) -> None:
    """Also builds cakd's indexes, for the k that it chooses."""
    jobs = Jobs(run)
    for cell in CELLS:
        if cell.data == name:
            jobs.attempt(cell.name, partial(_prepare, cell))


def _cell_tables(run: Run, jobs: Jobs, sets: Sequence[str]) -> Iterator[Table]:
    timed = [
        result
        for cell in CELLS
        if cell.data in sets
        for result in jobs.attempt(cell.name, partial(results.measure, cell))
    ]
    if not timed:
        return
    old_peers = run.options.cakd_only
    caveats = ["ONLY CAKD WAS TIMED: the peers' times are from earlier runs."] if old_peers else []
    caveats += ["Times are the processor's, not the wall's."] if run.options.clock == "cpu" else []
    caveat = " ".join(caveats)
    rows = [each.row(old_peers) for each in sorted(timed, key=lambda each: each.ratio)]
    yield Table("Cells, worst first", f"A ratio above 1 favours cakd. {caveat}".strip(), rows)
    yield results.goal_table(timed, caveat)


def _other_tables(run: Run, jobs: Jobs, sets: Sequence[str]) -> Iterator[Table]:
    def gather(kind: str, job: Callable[[str, Bench], list[Row]], own: Sequence[str]) -> list[Row]:
        found = (jobs.attempt(f"{kind}/{x}", partial(job, x)) for x in own if x in sets)
        return [row for each in found for rows in each for row in rows]

    for rows in jobs.attempt("peak", checks.peak):
        yield Table("Scan kernels", "Billions of multiply-adds a second.", rows)
    if rows := gather("accuracy", checks.auto_against_knn, checks.REAL_SETS):
        yield Table("auto against knn", "F1 in percent on the test rows, with no options.", rows)
    if rows := gather("curve", curves.measure, curves.SETS):
        yield Table("Speed against recall", rows=rows)
        if run.options.plot:
            curves.draw(rows, run.options.plot)


def measure(run: Run, sets: Sequence[str]) -> Iterator[Table]:
    build = ["cmake", "--build", str(run.cakd.program.parent), "--target", "bench_programs"]
    subprocess.check_call(build, stdout=sys.stderr)
    jobs = Jobs(run)
    yield from _cell_tables(run, jobs, sets)
    yield from _other_tables(run, jobs, sets)
    if jobs.skipped.rows:
        yield jobs.skipped
    if not jobs.count:
        raise RuntimeError(f"no cell's name matches {run.options.only}")
    if jobs.failures.rows:
        yield jobs.failures
        raise RuntimeError(f"{len(jobs.failures.rows)} of {jobs.count} cells failed")
