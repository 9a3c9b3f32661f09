"""Five-fold `eval`, against scikit-learn's GridSearchCV and cross_val_score."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import mode
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from .. import truth
from ..cakd import Argument
from ..data import Array, as_float32
from ..goals import F1_SLACK
from .bench import Bench
from .contest import Cell, Goal, Rival, Timer

FOLDS = 5
KS = range(1, 16)
TIMED_KS = (1, 8, 15)
FEW, MORE = 256, 768  # Test rows, in whole chunks of scikit-learn's.


@dataclass(frozen=True)
class Eval(Cell):
    """scikit-learn would take many minutes, so its time is scaled from parts of one fold."""

    k: int = 0  # 0 lets both sides choose.
    feature = "eval"

    @property
    def details(self) -> list[str]:
        return [f"k-{self.k or 'chosen'}"]

    @property
    def goal(self) -> Goal:
        return Goal.GIVEN_K if self.k else Goal.GRID

    def _file(self, bench: Bench) -> Path:
        return bench.run.data_folder / f"{self.data}.h5"

    def _command(self, bench: Bench) -> list[Argument]:
        return ["eval", self._file(bench), *(("-k", str(self.k)) if self.k else ())]

    def cakd(self, bench: Bench) -> Timer:
        if self.via == "api":
            return bench.api("eval", "-d", self._file(bench), "-k", self.k)
        return bench.command(*self._command(bench))

    def _folds(self, bench: Bench) -> tuple[Array, Array, list[tuple[Array, Array]]]:
        data = bench.stored(self.data).dataset()
        rows = as_float32(np.concatenate([data.train, data.test]))
        labels = np.concatenate([data.train_labels, data.test_labels])
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(rows, labels)
        return rows, labels, list(folds)

    def rivals(self, bench: Bench) -> list[Rival]:
        rows, labels, ((train, test), *_) = self._folds(bench)

        def part(count: int) -> None:
            how = {"cv": [(train, test[:count])], "scoring": "f1_weighted"}
            if self.k:
                cross_val_score(KNeighborsClassifier(self.k), rows, labels, **how)
            else:
                grid = {"n_neighbors": TIMED_KS}
                GridSearchCV(KNeighborsClassifier(), grid, refit=False, **how).fit(rows, labels)

        def fold_seconds() -> float:
            if rows.size < 10**7:
                return bench.seconds(partial(part, len(test)))
            few, more = (bench.seconds(partial(part, count)) for count in (FEW, MORE))
            return few + (more - few) * (len(test) - FEW) / (MORE - FEW)

        fits = FOLDS * (1 if self.k else len(KS) / len(TIMED_KS))
        name = f"scikit-learn: {'cross_val_score' if self.k else 'GridSearchCV'}, scaled"
        return [Rival(name, lambda: fits * fold_seconds())]

    def _exact_f1s(self, bench: Bench) -> list[float]:
        """For each k, of the vote as scikit-learn takes it: the lowest label wins a tie."""
        rows, labels, folds = self._folds(bench)
        f1s = []
        for train, test in folds:
            votes = labels[train][truth.nearest(rows[train], rows[test], max(KS))]
            winners = (mode(votes[:, :k], axis=1).mode for k in KS)
            f1s.append([f1_score(labels[test], each, average="weighted") for each in winners])
        return list(100 * np.mean(f1s, axis=0))

    def quality(self, bench: Bench) -> str:
        digest = bench.stored(self.data).dataset().digest
        f1s = bench.cache.value("truth", (digest, "folds"), partial(self._exact_f1s, bench))
        theirs = f1s[KS.index(self.k)] if self.k else max(f1s)
        report = bench.reports[-1] if bench.reports else bench.run.cakd(*self._command(bench))
        f1 = 100 * report["methods"][0]["f1"]
        return f"F1 {f1:.2f}, {'BELOW ' if f1 < theirs - F1_SLACK else ''}the peer's {theirs:.2f}"
