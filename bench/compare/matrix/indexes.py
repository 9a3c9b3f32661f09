"""Cells that build and open an index, against the peer that wins the matching query cell."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..peers.base import StoredPeer
from ..tuning import Candidate
from . import scripts
from .bench import Bench
from .contest import Cell, Rival, Timer
from .queries import Classify, QueryCell, search_timer

LARGEST_K = 15  # That cakd tries by default.
LONGEST_BUILD = 30  # In seconds. A slower peer's time is that of the build that filled the cache.
SCANS = ("Flat", "brute")


@dataclass(frozen=True)
class IndexCell(Cell):
    match: type[QueryCell] = Classify

    @property
    def query_cell(self) -> QueryCell:
        return self.match(self.data)

    @property
    def details(self) -> list[str]:
        return [f"for-{self.query_cell.feature}"]

    def peer(self, bench: Bench) -> Candidate:
        """If the winner only scans, the fastest that builds something."""
        cell = self.query_cell
        others = sorted(cell.finalists(bench, cell.dataset(bench)), key=lambda x: -x.rough_speed)
        ranked = [cell.winner(bench), *(each for each in others if not cell.is_aside(each))]
        return next(each for each in ranked if str(each.peer) not in SCANS)


@dataclass(frozen=True)
class Build(IndexCell):
    feature = "build"

    def _rows(self, bench: Bench) -> Path:
        stored = bench.stored(self.data)
        return stored.train_file if self.match is Classify else stored.unlabelled_file

    def cakd(self, bench: Bench) -> Timer:
        if self.via == "api":
            return bench.api("build", "-d", self._rows(bench))
        return bench.command("build", self._rows(bench), "-o", bench.run.index)

    def rivals(self, bench: Bench) -> list[Rival]:
        stored = bench.stored(self.data)
        candidate, data = self.peer(bench), stored.dataset()
        peer = candidate.peer
        name = f"{peer.family}: {peer}"
        timers: list[Timer]
        if isinstance(peer, StoredPeer) and peer.build_seconds(bench.cache, data) > LONGEST_BUILD:
            name += ", as timed in tuning"
            timers = [partial(peer.build_seconds, bench.cache, data)]
        elif self.via == "api":
            timers = [partial(bench.seconds, peer.builder(bench.cache, data))]
        else:
            output = bench.run.scratch / "peer-index"
            timers = [bench.script(partial(scripts.build, bench.cache, stored, peer, output))]
        if self.match is Classify:
            name += ", and searching its own rows"
            # Half the share, since more neighbours take longer than it was tuned for.
            slower = replace(candidate, rough_speed=candidate.rough_speed / 2)
            search = peer.open(bench.cache, data)
            timers.append(search_timer(bench, search, slower, data.train, LARGEST_K + 1))
        return [Rival(name, lambda: sum(timer() for timer in timers))]


@dataclass(frozen=True)
class Open(IndexCell):
    """From the page cache. A peer that cannot save its index builds it again."""

    feature = "open"

    def cakd(self, bench: Bench) -> Timer:
        return bench.api("open", "-f", self.query_cell.index(bench))

    def rivals(self, bench: Bench) -> list[Rival]:
        peer, data = self.peer(bench).peer, bench.stored(self.data).dataset()
        if isinstance(peer, StoredPeer):
            path = peer.index_path(bench.cache, data)
            work = partial(peer.load, bench.cache, path, data.train.shape[1])
            return [Rival(f"{peer.family}: {peer}", partial(bench.seconds, work))]
        build = peer.builder(bench.cache, data)
        return [Rival(f"{peer.family}: {peer}, built again", partial(bench.seconds, build))]
