"""Finds each family's fastest settings that meet a quality bar, and caches them.

Speeds here are by processor time, which a busy machine disturbs little. They only choose what
`timing` will time, and on how many queries.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from . import machine, truth
from .cache import Cache
from .data import Array, Dataset, as_float32
from .peers.base import Peer, Search, Setting, search_in_batches
from .report import progress

HOPELESS = 4.0  # Times slower than the best of all.
OUTRUN = 1.5  # Times slower than the best of the family.
SHORTLIST = 3  # Of each family, polished.
FINALISTS = 2  # Of each family, timed.
CHECKED_QUERIES = 4


@dataclass(frozen=True)
class Candidate:
    peer: Peer
    setting: Setting
    quality: float
    rough_speed: float  # Queries a second.

    def __str__(self) -> str:
        return f"{self.peer} {self.setting}".strip()


@dataclass(frozen=True)
class Goal:
    """Neighbours of the real queries whose `score` reaches `bar`."""

    name: str
    k: int
    bar: float
    score: Callable[[Array], float]


def probe(search: Search, queries: Array, k: int, setting: Setting, seconds: float) -> float:
    """Queries a second, on a prefix that grows until it takes about `seconds`."""
    count = 4
    while True:
        prefix = as_float32(queries[:count])
        start = time.process_time()
        search_in_batches(search, prefix, k, setting)
        spent = max(time.process_time() - start, 1e-6)
        if spent >= 0.6 * seconds or count >= len(queries):
            return len(prefix) / spent
        count = int(count * min(16, seconds / spent)) + 1


def by_family(candidates: Sequence[Candidate]) -> dict[str, list[Candidate]]:
    """Fastest first, among families and within each."""
    families: dict[str, list[Candidate]] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.rough_speed):
        families.setdefault(candidate.peer.family, []).append(candidate)
    return families


def _walk(cache: Cache, data: Dataset, goal: Goal, peer: Peer, slowest: float) -> list[Candidate]:
    """Follows the edge of the settings that meet the goal, from most rescoring to least."""
    progress(f"{data.name}: sweeping {peer.family} ({peer})")
    search = peer.open(cache, data)
    queries = as_float32(data.test)
    edge = []
    efforts, k_factors = list(peer.efforts(goal.k)), list(peer.k_factors())
    while efforts and k_factors:
        setting = Setting(efforts[0], k_factors[-1])
        # Small batches understate a peer's speed, so the probe gives it the benefit of the doubt.
        if probe(search, queries, goal.k, setting, 0.02) < 0.7 * slowest:
            k_factors.pop()
            continue
        start = time.process_time()
        ids = search(queries, goal.k, setting)
        speed = len(queries) / (time.process_time() - start)
        quality = goal.score(ids)
        if quality >= goal.bar:
            edge.append(Candidate(peer, setting, quality, speed))
            slowest = max(slowest, speed / OUTRUN)
        if quality >= goal.bar or speed < slowest:
            k_factors.pop()
        else:
            efforts.pop(0)
    return edge


def _sweep(cache: Cache, data: Dataset, goal: Goal, peers: Sequence[Peer]) -> list[Candidate]:
    """Each peer's fastest setting, unless it cannot come near those before it."""
    found: list[Candidate] = []
    for peer in peers:
        slowest = max(
            (c.rough_speed / (OUTRUN if c.peer.family == peer.family else HOPELESS) for c in found),
            default=0,
        )
        key = (peer, peer.version(), data.digest, goal.name, goal.k, goal.bar)
        edge = cache.value("sweeps", key, partial(_walk, cache, data, goal, peer, slowest))
        found += sorted(edge, key=lambda candidate: -candidate.rough_speed)[:1]
    return found


def _polish(cache: Cache, data: Dataset, goal: Goal, candidate: Candidate) -> Candidate:
    """Tries code paths and batch sizes, on the queries that will be timed."""
    peer = candidate.peer
    search = peer.open(cache, data)

    def fastest(settings: list[Setting]) -> list[tuple[float, Setting]]:
        speeds = [probe(search, data.noisy_copies, goal.k, each, 0.15) for each in settings]
        return sorted(zip(speeds, settings, strict=True), key=lambda pair: -pair[0])

    modes = fastest([replace(candidate.setting, mode=mode) for mode in peer.modes()])
    # The default path is last, and met the goal in the sweep. Others may answer differently.
    for setting in [*(setting for _, setting in modes), candidate.setting]:
        quality = goal.score(search(as_float32(data.test), goal.k, setting))
        if quality >= goal.bar:
            break
    speed, setting = fastest([replace(setting, batch=batch) for batch in peer.batches()])[0]
    return Candidate(peer, setting, quality, speed)


def tune_approximate(
    cache: Cache, data: Dataset, goal: Goal, peers: Sequence[Peer]
) -> list[Candidate]:
    """Each family's finalists. A family that is missing was hopeless."""
    families = by_family(_sweep(cache, data, goal, peers)).values()
    polished = []
    for candidate in (candidate for family in families for candidate in family[:SHORTLIST]):
        choices = (candidate.peer.modes(), candidate.peer.batches())
        key = (candidate, choices, data.digest, goal.k, machine.isa(), machine.processor())
        polished.append(
            cache.value("polished", key, partial(_polish, cache, data, goal, candidate))
        )
    return [finalist for family in by_family(polished).values() for finalist in family[:FINALISTS]]


def _probe_exact(cache: Cache, data: Dataset, peer: Peer, ks: Sequence[int]) -> list[Candidate]:
    """The peer's fastest mode for each k. Fails if its answers are not the nearest rows."""
    progress(f"{data.name}: probing {peer.family} ({peer})")
    search = peer.open(cache, data)
    sample = as_float32(data.test[:CHECKED_QUERIES])
    true_ids = truth.first_answers(cache, data, CHECKED_QUERIES, max(ks))
    tried: dict[int, list[Candidate]] = {k: [] for k in ks}
    for k, mode in product(ks, peer.modes()):
        setting = Setting(mode=mode)
        ids = search(sample, k, setting)
        recall = float(np.mean(truth.recalls(data.train, sample, true_ids[:, :k], ids, data.p)))
        if recall < 0.99:
            raise RuntimeError(f"{peer.family} has recall {recall} on {data.name} at k = {k}")
        speed = probe(search, data.test, k, setting, 0.2)
        tried[k].append(Candidate(peer, setting, recall, speed))
    return [max(tried[k], key=lambda candidate: candidate.rough_speed) for k in ks]


def tune_exact(
    cache: Cache, data: Dataset, ks: Sequence[int], peers: Sequence[Peer]
) -> dict[int, list[Candidate]]:
    """For each k, the best of each family, fastest first."""
    probed = []
    for peer in peers:
        key = (peer, peer.version(), data.digest, ks, machine.isa(), machine.processor())
        probed.append(cache.value("probes", key, partial(_probe_exact, cache, data, peer, ks)))
    return {
        k: [family[0] for family in by_family(candidates).values()]
        for k, candidates in zip(ks, zip(*probed, strict=True), strict=True)
    }
