"""How time and memory grow from a million generated rows to ten million, on two ranks."""

from collections.abc import Iterator, Sequence

from ..cakd import Argument, Report, compute_seconds, finish
from ..data import GENERATED
from ..report import Row, Table, progress
from ..run import Run

SETS = (GENERATED,)
SIZES = (1_000_000, 10_000_000)
QUERIES = 250_000
RAW_ROW_BYTES = 128 * 4
TURNS = 2


def _on_two_ranks(run: Run, *arguments: Argument) -> Report:
    return finish(run.cakd.start(arguments, run.cores[:2]))


def _measure_size(run: Run, rows: int) -> Row:
    data, queries = run.scratch / "generated.h5", run.scratch / "held-out.h5"
    _on_two_ranks(run, "generate", "--rows", rows, "-o", data)
    _on_two_ranks(run, "generate", "--rows", f"{SIZES[-1]}:{SIZES[-1] + QUERIES}", "-o", queries)
    estimate = _on_two_ranks(run, "build", data, "--dry-run")["memory_bytes"]["each_rank"]
    build = _on_two_ranks(run, "build", data, "-o", run.index)
    data.unlink()
    turns = [_on_two_ranks(run, "classify", run.index, queries) for _ in range(TURNS)]
    classify = min(turns, key=compute_seconds)
    run.index.unlink()
    raw = rows * RAW_ROW_BYTES
    return {
        "Rows": rows,
        "Build s": compute_seconds(build),
        "Query us": 1e6 * compute_seconds(classify) / QUERIES,
        "F1 %": 100 * classify["f1"],
        "Build peak / raw": build["peak_memory"]["sum"] / raw,
        "Estimate / raw": 2 * estimate / raw,
        "Classify peak / raw": classify["peak_memory"]["sum"] / raw,
    }


def measure(run: Run, sets: Sequence[str]) -> Iterator[Table]:
    table = Table("Size", "Rows of 128 floats from cakd generate. Peaks are summed over two ranks.")
    for rows in SIZES:
        progress(f"{sets[0]}: {rows} rows")
        table.rows.append(_measure_size(run, rows))
    yield table
