"""Times training and encoding on two threads against one, and checks that the files are the same.

    python bench/encoder_threads.py DATA_DIR

Two cores are not always twice one, so it also runs two one-thread jobs side by side.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from compare.cakd import Argument, Cakd, compute_seconds, finish

GOAL = 1.8
ROUNDS = 3
# Each set has a preset of its name. These are the rows and epochs to train on.
SETS = {"mnist": (":30000", 1), "homus": (":2000", 1), "letter": (":20000", 4)}


def seconds(cakd: Cakd, arguments: list[Argument], jobs: dict[Path, list[int]]) -> float:
    """The slowest of one-rank jobs that start together, each with its output and its cores."""
    allowed = os.sched_getaffinity(0)
    running = []
    for output, cores in jobs.items():
        os.sched_setaffinity(0, cores)
        running.append(cakd.start([*arguments, "-o", output], cores=()))
    os.sched_setaffinity(0, allowed)
    return max(compute_seconds(finish(process)) for process in running)


def compare(cakd: Cakd, name: str, arguments: list[Argument], output: Path) -> bool:
    """Prints one line, and tells whether two threads wrote the bytes of one."""
    first, second = sorted(os.sched_getaffinity(0))[:2]
    threaded = output.with_suffix(".threaded")
    layouts = [
        {output: [first]},
        {threaded: [first, second]},
        {output: [first], output.with_suffix(".beside"): [second]},
    ]
    rounds = [[seconds(cakd, arguments, jobs) for jobs in layouts] for _ in range(ROUNDS)]
    one, two, side_by_side = map(min, zip(*rounds, strict=True))
    same = output.read_bytes() == threaded.read_bytes()
    print(
        f"| {name} | {one:.2f} | {two:.2f} | {one / two:.2f} | {2 * one / side_by_side:.2f} "
        f"| {'yes' if same else 'NO'} |",
        flush=True,
    )
    return same


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--cakd", type=Path, default=Path(__file__).parent.parent / "build/cakd")
    options = parser.parse_args()
    for variable in ("OMP_NUM_THREADS", "OMP_WAIT_POLICY"):
        os.environ.pop(variable, None)
    cakd = Cakd(options.cakd)
    print(f"| Job | One thread, s | Two, s | Speed-up (goal {GOAL}) | Cores give | Same bytes |")
    print("| --- " * 6 + "|")
    same = True
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sets:
            rows, epochs = SETS[name]
            data: list[Argument] = [options.data / f"{name}.h5", "--rows", rows]
            net = Path(folder, "net")
            training = ["train", *data, "--net", name, "--epochs", epochs]
            same &= compare(cakd, f"train {name}", training, net)
            same &= compare(cakd, f"encode {name}", ["encode", net, *data], Path(folder, "codes"))
    sys.exit(0 if same else "two threads gave other bytes than one")


if __name__ == "__main__":
    main()
