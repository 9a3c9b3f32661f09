"""cakd's networks in PyTorch."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

CODE_SIZE = 128


@dataclass(frozen=True)
class Problem:
    """A preset, with the shape of the data that the paper gives it."""

    preset: str
    shape: tuple[int, int, int]
    classes: int

    def batch(self, rows: int) -> tuple[Tensor, Tensor]:
        """Random rows, channels last, and their classes. Neither side's speed depends on values."""
        return torch.rand(rows, *self.shape), torch.randint(self.classes, (rows,))


class FlattenChannelsLast(nn.Module):  # type: ignore[misc, unused-ignore]
    """Flattens in cakd's order, which costs nothing in PyTorch's channels_last format."""

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1).flatten(1)


def torch_layers(name: str, words: list[str], sample: Tensor) -> list[nn.Module]:
    """What one layer of a preset is in PyTorch, given a sample of its input."""
    if name == "Conv":
        padding = int(words[1]) // 2 if "same" in words else 0
        convolution = nn.Conv2d(sample.shape[1], int(words[0]), int(words[1]), padding=padding)
        return [convolution, nn.ReLU(inplace=True)]
    if name == "FC":
        flatten: list[nn.Module] = [FlattenChannelsLast()] if sample.dim() > 2 else []
        return [*flatten, nn.Linear(sample[0].numel(), int(words[0])), nn.ReLU(inplace=True)]
    makers: dict[str, Callable[[], nn.Module]] = {
        "MaxPool": lambda: nn.MaxPool2d(int(words[0])),
        "UpSamp": lambda: nn.Upsample(scale_factor=int(words[0])),
        "Drop": lambda: nn.Dropout(float(words[0])),
        "BatchNorm": lambda: nn.BatchNorm1d(sample.shape[1]),
    }
    return [makers[name]()]


def torch_network(notation: str, problem: Problem) -> nn.Sequential:
    notation = notation.replace("(N)", f"({CODE_SIZE})").replace("(L)", f"({problem.classes})")
    sample = torch.zeros(1, *problem.shape).permute(0, 3, 1, 2)
    layers: list[nn.Module] = []
    for name, arguments in re.findall(r"(\w+)(?:\((.*?)\))?", notation):
        for layer in torch_layers(name, arguments.split(","), sample):
            layers.append(layer)
            sample = layer.eval()(sample)
    return nn.Sequential(*layers[:-1])  # The last layer has no ReLU.


class Theirs:
    """A copy of a PyTorch network, in one memory format."""

    def __init__(self, network: nn.Sequential, layout: torch.memory_format) -> None:
        self.network = copy.deepcopy(network).train()
        self.layout = layout
        for layer in self.network:
            if isinstance(layer, nn.Conv2d):
                layer.weight.data = layer.weight.data.contiguous(memory_format=layout)
        self.optimizer = torch.optim.Adadelta(self.network.parameters(), lr=1, rho=0.95, eps=1e-7)
        self.encoder = nn.Sequential(
            *(layer for layer in list(self.network)[:-1] if not isinstance(layer, nn.Dropout))
        )

    def arrange(self, rows: Tensor) -> Tensor:
        return rows.permute(0, 3, 1, 2).contiguous(memory_format=self.layout)

    def step(self, arranged: Tensor, classes: Tensor) -> None:
        self.optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(self.network(arranged), classes))
        self.optimizer.step()

    def encode(self, arranged: Tensor) -> Tensor:
        if self.encoder.training:
            self.encoder.eval()
        with torch.inference_mode():
            codes: Tensor = self.encoder(arranged)
        return codes

    def tensors(self) -> list[Tensor]:
        """In the order and layout of cakd's parameter array."""
        return [
            (tensor.permute(2, 3, 1, 0) if tensor.dim() == 4 else tensor.t()).flatten()
            for tensor in self.network.state_dict().values()
            if tensor.is_floating_point()
        ]

    def flat_parameters(self) -> Tensor:
        return torch.cat(self.tensors())
