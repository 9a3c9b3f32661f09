"""Checks the cost model of docs/scaling.md against a simulated sweep, and extrapolates it.

Usage: cost_model.py FOLDER, after bench/simulate.sh has filled it with runs that include one node.
Only the one-node run sets the model's unit costs, so every other run is a test of it.
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Report = dict[str, Any]

# The network of cluster.xml, in seconds.
BYTE = 8 / (0.9 * 100e9)
HOP = 1.9e-6
MESSAGE = 0.4e-6
# Rough costs of a core: packing and unpacking a byte, and readying a centroid's value for search.
COPY = 0.25e-9
CENTROID_VALUE = 3e-9
# How much a piece's work in one round varies, as a share of the mean.
UNEVENNESS = 0.5

# What auto does.
LLOYD_ROWS_A_CENTROID = [64] * 6 + [128] * 4 + [256, 512]
CENTROID_TREES = 16
BUILD_EXCHANGES = 150
BATCH_EXCHANGES = 6
BATCH_A_PIECE = 128
SMALLEST_BATCH = 1024
ROW_HEADER = 24
REQUEST_AND_REPLY = 100


@dataclass
class Cost:
    """Of one rank."""

    seconds: float
    sent: float
    exchanges: float


def lloyd_samples(rows: float) -> list[float]:
    return [min(rows, share * math.sqrt(rows)) for share in LLOYD_ROWS_A_CENTROID]


def with_traffic(seconds: float, sent: float, exchanges: float, ranks: int) -> Cost:
    exchange = (ranks - 1) * MESSAGE + 3 * math.log2(ranks) * HOP
    return Cost(seconds + sent * (BYTE + COPY) + exchanges * exchange, sent, exchanges)


def slowest_share(rows: float, ranks: int) -> float:
    """A round of visits lasts as long as its busiest rank takes."""
    pieces_a_rank = math.sqrt(rows) / ranks
    return (1 + UNEVENNESS * math.sqrt(2 * math.log(ranks) / pieces_a_rank)) / ranks


class Model:
    def __init__(self, build: Report, classify: Report) -> None:
        self.rows: float = build["rows"]
        self.dim: int = build["dim"]
        self.row_bytes = self.dim * (1 if build["type"] == "uint8" else 4)
        self.phases: dict[str, float] = build["phases"]
        self.routing: float = classify["phases"]["routing"] / classify["rows"]
        self.query: float = classify["seconds"]["compute"] / classify["rows"]
        # The centroids take one or two clusters' worth of a query's distances.
        self.visits: float = classify["distances_per_query"] / math.sqrt(self.rows) - 1.5

    def answering(self, rows: float, queries: float, ranks: int) -> tuple[float, float]:
        """A rank's seconds and bytes, if a query visits as many clusters in any size of index."""
        growth = math.sqrt(rows / self.rows)
        seconds = self.routing / ranks + (self.query - self.routing) * slowest_share(rows, ranks)
        # Each of the two later rounds sends a query once to each rank that it visits.
        reached = 1 / ranks + 2 * (1 - (1 - 1 / ranks) ** ((self.visits - 1) / 2))
        sent = reached * (ranks - 1) * (self.row_bytes + REQUEST_AND_REPLY) / ranks
        return queries * growth * seconds, queries * sent

    def classify(self, rows: float, queries: float, ranks: int) -> Cost:
        batch = max(BATCH_A_PIECE * math.sqrt(rows), SMALLEST_BATCH * ranks)
        exchanges = BATCH_EXCHANGES * math.ceil(queries / batch)
        return with_traffic(*self.answering(rows, queries, ranks), exchanges, ranks)

    def build(self, rows: float, ranks: int) -> Cost:
        growth, clusters, phases = rows / self.rows, math.sqrt(rows), self.phases
        samples = lloyd_samples(rows)
        lloyd_growth = math.sqrt(growth) * sum(samples) / sum(lloyd_samples(self.rows))
        work = (
            growth * (phases["seeding"] + phases["shuffle"] + phases["trees"])
            + lloyd_growth * phases["kmeans"]
            + growth**1.5 * phases["assignment"]
        )
        repeated = CENTROID_TREES * clusters * self.dim * CENTROID_VALUE * (1 - 1 / ranks)
        touched = sum(clusters * -math.expm1(-sample / ranks / clusters) for sample in samples)
        sent = touched * (8 * self.dim + 16) + rows / ranks * (self.row_bytes + ROW_HEADER)
        as_queries = (phases["choosing_k"] + phases["calibrating"]) / self.query
        tuning_seconds, tuning_sent = self.answering(rows, as_queries, ranks)
        return with_traffic(
            work / ranks + repeated + tuning_seconds,
            sent * (1 - 1 / ranks) + tuning_sent,
            BUILD_EXCHANGES,
            ranks,
        )


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def check(model: Model, runs: list[Report]) -> None:
    print_heading(
        "Job",
        "Nodes",
        "Simulated efficiency",
        "Modelled",
        "Simulated MB sent, all ranks",
        "Modelled",
    )
    alone = {run["command"]: run["seconds"]["compute"] for run in runs if run["ranks"] == 1}
    for run in runs:
        job, ranks = run["command"], run["ranks"]
        if job == "build":
            cost = model.build(model.rows, ranks)
        else:
            cost = model.classify(model.rows, run["rows"], ranks)
        times = (run["seconds"]["compute"], cost.seconds)
        sent = (run["bytes_exchanged"], cost.sent * ranks)
        efficiencies = [f"{alone[job] / ranks / seconds:.0%}" for seconds in times]
        print_row(job, ranks, *efficiencies, *[f"{count / 1e6:,.0f}" for count in sent])


def extrapolate(model: Model, rows: float, queries: float, ranks: int) -> None:
    print_heading(
        f"Modelled: {rows:,.0f} rows on {ranks:,} ranks",
        "Seconds",
        "Efficiency",
        "MB sent by a rank",
        "Exchanges",
    )
    jobs = {
        "build": [model.build(rows, size) for size in (1, ranks)],
        f"classify {queries:,.0f}": [model.classify(rows, queries, size) for size in (1, ranks)],
    }
    for job, (alone, cost) in jobs.items():
        efficiency = f"{alone.seconds / ranks / cost.seconds:.0%}"
        print_row(job, f"{cost.seconds:.1f}", efficiency, f"{cost.sent / 1e6:,.0f}", cost.exchanges)


def main() -> None:
    runs = [json.loads(path.read_text()) for path in Path(sys.argv[1]).glob("*-*.json")]
    runs.sort(key=lambda run: (run["command"], run["ranks"]))
    model = Model(*[run for run in runs if run["ranks"] == 1])
    check(model, runs)
    extrapolate(model, 1e9, 1e8, 4096)


if __name__ == "__main__":
    main()
