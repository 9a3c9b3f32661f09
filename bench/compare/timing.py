"""Times cakd and the peers' finalists in turns, so that a slow spell falls on all alike."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

from .data import NOISY_COPIES, Array, Dataset, as_float32
from .peers.base import Peer, Search, search_in_batches
from .peers.faiss_peer import PCA_FAMILY
from .report import Row, progress
from .run import Run
from .tuning import Candidate, by_family

REPEATS = 3
TARGET_SECONDS = 0.5
SHORTEST_SECONDS = 0.3
LONGEST_SECONDS = 3.0
SMALLEST_BATCH = 1000  # For cakd, which groups a batch's queries by cluster.
CONTENDER = 2.0  # Times slower than the leader. Beyond it, a family's runner-up is not timed.


@dataclass(frozen=True)
class Timed:
    candidate: Candidate
    queries: int
    speed: float


@dataclass(frozen=True)
class Race:
    queries: int
    cakd_speed: float
    peers: list[Timed]  # The best of each family, fastest first.

    def against(self, peer: Timed) -> Row:
        return {
            "Queries": self.queries,
            "cakd q/s": self.cakd_speed,
            "Fastest peer": peer.candidate.peer.family,
            "Peer q/s": peer.speed,
            "Ratio": self.cakd_speed / peer.speed,
        }

    def summary(self) -> Row:
        """Reducing dimensions first is a step that few users take, so it gets its own ratio."""
        plain = next(each for each in self.peers if each.candidate.peer.family != PCA_FAMILY)
        return self.against(self.peers[0]) | {"Ratio without PCA": self.cakd_speed / plain.speed}

    def row(self, peer: Timed) -> Row:
        return {
            "Library": peer.candidate.peer.family,
            "Setting": str(peer.candidate),
            "Queries": peer.queries,
            "q/s": peer.speed,
            "cakd's ratio": self.cakd_speed / peer.speed,
        }

    def cakd_row(self) -> Row:
        return {
            "Library": "cakd",
            "Setting": "defaults",
            "Queries": self.queries,
            "q/s": self.cakd_speed,
        }


def best_of_turns(timers: Sequence[Callable[[], float]]) -> list[float]:
    turns = [[timer() for timer in timers] for _ in range(REPEATS)]
    return [min(seconds) for seconds in zip(*turns, strict=True)]


def wall_seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    del result  # Freeing it is no part of the work.
    return seconds


def queries_for(data: Dataset, speed: float) -> Array:
    """Enough to time a peer of this speed; real ones where they suffice."""
    count = min(max(int(speed * TARGET_SECONDS), SMALLEST_BATCH), NOISY_COPIES)
    if len(data.test) >= speed * SHORTEST_SECONDS:
        count = min(count, len(data.test))
    return data.queries(count)


class Racetrack:
    """Races on one data set, opening each peer's index once."""

    def __init__(self, run: Run, data: Dataset) -> None:
        self._run = run
        self._data = data
        self._opened: dict[Peer, Search] = {}

    def race(
        self, finalists: Sequence[Candidate], queries: Array, k: int, cakd: Callable[[], float]
    ) -> Race:
        """`cakd` times cakd on `queries`. Peers too slow for them all get a prefix."""
        progress(f"{self._data.name}: timing {len(queries):,} queries at k = {k}")
        families = list(by_family(finalists).values())
        leader = families[0][0]
        entrants = [
            candidate
            for family in families
            for candidate in family
            if candidate is family[0] or candidate.rough_speed * CONTENDER >= leader.rough_speed
        ]
        rows = as_float32(queries)
        shares = [
            rows[: ceil(each.rough_speed * (LONGEST_SECONDS if each is leader else TARGET_SECONDS))]
            for each in entrants
        ]
        timers = [self._timer(each, share, k) for each, share in zip(entrants, shares, strict=True)]
        cakd_seconds, *peer_seconds = best_of_turns([cakd, *timers])
        timed = [
            Timed(each, len(share), len(share) / seconds)
            for each, share, seconds in zip(entrants, shares, peer_seconds, strict=True)
        ]
        best: dict[str, Timed] = {}
        for each in sorted(timed, key=lambda each: -each.speed):
            best.setdefault(each.candidate.peer.family, each)
        return Race(len(queries), len(queries) / cakd_seconds, list(best.values()))

    def _timer(self, candidate: Candidate, queries: Array, k: int) -> Callable[[], float]:
        peer = candidate.peer
        if peer not in self._opened:
            self._opened[peer] = peer.open(self._run.cache, self._data)
        search = partial(search_in_batches, self._opened[peer], queries, k, candidate.setting)
        return partial(wall_seconds, search)


def dropped_rows(peers: Sequence[Peer], race: Race) -> list[Row]:
    """Names the families that tuning gave up on."""
    timed = {each.candidate.peer.family for each in race.peers}
    dropped = sorted({peer.family for peer in peers} - timed)
    return [{"Library": family, "Setting": "dropped in tuning"} for family in dropped]
