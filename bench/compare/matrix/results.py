"""Races one cell, and sums up many."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ..report import Row, Table
from .bench import Bench
from .contest import Cell, Goal, race
from .sets import UNTUNED


@dataclass(frozen=True)
class PeerTimes:
    when: str
    seconds: dict[str, float]  # Fastest first.
    aside: dict[str, float]


@dataclass(frozen=True)
class Result:
    cell: Cell
    seconds: float
    peers: PeerTimes
    quality: str

    @property
    def ratio(self) -> float:
        return min(self.peers.seconds.values()) / self.seconds

    def row(self, old_peers: bool) -> Row:
        (peer, seconds), *others = self.peers.seconds.items()
        behind = [*others[:1], *list(self.peers.aside.items())[:1]]
        row: Row = {
            "Cell": self.cell.name,
            "Ratio": self.ratio,
            "cakd ms": 1000 * self.seconds,
            "Peer ms": 1000 * seconds,
            "Fastest peer": peer,
            "cakd's quality": self.quality,
            "Other ratios": ", ".join(
                f"{name.partition(':')[0]} {each / self.seconds:.2f}" for name, each in behind
            ),
        }
        return row | {"Peer timed": self.peers.when} if old_peers else row


def measure(cell: Cell, bench: Bench) -> Result:
    key = (cell, bench.conditions)
    if bench.run.options.cakd_only:
        peers = bench.recall("peer-times", key)
        if not peers:
            raise RuntimeError("its peers have no times for this processor, --isa and --clock")
        seconds, _ = race(bench, cell.cakd(bench), [])
    else:
        seconds, times = race(bench, cell.cakd(bench), cell.rivals(bench))
        ranked = sorted(times, key=times.__getitem__)
        peers = PeerTimes(
            time.strftime("%Y-%m-%d %H:%M"),
            {each.name: times[each] for each in ranked if not each.aside},
            {each.name: times[each] for each in ranked if each.aside},
        )
        bench.remember("peer-times", key, peers)
        bench.remember("winners", key, next(each.source for each in ranked if not each.aside))
    return Result(cell, seconds, peers, cell.quality(bench))


def _mean(results: Sequence[Result]) -> float | None:
    return geometric_mean(each.ratio for each in results) if results else None


def goal_table(results: Sequence[Result], caveat: str) -> Table:
    table = Table("Goals", f"Geometric means of the ratios. {caveat}".strip())
    for goal in Goal:
        title, target = goal.value
        if own := [each for each in results if each.cell.goal is goal]:
            row: Row = {
                "Kind": title,
                "Goal": target,
                "Cells": len(own),
                "All": _mean(own),
                "Untuned data": _mean([x for x in own if x.cell.data in UNTUNED]),
                "API": _mean([x for x in own if x.cell.via == "api"]),
                "Command": _mean([x for x in own if x.cell.via == "command"]),
                "Worst": min(each.ratio for each in own),
                "Slower than a peer": sum(each.ratio < 1 for each in own),
            }
            table.rows.append(row)
    return table
