"""Cells that train an encoder for one epoch and encode rows, against PyTorch."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from math import isqrt
from pathlib import Path

from .. import machine
from ..cache import write_once
from ..cakd import Argument
from ..data import write
from .bench import BENCH, Bench
from .contest import Cell, Rival, Skipped, Timer

LAYOUTS = ("channels_last", "contiguous_format")
TRAINING_BATCH = 32


@dataclass(frozen=True)
class EncoderCell(Cell):
    net: str
    rows: int

    @property
    def details(self) -> list[str]:
        return [f"{self.net}-net"]

    @property
    def images(self) -> bool:
        return self.net == "mnist"

    def batches(self) -> tuple[int, ...]:
        """Those that PyTorch may use."""
        return (TRAINING_BATCH,)

    def file(self, bench: Bench) -> Path:
        stored = bench.stored(self.data)
        data = stored.dataset()
        rows, labels = data.train[: self.rows], data.train_labels[: self.rows]
        if self.images:
            rows = rows.reshape(len(rows), isqrt(rows.shape[1]), -1)
        path = stored.folder / f"{self.net}-net-{self.rows}.h5"
        return write_once(path, lambda path: write(path, rows, labels))

    def training(self, bench: Bench) -> list[Argument]:
        output = bench.run.scratch / "encoder.net"
        return ["train", self.file(bench), "--net", self.net, "--epochs", 1, "-o", output]

    def brief_training(self, bench: Bench) -> dict[str, str]:
        """The report, which names the layers and the encoder's file."""
        return bench.run.cakd(*self.training(bench), "--rows", ":320")

    def rivals(self, bench: Bench) -> list[Rival]:
        python = bench.run.options.torch
        if not python:
            raise Skipped("it needs --torch")
        layers = self.brief_training(bench)["net"]
        script = [python, BENCH / "torch_script.py", self.feature, self.file(bench), layers]
        variables = machine.torch_variables()
        choices = list(product(LAYOUTS[: 2 if self.images else 1], self.batches()))

        def trial(choice: tuple[str, int]) -> float:
            timer = bench.worker([*script, *choice], variables)
            return min(timer(), timer())

        key = (self, choices, bench.conditions[:2])
        choice = choices[0]
        if len(choices) > 1:
            choice = bench.cache.value("trials", key, partial(min, choices, key=trial))
        name = "PyTorch: {}, batches of {}".format(*choice)
        if self.via == "api":
            return [Rival(name, bench.worker([*script, *choice], variables))]
        output = bench.run.scratch / "torch-output"
        return [Rival(name, bench.process([*script, *choice, "--output", output], variables))]


@dataclass(frozen=True)
class Train(EncoderCell):
    feature = "train"

    def cakd(self, bench: Bench) -> Timer:
        if self.via == "api":
            return bench.api("train", "-d", self.file(bench), "-n", self.net)
        return bench.command(*self.training(bench))


@dataclass(frozen=True)
class Encode(EncoderCell):
    batch: int = 0
    feature = "encode"

    @property
    def details(self) -> list[str]:
        return [*super().details, f"batch-{self.batch or self.rows}"]

    def batches(self) -> tuple[int, ...]:
        return (self.batch,) if self.batch else (32, 256) if self.images else (256, 1024)

    def cakd(self, bench: Bench) -> Timer:
        encoder, rows = self.brief_training(bench)["output"], self.file(bench)
        if self.via == "api":
            return bench.api("encode", "-f", encoder, "-d", rows, "-b", self.batch)
        return bench.command("encode", encoder, rows, "-o", bench.run.result)
